//! A depth image as a mesh that breaks at depth jumps.

use rayon::prelude::*;

use super::discontinuities::is_discontinuity;
use super::{Camera, DepthImage, Lens, noise};
use crate::{Error, NONE, Triangle};

/// In pixel widths. A rise beyond the first is no surface: the camera would see it at 85°.
/// Below the second even a sudden one is only a step.
const STEEPEST: f32 = 12.0;
const STEEP: f32 = 3.0;

/// Triangles of pixels, facing the camera. `pixel_width` is that of a pixel at a depth, in the depth's units.
pub fn triangles(image: &DepthImage, pixel_width: impl Fn(f32) -> f32 + Sync) -> Vec<Triangle> {
    let noise = noise::levels(image);
    let is_joined = |[x, y]: [usize; 2], other: [usize; 2]| {
        let way = [other[0].wrapping_sub(x) as isize, other[1].wrapping_sub(y) as isize];
        let (own, next) = (image.at(x, y), image.near(x, y, way));
        let length = pixel_width((own + next) / 2.0) * if way.contains(&0) { 1.0 } else { std::f32::consts::SQRT_2 };
        let steepness = (next - own).abs() / length;
        steepness < STEEP || steepness < STEEPEST && !is_discontinuity(image, &noise, x, y, way)
    };
    let of_square = |x: usize, y: usize| {
        let [a, b, c, d] = [[x, y], [x, y + 1], [x + 1, y + 1], [x + 1, y]];
        let sound = |[p, q, r]: [[usize; 2]; 3]| {
            (is_joined(p, q) && is_joined(q, r) && is_joined(r, p))
                .then(|| [p, q, r].map(|[x, y]| (y * image.width + x) as u32))
        };
        let rise = |[x, y]: [usize; 2], [u, v]: [usize; 2]| (image.at(x, y) - image.at(u, v)).abs();
        let mut splits = [[[a, b, c], [a, c, d]], [[a, b, d], [b, c, d]]];
        if rise(b, d) < rise(a, c) {
            splits.reverse();
        }
        let count = |halves: &[Option<Triangle>; 2]| halves.iter().flatten().count();
        let first = splits[0].map(sound);
        let second = if count(&first) < 2 { splits[1].map(sound) } else { first };
        if count(&second) > count(&first) { second } else { first }
    };
    let row = |y: usize| (1..image.width).flat_map(move |x| of_square(x - 1, y - 1)).flatten();
    (1..image.height).into_par_iter().flat_map_iter(row).collect()
}

/// In the camera's frame: x to the right, y down, and z, the depth, ahead. Pixels that no triangle
/// uses are left out, unless there is no triangle at all.
pub fn to_mesh(image: &DepthImage, camera: &Camera) -> Result<(Vec<[f64; 3]>, Vec<Triangle>), Error> {
    image.check()?;
    if !(camera.depth_unit > 0.0 && camera.depth_unit.is_finite()) {
        return Err(Error::out_of_range("depth_unit", "a length above 0", camera.depth_unit));
    }
    let lens = camera.lens()?.ok_or_else(|| {
        Error::Unsuitable("a depth image needs the camera's intrinsics, FX,FY,CX,CY, to become a mesh or points".into())
    })?;
    let mut triangles = triangles(image, |depth| lens.pixel_width(depth));
    let is_kept = |depth: &f32| if triangles.is_empty() && !depth.is_nan() { 0 } else { NONE };
    let mut vertices: Vec<u32> = image.values.iter().map(is_kept).collect();
    triangles.as_flattened().iter().for_each(|&pixel| vertices[pixel as usize] = 0);
    let mut positions = Vec::new();
    for (pixel, vertex) in vertices.iter_mut().enumerate().filter(|(_, vertex)| **vertex != NONE) {
        *vertex = positions.len() as u32;
        let point = lens.lift([pixel % image.width, pixel / image.width].map(|k| k as f32), image.values[pixel]);
        positions.push((point * camera.depth_unit).into());
    }
    triangles.as_flattened_mut().iter_mut().for_each(|corner| *corner = vertices[*corner as usize]);
    Ok((positions, triangles))
}
