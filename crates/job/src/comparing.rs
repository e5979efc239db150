//! How far apart two meshes, clouds or depth images are.

use std::path::Path;

use scanmend_core::compare::{Comparison, Distances, summarise};
use scanmend_core::memory::{self, Size, Work, costs};
use scanmend_geometry::depth::DepthImage;
use scanmend_geometry::{Context, three_digits};
use scanmend_io::{Format, check_target, replace_file};
use scanmend_picture::Heat;
use serde::Serialize;

use crate::scan::Opened;
use crate::{Error, Scan, check_spares};

/// It serialises as `compare --json`.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Compared {
    Geometry(Comparison),
    /// Pixel by pixel, where both know the depth.
    Depth {
        difference: Distances,
        holes_a: usize,
        holes_b: usize,
    },
}

/// A, coloured by its distance to B, which is not saved yet.
pub struct Heatmap<'a> {
    path: &'a Path,
    bytes: Vec<u8>,
    top: f64,
}

impl Heatmap<'_> {
    /// Returns a line that gives its scale.
    pub fn save(&self, context: &Context) -> Result<String, Error> {
        replace_file(self.path, &self.bytes, &|| context.is_cancelled())?;
        Ok(format!("{}: blue is 0, and red {} or more", self.path.display(), three_digits(self.top)))
    }
}

pub fn compare<'a>(
    scans: [&Scan; 2],
    heatmap: Option<&'a Path>,
    context: &Context,
) -> Result<(Compared, Option<Heatmap<'a>>), Error> {
    if let Some(heatmap) = heatmap {
        if !matches!(Format::of(heatmap), Ok(Format::Ply)) {
            return Err(Error::unsuitable(format!("{}: a heat map's name must end in .ply", heatmap.display())));
        }
        if scans[0].file().is_none() {
            return Err(Error::unsuitable("only a file has a heat map; arrays have the output distances".into()));
        }
        check_spares(heatmap, &scans.iter().filter_map(|scan| scan.file()).collect::<Vec<_>>())?;
        check_target(heatmap)?;
    }
    let opened = [scans[0].open(context)?, scans[1].open(context)?];
    opened.iter().try_for_each(Opened::check_measurable)?;
    let named = |cause| match scans.map(Scan::file) {
        [Some(a), Some(b)] => Error::about(format!("{} and {}", a.display(), b.display()).as_ref())(cause),
        _ => Error::from(cause),
    };
    let size = |scan: &Opened| scan.depth().map_or_else(|| Size::of(&scan.input()), Size::of_image);
    let bytes: f64 = opened.iter().map(|scan| Work::Compare.bytes(size(scan))).sum();
    memory::check(costs::overhead(context.threads()) + bytes).map_err(named)?;
    let refuse = |why: &str| Err(Error::unsuitable(why.into()));
    match opened.each_ref().map(Opened::depth) {
        [None, None] => {}
        [Some(_), Some(_)] if heatmap.is_some() => {
            return refuse("depth images have no heat map; convert them to meshes first");
        }
        [Some(a), Some(b)] => return Ok((compare_depth(a, b)?, None)),
        _ => return refuse("compare takes two depth images or none; convert the depth image to a mesh first"),
    }
    let [a, mut b] = opened.each_ref().map(Opened::input);
    let documents = opened[0].document.as_ref().zip(opened[1].document.as_ref());
    let reframed = documents.and_then(|(a, b)| b.positions_in(a.frame()));
    b.positions = reframed.as_deref().unwrap_or(b.positions);
    let mut comparison = scanmend_core::compare::compare(&a, &b, context).map_err(named)?;
    if reframed.is_some() {
        comparison.hint.get_or_insert_with(|| "B is measured with the up axis and in the unit of A".into());
    }
    let heatmap = heatmap.zip(opened[0].document.as_ref()).map(|(path, document)| {
        let heat = Heat::fitting(&comparison.per_vertex);
        let colours = comparison.per_vertex.iter().map(|&distance| heat.colour(distance)).collect();
        Heatmap { path, bytes: document.encode_coloured(colours, &comparison.per_vertex), top: heat.top }
    });
    Ok((Compared::Geometry(comparison), heatmap))
}

fn compare_depth(a: &DepthImage, b: &DepthImage) -> Result<Compared, Error> {
    let [size_a, size_b] = [a, b].map(|image| format!("{} by {}", image.width, image.height));
    if size_a != size_b {
        return Err(Error::unsuitable(format!("the depth images differ in size: {size_a} pixels, and {size_b}")));
    }
    let gaps = a.values.iter().zip(&b.values).map(|(&a, &b)| (f64::from(a) - f64::from(b)).abs());
    let difference = summarise(&gaps.collect::<Vec<_>>());
    if difference.mean.is_nan() {
        return Err(Error::unsuitable("no pixel has a depth in both images".into()));
    }
    let [holes_a, holes_b] = [a, b].map(|image| image.values.iter().filter(|depth| depth.is_nan()).count());
    Ok(Compared::Depth { difference, holes_a, holes_b })
}
