//! Spreads values from a hole's rim over its cap, each chart on its own.

use nalgebra::Rotation3;

use super::{Cap, RimEdge};
use crate::cholesky::Cholesky;
use crate::intersections::facing;
use crate::laplacian::{cotangent_weights, free_part, laplacian};
use crate::{Map, Point, Triangle, area_normal, corners, sides};

/// Values at one vertex differ, and so mark a seam, if by more than this share of their change along its edges.
const SEAM_SHARE: f64 = 1e-3;
/// An island is in another chart if its UVs are this many times farther from the rim's than its place accounts for.
const ISLAND_JUMP: f64 = 3.0;

/// Values at the corners of the input's triangles.
pub(crate) struct Values<'a> {
    pub triangles: &'a [Triangle],
    all: &'a [f64],
    channels: usize,
    /// Whether `all` has a set for each vertex, and not for each corner.
    is_per_vertex: bool,
    /// UVs must go on changing where their chart is continued. Other values stay within the rim's range.
    pub are_uvs: bool,
}

impl<'a> Values<'a> {
    pub fn new(triangles: &'a [Triangle], all: &'a [f64], channels: usize, is_per_vertex: bool) -> Self {
        let are_uvs = channels == 2 || channels == 3 && all.chunks(3).all(|set| set[2] == all[2]);
        Self { triangles, all, channels, is_per_vertex, are_uvs }
    }

    pub fn at(&self, corner: usize) -> &[f64] {
        let index = if self.is_per_vertex { self.triangles.as_flattened()[corner] as usize } else { corner };
        &self.all[index * self.channels..][..self.channels]
    }

    fn difference(&self, a: usize, b: usize) -> f64 {
        self.at(a).iter().zip(self.at(b)).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
    }

    fn change_along(&self, edge: &RimEdge) -> f64 {
        self.difference(edge.corners[0], edge.corners[1])
    }
}

/// The cap cut apart along its seams. The nodes on the rim come first.
struct Charted {
    points: Vec<Point>,
    triangles: Vec<Triangle>,
    /// For each node, the input corner that has its value, or off the rim one of its chart.
    anchors: Vec<usize>,
    fixed: usize,
}

impl Cap {
    /// The values at each corner of the cap's triangles, as the result winds them.
    pub(crate) fn spread(&self, values: &Values) -> Vec<f64> {
        let is_seam = |before: &RimEdge, after: &RimEdge| {
            let change = values.change_along(before).min(values.change_along(after));
            values.difference(before.corners[1], after.corners[0]) > SEAM_SHARE * change
        };
        let apart =
            values.are_uvs && (self.has_split_shores || !values.is_per_vertex) && self.has_foreign_island(values);
        let charts = self.charts(is_seam, apart, values.triangles);
        let charted = self.cut(&charts);
        let nodes = self.solve(&charted, values, values.are_uvs && charts.iter().any(|&chart| chart > 0));
        let mut spread = Vec::with_capacity(3 * self.triangles.len() * values.channels);
        for ((triangle, cut), &owner) in self.triangles.iter().zip(&charted.triangles).zip(&self.owners) {
            let edge = &self.rim[owner as usize];
            for corner in self.winding() {
                spread.extend_from_slice(match edge.ends.iter().position(|&end| end == triangle[corner]) {
                    Some(end) => values.at(edge.corners[end]),
                    None => &nodes[cut[corner] as usize * values.channels..][..values.channels],
                });
            }
        }
        spread
    }

