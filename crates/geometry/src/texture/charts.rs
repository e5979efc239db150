//! Cuts added surface into charts that are flat enough to be projected.

use std::collections::VecDeque;

use super::Flat;
use crate::raster::axes_across;
use crate::remap::RemappedFaces;
use crate::{Attribute, Csr, NONE, Point, Triangle, area_normal, bounds, corners, sides, weld};

/// Cosine of the steepest face in a chart, which gets half as many texels as a level one.
const STEEPEST: f64 = 0.5;
/// In texels: the least width of a piece, and the greatest of a chart.
const NARROWEST: f64 = 4.0;
const WIDEST: f64 = 4000.0;

#[derive(Clone, Copy)]
pub(super) enum Look {
    Plain,
    /// Its material, its UVs, and their area in texels.
    Mapped(u32, [[f32; 2]; 3], f32),
    /// Added, and to be painted. It is this polygon.
    Blank(u32),
}

/// The result as welded triangles.
pub(super) struct TexturedMesh<'a> {
    pub positions: &'a [[f64; 3]],
    pub triangles: Vec<Triangle>,
    pub looks: Vec<Look>,
    vertex_faces: Csr,
}

/// Blank triangles that hang together.
pub(super) struct Piece {
    /// Each borders on the rim or on an earlier one.
    pub charts: Vec<Chart>,
    /// Texels to a unit of length.
    pub density: f64,
}

pub(super) struct Chart {
    /// With their corners in its plane, from the lowest corner of the box round them.
    pub triangles: Vec<(u32, [Flat; 3])>,
    pub extent: Flat,
    pub area: f64,
}

impl Piece {
    pub fn texels(&self) -> f64 {
        self.charts.iter().map(|chart| chart.extent.product()).sum::<f64>() * self.density.powi(2)
    }
}

impl<'a> TexturedMesh<'a> {
    pub fn new(
        faces: &RemappedFaces,
        positions: &'a [[f64; 3]],
        uvs: &Attribute<[f64; 2]>,
        materials: &[u32],
        mut size_of: impl FnMut(u32) -> Option<[usize; 2]>,
    ) -> Self {
        let (polygons, points) = (&faces.polygons, weld(positions, &[]).representatives);
        let cut = polygons.triangle_corners(positions);
        let triangles: Vec<Triangle> = cut.iter().map(|at| corners(&points, &corners(&polygons.corners, at))).collect();
        let look = |at: &[u32; 3]| {
            let face = polygons.face_of(at[0] as usize);
            let [columns, rows] = Some(materials[face]).filter(|&material| material != NONE).and_then(&mut size_of)?;
            let uv = |corner: usize| uvs.at(at[corner] as usize, polygons).map(Flat::from);
            let [a, b, c] = [uv(0)?, uv(1)?, uv(2)?];
            if face >= faces.first_added {
                return (polygons.span(face).len() == 3).then_some(Look::Blank(face as u32));
            }
            let texels = ((b - a).perp(&(c - a)).abs() / 2.0 * (columns * rows) as f64) as f32;
            texels.is_finite().then(|| Look::Mapped(materials[face], [a, b, c].map(|uv| uv.cast().into()), texels))
        };
        let looks = cut.iter().map(look).map(|look| look.unwrap_or(Look::Plain)).collect();
        Self { positions, vertex_faces: Csr::vertex_faces(positions.len(), &triangles), triangles, looks }
    }

    pub fn points(&self, triangle: u32) -> [Point; 3] {
        corners(self.positions, &self.triangles[triangle as usize]).map(Point::from)
    }

    /// The triangles that have both of these vertices.
    pub fn on_edge(&self, ends: [u32; 2]) -> impl Iterator<Item = u32> {
        let [a, b] = ends.map(|end| &self.vertex_faces[end as usize]);
        let has_both = move |&triangle: &u32| ends.iter().all(|end| self.triangles[triangle as usize].contains(end));
        if a.len() < b.len() { a } else { b }.iter().copied().filter(has_both)
    }

    fn neighbours(&self, triangle: u32) -> impl Iterator<Item = u32> {
        sides(self.triangles[triangle as usize]).into_iter().flat_map(|edge| self.on_edge(edge))
    }

