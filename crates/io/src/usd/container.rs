//! How a layer lies in its file: as text or binary, and loose or in a package.

use std::{borrow::Cow, collections::BTreeSet};

use foldhash::HashMap;

use super::{assets, binary, layer::Layer, rewrite::Edited, text};
use crate::{
    error::{Fault, printable},
    format::Format,
    layout::Source,
    output::Output,
    package::{self, Package, Packing},
};

pub(super) struct Container {
    is_binary: bool,
    pub is_packed: bool,
}

pub(super) fn is_layer(name: &str) -> bool {
    matches!(Format::of(name), Ok(Format::Usd | Format::Usda | Format::Usdc))
}

/// A package's first entry is its root layer.
fn root_layer(package: &mut Package) -> Result<Vec<u8>, Fault> {
    match package.names.first() {
        Some(name) if is_layer(name) => package.read(0),
        _ => Err(Fault("the package does not start with a USD layer, as a USDZ must".into())),
    }
}

/// The content, and not the extension, tells the forms apart.
pub(super) fn read(bytes: &[u8]) -> Result<(Layer, Container), Fault> {
    let is_packed = bytes.starts_with(package::SIGNATURE);
    let mut package = is_packed.then(|| Package::open(bytes)).transpose()?;
    let content = package.as_mut().map(root_layer).transpose()?.map_or(Cow::Borrowed(bytes), Cow::Owned);
    let is_binary = content.starts_with(binary::SIGNATURE);
    let layer = if is_binary { binary::read(&content) } else { text::read(&content) };
    let Some(mut package) = package else { return Ok((layer?, Container { is_binary, is_packed })) };
    // Damage would otherwise come to light only on encoding, after the long work.
    (1..package.names.len()).try_for_each(|entry| package.read(entry).map(drop))?;
    let layer = layer.map_err(|Fault(cause)| Fault(format!("{}: {cause}", printable(&package.names[0]))))?;
    Ok((layer, Container { is_binary, is_packed }))
}

/// A new file. `files` are those that a package is to hold.
pub(super) fn write(layer: &Layer, files: Vec<(String, Vec<u8>)>, output: &Output) -> Result<Vec<u8>, Fault> {
    let left_out = &mut BTreeSet::new();
    match output.format {
        Format::Usda => text::write(layer, left_out),
        Format::Usdz => pack(binary::write(layer, &[], left_out), files),
        _ => Ok(binary::write(layer, &[], left_out)),
    }
}

fn pack(layer: Vec<u8>, mut files: Vec<(String, Vec<u8>)>) -> Result<Vec<u8>, Fault> {
    files.insert(0, ("scene.usdc".into(), layer));
    package::pack(&files, Packing::Aligned)
}

impl Container {
    /// The file with its `original` layer `edited`, in any of USD's forms.
    pub fn rewrite(
        &self,
        source: Source,
        original: &Layer,
        edited: Option<Edited>,
        output: &mut Output,
    ) -> Result<Vec<u8>, Fault> {
        let mut package = self.is_packed.then(|| Package::open(source.bytes)).transpose()?;
        let (is_changed, packs) = (edited.is_some(), output.format == Format::Usdz);
        let (mut layer, mut files) = edited.unwrap_or_else(|| (original.clone(), Vec::new()));
        let names = assets::names(&mut original.clone());
        let renamed = match (&mut package, packs) {
            (Some(_), true) if !is_changed => return Ok(source.bytes.into()),
            (Some(_), true) => HashMap::default(),
            (Some(package), false) => assets::unpack(&names, package, output)?,
            (None, true) => assets::gather(&names, source.folder, &mut files, output),
            (None, false) => assets::relocate(&names, source.folder, output),
        };
        assets::rename(&mut layer, &renamed);
        let is_binary = match output.format {
            Format::Usda => false,
            Format::Usdc => true,
            // Phones read only binary layers.
            Format::Usdz if !self.is_packed => true,
            _ => self.is_binary,
        };
        let old = package.as_mut().map(root_layer).transpose()?.map_or(Cow::Borrowed(source.bytes), Cow::Owned);
        let mut left_out = BTreeSet::new();
        let bytes = match (self.is_binary, is_binary) {
            (was, is) if was == is && !is_changed && renamed.is_empty() => old.into_owned(),
            (_, true) => binary::write(&layer, &old, &mut left_out),
            (false, false) => text::rewrite(&old, &layer, original.specs.len(), &renamed)?,
            (true, false) => text::write(&layer, &mut left_out)?,
        };
        if !left_out.is_empty() {
            output.notes.push(format!("left out between text and binary USD: {}", Vec::from_iter(left_out).join(", ")));
        }
        files.sort();
        files.dedup();
        match (package, packs) {
            (Some(mut package), true) => {
                let root = &package.names[0];
                files.retain(|file| package.find(root, &file.0).is_none());
                files.iter_mut().for_each(|file| file.0.insert_str(0, &root[..root.rfind('/').map_or(0, |at| at + 1)]));
                package.rewrite(&HashMap::from_iter([(0, bytes)]), &files, Packing::Aligned)
            }
            (None, true) => pack(bytes, files),
            (_, false) => Ok(bytes),
        }
    }
}
