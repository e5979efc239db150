//! What a pass is told besides its patch: facts that no patch can show, and the user's wishes.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use nalgebra::Vector3;
use rayon::prelude::*;
use scanmend_geometry::{Coarsening, Offset, Point, Surface, area_normal, corners, rank};
use scanmend_sparse::lanes::Lanes;

/// The widest noise, in local edges, that the passes are trained to take off on request.
pub const WIDEST_NOISE: f32 = 10.0;
/// A part with this many vertices is as likely a scan as any larger one.
const LARGE_PART: f32 = 5000.0;
/// In radians: faces that differ by less are coplanar to rounding, and those that differ by more are plainly not.
const COPLANAR: f32 = 2e-4;
const BENT: f32 = 2e-2;
/// Two vertices are each other's images if their measures agree to about one part in this many.
const IMAGE_STEPS: f64 = 5000.0;
/// Bounds the work at the hub of a huge fan.
const LARGEST_FAN: usize = 8;

/// What the user has said about a scan.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Hints {
    /// Bumps up to this wide are noise. In the surface's unit.
    pub noise_width: Option<f32>,
    /// Whether the object has flat faces and sharp creases, or none.
    pub is_hard: Option<bool>,
    /// Whether straight stripes are noise, or relief.
    pub stripes_are_noise: Option<bool>,
}

/// Signs that a vertex was modelled, each from 0 to about 1.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Signs {
    /// How nearly two of its faces are coplanar.
    pub coplanarity: f32,
    /// Whether another vertex of its part is its image, by a mirror or a turn.
    pub symmetry: f32,
    /// See [`Signs::smallness`].
    pub smallness: f32,
}

#[derive(Debug, Clone)]
pub struct Cues {
    pub signs: Vec<Signs>,
    /// What decides which vertices the coarse levels keep.
    pub ranks: Vec<u32>,
    pub hints: Hints,
}

impl Signs {
    /// How far a part with so many vertices is from being large.
    pub fn smallness(vertices: usize) -> f32 {
        (0.4 * (LARGE_PART / vertices as f32).ln()).max(0.0)
    }
}

impl Cues {
    pub fn new(surface: &Surface, hints: Hints) -> Self {
        let (regions, parts) = (&surface.regions, surface.regions.parts());
        let mut sums = vec![(Point::zeros(), 0); regions.count()];
        let of_region = |region: usize| surface.points[regions.vertices(region)].iter().sum::<Point>();
        let of_regions: Vec<Point> = (0..regions.count()).into_par_iter().map(of_region).collect();
        for (region, &part) in parts.iter().enumerate() {
            let (sum, count) = &mut sums[part as usize];
            (*sum, *count) = (*sum + of_regions[region], *count + regions.vertices(region).len());
        }
        let part_of = |vertex: usize| parts[regions.of_vertex[vertex] as usize];
        let all = || (0..surface.points.len()).into_par_iter();
        let signature = |vertex: usize| {
            let (sum, count) = sums[part_of(vertex) as usize];
            FixedState::default().hash_one((part_of(vertex), measures(surface, vertex, sum / count as f64)))
        };
        let has_image = repeated(all().map(signature).collect());
        let unit_normal = |face| area_normal(corners(&surface.points, face)).normalize().cast();
        let normals: Vec<Offset> = surface.triangles.par_iter().map(unit_normal).collect();
        let signs = |vertex: usize| Signs {
            coplanarity: coplanarity(&surface.vertex_faces[vertex], &normals),
            symmetry: f32::from(has_image[vertex]),
            smallness: Signs::smallness(sums[part_of(vertex) as usize].1),
        };
        Self { signs: all().map(signs).collect(), ranks: all().map(|vertex| rank(vertex as u32)).collect(), hints }
    }

    pub fn with(&self, hints: Hints) -> Self {
        Self { hints, ..self.clone() }
    }

    /// Those of some `members` of the surface.
    pub fn of_part(&self, members: &[u32]) -> Self {
        let (signs, ranks) = members.par_iter().map(|&v| (self.signs[v as usize], self.ranks[v as usize])).unzip();
        Self { signs, ranks, hints: self.hints }
    }

