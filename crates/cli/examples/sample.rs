//! Generates the README's sample: a twisted five-sided ring, scanned by fusing depth views and then decimated.

use std::f64::consts::TAU;

use nalgebra::Vector3;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use scanmend_geometry::Closest;
use scanmend_io::{Format, encode_mesh, replace_file};
use scanmend_train::synthesis::Shape;
use scanmend_train::synthesis::scanners::{Scanner, Settings};

const SIDES: u32 = 5;
const STEPS_PER_SIDE: u32 = 9;
const ROUND_TUBE: u32 = SIDES * STEPS_PER_SIDE;
const ROUND_RING: u32 = 130;
/// By how many sides the tube turns on its way round.
const TWIST: u32 = 2;
const VOXEL: f64 = 0.035;
const SEED: u64 = 6;

fn point(along: f64, round: f64) -> Vector3<f64> {
    let (ring_angle, side) = (TAU * along / f64::from(ROUND_RING), round / f64::from(STEPS_PER_SIDE));
    let corner = |corner: f64| {
        let angle = (TAU * corner + f64::from(TWIST) * ring_angle) / f64::from(SIDES);
        let radius = 1.0 + 0.42 * angle.cos();
        Vector3::new(radius * ring_angle.cos(), radius * ring_angle.sin(), 0.42 * angle.sin())
    };
    corner(side.floor()).lerp(&corner(side.floor() + 1.0), side - side.floor())
}

fn main() -> anyhow::Result<()> {
    let path = std::env::args_os().nth(1).ok_or(anyhow::anyhow!("usage: sample OUT.ply"))?;
    let index = |along: u32, round: u32| {
        along % ROUND_RING * ROUND_TUBE + (round + along / ROUND_RING * TWIST * STEPS_PER_SIDE) % ROUND_TUBE
    };
    let mut ring = Shape::default();
    for (i, j) in (0..ROUND_RING).flat_map(|i| (0..ROUND_TUBE).map(move |j| (i, j))) {
        ring.positions.push(point(f64::from(i), f64::from(j)) / VOXEL);
        let [a, b, c, d] = [index(i, j), index(i + 1, j), index(i + 1, j + 1), index(i, j + 1)];
        ring.triangles.extend([[a, b, d], [b, c, d]]);
    }
    let closest = Closest::new(&ring.positions, &ring.triangles).expect("the ring has points");
    let (settings, rng) =
        (Settings { roughness: 1.0, thickness: 1.0, keep: 0.4 }, &mut ChaCha8Rng::seed_from_u64(SEED));
    let scan = Scanner::Fusion.scan(&ring, &closest, settings, rng).expect("the ring is small");
    let positions: Vec<[f64; 3]> =
        scan.positions.iter().map(|p| (p * VOXEL).cast::<f32>().cast::<f64>().into()).collect();
    Ok(replace_file(path.as_ref(), &encode_mesh(&positions, &scan.triangles, Format::Ply), &|| false)?)
}
