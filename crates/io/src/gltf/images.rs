//! The pictures that a rewritten glTF names.

use std::path::Path;

use super::asset::{Asset, address, file_name, list};
use crate::{
    folder::{Folder, Found, PICTURES, picture_kind},
    output::Output,
};

/// A GLB that is made from a glTF takes its pictures in.
pub(super) fn relocate_images(asset: &mut Asset, folder: &Folder, embeds: bool, output: &mut Output) {
    for number in 0..list(&asset.json["images"]).len() {
        let Some(name) = asset.json["images"][number]["uri"].as_str().and_then(file_name) else { continue };
        if let Some(Found::Own(file)) = folder.find(Path::new(""), &name, PICTURES).filter(|_| embeds)
            && let Ok(bytes) = folder.load(&file)
            && let Some((media_type, _)) = picture_kind(&bytes)
        {
            let view = asset.push_view(bytes.into_owned());
            let image = &mut asset.json["images"][number];
            image.as_object_mut().map(|image| image.remove("uri"));
            (image["bufferView"], image["mimeType"]) = (view.into(), media_type.into());
        } else if let Some(name) = output.relocate(folder, &name) {
            asset.json["images"][number]["uri"] = address(&name);
        }
    }
}
