//! From scans to a dictionary file, and from that to a picture of its atoms.

use std::path::Path;

use scanmend_core::depth::DepthImage;
use scanmend_core::operation::{Account, Input};
use scanmend_core::published::learn::{Atlas, Collection, Options, atlas};
use scanmend_core::stored::Stored;
use scanmend_core::{Context, built_in, three_digits};
use scanmend_io::{Document, Format, check_target, replace_file};

use crate::{Error, input_of};

/// The share of the progress that goes to reading scans and cutting patches.
const COLLECTING: f64 = 0.3;

pub enum Scan<'a> {
    File(&'a Path),
    Geometry(Input<'a>),
    Depth(&'a DepthImage),
}

fn refuse(path: &Path, why: &str) -> Error {
    Error::Content { path: path.into(), cause: scanmend_core::Error::Unsuitable(why.into()) }
}

/// Writes the dictionary to `output`. `observe` gets each iteration's objective.
pub fn learn(
    scans: &[Scan],
    options: &Options,
    (output, picture): (&Path, Option<&Path>),
    context: &Context,
    mut observe: impl FnMut(f64) + Send,
) -> Result<Account, Error> {
    if Format::of(output).is_ok() {
        return Err(refuse(output, "that is a scan's name; end a dictionary's in .safetensors"));
    }
    check_target(output)?;
    if let Some(picture) = picture {
        let is_picture =
            |file: &Path| file.canonicalize().is_ok_and(|file| picture.canonicalize().is_ok_and(|p| p == file));
        if scans.iter().any(|scan| matches!(scan, Scan::File(file) if is_picture(file))) {
            return Err(refuse(picture, "the atlas would overwrite an input"));
        }
        check_atlas(picture)?;
    }
    let mut collection = Collection::new(options, scans.len())?;
    for (done, scan) in scans.iter().enumerate() {
        let [from, to] = [done, done + 1].map(|done| COLLECTING * done as f64 / scans.len() as f64);
        collect(&mut collection, scan, &context.span(from, to))?;
    }
    let mut objectives = Vec::new();
    let dictionary = collection.learn(&context.span(COLLECTING, 1.0), |objective| {
        objectives.push(objective);
        observe(objective);
    })?;
    replace_file(output, &dictionary.to_bytes(), &|| context.is_cancelled())?;
    picture.map(|picture| draw(&dictionary, picture)).transpose()?;

    let (patches, [first, last]) = (collection.patches(), [objectives[0], objectives[objectives.len() - 1]]);
    Ok(Account {
        summary: format!(
            "learned from {patches} patches; the objective went from {} to {}",
            three_digits(first),
            three_digits(last)
        ),
        figures: vec![("patches", patches as f64), ("first_objective", first), ("last_objective", last)],
        notes: Vec::new(),
    })
}

fn collect(collection: &mut Collection, scan: &Scan, context: &Context) -> Result<(), Error> {
    match scan {
        Scan::Geometry(input) => Ok(collection.add(input, context)?),
        Scan::Depth(image) => Ok(collection.add_depth(image, context)?),
        Scan::File(path) => {
            let document = context.install(|| Document::read(path))?;
            document.check_measurable()?;
            let added = match document.depth() {
                Some(image) => collection.add_depth(image, context),
                None => collection.add(&input_of(&document), context),
            };
            added.map_err(|cause| Error::Content { path: path.into(), cause })
        }
    }
}

/// Draws a dictionary of any kind: a file, or a built-in one by its name; without one, that for meshes.
pub fn draw_atlas(dictionary: Option<&Path>, picture: &Path) -> Result<(), Error> {
    check_atlas(picture)?;
    let path = dictionary.unwrap_or(Path::new(built_in::ALL[0].0));
    if let Some((_, bytes)) = built_in::ALL.iter().find(|(name, _)| path == Path::new(name)) {
        return draw(&Stored::from_bytes(bytes)?, picture);
    }
    let bytes = std::fs::read(path).map_err(|cause| Error::Unreadable { path: path.into(), cause })?;
    draw(&Stored::from_bytes(&bytes).map_err(|cause| Error::Content { path: path.into(), cause })?, picture)
}

fn check_atlas(picture: &Path) -> Result<(), Error> {
    match Format::of(picture) {
        Ok(Format::Png) => Ok(check_target(picture)?),
        _ => Err(refuse(picture, "an atlas's name must end in .png")),
    }
}

fn draw(dictionary: &Stored, picture: &Path) -> Result<(), Error> {
    let Atlas { width, pixels, .. } = atlas(dictionary)?;
    Ok(replace_file(picture, &scanmend_picture::grey_png(width, &pixels), &|| false)?)
}
