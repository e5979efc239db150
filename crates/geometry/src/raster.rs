//! The pixels that a triangle covers in a parallel projection.

use std::ops::Range;

use crate::Point;

/// Unit vectors across and down an image that looks along the unit vector `view`. Rows are level if y is up.
pub fn axes_across(view: Point) -> [Point; 2] {
    let across = view.cross(&if view.y.abs() < 0.95 { Point::y() } else { Point::z() }).normalize();
    [across, view.cross(&across)]
}

/// A centre on an edge belongs to both of its triangles, whatever the rounding.
const SLACK: f64 = 1e-9;
/// In pixels. The box round a wider triangle may be mostly empty, so each row is cut to the triangle first.
const NARROW: f64 = 8.0;

/// A pixel whose centre a triangle covers.
#[derive(Debug, Clone, Copy)]
pub struct Fragment {
    /// Counted row by row.
    pub pixel: usize,
    pub depth: f64,
    /// The share of each corner at the pixel's centre.
    pub barycentric: Point,
}

/// The corners are column, row and depth, with pixel centres at whole numbers. Either winding is drawn.
pub fn rasterise([a, b, c]: [Point; 3], [width, height]: [usize; 2], mut visit: impl FnMut(Fragment)) {
    let (first, second) = (b - a, c - a);
    let area = first.x * second.y - first.y * second.x;
    let (low, high) = (a.inf(&b).inf(&c), a.sup(&b).sup(&c));
    for y in span([low.y, high.y], height) {
        let is_narrow = high.x - low.x < NARROW;
        for x in span(if is_narrow { [low.x, high.x] } else { row_of([a, b, c], y as f64) }, width) {
            let (dx, dy) = (x as f64 - a.x, y as f64 - a.y);
            let (s, t) = ((dx * second.y - dy * second.x) / area, (dy * first.x - dx * first.y) / area);
            if s >= -SLACK && t >= -SLACK && s + t <= 1.0 + SLACK {
                let (depth, barycentric) = (a.z + s * first.z + t * second.z, Point::new(1.0 - s - t, s, t));
                visit(Fragment { pixel: y * width + x, depth, barycentric });
            }
        }
    }
}

fn span([low, high]: [f64; 2], end: usize) -> Range<usize> {
    (low - SLACK).ceil() as usize..((high + 1.0 + SLACK) as usize).min(end)
}

/// Where the row at `y` enters and leaves a triangle, with half a pixel to spare.
fn row_of([a, b, c]: [Point; 3], y: f64) -> [f64; 2] {
    let sides = [[a, b], [b, c], [c, a]].into_iter();
    let crossed = sides.filter(|[from, to]| (from.y.min(to.y) - SLACK..=from.y.max(to.y) + SLACK).contains(&y));
    let places = crossed.flat_map(|[from, to]| match (y - from.y) / (to.y - from.y) {
        share if (to.y - from.y).abs() > SLACK => [from.x + share.clamp(0.0, 1.0) * (to.x - from.x); 2],
        _ => [from.x, to.x],
    });
    places.fold([f64::INFINITY, f64::NEG_INFINITY], |[left, right], x| [left.min(x - 0.5), right.max(x + 0.5)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_triangle_gives_its_lattice_points_with_their_depths() {
        let corners = [Point::new(0.0, 0.0, 1.0), Point::new(10.0, 0.0, 11.0), Point::new(0.0, 10.0, 21.0)];
        let mut found = Vec::new();
        rasterise(corners, [20; 2], |fragment| found.push(fragment));
        assert_eq!(found.len(), 66);
        for Fragment { pixel, depth, barycentric } in found {
            let (x, y) = ((pixel % 20) as f64, (pixel / 20) as f64);
            assert!((depth - (1.0 + x + 2.0 * y)).abs() < 1e-9 && (barycentric.y - x / 10.0).abs() < 1e-9);
        }
    }

    #[test]
    fn a_row_of_a_sliver_is_short() {
        let sliver = [Point::zeros(), Point::new(1000.0, 1000.0, 0.0), Point::new(1000.5, 1000.0, 0.0)];
        assert_eq!(span(row_of(sliver, 500.0), 1200), 500..501);
    }
}
