//! Tells holes from the outer borders of open scans.

use std::f64::consts::PI;

use rayon::prelude::*;
use scanmend_geometry::{
    BoundaryEdge, BoundaryLoop, OrientedMesh, Point, area_normal, boundary_loops, corners, three_digits,
};

use super::islands::adopt_islands;
use super::least_area::least_area;

/// A loop is an outer border if it spans this share of the rest of its part's area. A box without
/// its lid has 0.2, a hemisphere 0.5 and a flat sheet 1.
const OUTER_SHARE: f64 = 0.35;
/// The same where a cap would double back under the surface, as round the floor of a scanned statue.
const SKIRT_SHARE: f64 = 0.05;
/// So many of a loop's points are enough to tell the area that it spans.
const AREA_SAMPLES: usize = 48;
const WIDTH_SAMPLES: usize = 1024;

/// A hole or an outer border.
#[derive(Debug, Clone)]
pub struct Opening {
    /// The boundary, then the border of each island in it.
    pub loops: Vec<BoundaryLoop>,
    pub is_outer: bool,
    pub centre: Point,
    /// The way that a cap would face, as long as the area seen from there.
    pub facing: Point,
}

/// The openings of a mesh as filling sees them, each as its edges between welded vertices.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Survey {
    /// What is filled by default.
    pub holes: Vec<Vec<[u32; 2]>>,
    /// What stays open by default.
    pub outer_borders: Vec<Vec<[u32; 2]>>,
}

/// Turns over the islands that are wound against the surface round their hole.
pub fn survey(mesh: &mut OrientedMesh) -> Survey {
    let mut survey = Survey::default();
    for opening in find_openings(mesh).0 {
        let own = if opening.is_outer { &mut survey.outer_borders } else { &mut survey.holes };
        own.push(opening.edges().map(|edge| [edge.from, edge.to]).collect());
    }
    survey
}

/// The holes and then the outer borders, and the open edges that belong to none.
pub fn find_openings(mesh: &mut OrientedMesh) -> (Vec<Opening>, Vec<BoundaryEdge>) {
    let (loops, loose) = boundary_loops(mesh);
    let mut openings: Vec<Opening> = loops.into_iter().map(|boundary| Opening::new(mesh, boundary)).collect();
    let mut whole_areas = mesh.areas.clone();
    for opening in &openings {
        whole_areas[mesh.component_of_face[opening.loops[0][0].face as usize] as usize] += opening.facing.norm();
    }
    openings.par_iter_mut().for_each(|opening| opening.is_outer = opening.bounds_its_part(mesh, &whole_areas));
    (adopt_islands(mesh, openings), loose)
}

impl Opening {
    pub fn new(mesh: &OrientedMesh, boundary: BoundaryLoop) -> Self {
        let at = |vertex: u32| mesh.points[vertex as usize];
        let first = at(boundary[0].from);
        let centre = first + boundary.iter().map(|edge| at(edge.from) - first).sum::<Point>() / boundary.len() as f64;
        let facing = boundary.iter().map(|edge| area_normal([centre, at(edge.from), at(edge.to)])).sum::<Point>() / 2.0;
        Self { loops: vec![boundary], is_outer: false, centre, facing }
    }

    pub fn edges(&self) -> impl Iterator<Item = &BoundaryEdge> + Clone {
        self.loops.iter().flatten()
    }

    /// The components along the boundary.
    pub fn components(&self, mesh: &OrientedMesh) -> Vec<u32> {
        let mut met: Vec<u32> = self.loops[0].iter().map(|edge| mesh.component_of_face[edge.face as usize]).collect();
        met.sort_unstable();
        met.dedup();
        met
    }

    /// The greatest distance between two points of the boundary.
    pub fn width(&self, mesh: &OrientedMesh) -> f64 {
        let points = self.samples(mesh, WIDTH_SAMPLES);
        points.iter().flat_map(|a| points.iter().map(move |b| (a - b).norm_squared())).fold(0.0, f64::max).sqrt()
    }

    /// For a note: its size and place.
    pub fn describe(&self, mesh: &OrientedMesh) -> String {
        let (edges, width) = (self.loops[0].len(), self.width(mesh));
        format!("{edges} edges, {} wide, at {}", three_digits(width), place(self.centre, width))
    }

    /// At most `most` points of the boundary, from its centre.
    pub fn samples(&self, mesh: &OrientedMesh, most: usize) -> Vec<Point> {
        let boundary = &self.loops[0];
        let sampled = boundary.iter().step_by(boundary.len().div_ceil(most));
        sampled.map(|edge| mesh.points[edge.from as usize] - self.centre).collect()
    }

    /// `whole_areas` are those of the components with all their loops spanned.
    fn bounds_its_part(&self, mesh: &OrientedMesh, whole_areas: &[f64]) -> bool {
        let met = self.components(mesh);
        let rest = met.iter().map(|&component| whole_areas[component as usize]).sum::<f64>() - self.facing.norm();
        let (mut perimeter, mut beside) = (0.0, Point::zeros());
        for edge in &self.loops[0] {
            let length = (mesh.points[edge.to as usize] - mesh.points[edge.from as usize]).norm();
            perimeter += length;
            beside += mesh.normal(edge.face).try_normalize(0.0).unwrap_or_default() * length;
        }
        // 1 where a cap would continue the surface, 0 at the end of a tube, -1 round a flat sheet.
        let agreement = self.facing.try_normalize(0.0).unwrap_or_default().dot(&beside) / perimeter;
        let least = rest * if agreement < -0.7 { SKIRT_SHARE } else { OUTER_SHARE };
        if agreement > 0.5 || perimeter * perimeter / (4.0 * PI) < least {
            return false;
        }
        self.facing.norm() >= least || self.spanned_area(mesh) >= least
    }

    fn spanned_area(&self, mesh: &OrientedMesh) -> f64 {
        let points = self.samples(mesh, AREA_SAMPLES);
        let triangles = least_area(&points, &vec![Point::zeros(); points.len()], 0.0, |_, _| false);
        triangles.iter().map(|triangle| area_normal(corners(&points, triangle)).norm() / 2.0).sum()
    }
}

/// Coordinates with the digits that it takes to find something of this `size`.
pub fn place(point: Point, size: f64) -> String {
    let decimals = (2.0 - size.log10().floor()).clamp(0.0, 17.0) as usize;
    format!("({:.decimals$}, {:.decimals$}, {:.decimals$})", point.x, point.y, point.z)
}
