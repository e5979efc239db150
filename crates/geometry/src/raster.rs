//! The pixels that a triangle covers in a parallel projection.

use crate::Point;

/// Unit vectors across and down an image that looks along the unit vector `view`. Rows are level if y is up.
pub fn axes_across(view: Point) -> [Point; 2] {
    let across = view.cross(&if view.y.abs() < 0.95 { Point::y() } else { Point::z() }).normalize();
    [across, view.cross(&across)]
}

/// Gives `visit` each pixel's number and the depth at its centre. The corners are column, row and
/// depth, with pixel centres at whole numbers.
pub fn cover([a, b, c]: [Point; 3], [width, height]: [usize; 2], mut visit: impl FnMut(usize, f32)) {
    /// A centre on an edge belongs to both of its triangles, whatever the rounding.
    const SLACK: f64 = 1e-9;
    let (first, second) = (b - a, c - a);
    let area = first.x * second.y - first.y * second.x;
    let (low, high) = (a.inf(&b).inf(&c), a.sup(&b).sup(&c));
    let span =
        |axis: usize, end: usize| (low[axis] - SLACK).ceil() as usize..((high[axis] + 1.0 + SLACK) as usize).min(end);
    for y in span(1, height) {
        for x in span(0, width) {
            let (dx, dy) = (x as f64 - a.x, y as f64 - a.y);
            let (s, t) = ((dx * second.y - dy * second.x) / area, (dy * first.x - dx * first.y) / area);
            if s >= -SLACK && t >= -SLACK && s + t <= 1.0 + SLACK {
                visit(y * width + x, (a.z + s * first.z + t * second.z) as f32);
            }
        }
    }
}
