//! The files that a layer names, on their way into a package, out of one, or to another folder.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::Arc,
};

use bstr::ByteSlice;
use foldhash::HashMap;

use super::{
    container::is_layer,
    layer::Layer,
    value::{Value, Word, code},
};
use crate::{
    error::{Fault, printable},
    folder::{Folder, Found, PICTURES},
    output::{Output, portable},
    package::Package,
};

/// Stands for the number of each tile of a texture.
const TILE: &str = "<UDIM>";
/// What a package may hold besides layers and pictures.
const SOUNDS: [&str; 3] = ["m4a", "mp3", "wav"];

type Renamed = HashMap<Word, Word>;

fn visit(value: &mut Value, name: &mut dyn FnMut(&mut Word)) {
    match value {
        Value::Words { code: code::ASSET, words, .. } => Arc::make_mut(words).iter_mut().for_each(name),
        Value::Dictionary(entries) => Arc::make_mut(entries).iter_mut().for_each(|entry| visit(&mut entry.1, name)),
        Value::Samples(samples) => Arc::make_mut(samples).iter_mut().for_each(|sample| visit(&mut sample.1, name)),
        Value::List { code: code::REFERENCE_LIST | code::PAYLOAD_LIST, edits } => {
            Arc::make_mut(edits).iter_mut().flatten().flatten().for_each(|item| name(&mut item.word));
        }
        _ => {}
    }
}

fn visit_all(layer: &mut Layer, name: &mut dyn FnMut(&mut Word)) {
    for field in layer.specs.iter_mut().flat_map(|spec| &mut spec.fields) {
        match &mut field.value {
            Value::Words { words, .. } if &*field.name == "subLayers" => {
                Arc::make_mut(words).iter_mut().for_each(&mut *name)
            }
            value => visit(value, name),
        }
    }
}

pub(super) fn names(layer: &mut Layer) -> BTreeSet<Word> {
    let mut names = BTreeSet::new();
    visit_all(layer, &mut |name| names.extend((!name.is_empty()).then(|| name.clone())));
    names
}

pub(super) fn rename(layer: &mut Layer, renamed: &Renamed) {
    visit_all(layer, &mut |name| *name = renamed.get(name).unwrap_or(name).clone());
}

/// A name without `./` is looked for along USD's search path.
pub(super) fn anchored(name: &str) -> String {
    if name.starts_with('/') || name.starts_with("../") || name.contains(':') {
        name.into()
    } else {
        format!("./{name}")
    }
}

/// Asks `settle` for the new name of each file, or of each of its tiles.
fn renaming(
    names: &BTreeSet<Word>,
    output: &mut Output,
    mut settle: impl FnMut(&str, &mut Output) -> Option<String>,
) -> Renamed {
    let mut renamed = Renamed::default();
    for name in names {
        let mut found = BTreeSet::from_iter((!name.contains(TILE)).then(|| settle(name, output)).flatten());
        for tile in (1001..=1100).filter(|_| name.contains(TILE)).map(|tile: u32| tile.to_string()) {
            let new = settle(&name.replace(TILE, &tile), output);
            found.extend(new.and_then(|new| new.rsplit_once(&tile).map(|(start, end)| format!("{start}{TILE}{end}"))));
        }
        match Vec::from_iter(found).as_slice() {
            [new] if new != name.strip_prefix("./").unwrap_or(name) => {
                _ = renamed.insert(name.clone(), anchored(new).into())
            }
            [] | [_] => {}
            _ => output
                .notes
                .push(format!("other files have the names of tiles of {}; use an empty folder", printable(&**name))),
        }
    }
    renamed
}

pub(super) fn relocate(names: &BTreeSet<Word>, folder: &Folder, output: &mut Output) -> Renamed {
    renaming(names, output, |name, output| Some(output.relocate(folder, name.as_bytes())?.to_str_lossy().into()))
}

/// Adds the model's own pictures to the `files` of a package.
pub(super) fn gather(
    names: &BTreeSet<Word>,
    folder: &Folder,
    files: &mut Vec<(String, Vec<u8>)>,
    output: &mut Output,
) -> Renamed {
    let mut own = BTreeMap::new();
    let renamed = renaming(names, output, |name, output| {
        let new = match folder.find(Path::new(""), name.as_bytes(), PICTURES)? {
            Found::Own(file) => match folder.load(&file) {
                Ok(bytes) => {
                    own.insert(portable(&file).to_str_lossy().into_owned(), bytes.into_owned());
                    portable(&file)
                }
                Err(_) => output.refer_to(&folder.path.join(file)),
            },
            Found::Other(file) => output.refer_to(&file),
        };
        Some(new.to_str_lossy().into())
    });
    files.extend(own);
    renamed
}

/// Puts the other entries of a package beside the output.
pub(super) fn unpack(names: &BTreeSet<Word>, package: &mut Package, output: &mut Output) -> Result<Renamed, Fault> {
    let mut placed = HashMap::default();
    for entry in 1..package.names.len() {
        let name = package.names[entry].clone();
        let extension = name.rsplit('.').next().unwrap_or_default().to_lowercase();
        let is_expected = is_layer(&name) || PICTURES.iter().chain(&SOUNDS).any(|known| *known == extension);
        let is_plain = |part: &str| !part.is_empty() && !part.starts_with('.') && !part.contains(['\\', ':', '\0']);
        if is_expected && name.split('/').all(is_plain) {
            placed.insert(entry, output.place(Path::new(&name), &package.read(entry)?).to_str_lossy().into_owned());
        } else if !name.ends_with('/') {
            output.notes.push(format!("{} was not unpacked: its name or kind is unusual", printable(&name)));
        }
    }
    Ok(renaming(names, output, |name, _| placed.get(&find(package, name)?).cloned()))
}

/// USD looks beside the layer, and then at the top of the package.
pub(super) fn find(package: &Package, name: &str) -> Option<usize> {
    package.find(&package.names[0], name).or_else(|| package.find("", name))
}