    fn has_foreign_island(&self, values: &Values) -> bool {
        let (rim, shores) = self.rim.split_at(self.loops[0]);
        let at = |edge: &RimEdge, end: usize| self.points[edge.ends[end] as usize];
        let length: f64 = rim.iter().map(|edge| (at(edge, 1) - at(edge, 0)).norm()).sum();
        let rate = rim.iter().map(|edge| values.change_along(edge)).sum::<f64>() / length;
        shores.iter().step_by(1 + shores.len() / 256).any(|shore| {
            let distance = |edge: &RimEdge| (at(edge, 0) - at(shore, 0)).norm();
            let nearest = rim.iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).expect("a rim has edges");
            values.difference(nearest.corners[0], shore.corners[0]) > ISLAND_JUMP * rate * distance(nearest)
        })
    }

    fn cut(&self, charts: &[u32]) -> Charted {
        let (mut points, mut anchors, mut nodes) = (Vec::new(), Vec::new(), Map::default());
        let mut node = |point: u32, edge: usize, end: usize| {
            *nodes.entry((point, charts[edge])).or_insert_with(|| {
                points.push(self.points[point as usize]);
                anchors.push(self.rim[edge].corners[end]);
                points.len() as u32 - 1
            })
        };
        let ends = self.rim.iter().enumerate().flat_map(|(index, edge)| [0, 1].map(|end| (edge.ends[end], index, end)));
        let fixed = ends.map(|(point, edge, end)| node(point, edge, end) as usize + 1).max().unwrap_or(0);
        let owned = self.triangles.iter().zip(&self.owners);
        let triangles = owned.map(|(triangle, &owner)| triangle.map(|point| node(point, owner as usize, 0))).collect();
        Charted { points, triangles, anchors, fixed }
    }

    /// The smoothest values for the nodes. With `keeps_slope`, those whose slopes are most like the rim faces'.
    fn solve(&self, charted: &Charted, values: &Values, keeps_slope: bool) -> Vec<f64> {
        let (Charted { points, triangles, anchors, fixed }, channels) = (charted, values.channels);
        let mut nodes: Vec<f64> = anchors.iter().flat_map(|&corner| values.at(corner)).copied().collect();
        let (rows, _) = laplacian(points, triangles.iter());
        let Some(solver) = Cholesky::new(&free_part(&rows, *fixed), &points[*fixed..]) else { return nodes };
        for first in (0..channels).step_by(3) {
            let three = |set: &[f64]| Point::from_fn(|k, _| set.get(first + k).copied().unwrap_or(0.0));
            let start: Vec<Point> = nodes.chunks(channels).map(three).collect();
            // Solving for the change keeps a constant exact.
            let pull = |node: usize| {
                rows[node].iter().map(|&(other, weight)| (start[node] - start[other as usize]) * weight).sum()
            };
            let mut pulls: Vec<Point> = (0..points.len()).map(pull).collect();
            for (triangle, &owner) in triangles.iter().zip(&self.owners).filter(|_| keeps_slope) {
                let (edge, at) = (&self.rim[owner as usize], corners(points, triangle));
                let slope = self.slope(edge, edge.corners.map(|corner| three(values.at(corner))), &facing(at));
                for ([a, b], weight) in sides(*triangle).into_iter().zip(cotangent_weights(at).0) {
                    let rise = slope * (points[a as usize] - points[b as usize]) * weight;
                    pulls[a as usize] += rise;
                    pulls[b as usize] -= rise;
                }
            }
            solver.solve(&mut pulls[*fixed..]);
            let (low, high) = start.iter().fold((start[0], start[0]), |(low, high), x| (low.inf(x), high.sup(x)));
            for (node, set) in nodes.chunks_mut(channels).enumerate().skip(*fixed) {
                let value = start[node] + pulls[node];
                let value = if values.are_uvs { value } else { value.sup(&low).inf(&high) };
                set[first..].iter_mut().zip(&value).for_each(|(slot, value)| *slot = *value);
            }
        }
        nodes
    }

    /// From a step in a plane with this `normal` to the change that it would make on the edge's face.
    fn slope(&self, edge: &RimEdge, values: [Point; 3], normal: &Point) -> nalgebra::Matrix3<f64> {
        let [from, to] = edge.ends.map(|end| self.points[end as usize]);
        let own = area_normal([to, from, edge.far]);
        let by_corner = (values[1] - values[0]) * own.cross(&(edge.far - from)).transpose()
            + (values[2] - values[0]) * own.cross(&(from - to)).transpose();
        let unfolded = Rotation3::rotation_between(normal, &own).filter(|turn| turn.matrix().sum().is_finite());
        by_corner * unfolded.unwrap_or_default().matrix() / own.norm_squared().max(1e-12)
    }
}
