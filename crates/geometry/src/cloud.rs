//! A point cloud in the form that patches are cut from.

use std::convert::Infallible;

use nalgebra::Matrix3;
use rayon::prelude::*;

use crate::regions::REGION_SIZE;
use crate::surface::LEAST_SPACING;
use crate::{Csr, NONE, Offset, Point, RING_SIZE, Regions, Ring, Surface, bounds, complete_rings, median};

/// The edge length of a mesh on the same points, as a share of the mean distance to the ring.
const EDGE_PER_DISTANCE: f32 = 0.72;

/// The points' indices in the order of a k-d tree's leaves, and where each leaf starts and the last ends.
pub fn kd_order(points: &[Point]) -> (Vec<u32>, Vec<u32>) {
    fn split(items: &mut [(Point, u32)], first: usize) -> Vec<u32> {
        if items.len() <= REGION_SIZE {
            return vec![first as u32];
        }
        let (low, high) = bounds(items.iter().map(|item| item.0));
        let (axis, half) = ((high - low).imax(), items.len() / 2);
        items.select_nth_unstable_by(half, |a, b| a.0[axis].total_cmp(&b.0[axis]).then(a.1.cmp(&b.1)));
        let (below, above) = items.split_at_mut(half);
        let (below, above) = rayon::join(|| split(below, first), || split(above, first + half));
        [below, above].concat()
    }
    let mut items: Vec<(Point, u32)> = points.iter().copied().zip(0..).collect();
    let mut starts = split(&mut items, 0);
    starts.push(points.len() as u32);
    (items.iter().map(|item| item.1).collect(), starts)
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
        let mut index_of_input = vec![0; given.len()];
        order.iter().zip(0..).for_each(|(&old, new)| index_of_input[old as usize] = new);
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
        let lengths: Vec<f32> = lengths.iter().map(|length| ((length / usual) as f32).max(LEAST_SPACING)).collect();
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
pub fn scatter(offsets: impl Iterator<Item = Offset>) -> (Matrix3<f32>, Offset) {
    let (mut squares, mut sum, mut count) = (Matrix3::zeros(), Offset::zeros(), 1.0);
    for offset in offsets {
        squares += offset * offset.transpose();
        sum += offset;
        count += 1.0;
    }
    (squares - sum * (sum / count).transpose(), sum / count)
}

/// The unit direction in which a scatter is least. All lean one way, so that most neighbours agree in sign.
pub fn pca_normal(scatter: Matrix3<f32>) -> Offset {
    /// Along no axis or diagonal, which flat faces would often be square to.
    const LEANING: Offset = Offset::new(0.23, 0.46, 0.86);
    let s = scatter * scatter.trace().max(1e-30).recip();
    let (xx, yy, zz, xy, xz, yz) = (s.m11 + 1e-4, s.m22 + 1e-4, s.m33 + 1e-4, s.m12, s.m13, s.m23);
    // The adjugate's strongest direction is the scatter's weakest, and powers single it out.
    // Its entries stay below 1 and its trace above 1e-4, so the eighth power fits a double.
    let mut power = [
        yy * zz - yz * yz,
        xx * zz - xz * xz,
        xx * yy - xy * xy,
        xz * yz - xy * zz,
        xy * yz - xz * yy,
        xy * xz - xx * yz,
    ]
    .map(f64::from);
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
    let column =
        [Point::new(xx, xy, xz), Point::new(xy, yy, yz), Point::new(xz, yz, zz)][Point::new(xx, yy, zz).imax()];
    let normal: Offset = (column * column.norm().recip()).cast();
    normal * normal.dot(&LEANING).signum()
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
