//! A picture of what a run changed.

use std::path::{Path, PathBuf};

use scanmend_core::memory::{self, costs};
use scanmend_geometry::depth::DepthImage;
use scanmend_geometry::{Context, Input, Point, Remap};
use scanmend_io::{Document, Format, Up, check_target, replace_file};
use scanmend_picture::{Change, Shape};

use crate::{Error, check_spares};

/// Where each of a result's vertices lay on the input; NaN for one that fills a hole.
pub(crate) fn origins(input: &[[f64; 3]], remap: &Remap) -> Vec<[f64; 3]> {
    let mut places = remap.transfer_to_vertices(input.as_flattened(), 3).as_chunks().0.to_vec();
    let (standing, added) = remap.triangles.split_at(remap.triangles.len() - remap.added_triangles);
    let mut is_added = vec![false; places.len()];
    added.as_flattened().iter().for_each(|&vertex| is_added[vertex as usize] = !remap.is_from_points());
    standing.as_flattened().iter().for_each(|&vertex| is_added[vertex as usize] = false);
    (remap.old_vertices..places.len())
        .filter(|&vertex| is_added[vertex])
        .for_each(|vertex| places[vertex] = [f64::NAN; 3]);
    places
}

/// As far as the file tells.
pub fn up_of(document: &Document) -> Option<Point> {
    // It declares nothing, but printers build along z.
    let usual = (document.format() == Format::Stl).then_some(Up::Z);
    document.frame().up.or(usual).map(|up| if up == Up::Y { Point::y() } else { Point::z() })
}

pub(crate) fn check_preview(path: &Path, inputs: &[impl AsRef<Path>]) -> Result<(), Error> {
    if !matches!(Format::of(path), Ok(Format::Png)) {
        return Err(Error::unsuitable(format!("{}: a preview's name must end in .png", path.display())));
    }
    check_spares(path, inputs)?;
    Ok(check_target(path)?)
}

/// The file for the preview of a run on arrays.
pub struct Preview<'a>(&'a Path);

impl<'a> Preview<'a> {
    /// Refuses a bad name before any time goes on the run. `sources` are the files of its settings.
    pub fn open(path: &'a Path, sources: &[PathBuf]) -> Result<Self, Error> {
        check_preview(path, sources).map(|()| Self(path))
    }

    pub fn save_geometry(
        &self,
        input: &Input,
        positions: &[[f64; 3]],
        remap: Option<&Remap>,
        context: &Context,
    ) -> Result<(), Error> {
        let before = Shape { positions: input.positions, triangles: input.triangles };
        let after = Shape { positions, triangles: remap.map_or(input.triangles, |remap| &remap.triangles) };
        let origins = remap.map(|remap| origins(input.positions, remap));
        self.save(&Change::Geometry { before, after, origins: origins.as_deref().unwrap_or(input.positions) }, context)
    }

    pub fn save_depth(&self, before: &DepthImage, after: &DepthImage, context: &Context) -> Result<(), Error> {
        self.save(&Change::Depth { before, after }, context)
    }

    fn save(&self, change: &Change, context: &Context) -> Result<(), Error> {
        memory::check(costs::PREVIEW)?;
        Ok(replace_file(self.0, &change.preview(None, context)?, &|| context.is_cancelled())?)
    }
}
