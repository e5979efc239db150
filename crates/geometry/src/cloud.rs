//! A point cloud in the form that patches are cut from.

use std::convert::Infallible;

use nalgebra::Matrix3;
use rayon::prelude::*;

use crate::regions::REGION_SIZE;
use crate::surface::LEAST_SPACING;
use crate::{Csr, NONE, Offset, Point, RING_SIZE, Regions, Ring, Surface, bounds, complete_rings, median, places_in};

/// The edge length of a mesh on the same points, as a share of the mean distance to the ring.
const EDGE_PER_DISTANCE: f32 = 0.72;

/// The points' indices in the order of a k-d tree's leaves, and where each leaf starts and the last ends.
pub fn kd_order(points: &[Point]) -> (Vec<u32>, Vec<u32>) {
    kd_order_with_leaves(points, REGION_SIZE)
}

/// The same, with up to `most` points in a leaf.
pub(crate) fn kd_order_with_leaves(points: &[Point], most: usize) -> (Vec<u32>, Vec<u32>) {
    fn split(items: &mut [(Point, u32)], first: usize, most: usize) -> Vec<u32> {
        if items.len() <= most {
            return vec![first as u32];
        }
        let (low, high) = bounds(items.iter().map(|item| item.0));
        let (axis, half) = ((high - low).imax(), items.len() / 2);
        items.select_nth_unstable_by(half, |a, b| a.0[axis].total_cmp(&b.0[axis]).then(a.1.cmp(&b.1)));
        let (below, above) = items.split_at_mut(half);
        let (below, above) = rayon::join(|| split(below, first, most), || split(above, first + half, most));
        [below, above].concat()
    }
    let mut items: Vec<(Point, u32)> =
        points.par_iter().enumerate().map(|(index, &point)| (point, index as u32)).collect();
    let mut starts = split(&mut items, 0, most);
    starts.push(points.len() as u32);
    (items.par_iter().map(|item| item.1).collect(), starts)
}

/// For each point, the nearest others. It saves time if some are `known`.
pub fn nearest_rings(points: &[Offset], known: impl Fn(usize) -> Option<Ring> + Sync) -> Csr {
    let mut rings: Vec<Ring> =
        (0..points.len()).into_par_iter().map(|point| known(point).unwrap_or([NONE; RING_SIZE])).collect();
    let Ok(()) = complete_rings(points, &mut rings, |_| Ok::<_, Infallible>(()));
    let size = RING_SIZE.min(points.len() - 1);
    let mut items = rings.into_flattened();
    items.retain(|&other| other != NONE);
    Csr::of_equal_lists(size, items)
}

impl Surface {
    /// The points must be finite, and at least two must differ. `known` may be empty.
    pub fn of_cloud(given: &[Point], known: &[Ring]) -> Self {
        let (order, starts) = kd_order(given);
        let (low, high) = bounds(given.iter().copied());
        let (origin, extent) = ((low + high) / 2.0, (high - low).max());
        let mut points: Vec<Point> = order.par_iter().map(|&old| (given[old as usize] - origin) / extent).collect();
        let index_of_input = places_in(&order, given.len());
        let known = |point: usize| {
            let ring = known.get(order[point] as usize).filter(|ring| !ring.contains(&NONE))?;
            Some(ring.map(|other| index_of_input[other as usize]))
        };
        let narrowed: Vec<Offset> = points.par_iter().map(|point| point.cast()).collect();
        let rings = nearest_rings(&narrowed, known);
        let reach = |(index, point): (usize, &Point)| {
            let distances = rings[index].iter().map(|&other| (points[other as usize] - point).norm());
            f64::from(EDGE_PER_DISTANCE) * distances.sum::<f64>() / rings[index].len() as f64
        };
        let lengths: Vec<f64> = points.par_iter().enumerate().map(reach).collect();
        let usual = median(lengths.clone()).max(1e-12);
        points.par_iter_mut().for_each(|point| *point /= usual);
        let lengths: Vec<f32> = lengths.par_iter().map(|length| ((length / usual) as f32).max(LEAST_SPACING)).collect();
        let mut surface = Self {
            triangles: Vec::new(),
            vertex_faces: Csr::vertex_faces(points.len(), &[]),
            on_border: vec![false; points.len()],
            pinned: vec![false; points.len()],
            spacing: Vec::new(),
            regions: Regions::new(starts, &rings),
            points,
            rings,
            index_of_input,
            origin,
            unit: usual * extent,
        };
        surface.spacing = surface.ring_mean(&surface.ring_mean(&surface.ring_mean(&lengths)));
        surface
    }