    pub fn restricted(&self, fine: &Surface, coarsening: &Coarsening) -> Self {
        let means = coarsening.restrict(fine, |vertex| {
            let Signs { coplanarity, symmetry, smallness } = self.signs[vertex];
            Vector3::new(coplanarity, symmetry, smallness)
        });
        let signs = means.iter().map(|mean| Signs { coplanarity: mean.x, symmetry: mean.y, smallness: mean.z });
        Self { signs: signs.collect(), ranks: coarsening.ranks(&self.ranks), hints: self.hints }
    }

    /// As a pass reads them. `spacing` is the local edge length on the finest level.
    #[inline(always)]
    pub fn lanes(&self, vertex: usize, spacing: f32) -> Lanes {
        let (Signs { coplanarity, symmetry, smallness }, hints) = (self.signs[vertex], &self.hints);
        let said = |hint: Option<bool>, answer: bool| 2.0 * f32::from(hint == Some(answer));
        let mut lanes = Lanes::ZERO;
        lanes.0[..9].copy_from_slice(&[
            2.0 * coplanarity,
            2.0 * symmetry,
            2.0 * smallness,
            f32::from(hints.noise_width.is_some()),
            hints.noise_width.map_or(0.0, |width| 3.0 * (width / spacing / WIDEST_NOISE).min(1.0)),
            said(hints.is_hard, true),
            said(hints.is_hard, false),
            said(hints.stripes_are_noise, true),
            said(hints.stripes_are_noise, false),
        ]);
        lanes
    }
}

/// A vertex's two shortest edges, which the diagonals of quads seldom are, and its distance from its part's `centre`.
fn measures(surface: &Surface, vertex: usize, centre: Point) -> [i64; 3] {
    let here = surface.points[vertex];
    let squares = surface.rings[vertex].iter().map(|&other| (surface.points[other as usize] - here).norm_squared());
    let [first, second] =
        squares.fold([f64::MAX; 2], |[first, second], new| [first.min(new), second.min(first.max(new))]);
    [first, second, (here - centre).norm_squared()].map(|square| (square.sqrt() * IMAGE_STEPS + 0.37) as i64)
}

/// Whether each of the `hashes` stands twice. Its low bits are given up to its index.
fn repeated(mut hashes: Vec<u64>) -> Vec<bool> {
    let (mut is_repeated, low) = (vec![false; hashes.len()], hashes.len().next_power_of_two() as u64 - 1);
    hashes.par_iter_mut().enumerate().for_each(|(index, hash)| *hash = *hash & !low | index as u64);
    hashes.par_sort_unstable();
    for alike in hashes.chunk_by(|a, b| a ^ b <= low).filter(|alike| alike.len() > 1) {
        alike.iter().for_each(|hash| is_repeated[(hash & low) as usize] = true);
    }
    is_repeated
}

fn coplanarity(fan: &[u32], normals: &[Offset]) -> f32 {
    let (fan, mut least) = (&fan[..fan.len().min(LARGEST_FAN)], BENT * BENT);
    for (index, &face) in fan.iter().enumerate() {
        for &other in &fan[..index] {
            // The NaN of a face without area is passed over.
            least = least.min((normals[face as usize] - normals[other as usize]).norm_squared());
        }
    }
    ((BENT * BENT / least).ln() / (2.0 * (BENT / COPLANAR).ln())).min(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use scanmend_geometry::terrain;

    fn mean_signs(height: impl FnMut(f64, f64) -> f64) -> [f32; 2] {
        let (positions, triangles) = terrain(30, height);
        let signs = Cues::new(&Surface::new(&positions, &triangles).unwrap(), Hints::default()).signs;
        [signs.iter().map(|at| at.coplanarity).sum::<f32>(), signs.iter().map(|at| at.symmetry).sum()]
            .map(|sum| sum / 900.0)
    }

    #[test]
    fn a_mirrored_shape_has_twins_a_plane_is_coplanar_and_noise_is_neither() {
        let wild = |x: f64, y: f64| 0.2 * (x * x * 12.9 + y * y * 78.2).sin();
        let [mirrored, plane, noise] = [
            mean_signs(|x, y| wild(x - 14.5, y)),
            mean_signs(|x, y| 0.3 * x + 0.1 * y),
            mean_signs(|x, y| wild(x + 0.3, y * 1.1)),
        ];
        assert!(mirrored[1] > 0.9 && plane[0] > 0.99, "{mirrored:?} {plane:?}");
        assert!(noise[0] < 0.1 && noise[1] < 0.05, "{noise:?}");
    }
}
