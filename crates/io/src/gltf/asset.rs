//! A glTF or GLB file taken apart: its JSON, and the bytes of each buffer view.

use std::{borrow::Cow, path::Path};

use base64::{Engine, engine::general_purpose::STANDARD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use serde_json::{Value, json};

use super::compression::{self, Compression};
use crate::{
    error::{Fault, quoted},
    folder::{Folder, Found},
    format::Format,
    limits,
    output::Output,
    scalar::Scalar,
    text,
};

/// With any other extension a buffer could be some private file, which would end up in the output.
const BUFFER_EXTENSIONS: &[&str] = &["bin", "glbin", "glbuf"];
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn items<'a>(value: &'a mut Value, key: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    value.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten()
}

pub(super) fn whole(value: &Value) -> Option<usize> {
    value.as_f64().filter(|&number| number as u32 as f64 == number).map(|number| number as usize)
}

/// The item of `items` whose index is `index`, or null.
pub(super) fn item<'a>(items: &'a Value, index: &Value) -> &'a Value {
    &items[whole(index).unwrap_or(usize::MAX)]
}

/// The content of a `data:` address.
pub(super) fn inline_data(uri: &str) -> Option<Vec<u8>> {
    STANDARD.decode(uri.strip_prefix("data:")?.split_once(";base64,")?.1).ok()
}

/// The file that an address names, unless it is on the web or inline.
pub(super) fn file_name(uri: &str) -> Option<Vec<u8>> {
    (!uri.starts_with("data:") && !uri.contains("://")).then(|| percent_decode_str(uri).collect())
}

pub(super) fn address(file_name: &[u8]) -> Value {
    percent_encode(file_name, ESCAPED).to_string().into()
}

#[derive(Clone, Default)]
pub(super) struct Asset {
    pub json: Value,
    pub views: Vec<Vec<u8>>,
    pub is_binary: bool,
    /// A GLB's chunks of other kinds, whole.
    pub other_chunks: Vec<u8>,
    pub compression: Compression,
}

impl Asset {
    pub fn read(bytes: &[u8], folder: &Folder) -> Result<Self, Fault> {
        let mut asset = Self { is_binary: bytes.starts_with(b"glTF"), ..Self::default() };
        let (text, own) = if asset.is_binary { asset.chunks(bytes)? } else { (&bytes[text::start(bytes)..], None) };
        asset.json = serde_json::from_slice(text).map_err(|cause| {
            let kind = if cause.is_eof() { "the file is cut short" } else { "its JSON is damaged" };
            Fault(format!("{kind}: {cause}"))
        })?;
        if !asset.json["asset"]["version"].as_str().is_some_and(|version| version.starts_with('2')) {
            return Err(Fault("it does not say that it is glTF 2; export it again from Blender".into()));
        }
        asset.compression = Compression::find(&mut asset.json);
        let json = &asset.json;
        let stored = || list(&json["bufferViews"]).iter().map(|view| asset.compression.storage(view));
        let is_list =
            |value: &Value| value.is_null() || value.as_array().is_some_and(|all| all.iter().all(Value::is_object));
        if let Some(name) = ["accessors", "bufferViews", "buffers", "images", "meshes", "nodes"]
            .iter()
            .find(|&name| !is_list(&json[name]))
        {
            return Err(Fault(format!("its {name} are not a list of objects")));
        }
        let sizes =
            list(&json["bufferViews"]).iter().chain(list(&json["buffers"])).filter_map(|it| whole(&it["byteLength"]));
        limits::check_bytes(sizes.map(|size| size as u64).sum())?;
        let load = |(number, buffer): (usize, &Value)| {
            if asset.compression.meshopt().is_some() && stored().all(|view| whole(&view["buffer"]) != Some(number)) {
                return Ok(Cow::default());
            }
            load_buffer(buffer, own.filter(|_| number == 0), folder)
                .map_err(|cause| Fault(format!("buffer {number}: {cause}")))
        };
        let buffers = list(&json["buffers"]).iter().enumerate().map(load).collect::<Result<Vec<_>, _>>()?;
        for (number, view) in stored().enumerate() {
            let buffer = whole(&view["buffer"]).and_then(|buffer| buffers.get(buffer));
            let data = buffer.and_then(|data| {
                data.get(whole(&view["byteOffset"]).unwrap_or(0)..)?.get(..whole(&view["byteLength"])?)
            });
            let missing = || Fault(format!("buffer view {number} lies outside its buffer, which may be cut short"));
            asset.views.push(data.ok_or_else(missing)?.to_vec());
        }
        compression::unpack(&mut asset)?;
        Ok(asset)
    }

