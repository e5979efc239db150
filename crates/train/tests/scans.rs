//! The built-in dictionaries on simulated scans of a shape that is known exactly.

use nalgebra::Rotation3;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use scanmend_core::denoise::{Options, Quality, denoise};
use scanmend_geometry::{Closest, Context, Input, Point, Triangle, area_normal, corners};
use scanmend_train::synthesis::Shape;
use scanmend_train::synthesis::scanners::{Scanner, Settings};

/// In voxels.
const HALF_SIDES: Point = Point::new(21.0, 16.0, 11.0);

/// The mean angle in degrees, by area, from the nearest side of the box; and the share of faces that are over 30° off.
fn errors(points: &[Point], triangles: &[Triangle]) -> (f64, f64) {
    let (mut sum, mut area, mut pimples) = (0.0, 0.0, 0.0);
    for face in triangles.iter().map(|face| corners(points, face)) {
        let (middle, normal) = (face.iter().sum::<Point>() / 3.0, area_normal(face));
        let axis = (middle.abs() - HALF_SIDES).imax();
        let angle = normal.angle(&Point::ith(axis, middle[axis])).to_degrees();
        (sum, area, pimples) = (sum + angle * normal.norm(), area + normal.norm(), pimples + f64::from(angle > 30.0));
    }
    (sum / area, pimples / triangles.len() as f64)
}

#[test]
fn every_scanner_s_box_comes_back_flat_with_sharp_edges() {
    let turn = Rotation3::from_euler_angles(0.4, 0.9, 0.2);
    let corner = |index: u32| {
        turn * HALF_SIDES.component_mul(&Point::from_fn(|axis, _| f64::from(index >> axis & 1) * 2.0 - 1.0))
    };
    let quads = [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];
    let triangles = quads.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
    let truth = Shape { positions: (0..8).map(corner).collect(), triangles };
    let (closest, context) = (Closest::new(&truth.positions, &truth.triangles).unwrap(), Context::new(None).unwrap());
    let cases = [
        (Scanner::Fusion, 1.0, 0.4),
        (Scanner::Poisson, 1.0, 0.4),
        (Scanner::Segmentation, 1.0, 1.0),
        (Scanner::Segmentation, 3.0, 1.0),
    ];
    for (scanner, thickness, keep) in cases {
        let settings = Settings { roughness: 1.0, thickness, keep };
        let scan = scanner.scan(&truth, &closest, settings, &mut ChaCha8Rng::seed_from_u64(3)).unwrap();
        let positions: Vec<[f64; 3]> = scan.positions.iter().map(|&p| p.into()).collect();
        let measured = |positions: &[[f64; 3]]| {
            errors(&positions.iter().map(|&p| turn.inverse() * Point::from(p)).collect::<Vec<_>>(), &scan.triangles)
        };
        let (input, before) =
            (Input { positions: &positions, triangles: &scan.triangles, ..Input::default() }, measured(&positions));
        for (quality, share, most_pimples) in [(Quality::Fast, 0.7, 0.1), (Quality::Normal, 0.35, 0.05)] {
            let after =
                measured(&denoise(&input, &Options { quality, ..Options::default() }, &context).unwrap().positions);
            assert!(
                after.0 < share * before.0 && after.1 < most_pimples,
                "{scanner:?} {quality:?}: {before:?} to {after:?}"
            );
        }
    }
}