    /// Those that border on a mapped face and have any area.
    pub fn pieces(&self) -> Vec<Piece> {
        let mut is_left: Vec<bool> = self.looks.iter().map(|look| matches!(look, Look::Blank(_))).collect();
        let mut pieces = Vec::new();
        for first in 0..is_left.len() as u32 {
            let members = self.flood(first, &mut is_left, |_| true);
            members.iter().for_each(|&member| is_left[member as usize] = true);
            pieces.extend(self.piece(&members, &mut is_left));
            members.iter().for_each(|&member| is_left[member as usize] = false);
        }
        pieces
    }

    /// Takes the triangles that are left and that `fit`, as far as they can be reached from `first`.
    fn flood(&self, first: u32, is_left: &mut [bool], fits: impl Fn(u32) -> bool) -> Vec<u32> {
        let (mut found, mut done) = (Vec::from_iter(std::mem::take(&mut is_left[first as usize]).then_some(first)), 0);
        while let Some(&triangle) = found.get(done) {
            found.extend(
                self.neighbours(triangle).filter(|&next| fits(next) && std::mem::take(&mut is_left[next as usize])),
            );
            done += 1;
        }
        found
    }

    fn piece(&self, members: &[u32], is_left: &mut [bool]) -> Option<Piece> {
        let normal = |triangle: u32| area_normal(self.points(triangle)) / 2.0;
        let (mut seeds, mut texels, mut rim_area) = (VecDeque::new(), 0.0, 0.0);
        for &member in members {
            for other in self.neighbours(member) {
                if let Look::Mapped(.., count) = self.looks[other as usize] {
                    seeds.push_back(member);
                    (texels, rim_area) = (texels + f64::from(count), rim_area + normal(other).norm());
                }
            }
        }
        let mean =
            |triangles: &[u32]| triangles.iter().map(|&triangle| normal(triangle)).sum::<Point>().try_normalize(0.0);
        let fits = |view: Point| move |triangle: u32| normal(triangle).dot(&view) >= STEEPEST * normal(triangle).norm();
        let (whole, mut charts) = (mean(members), Vec::new());
        while let Some(seed) = seeds.pop_front() {
            let own = whole.filter(|&view| fits(view)(seed)).or(mean(&[seed])).unwrap_or(Point::z());
            let trial = self.flood(seed, is_left, fits(own));
            if trial.is_empty() {
                continue;
            }
            trial.iter().for_each(|&triangle| is_left[triangle as usize] = true);
            let view = mean(&trial).filter(|&view| fits(view)(seed)).unwrap_or(own);
            let triangles = self.flood(seed, is_left, fits(view));
            seeds.extend(triangles.iter().flat_map(|&it| self.neighbours(it)).filter(|&next| is_left[next as usize]));
            charts.push(self.chart(&triangles, view));
        }
        let area: f64 = charts.iter().map(|chart| chart.area).sum();
        let widest = charts.iter().map(|chart| chart.extent.max()).fold(0.0, f64::max);
        let density = (texels / rim_area).sqrt().max(NARROWEST / area.sqrt()).min(WIDEST / widest);
        (area > 0.0 && density.is_normal()).then_some(Piece { charts, density })
    }

    fn chart(&self, members: &[u32], view: Point) -> Chart {
        // Seen from the front, so that the image is not mirrored.
        let (axes, origin) = (axes_across(-view), self.points(members[0])[0]);
        let flat = |point: Point| Flat::from(axes.map(|axis| axis.dot(&(point - origin))));
        let mut triangles: Vec<_> = members.iter().map(|&member| (member, self.points(member).map(flat))).collect();
        let all = triangles.iter().flat_map(|(_, corners)| corners);
        let (low, high) = bounds(all.copied());
        triangles.iter_mut().flat_map(|(_, corners)| corners).for_each(|corner| *corner -= low);
        let area = triangles.iter().map(|(_, [a, b, c])| (b - a).perp(&(c - a)).abs() / 2.0).sum();
        Chart { triangles, extent: high - low, area }
    }
}
