//! Depth jumps: where two neighbouring pixels lie on different surfaces.

use rayon::prelude::*;

use super::DepthImage;

pub const NEIGHBOURS: [[isize; 2]; 4] = [[1, 0], [-1, 0], [0, 1], [0, -1]];
/// A rise is a jump if it is more than this many times the noise, plus this many times the rises beside it.
pub const JUMP_NOISES: f32 = 6.0;
pub const JUMP_SLOPES: f32 = 3.0;

/// Between a pixel and its neighbour at an offset. It is false if either is a hole.
#[inline]
pub fn is_discontinuity(image: &DepthImage, noise: &DepthImage, x: usize, y: usize, [dx, dy]: [isize; 2]) -> bool {
    let along = |steps: isize| image.near(x, y, [steps * dx, steps * dy]);
    let rise = along(1) - along(0);
    let excess = rise.abs() - JUMP_NOISES * noise.at(x, y).max(noise.near(x, y, [dx, dy]));
    let beside = |rise_there: f32| (rise_there * rise.signum()).max(0.0);
    excess > 0.0 && excess > JUMP_SLOPES * beside(along(0) - along(-1)).max(beside(along(2) - along(1)))
}

/// The rise for each pixel across and down, on a known pixel's own surface.
pub fn slopes(image: &DepthImage, noise: &DepthImage, x: usize, y: usize) -> [f32; 2] {
    [[1, 0], [0, 1]].map(|[dx, dy]| {
        let rise = |side: isize| {
            let rise = side as f32 * (image.near(x, y, [side * dx, side * dy]) - image.at(x, y));
            (!rise.is_nan() && !is_discontinuity(image, noise, x, y, [side * dx, side * dy])).then_some(rise)
        };
        match (rise(1), rise(-1)) {
            (Some(ahead), Some(behind)) => (ahead + behind) / 2.0,
            (ahead, behind) => ahead.or(behind).unwrap_or(0.0),
        }
    })
}

/// The pixel nearest to a place, and the offset from its centre.
pub fn nearest_pixel(image: &DepthImage, [x, y]: [f32; 2]) -> ([usize; 2], [f32; 2]) {
    let [column, row] = [((x + 0.5) as usize).min(image.width - 1), ((y + 0.5) as usize).min(image.height - 1)];
    ([column, row], [x - column as f32, y - row as f32])
}

/// The four pixels round a place as offsets from the nearest, with their bilinear weights.
pub fn bilinear([u, v]: [f32; 2]) -> [([isize; 2], f32); 4] {
    let ([dx, dy], [u, v]) = ([u, v].map(|offset| if offset < 0.0 { -1 } else { 1 }), [u.abs(), v.abs()]);
    [([0, 0], (1.0 - u) * (1.0 - v)), ([dx, 0], u * (1.0 - v)), ([0, dy], (1.0 - u) * v), ([dx, dy], u * v)]
}

/// The depth at any place, on the nearest pixel's surface; NaN if that pixel is a hole.
pub fn interpolated(image: &DepthImage, noise: &DepthImage, place: [f32; 2]) -> f32 {
    let ([x, y], [u, v]) = nearest_pixel(image, place);
    let rise = |(offset, weight): ([isize; 2], f32)| {
        if is_discontinuity(image, noise, x, y, offset) {
            f32::NAN
        } else {
            weight * (image.near(x, y, offset) - image.at(x, y))
        }
    };
    let rise: f32 = bilinear([u, v]).into_iter().map(rise).sum();
    if !rise.is_nan() {
        return image.at(x, y) + rise;
    }
    let [across, down] = slopes(image, noise, x, y);
    image.at(x, y) + across * u + down * v
}

/// For each pixel, a bit for each of its [`NEIGHBOURS`] that is on the same surface.
pub struct Links {
    width: usize,
    bits: Vec<u8>,
}

impl Links {
    pub fn new(image: &DepthImage, noise: &DepthImage) -> Self {
        let bits = |pixel: usize| {
            let (x, y) = (pixel % image.width, pixel / image.width);
            let is_linked =
                |way| !(image.at(x, y) + image.near(x, y, way)).is_nan() && !is_discontinuity(image, noise, x, y, way);
            NEIGHBOURS.into_iter().enumerate().map(|(bit, way)| u8::from(is_linked(way)) << bit).sum()
        };
        Self { width: image.width, bits: (0..image.values.len()).into_par_iter().map(bits).collect() }
    }

    /// Lists the part of the square patch round `centre` that is joined to it: each pixel's place in
    /// the patch, and in the image.
    pub fn side(&self, centre: usize, size: usize, side: &mut Vec<(usize, usize)>) {
        let middle = size / 2;
        side.clear();
        if let Some(corner) = centre.checked_sub(middle * self.width + middle) {
            let row = |y: usize| corner + y * self.width..corner + y * self.width + size;
            if (0..size).all(|y| self.bits.get(row(y)).is_some_and(|bits| bits.iter().all(|&bits| bits == 0b1111))) {
                return (0..size).for_each(|y| side.extend((y * size..).zip(row(y))));
            }
        }
        let mut is_listed = vec![false; size * size];
        is_listed[middle * size + middle] = true;
        side.push((middle * size + middle, centre));
        let mut next = 0;
        while let Some(&(place, pixel)) = side.get(next) {
            for (bit, [dx, dy]) in NEIGHBOURS.into_iter().enumerate() {
                let (x, y) = ((place % size).wrapping_add_signed(dx), (place / size).wrapping_add_signed(dy));
                if self.bits[pixel] >> bit & 1 == 1 && x < size && y < size && !is_listed[y * size + x] {
                    is_listed[y * size + x] = true;
                    side.push((y * size + x, pixel.wrapping_add_signed(dy * self.width as isize + dx)));
                }
            }
            next += 1;
        }
    }
}
