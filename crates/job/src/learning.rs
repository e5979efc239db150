//! From scans to a dictionary file, and from that to a picture of its atoms.

use std::path::Path;

use scanmend_core::dictionaries::DictionaryKind;
use scanmend_core::learn::{Atlas, Collection, Options, atlas};
use scanmend_core::memory::{self, Size, Work, costs};
use scanmend_core::report::{Figure, Report};
use scanmend_core::stored::Stored;
use scanmend_geometry::{Context, three_digits};
use scanmend_io::{Format, check_target, replace_file};

use crate::{Error, Scan, check_apart, check_reading, check_spares};

/// The share of the progress that goes to reading scans and cutting patches.
const COLLECTING: f64 = 0.3;

fn refuse(path: &Path, why: &str) -> Error {
    Error::Content { path: path.into(), cause: scanmend_geometry::Error::Unsuitable(why.into()) }
}

pub(crate) fn check_dictionary_name(output: &Path) -> Result<(), Error> {
    match Format::of(output) {
        Ok(_) => Err(refuse(output, "that is a scan's name; end a dictionary's in .safetensors")),
        Err(_) => Ok(()),
    }
}

/// A dictionary and its atlas, which are not saved yet.
pub struct Learned<'a> {
    report: Report,
    dictionary: (&'a Path, Vec<u8>),
    atlas: Option<(&'a Path, Vec<u8>)>,
}

impl Learned<'_> {
    pub fn save(self, context: &Context) -> Result<Report, Error> {
        replace_file(self.dictionary.0, &self.dictionary.1, &|| context.is_cancelled())?;
        self.atlas.map(|(path, png)| replace_file(path, &png, &|| false)).transpose()?;
        Ok(self.report)
    }
}

/// Makes the dictionary for `output`. `observe` gets each iteration's objective.
pub fn learn<'a>(
    scans: &[Scan],
    options: &Options,
    (output, picture): (&'a Path, Option<&'a Path>),
    context: &Context,
    mut observe: impl FnMut(f64) + Send,
) -> Result<Learned<'a>, Error> {
    check_dictionary_name(output)?;
    check_target(output)?;
    let files: Vec<&Path> = scans.iter().filter_map(Scan::file).collect();
    check_spares(output, &files)?;
    if let Some(picture) = picture {
        check_apart(picture, output)?;
        check_spares(picture, &files)?;
        check_atlas(picture)?;
    }
    files.iter().try_for_each(|file| check_reading(file))?;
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
    let atlas = picture.map(|picture| atlas_png(&dictionary).map(|png| (picture, png))).transpose()?;

    let (patches, [first, last]) = (collection.patches(), [objectives[0], objectives[objectives.len() - 1]]);
    let report = Report {
        summary: format!(
            "learned from {patches} patches; the objective went from {} to {}",
            three_digits(first),
            three_digits(last)
        ),
        figures: vec![
            (Figure::Patches, patches as f64),
            (Figure::FirstObjective, first),
            (Figure::LastObjective, last),
        ],
        ..Report::default()
    };
    Ok(Learned { report, dictionary: (output, dictionary.to_bytes()), atlas })
}

fn collect(collection: &mut Collection, scan: &Scan, context: &Context) -> Result<(), Error> {
    let opened = scan.open(context)?;
    opened.check_measurable()?;
    let mut add = || match opened.depth() {
        Some(image) => {
            memory::check(costs::overhead(context.threads()) + Work::Published.bytes(Size::of_image(image)))?;
            collection.add_depth(image, context)
        }
        None => {
            memory::check_run(&opened.input(), context, |size| Work::Published.bytes(size))?;
            collection.add(&opened.input(), context)
        }
    };
    add().map_err(|cause| scan.blame(cause))
}

/// Draws a dictionary of any kind: a file, or a built-in one by its name; without one, that for meshes.
pub fn draw_atlas(dictionary: Option<&Path>, picture: &Path) -> Result<(), Error> {
    check_atlas(picture)?;
    let path = dictionary.unwrap_or(Path::new(DictionaryKind::Meshes.name()));
    if let Some(kind) = path.to_str().and_then(DictionaryKind::named) {
        return draw(&Stored::from_bytes(kind.built_in())?, picture);
    }
    check_spares(picture, &[path])?;
    let bytes = std::fs::read(path).map_err(|cause| Error::Unreadable { path: path.into(), cause })?;
    draw(&Stored::from_bytes(&bytes).map_err(|cause| Error::Content { path: path.into(), cause })?, picture)
}

fn check_atlas(picture: &Path) -> Result<(), Error> {
    match Format::of(picture) {
        Ok(Format::Png) => Ok(check_target(picture)?),
        _ => Err(refuse(picture, "an atlas's name must end in .png")),
    }
}

fn atlas_png(dictionary: &Stored) -> Result<Vec<u8>, Error> {
    let Atlas { width, pixels, .. } = atlas(dictionary)?;
    Ok(scanmend_picture::grey_png(width, &pixels))
}

fn draw(dictionary: &Stored, picture: &Path) -> Result<(), Error> {
    Ok(replace_file(picture, &atlas_png(dictionary)?, &|| false)?)
}