    /// A GLB's JSON and its own buffer.
    fn chunks<'a>(&mut self, bytes: &'a [u8]) -> Result<(&'a [u8], Option<&'a [u8]>), Fault> {
        let cut_short =
            || Fault(format!("byte {}: the file is cut short: it ends before the data that it declares", bytes.len()));
        if Scalar::U32.get(bytes.get(..12).ok_or_else(cut_short)?, 4) != 2.0 {
            return Err(Fault("byte 4: it is not glTF 2; export it again from Blender".into()));
        }
        let (mut rest, mut text, mut own) =
            (bytes.get(12..Scalar::U32.get(bytes, 8) as usize).ok_or_else(cut_short)?, None, None);
        while rest.len() >= 8 {
            let chunk = rest.split_off(..8 + Scalar::U32.get(rest, 0) as usize).ok_or_else(cut_short)?;
            match &chunk[4..8] {
                // Some programs pad it with zeros instead of blanks.
                b"JSON" if text.is_none() => text = chunk[8..].split(|&byte| byte == 0).next(),
                b"BIN\0" if own.is_none() => own = Some(&chunk[8..]),
                _ => self.other_chunks.extend_from_slice(chunk),
            }
        }
        Ok((text.ok_or_else(|| Fault("byte 12: the GLB has no JSON".into()))?, own))
    }

    /// Adds to one of the top lists, and returns the new index.
    pub fn push(&mut self, name: &str, value: Value) -> usize {
        if !self.json[name].is_array() {
            self.json[name] = json!([]);
        }
        let items = self.json[name].as_array_mut().expect("it was just made one");
        items.push(value);
        items.len() - 1
    }

    pub fn push_view(&mut self, data: Vec<u8>) -> usize {
        self.views.push(data);
        self.push("bufferViews", json!({}))
    }

    /// Puts all views in one buffer: a GLB's own, inline if it was, or else a file beside the output.
    pub fn write(mut self, output: &mut Output) -> Result<Vec<u8>, Fault> {
        compression::pack(&mut self, output)?;
        let (mut data, mut unpacked, meshopt) = (Vec::new(), 0, self.compression.meshopt());
        for (number, bytes) in self.views.iter().enumerate() {
            let mut view = &mut self.json["bufferViews"][number];
            // A packed view lies in a second buffer, which has no content.
            if let Some(extension) = meshopt.filter(|&extension| view["extensions"].get(extension).is_some()) {
                (view["buffer"], view["byteOffset"]) = (1.into(), unpacked.into());
                unpacked += whole(&view["byteLength"]).unwrap_or(0).next_multiple_of(4);
                view = &mut view["extensions"][extension];
            }
            (view["buffer"], view["byteOffset"], view["byteLength"]) =
                (0.into(), data.len().into(), bytes.len().into());
            data.extend_from_slice(bytes);
            data.resize(data.len().next_multiple_of(4), 0);
        }
        let mut buffer = self.json["buffers"][0].as_object().cloned().unwrap_or_default();
        let was_inline =
            buffer.remove("uri").is_some_and(|uri| uri.as_str().is_some_and(|uri| uri.starts_with("data:")));
        buffer.insert("byteLength".into(), data.len().into());
        if output.format == Format::Gltf {
            let uri = match was_inline {
                true => format!("data:application/octet-stream;base64,{}", STANDARD.encode(&data)).into(),
                false => address(&output.place(Path::new(&format!("{}.bin", output.stem)), &data)),
            };
            buffer.insert("uri".into(), uri);
            output.notes.extend((!self.other_chunks.is_empty()).then(|| "left out: the GLB's custom chunks".into()));
        }
        self.json["buffers"] = json!([buffer]);
        if let Some(extension) = meshopt.filter(|_| unpacked > 0) {
            self.push("buffers", json!({ "byteLength": unpacked, "extensions": { extension: { "fallback": true } } }));
        }
        if output.format == Format::Gltf {
            return Ok(format!("{:#}\n", self.json).into_bytes());
        }
        let mut text = self.json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let size = u32::try_from(28 + text.len() + data.len() + self.other_chunks.len());
        let size = size.map_err(|_| Fault("a GLB holds at most 4 GB; write a .ply".into()))?;
        let [text_size, data_size] = [text.len(), data.len()].map(|size| (size as u32).to_le_bytes());
        Ok([
            &b"glTF\x02\0\0\0"[..],
            &size.to_le_bytes(),
            &text_size,
            b"JSON",
            &text,
            &data_size,
            b"BIN\0",
            &data,
            &self.other_chunks,
        ]
        .concat())
    }
}

fn load_buffer<'a>(buffer: &Value, own: Option<&'a [u8]>, folder: &'a Folder) -> Result<Cow<'a, [u8]>, String> {
    let Some(uri) = buffer["uri"].as_str() else {
        return own.map(Cow::Borrowed).ok_or_else(|| "its data is missing".into());
    };
    if uri.starts_with("data:") {
        return inline_data(uri).map(Cow::Owned).ok_or_else(|| "its inline data is damaged".into());
    }
    let shown = quoted(uri.as_bytes());
    let name = file_name(uri)
        .ok_or_else(|| format!("{shown} is a URL, and none is ever fetched; put the file beside the model"))?;
    match folder.find(Path::new(""), &name, BUFFER_EXTENSIONS) {
        Some(Found::Own(name)) => folder.load(&name).map_err(|cause| format!("cannot read {shown}: {cause}")),
        _ => Err(format!("{shown} is missing; it must be a .bin file in the model's folder")),
    }
}
