//! The records round the meshes of a new file: its header, settings, materials and connections.

use super::{
    binary::File,
    node::{Node, Property},
};
use crate::{
    attributes::{Material, Texture},
    conventions::{Frame, Up},
    error::Fault,
    folder::{Folder, Found, PICTURES},
    output::{Output, portable},
};

/// FBX 2014, which every program reads.
const VERSION: u32 = 7400;
/// The id of the scene's root.
pub(super) const ROOT: i64 = 0;

pub(super) fn whole(name: &'static str, value: usize) -> Node<'static> {
    Node::new(name, [Property::number(b'I', value as f64)])
}

pub(super) fn text(name: &'static str, value: impl AsRef<[u8]>) -> Node<'static> {
    Node::new(name, [Property::text(value)])
}

/// A list of settings: each has a name, a type, a label, flags and values.
pub(super) fn settings<'a>(all: impl IntoIterator<Item = ([&'a str; 4], &'a [f64])>) -> Node<'static> {
    let setting = |(words, values): ([&str; 4], &[f64])| {
        let letter = if ["int", "enum"].contains(&words[1]) { b'I' } else { b'D' };
        Node::new(
            "P",
            words.map(Property::text).into_iter().chain(values.iter().map(|&it| Property::number(letter, it))),
        )
    };
    Node::new("Properties70", []).with(all.into_iter().map(setting))
}

#[derive(Default)]
pub(super) struct Objects {
    objects: Vec<Node<'static>>,
    connections: Vec<Node<'static>>,
}

impl Objects {
    /// Returns its id.
    pub fn add(&mut self, kind: &'static str, name: &str, class: &str, children: Vec<Node<'static>>) -> i64 {
        let (id, name) = (1_000_000 + self.objects.len() as i64, format!("{}\0\x01{kind}", name.replace('\0', "")));
        self.objects
            .push(Node::new(kind, [Property::id(id), Property::text(name), Property::text(class)]).with(children));
        id
    }

    pub fn connect(&mut self, from: i64, to: i64) {
        self.connections.push(Node::new("C", [Property::text("OO"), Property::id(from), Property::id(to)]));
    }

    /// Returns its id. A picture that is the model's own is embedded, once.
    pub fn add_material(&mut self, material: &Material, folder: &Folder, output: &mut Output) -> i64 {
        let [red, green, blue, opacity] = material.colour.map(|channel| if channel.is_nan() { 1.0 } else { channel });
        // Programs write any colour beside a texture, even black, and show only the texture.
        let colour = if material.texture.is_some() { [1.0; 3] } else { [red, green, blue] };
        let settings = settings([
            (["DiffuseColor", "Color", "", "A"], &colour[..]),
            (["DiffuseFactor", "Number", "", "A"], &[1.0]),
            (["TransparentColor", "Color", "", "A"], &[1.0 - opacity; 3]),
            (["TransparencyFactor", "Number", "", "A"], &[1.0 - opacity]),
            (["Opacity", "double", "Number", ""], &[opacity]),
            (["Shininess", "double", "Number", ""], &[0.0]),
        ]);
        let children = vec![whole("Version", 102), text("ShadingModel", "lambert"), whole("MultiLayer", 0), settings];
        let id = self.add("Material", &material.name, "", children);
        let Some(texture) = &material.texture else { return id };
        let (name, content) = match texture {
            Texture::Embedded { bytes, extension } => {
                let name = format!("{}-{:012x}.{extension}", output.stem, xxhash_rust::xxh3::xxh3_64(bytes) >> 16);
                (name.into_bytes(), Some(bytes.clone()))
            }
            Texture::Named { base, name } => match folder.find(base, name, PICTURES) {
                Some(Found::Own(file)) => (portable(&file), folder.load(&file).ok().map(Vec::from)),
                Some(Found::Other(file)) => (output.refer_to(&file), None),
                None => (name.clone(), None),
            },
        };
        let is_known = |object: &&Node| object.is("Video") && object.text("Filename") == name;
        let video = self.objects.iter().find(is_known).and_then(|video| video.id(0)).unwrap_or_else(|| {
            let mut children = vec![text("Type", "Clip"), text("Filename", &name), text("RelativeFilename", &name)];
            children.extend(content.map(|bytes| Node::new("Content", [Property::Bytes(b'R', bytes.into())])));
            self.add("Video", &material.name, "Clip", children)
        });
        let children = vec![
            text("Type", "TextureVideoClip"),
            whole("Version", 202),
            text("TextureName", format!("{}\0\x01Texture", material.name)),
            text("FileName", &name),
            text("RelativeFilename", &name),
        ];
        let texture = self.add("Texture", &material.name, "", children);
        self.connect(video, texture);
        let link = [Property::text("OP"), Property::id(texture), Property::id(id), Property::text("DiffuseColor")];
        self.connections.push(Node::new("C", link));
        id
    }

    /// What is open in the `frame` is taken as Y up and metres, as other programs take it in an OBJ.
    pub fn print(self, frame: Frame) -> Result<Vec<u8>, Fault> {
        let header =
            [whole("FBXHeaderVersion", 1003), whole("FBXVersion", VERSION as usize), text("Creator", "scanmend")];
        let [up, front, front_sign] = if frame.up == Some(Up::Z) { [2.0, 1.0, -1.0] } else { [1.0, 2.0, 1.0] };
        let axes = [
            ("UpAxis", [up]),
            ("UpAxisSign", [1.0]),
            ("FrontAxis", [front]),
            ("FrontAxisSign", [front_sign]),
            ("CoordAxis", [0.0]),
            ("CoordAxisSign", [1.0]),
        ];
        let axes = axes.iter().map(|(name, value)| ([*name, "int", "Integer", ""], &value[..]));
        let centimetres = [100.0 * frame.unit.unwrap_or(1.0)];
        let units =
            ["UnitScaleFactor", "OriginalUnitScaleFactor"].map(|it| ([it, "double", "Number", ""], &centimetres[..]));
        let count =
            |kind: &str| self.objects.iter().filter(|it| it.is(kind)).count() + usize::from(kind == "GlobalSettings");
        let kinds = ["GlobalSettings", "Model", "Geometry", "Material", "Texture", "Video"].into_iter();
        let kinds =
            kinds.filter(|kind| count(kind) > 0).map(|it| text("ObjectType", it).with([whole("Count", count(it))]));
        let counts = [whole("Version", 100), whole("Count", self.objects.len() + 1)];
        let document = Node::new("Document", [Property::id(1), Property::text("Scene"), Property::text("Scene")]);
        let document = document.with([Node::new("RootNode", [Property::id(ROOT)])]);
        let records = vec![
            Node::new("FBXHeaderExtension", []).with(header),
            text("Creator", "scanmend"),
            Node::new("GlobalSettings", []).with([whole("Version", 1000), settings(axes.chain(units))]),
            Node::new("Documents", []).with([whole("Count", 1), document]),
            Node::new("References", []).with([]),
            Node::new("Definitions", []).with(counts.into_iter().chain(kinds)),
            Node::new("Objects", []).with(self.objects),
            Node::new("Connections", []).with(self.connections),
        ];
        File::new(VERSION, records).print()
    }
}
