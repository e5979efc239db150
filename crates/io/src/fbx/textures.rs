//! The pictures that a file names or holds.

use std::path::PathBuf;

use bstr::ByteSlice;
use foldhash::HashMap;

use super::{
    node::{Node, Property},
    scene::Scene,
};
use crate::{
    attributes::Texture,
    folder::{Folder, PICTURES, picture_kind},
    output::Output,
};

const NAMES: [&str; 3] = ["RelativeFilename", "FileName", "Filename"];
/// What programs call the setting that a colour texture drives, in lower case.
const COLOUR_MAPS: [&str; 4] = ["diffusecolor", "basecolor", "base_color_map", "tex_color_map"];

pub(super) fn is_colour(setting: &[u8]) -> bool {
    COLOUR_MAPS.iter().any(|name| setting.to_ascii_lowercase().ends_with(name.as_bytes()))
}

/// The settings of a material that textures drive, and those. Of a layered texture it is the lowest.
pub(super) fn maps<'n>(scene: &Scene<'n>, material: usize) -> impl Iterator<Item = (&'n [u8], &'n Node<'n>)> {
    let shown = |linked: usize| &scene.objects[scene.linked(linked, "Texture").next().unwrap_or(linked)];
    scene.links[material].iter().map(move |&(linked, setting)| (setting, shown(linked))).filter(|it| it.1.is("Texture"))
}

/// Programs unpack an embedded picture under its name, so different ones must not share one.
pub(super) fn name_for(picture: &[u8], extension: &str, output: &Output) -> Vec<u8> {
    format!("{}-{:012x}.{extension}", output.stem, xxhash_rust::xxh3::xxh3_64(picture) >> 16).into()
}

fn names<'n>(object: &'n Node) -> impl Iterator<Item = &'n [u8]> {
    NAMES.into_iter().map(|record| object.text(record)).filter(|name| !name.is_empty())
}

/// The embedded pictures, by each of their names. Only the first object of a name holds its picture.
pub(super) fn embedded<'n>(objects: &'n [Node]) -> HashMap<&'n [u8], &'n [u8]> {
    let holders = objects.iter().filter(|object| object.is("Video") && !object.text("Content").is_empty());
    holders.flat_map(|video| names(video).map(|name| (name, video.text("Content")))).collect()
}

/// What a `Texture` object shows.
pub(super) fn picture(object: &Node, embedded: &HashMap<&[u8], &[u8]>, folder: &Folder) -> Option<Texture> {
    let Some((name, bytes)) = names(object).find_map(|name| Some((name, *embedded.get(name)?))) else {
        let found = names(object).find(|name| folder.find("".as_ref(), name, PICTURES).is_some());
        return Some(Texture::Named { base: PathBuf::new(), name: found.or(names(object).next())?.into() });
    };
    let named = PICTURES
        .iter()
        .find(|it| name.rsplit_str(".").next().is_some_and(|end| end.eq_ignore_ascii_case(it.as_bytes())));
    let extension = picture_kind(bytes).map(|kind| kind.1).or(named.copied())?;
    Some(Texture::Embedded { bytes: bytes.into(), extension })
}

/// Brings along the pictures that are not embedded, and says whether any name had to change.
pub(super) fn relocate(objects: &mut [Node], folder: &Folder, output: &mut Output) -> bool {
    let embedded = embedded(objects);
    let mut renamed = Vec::new();
    for (number, object) in objects.iter().enumerate().filter(|(_, it)| it.is("Texture") || it.is("Video")) {
        if !names(object).any(|name| embedded.contains_key(name)) {
            let name = names(object).find_map(|name| output.relocate(folder, name));
            renamed
                .extend(name.filter(|name| *name != object.text(NAMES[0]).replace("\\", "/")).map(|it| (number, it)));
        }
    }
    for (number, name) in &renamed {
        objects[*number].set(Node::new(NAMES[0], [Property::text(name)]));
    }
    !renamed.is_empty()
}
