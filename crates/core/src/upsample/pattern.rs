//! How one triangle is divided, given the pieces that its sides are cut into.

use scanmend_geometry::Triangle;
use spade::{DelaunayTriangulation, Point2, Triangulation};

/// Inner points keep this share of their spacing from the sides.
const MARGIN: f64 = 0.8;
/// Thinner triangles are divided as if they had this height, as a share of their length.
const LEAST_HEIGHT: f64 = 1e-3;
/// Sides bow out by about this share of their length, so that rounding makes no sliver along one.
const BOW: f64 = 1e-6;

/// What to divide. Side `k` runs from corner `k` to the next.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Division {
    pub pieces: [u32; 3],
    pub lengths: [f64; 3],
    /// That of the inner points if the sides' pieces differ in number; `None` for no such points.
    pub spacing: Option<f64>,
}

/// Points are numbered round the sides from corner 0, and then come the inner ones.
#[derive(Debug, Default)]
pub struct Pattern {
    /// Barycentric places.
    pub inner: Vec<[f64; 3]>,
    pub triangles: Vec<Triangle>,
}

impl Division {
    fn is_regular(&self) -> bool {
        self.pieces == [self.pieces[0]; 3]
    }

    pub fn inner_count(&self) -> usize {
        let pieces = self.pieces[0] as usize;
        if self.is_regular() { (pieces - 1) * pieces.saturating_sub(2) / 2 } else { self.rows().len() }
    }

    /// Replaces what `pattern` holds.
    pub fn lay_out(&self, pattern: &mut Pattern) {
        pattern.triangles.clear();
        if self.is_regular() {
            return self.grid(pattern);
        }
        pattern.inner = self.rows();
        let [a, b, c] = self.pieces;
        let (starts, around) = ([0, a, a + b], a + b + c);
        match self.pieces.iter().position(|&pieces| pieces + 2 == around) {
            Some(side) if pattern.inner.is_empty() => {
                let along = starts[side]..starts[side] + self.pieces[side];
                pattern.triangles.extend(along.map(|point| [point, (point + 1) % around, starts[(side + 2) % 3]]));
            }
            _ => self.delaunay(pattern),
        }
    }

    /// Triangles like the whole.
    fn grid(&self, pattern: &mut Pattern) {
        let n = self.pieces[0];
        // So many steps towards corner 1 and towards corner 2.
        let point = |i: u32, j: u32| match (i, j) {
            (_, 0) => i,
            _ if i + j == n => n + j,
            (0, _) => 3 * n - j,
            _ => 3 * n + (j - 1) * (2 * n - 2 - j) / 2 + i - 1,
        };
        pattern.inner.clear();
        for (i, j) in (0..n).flat_map(|j| (0..n - j).map(move |i| (i, j))) {
            pattern.triangles.push([point(i, j), point(i + 1, j), point(i, j + 1)]);
            if i + j + 1 < n {
                pattern.triangles.push([point(i + 1, j), point(i + 1, j + 1), point(i, j + 1)]);
            }
            if i > 0 && j > 0 {
                pattern.inner.push([n - i - j, i, j].map(|steps| f64::from(steps) / f64::from(n)));
            }
        }
    }

    /// The longest side, and the apex of the triangle when that side runs from (0, 0) to (1, 0).
    fn laid_flat(&self) -> (usize, [f64; 2]) {
        let base = (0..3).max_by(|&a, &b| self.lengths[a].total_cmp(&self.lengths[b])).unwrap_or(0);
        let [right, left] = [1, 2].map(|turn| self.lengths[(base + turn) % 3] / self.lengths[base]);
        let x = (1.0 + left * left - right * right) / 2.0;
        (base, [x, (left * left - x * x).max(0.0).sqrt()])
    }

    /// Inner points, in rows along the longest side.
    fn rows(&self) -> Vec<[f64; 3]> {
        let Some(spacing) = self.spacing else { return Vec::new() };
        let (base, [x, height]) = self.laid_flat();
        let spacing = spacing / self.lengths[base];
        let rows = (height / (spacing * 0.75f64.sqrt())).round() as usize;
        let [left, right] = [x, 1.0 - x].map(|run| MARGIN * spacing * run.hypot(height) / height);
        let mut places = Vec::new();
        for up in (1..rows).map(|row| row as f64 / rows as f64) {
            let room = 1.0 - up - left - right;
            let count = (room / spacing + 1.5).max(0.0) as usize;
            for k in 0..count {
                let along = left + room * if count == 1 { 0.5 } else { k as f64 / (count - 1) as f64 };
                let mut place = [1.0 - along - up, along, up];
                place.rotate_right(base);
                places.push(place);
            }
        }
        places
    }

    fn delaunay(&self, pattern: &mut Pattern) {
        let (base, [x, height]) = self.laid_flat();
        let mut corners = [[0.0, 0.0], [1.0, 0.0], [x, height.max(LEAST_HEIGHT)]].map(nalgebra::Vector2::from);
        corners.rotate_right(base);
        let mut points = Vec::new();
        for (side, &pieces) in self.pieces.iter().enumerate() {
            let along = corners[(side + 1) % 3] - corners[side];
            let outward = nalgebra::Vector2::new(along.y, -along.x) * BOW;
            let shares = (0..pieces).map(|step| f64::from(step) / f64::from(pieces));
            points.extend(shares.map(|share| corners[side] + along * share + outward * share * (1.0 - share)));
        }
        points.extend(pattern.inner.iter().map(|[a, b, c]| corners[0] * *a + corners[1] * *b + corners[2] * *c));
        let points = points.iter().map(|point| spade::mitigate_underflow(Point2::new(point.x, point.y))).collect();
        let divided = DelaunayTriangulation::<Point2<f64>>::bulk_load_stable(points).expect("the points are finite");
        pattern
            .triangles
            .extend(divided.inner_faces().map(|face| face.vertices().map(|vertex| vertex.fix().index() as u32)));
    }
}
