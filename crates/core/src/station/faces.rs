//! The spherical Delaunay triangulation of a scan's directions, less what spans a gap or a jump in depth.

use nalgebra::Matrix3;
use rayon::prelude::*;
use scanmend_geometry::half_edge::HalfEdgeMesh;
use scanmend_geometry::raster::axes_across;
use scanmend_geometry::{Components, Context, Csr, Error, Point, Triangle, corners, median, sides};
use spade::{DelaunayTriangulation, HasPosition, Point2, Triangulation, mitigate_underflow};

use super::layers::has_several_stations;

/// A face spans a gap, such as the sky, if it is so many times as wide as three quarters of the faces are at most.
const GAP: f64 = 3.0;
/// An edge jumps if its range changes by so many times its width, plus so many times the noise.
const STEEP: f64 = 5.0;
const JUMP_NOISES: f64 = 4.0;
/// A ring is flat if it misses its plane by less than so many times the noise, plus this share of its depth.
const FLAT_NOISES: f64 = 2.5;
const FLAT_SHARE: f64 = 0.1;
/// Close to the scanner a whole ring fits within the noise. There, no more counts than so many times its usual share
/// of the range.
const NEAR_SHARES: f64 = 2.0;
/// No surface is sampled so thinly that the range grows by this factor from one ray to the next.
const WIDEST_STEP: f64 = 1.6;
/// A plane that is seen more than 88° from its normal is a band of mixed pixels.
const STEEPEST: f64 = 30.0;
/// If most rings miss their planes by this share of the view's width, they mix an object's front with its back.
const LAYERED: f64 = 0.015;
const FEWEST_FACES: usize = 4;

#[derive(Default)]
pub struct Faces {
    pub on_surfaces: Vec<Triangle>,
    /// The others that span no gap.
    pub across_jumps: Vec<Triangle>,
}

/// `offsets` lead from the scanner to the sites, whose directions all differ. There are no faces if they lie in layers.
pub fn seen_faces(offsets: &[Point], context: &Context) -> Result<Faces, Error> {
    let (directions, ranges): (Vec<Point>, Vec<f64>) = offsets.par_iter().map(|at| (at.normalize(), at.norm())).unzip();
    let mut triangles = on_sphere(&directions);
    context.report(0.6)?;
    let angle = |[a, b]: [u32; 2]| (directions[a as usize] - directions[b as usize]).norm();
    let width = |triangle: &Triangle| sides(*triangle).map(angle).into_iter().fold(0.0, f64::max);
    let mut widths: Vec<f64> = triangles.par_iter().map(width).collect();
    if widths.is_empty() {
        return Ok(Faces::default());
    }
    let step = *widths.select_nth_unstable_by(3 * triangles.len() / 4, f64::total_cmp).1;
    let faces_the_scanner =
        |face: &Triangle| matches!(corners(&directions, face), [a, b, c] if a.cross(&b).dot(&c) < 0.0);
    triangles = triangles.into_par_iter().filter(|face| width(face) < GAP * step && faces_the_scanner(face)).collect();

    // The ground is seen at a glancing angle too. Unlike a jump, it is flat all round one of a face's corners.
    let faces_at = Csr::vertex_faces(offsets.len(), &triangles);
    let rings = Csr::of_sets(offsets.len(), |site, ring| {
        ring.extend(faces_at[site].iter().flat_map(|&face| triangles[face as usize]))
    });
    if has_several_stations(offsets, &directions, &rings) {
        return Ok(Faces::default());
    }
    let fits: Vec<Option<Fit>> =
        (0..offsets.len()).into_par_iter().map(|site| Fit::new(offsets, site, &rings[site])).collect();
    let noise = median(fits.iter().flatten().map(|fit| fit.miss).collect());
    let relative =
        median(fits.iter().zip(&ranges).filter_map(|(fit, range)| Some(fit.as_ref()?.miss / range)).collect());
    let field_of_view = (step * (triangles.len() as f64 / 2.0).sqrt()).min(1.0);
    if relative.is_nan() || relative > LAYERED * field_of_view {
        return Ok(Faces::default());
    }
    let is_flat = |&site: &u32| {
        let noise = noise.min(NEAR_SHARES * relative * ranges[site as usize]);
        fits[site as usize]
            .is_some_and(|fit| fit.miss < FLAT_NOISES * noise + FLAT_SHARE * fit.depth && fit.slope < STEEPEST)
    };
    let jumps = |edge: [u32; 2]| {
        let [a, b] = edge.map(|site| ranges[site as usize]);
        (a - b).abs() > JUMP_NOISES * noise + STEEP * angle(edge) * a.min(b)
    };
    let is_sampled = |face: &Triangle| {
        let [a, b, c] = corners(&ranges, face);
        a.max(b).max(c) < WIDEST_STEP * a.min(b).min(c)
    };
    let stays = |face: &Triangle| !sides(*face).into_iter().any(jumps) || face.iter().any(is_flat) && is_sampled(face);
    context.report(0.8)?;
    let sound = unpinched(offsets.len(), triangles.par_iter().copied().filter(stays).collect());
    let parts = Components::of_faces(offsets.len(), &sound);
    let mut sizes = vec![0; parts.count];
    parts.labels.iter().for_each(|&part| sizes[part as usize] += 1);
    let kept = sound.into_iter().zip(&parts.labels).filter(|(_, part)| sizes[**part as usize] >= FEWEST_FACES);
    let mut kept = kept.map(|(face, _)| face).peekable();
    let (on_surfaces, across_jumps) = triangles.into_iter().partition(|face| kept.next_if_eq(face).is_some());
    Ok(Faces { on_surfaces, across_jumps })
}

