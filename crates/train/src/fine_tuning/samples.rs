//! Puts recorded noise on other shapes, so that the noise is learned and not the few shapes that were scanned.

use std::sync::Arc;

use nalgebra::{Rotation3, Vector2, Vector3};
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use scanmend_geometry::{Closest, Error, KdTree, Point};

use super::Recordings;
use crate::curriculum::MESH_VERTICES;
use crate::mesh_samples::MeshSamples;
use crate::sample::Sample;
use crate::synthesis::field::log_uniform;
use crate::synthesis::pose::direction;
use crate::synthesis::unfold::unfolded;
use crate::synthesis::{DataPool, Shape};

/// A draped face is cut where it spans a step of this many edges.
const DEPTH_JUMP: f64 = 3.5;
const LEAST_DRAPED: usize = 80;

#[derive(Clone)]
pub struct Pair {
    pub noisy: Shape,
    /// The true place of each vertex.
    pub clean: Vec<Point>,
    /// Whether it was seen from above.
    has_view: bool,
    /// If the true surface is known, and not only the places.
    pub recorded: Option<Recorded>,
}

/// A piece of a scan where it was, and the object that it lies on.
#[derive(Clone)]
pub struct Recorded {
    pub scan: Shape,
    pub truth: Arc<Closest>,
}

pub fn to_study(recordings: &Recordings, usual: &MeshSamples, rng: &mut ChaCha8Rng) -> Result<Sample, Error> {
    let (recorded, data_pool) = (recordings.studied.choose(rng).expect("a recording has pieces"), &usual.data_pool);
    // In percent. A few known objects would be learned by heart.
    let as_recorded = match (&recorded.recorded, recorded.has_view) {
        (None, _) => 3,
        (Some(_), true) => (recordings.studied.len() / 30).clamp(3, 20),
        // What merging the views did to creases and triangles cannot be copied to other shapes.
        (Some(_), false) => (recordings.studied.len() / 5).clamp(15, 50),
    };
    let Pair { mut noisy, mut clean, .. } = match rng.random_range(0..100) {
        draw if draw < as_recorded => match &recorded.recorded {
            Some(Recorded { scan, truth }) => return Ok(Sample::of_scan(scan, truth.clone(), 1.0)?.of_a_large_mesh()),
            None => recorded.clone(),
        },
        draw if draw < as_recorded + 30 && recorded.has_view => recorded.draped(data_pool, rng),
        ..88 => recorded.copied(data_pool, rng),
        // Clean shapes and other noise must not be forgotten.
        _ => return usual.sample(MESH_VERTICES, rng),
    };
    let strength = log_uniform(0.75, 1.3, rng);
    noisy.positions.iter_mut().zip(&clean).for_each(|(noisy, clean)| *noisy = clean.lerp(noisy, strength));
    if rng.random() {
        noisy.positions.iter_mut().chain(&mut clean).for_each(|p| *p = -*p);
        noisy.triangles.iter_mut().for_each(|face| face.swap(1, 2));
    }
    Ok(Sample::of_mesh(&noisy.positions, &clean, &noisy.triangles)?.of_a_large_mesh())
}

pub fn to_test(recordings: &Recordings, data_pool: &DataPool, rng: &mut ChaCha8Rng) -> Pair {
    let recorded = recordings.held_out.choose(rng).expect("a recording has pieces");
    if recordings.are_flat { recorded.draped(data_pool, rng) } else { recorded.clone() }
}

fn mean_normal(shape: &Shape) -> Point {
    shape.triangles.iter().map(|&face| shape.area_normal(face)).sum()
}

/// Turns `direction` to the z axis.
fn turning_up(direction: Point) -> Rotation3<f64> {
    Rotation3::rotation_between(&direction, &Point::z())
        .unwrap_or(Rotation3::from_axis_angle(&Vector3::x_axis(), std::f64::consts::PI))
}

/// A piece of the data pool that roughly faces up.
fn object(vertices: usize, data_pool: &DataPool, rng: &mut ChaCha8Rng) -> Shape {
    let mut shape = data_pool.varied_piece(vertices, rng).0;
    let (tilt, spin) =
        (direction(rng) * rng.random_range(0.0..0.7), Point::z() * rng.random_range(0.0..std::f64::consts::TAU));
    let turn = Rotation3::new(tilt) * Rotation3::new(spin) * turning_up(mean_normal(&shape));
    shape.transform(|p| turn * p);
    shape
}

