//! Random deformations and rigid motions, which multiply the shapes a data pool can show.

use nalgebra::{Matrix3, Quaternion, UnitQuaternion, Vector4};
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand_distr::{StandardNormal, UnitSphere};

use super::field::log_uniform;
use super::{Example, Origin, Shape, Vector};

pub fn direction(rng: &mut ChaCha8Rng) -> Vector {
    Vector::from(rng.sample::<[f64; 3], _>(UnitSphere))
}

/// A uniformly distributed rotation.
pub fn rotation(rng: &mut ChaCha8Rng) -> Matrix3<f64> {
    let quaternion = Quaternion::from(Vector4::<f64>::from_fn(|_, _| rng.sample(StandardNormal)));
    UnitQuaternion::from_quaternion(quaternion).to_rotation_matrix().into_inner()
}

/// Adds three waves about `wavelength` long, each with slopes of at most `slope`.
pub fn bend(shape: &mut Shape, wavelength: f64, slope: f64, rng: &mut ChaCha8Rng) {
    for _ in 0..3 {
        let wave = direction(rng) * std::f64::consts::TAU / (wavelength * rng.random_range(0.7..1.4));
        let (push, phase) = (direction(rng) * slope / wave.norm(), rng.random_range(0.0..std::f64::consts::TAU));
        shape.transform(|p| p + push * (wave.dot(&p) + phase).sin());
    }
}

/// At times stretches and bends a piece with unit edges. A range scan stays a grid seen along z.
pub fn deform(piece: &mut Shape, origin: Origin, rng: &mut ChaCha8Rng) {
    let scan = origin.has_view();
    if rng.random_bool(0.5) {
        // Stretching a generated solid along its own axes keeps its right angles.
        let axes = if scan || rng.random_bool(0.5) { Matrix3::identity() } else { rotation(rng) };
        let stretch = Matrix3::from_diagonal(&Vector::from_fn(|_, _| log_uniform(0.75, 1.35, rng))) * axes;
        piece.transform(|p| stretch * p);
    }
    if !scan && rng.random_bool(if origin.is_machined() { 0.12 } else { 0.25 }) {
        bend(piece, rng.random_range(30.0..100.0), rng.random_range(0.08..0.35), rng);
    }
}

/// Rotates a pair, mirrors half of them and turns some inside out.
pub fn turn(example: &mut Example, rng: &mut ChaCha8Rng) {
    let (mirrored, inside_out) = (rng.random_bool(0.5), rng.random_bool(0.15));
    let motion = rotation(rng) * if mirrored { -1.0 } else { 1.0 };
    example.clean.iter_mut().chain(&mut example.noisy).for_each(|p| *p = motion * *p);
    if mirrored != inside_out {
        example.triangles.iter_mut().for_each(|t| t.swap(1, 2));
    }
}

#[cfg(test)]
mod tests {
    use super::super::{NoiseKind, polyhedra::cube, test_rng};
    use super::*;

    #[test]
    fn turning_keeps_volume_and_seldom_its_opposite() {
        let mut inside_out = 0;
        for seed in 0..1000 {
            let Shape { positions, triangles } = cube();
            let mut example = Example {
                clean: positions,
                noisy: vec![],
                triangles,
                noise: NoiseKind::Clean,
                origin: Origin::LowPoly,
            };
            turn(&mut example, &mut test_rng(seed));
            let volume = Shape { positions: example.clean, triangles: example.triangles }.closed_volume();
            assert!((volume.abs() - 8.0).abs() < 1e-9);
            inside_out += usize::from(volume < 0.0);
        }
        assert!((110..190).contains(&inside_out));
    }
}