struct Projected(Point2<f64>, u32);

impl HasPosition for Projected {
    type Scalar = f64;
    fn position(&self) -> Point2<f64> {
        self.0
    }
}

/// By stereographic projection from the first direction, which keeps circles. The faces look inward.
fn on_sphere(directions: &[Point]) -> Vec<Triangle> {
    let (pole, [across, down]) = (directions[0], axes_across(directions[0]));
    let projected = directions.iter().zip(0..).filter_map(|(direction, site)| {
        let scale = 2.0 / (direction - pole).norm_squared();
        let place = Point2::new(direction.dot(&across) * scale, direction.dot(&down) * scale);
        (scale < 1e20).then(|| Projected(mitigate_underflow(place), site))
    });
    let Ok(plane) = DelaunayTriangulation::<Projected>::bulk_load(projected.collect()) else { return Vec::new() };
    let round_the_pole = plane.convex_hull().map(|edge| [edge.from().data().1, edge.to().data().1, 0]);
    plane.inner_faces().map(|face| face.vertices().map(|corner| corner.data().1)).chain(round_the_pole).collect()
}

/// The plane of a site and its ring. Lengths are along the ray.
#[derive(Clone, Copy)]
struct Fit {
    /// The RMS distance from it.
    miss: f64,
    /// The RMS spread of the ranges.
    depth: f64,
    /// The tangent of the angle that it is seen at.
    slope: f64,
}

impl Fit {
    /// On a plane, the inverse of the depth is linear across the image. `ring` has the site too.
    fn new(offsets: &[Point], site: usize, ring: &[u32]) -> Option<Self> {
        let (range, count) = (offsets[site].norm(), Some(ring.len() as f64).filter(|&count| count > 4.0)?);
        let (ahead, [across, down]) = (offsets[site] / range, axes_across(offsets[site] / range));
        let (mut squares, mut products, mut power) = (Matrix3::zeros(), Point::zeros(), 0.0);
        for offset in ring.iter().map(|&other| offsets[other as usize]) {
            let depth = offset.dot(&ahead);
            let (terms, value) =
                (Point::new(1.0, offset.dot(&across) / depth, offset.dot(&down) / depth), range / depth - 1.0);
            (squares, products, power) =
                (squares + terms * terms.transpose(), products + terms * value, power + value * value);
        }
        let plane = squares.cholesky()?.solve(&products);
        let miss = ((power - plane.dot(&products)).max(0.0) / (count - 3.0)).sqrt() * range;
        let depth = (power / count - (products.x / count).powi(2)).max(0.0).sqrt() * range;
        Some(Self { miss, depth, slope: plane.y.hypot(plane.z) })
    }
}

/// Where several fans of faces meet at a site, all but the largest go.
pub fn unpinched(sites: usize, mut triangles: Vec<Triangle>) -> Vec<Triangle> {
    loop {
        let (mesh, originals) = HalfEdgeMesh::cut(sites, triangles.clone());
        if originals.len() == sites {
            return triangles;
        }
        let (by_fans, mut sizes): (Vec<Triangle>, _) = (mesh.triangles().collect(), vec![0; originals.len()]);
        by_fans.as_flattened().iter().for_each(|&fan| sizes[fan as usize] += 1);
        let mut largest: Vec<usize> = (0..sites).collect();
        for copy in sites..originals.len() {
            let best = &mut largest[originals[copy].0 as usize];
            *best = if sizes[copy] > sizes[*best] { copy } else { *best };
        }
        let mut stay = by_fans
            .iter()
            .map(|face| face.iter().all(|&fan| largest[originals[fan as usize].0 as usize] == fan as usize));
        triangles.retain(|_| stay.next() == Some(true));
    }
}