    pub fn is_cloud(&self) -> bool {
        self.triangles.is_empty()
    }
}

/// The scatter of a point and its ring about their mean, which is returned too, as an offset from the point.
#[inline(always)]
pub fn scatter(offsets: impl Iterator<Item = Offset>) -> (Matrix3<f32>, Offset) {
    let (mut squares, mut products, mut sum, mut count) = (Offset::zeros(), Offset::zeros(), Offset::zeros(), 1.0);
    for offset in offsets {
        squares += offset.component_mul(&offset);
        products += offset.component_mul(&offset.yzx());
        sum += offset;
        count += 1.0;
    }
    let ([xx, yy, zz], [xy, yz, xz]) = (squares.into(), products.into());
    (Matrix3::new(xx, xy, xz, xy, yy, yz, xz, yz, zz) - sum * (sum / count).transpose(), sum / count)
}

/// The unit direction in which a scatter is least. All lean one way, so that most neighbours agree in sign.
pub fn pca_normal(scatter: Matrix3<f32>) -> Offset {
    thinnest(upper_half(&scatter)).into()
}

/// The entries xx, yy, zz, xy, xz and yz.
#[inline(always)]
pub(crate) fn upper_half(s: &Matrix3<f32>) -> [f32; 6] {
    [s.m11, s.m22, s.m33, s.m12, s.m13, s.m23]
}

/// The [`pca_normal`] of an [`upper_half`]. It has no branch, so that a loop over it becomes vector code.
#[inline(always)]
pub(crate) fn thinnest([xx, yy, zz, xy, xz, yz]: [f32; 6]) -> [f32; 3] {
    /// Along no axis or diagonal, which flat faces would often be square to.
    const LEANING: [f32; 3] = [0.23, 0.46, 0.86];
    let scale = (xx + yy + zz).max(1e-30).recip();
    let (xx, yy, zz) = (xx * scale + 1e-4, yy * scale + 1e-4, zz * scale + 1e-4);
    let (xy, xz, yz) = (xy * scale, xz * scale, yz * scale);
    // The adjugate's strongest direction is the scatter's weakest, and powers single it out.
    // Its entries stay below 1 and its trace above 1e-4, so the eighth power fits a double.
    let mut power: [f64; 6] = [
        (yy * zz - yz * yz).into(),
        (xx * zz - xz * xz).into(),
        (xx * yy - xy * xy).into(),
        (xz * yz - xy * zz).into(),
        (xy * yz - xz * yy).into(),
        (xy * xz - xx * yz).into(),
    ];
    for _ in 0..3 {
        let [xx, yy, zz, xy, xz, yz] = power;
        power = [
            xx * xx + xy * xy + xz * xz,
            xy * xy + yy * yy + yz * yz,
            xz * xz + yz * yz + zz * zz,
            xy * (xx + yy) + xz * yz,
            xz * (xx + zz) + xy * yz,
            yz * (yy + zz) + xy * xz,
        ];
    }
    let [xx, yy, zz, xy, xz, yz] = power;
    let (is_y, is_z) = (yy > xx, (zz > xx) & (zz > yy));
    let chosen = |x: f64, y: f64, z: f64| {
        if is_z {
            z
        } else if is_y {
            y
        } else {
            x
        }
    };
    let (x, y, z) = (chosen(xx, xy, xz), chosen(xy, yy, yz), chosen(xz, yz, zz));
    let scale = (x * x + y * y + z * z).sqrt().recip();
    let (x, y, z) = ((x * scale) as f32, (y * scale) as f32, (z * scale) as f32);
    let sign = 1f32.copysign(x * LEANING[0] + y * LEANING[1] + z * LEANING[2]);
    [x * sign, y * sign, z * sign]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_thinnest_direction_of_a_plane_is_its_normal_and_that_of_a_line_is_across_it() {
        let (u, v) = (Offset::new(1.0, 2.0, -1.0), Offset::new(0.5, 0.0, 3.0));
        let plane = (0..15).map(|k| u * (k % 4) as f32 + v * (k / 4) as f32);
        assert!(pca_normal(scatter(plane).0).dot(&u.cross(&v).normalize()).abs() > 0.9999);
        assert!(pca_normal(scatter((0..15).map(|k| u * k as f32)).0).dot(&u).abs() < 1e-2);
    }
}
