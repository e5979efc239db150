//! Tells holes from the outer borders of open scans.

use std::f64::consts::PI;

use rayon::prelude::*;
use scanmend_geometry::{Point, area_normal, corners, three_digits};

use super::islands::adopt_islands;
use super::least_area::least_area;
use super::loops::{Edge, Loop, find_loops};
use super::sheets::Sheets;

/// A loop is an outer border if it spans this share of the rest of its part's area. A box without
/// its lid has 0.2, a hemisphere 0.5 and a flat sheet 1.
const OUTER_SHARE: f64 = 0.35;
/// The same where a patch would double back under the surface, as round the floor of a scanned statue.
const SKIRT_SHARE: f64 = 0.05;
/// So many of a loop's points are enough to tell the area that it spans.
const AREA_SAMPLES: usize = 48;
const WIDTH_SAMPLES: usize = 1024;

/// A hole or an outer border.
#[derive(Debug, Clone)]
pub struct Opening {
    /// The rim, then the shore of each island in it.
    pub loops: Vec<Loop>,
    pub is_outer: bool,
    pub centre: Point,
    /// The way that a patch would face, as long as the area seen from there.
    pub facing: Point,
}

/// The holes and then the outer borders, and the open edges that belong to none.
pub fn find_openings(sheets: &mut Sheets) -> (Vec<Opening>, Vec<Edge>) {
    let (loops, loose) = find_loops(sheets);
    let mut openings: Vec<Opening> = loops.into_iter().map(|rim| Opening::new(sheets, rim)).collect();
    let mut whole_areas = sheets.areas.clone();
    for opening in &openings {
        whole_areas[sheets.sheet_of_face[opening.loops[0][0].face as usize] as usize] += opening.facing.norm();
    }
    openings.par_iter_mut().for_each(|opening| opening.is_outer = opening.bounds_its_part(sheets, &whole_areas));
    (adopt_islands(sheets, openings), loose)
}

impl Opening {
    pub fn new(sheets: &Sheets, rim: Loop) -> Self {
        let at = |vertex: u32| sheets.points[vertex as usize];
        let first = at(rim[0].from);
        let centre = first + rim.iter().map(|edge| at(edge.from) - first).sum::<Point>() / rim.len() as f64;
        let facing = rim.iter().map(|edge| area_normal([centre, at(edge.from), at(edge.to)])).sum::<Point>() / 2.0;
        Self { loops: vec![rim], is_outer: false, centre, facing }
    }

    pub fn edges(&self) -> impl Iterator<Item = &Edge> + Clone {
        self.loops.iter().flatten()
    }

    /// The sheets along the rim.
    pub fn sheets(&self, sheets: &Sheets) -> Vec<u32> {
        let mut met: Vec<u32> = self.loops[0].iter().map(|edge| sheets.sheet_of_face[edge.face as usize]).collect();
        met.sort_unstable();
        met.dedup();
        met
    }

    /// The greatest distance between two points of the rim.
    pub fn width(&self, sheets: &Sheets) -> f64 {
        let points = self.samples(sheets, WIDTH_SAMPLES);
        points.iter().flat_map(|a| points.iter().map(move |b| (a - b).norm_squared())).fold(0.0, f64::max).sqrt()
    }

    /// For a note: its size and place.
    pub fn describe(&self, sheets: &Sheets) -> String {
        let (edges, width) = (self.loops[0].len(), self.width(sheets));
        format!("{edges} edges, {} wide, at {}", three_digits(width), place(self.centre, width))
    }

    /// At most `most` points of the rim, from its centre.
    pub fn samples(&self, sheets: &Sheets, most: usize) -> Vec<Point> {
        let rim = &self.loops[0];
        let sampled = rim.iter().step_by(rim.len().div_ceil(most));
        sampled.map(|edge| sheets.points[edge.from as usize] - self.centre).collect()
    }

    /// `whole_areas` are those of the sheets with all their loops spanned.
    fn bounds_its_part(&self, sheets: &Sheets, whole_areas: &[f64]) -> bool {
        let met = self.sheets(sheets);
        let rest = met.iter().map(|&sheet| whole_areas[sheet as usize]).sum::<f64>() - self.facing.norm();
        let (mut perimeter, mut beside) = (0.0, Point::zeros());
        for edge in &self.loops[0] {
            let length = (sheets.points[edge.to as usize] - sheets.points[edge.from as usize]).norm();
            perimeter += length;
            beside += sheets.normal(edge.face).try_normalize(0.0).unwrap_or_default() * length;
        }
        // 1 where a patch would continue the surface, 0 at the end of a tube, -1 round a flat sheet.
        let agreement = self.facing.try_normalize(0.0).unwrap_or_default().dot(&beside) / perimeter;
        let least = rest * if agreement < -0.7 { SKIRT_SHARE } else { OUTER_SHARE };
        if agreement > 0.5 || perimeter * perimeter / (4.0 * PI) < least {
            return false;
        }
        self.facing.norm() >= least || self.spanned_area(sheets) >= least
    }

    fn spanned_area(&self, sheets: &Sheets) -> f64 {
        let points = self.samples(sheets, AREA_SAMPLES);
        let triangles = least_area(&points, &vec![Point::zeros(); points.len()], 0.0, |_, _| false);
        triangles.iter().map(|triangle| area_normal(corners(&points, triangle)).norm() / 2.0).sum()
    }
}

/// Coordinates with the digits that it takes to find something of this `size`.
pub fn place(point: Point, size: f64) -> String {
    let decimals = (2.0 - size.log10().floor()).clamp(0.0, 17.0) as usize;
    format!("({:.decimals$}, {:.decimals$}, {:.decimals$})", point.x, point.y, point.z)
}