impl Pair {
    /// Centred, with true edges of unit length, and with the `view` or else the mean normal pointing up.
    pub fn normalised(mut noisy: Shape, clean: Vec<Point>, view: Option<Point>, recorded: Option<Recorded>) -> Self {
        let mut truth = Shape { positions: clean, triangles: noisy.triangles.clone() };
        let centre = truth.positions.iter().sum::<Point>() / truth.positions.len() as f64;
        let (turn, edge) =
            (turning_up(view.unwrap_or_else(|| mean_normal(&truth))), truth.mean_edge().max(0.1 * noisy.mean_edge()));
        [&mut noisy, &mut truth].into_iter().for_each(|shape| shape.transform(|p| turn * (p - centre) / edge));
        Self { noisy, clean: truth.positions, has_view: view.is_some(), recorded }
    }

    fn truth(&self) -> Shape {
        Shape { positions: self.clean.clone(), triangles: self.noisy.triangles.clone() }
    }

    /// The noise at each vertex, with the sign of its side of the true surface.
    fn heights(&self) -> Vec<f64> {
        let normals = self.truth().vertex_normals();
        let gaps = self.noisy.positions.iter().zip(&self.clean).map(|(noisy, clean)| noisy - clean);
        gaps.zip(normals).map(|(gap, normal)| gap.norm().copysign(gap.dot(&normal))).collect()
    }

    /// Another shape as the scanner would have seen it from above: with these very triangles and this noise.
    fn draped(&self, data_pool: &DataPool, rng: &mut ChaCha8Rng) -> Self {
        // Finer than the scan, so that its facets do not show.
        let (mut object, size) = (object(4 * MESH_VERTICES, data_pool, rng), rng.random_range(0.5..1.0));
        object.transform(|p| p * size);
        let depths = depths_under(&self.clean, &object);
        let positions = self.clean.iter().zip(&depths).map(|(p, &depth)| Point::new(p.x, p.y, depth)).collect();
        // A miss makes a difference infinite or NaN, and either fails the comparison.
        let is_whole = |face: [u32; 3]| {
            (0..3).all(|k| (depths[face[k] as usize] - depths[face[(k + 1) % 3] as usize]).abs() < DEPTH_JUMP)
        };
        let (mut noisy, sources) =
            Shape { positions, triangles: self.noisy.triangles.clone() }.retain_with_sources(is_whole);
        if sources.len() < LEAST_DRAPED {
            return self.copied(data_pool, rng);
        }
        let (clean, heights) = (noisy.positions.clone(), self.heights());
        noisy.positions.iter_mut().zip(sources).for_each(|(p, source)| p.z += heights[source as usize]);
        Self { noisy, clean, has_view: true, recorded: None }
    }

    /// Another shape in its own triangles, as a merged scan has them, with this noise cast on it from above or
    /// wrapped round it.
    fn copied(&self, data_pool: &DataPool, rng: &mut ChaCha8Rng) -> Self {
        let chart = |shape: &Shape, from_above: bool| {
            if from_above { shape.positions.iter().map(|p| p.xy()).collect() } else { unfolded(shape) }
        };
        let (own, heights): (Vec<_>, _) = (chart(&self.truth(), self.has_view), self.heights());
        let flat = |place: &Vector2<f64>| place.push(0.0);
        let tree = KdTree::new(own.iter().map(flat));
        let nearest = |place| tree.nearest(&flat(&place), 1).next().unwrap_or(0) as usize;
        let height_at = |place: Vector2<f64>| {
            let rim = own[nearest(place)];
            // Beyond the piece lies its mirror image.
            heights[nearest(if (rim - place).norm() < 1.0 { place } else { 2.0 * rim - place })]
        };
        let (mut noisy, along_view) = (object(MESH_VERTICES, data_pool, rng), self.has_view && rng.random_bool(0.3));
        let (clean, normals, places) = (noisy.positions.clone(), noisy.vertex_normals(), chart(&noisy, along_view));
        for ((p, normal), place) in noisy.positions.iter_mut().zip(normals).zip(places) {
            *p += height_at(place) * if along_view { Point::z() } else { normal };
        }
        Self { noisy, clean, has_view: along_view, recorded: None }
    }
}

/// The highest z of `shape` above or below each place, or minus infinity.
fn depths_under(places: &[Point], shape: &Shape) -> Vec<f64> {
    let mut by_x: Vec<usize> = (0..places.len()).collect();
    by_x.sort_by(|&a, &b| places[a].x.total_cmp(&places[b].x));
    let mut depths = vec![f64::NEG_INFINITY; places.len()];
    for &face in &shape.triangles {
        let [a, b, c] = shape.corners(face);
        let [from, to] =
            [a.x.min(b.x).min(c.x), a.x.max(b.x).max(c.x)].map(|x| by_x.partition_point(|&v| places[v].x < x));
        for &place in &by_x[from..to] {
            depths[place] = depths[place].max(crate::synthesis::range_scan::depth_in([a, b, c], places[place].xy()));
        }
    }
    depths
}
