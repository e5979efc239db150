//! Spans a polygon in space with the triangles of least area and bending (Barequet and Sharir 1995, Liepa 2003).

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use scanmend_geometry::{Point, Triangle, area_normal};

use super::boundary::Boundary;

/// The search takes cubic time, so longer polygons are first cut down to this.
pub const MOST_CORNERS: usize = 120;
/// Among spans of one area, as those of a flat polygon are, this prefers short edges.
const LENGTH_COST: f64 = 0.02;
/// Outweighs any area, yet leaves an answer where there is no other.
const BARRED_COST: f64 = 1e12;

/// Triangles over the indices of `points`. `beside[k]` is the unit normal of the face beyond the
/// edge that leaves point `k`. A right-angled bend costs as much as a strip `bend_width` wide.
pub fn least_area(
    points: &[Point],
    beside: &[Point],
    bend_width: f64,
    is_barred: impl Fn(usize, usize) -> bool,
) -> Vec<Triangle> {
    /// The best span of the corners from one to another.
    #[derive(Clone, Copy, Default)]
    struct Span {
        cost: f64,
        apex: usize,
        normal: Point,
        length: f64,
    }
    let count = points.len();
    let mut spans = vec![Span::default(); count * count];
    let bend = |normal: &Point, other: &Point, length: f64| bend_width * length * (1.0 - normal.dot(other)).powi(2);
    for reach in 1..count {
        for (first, last) in (0..count - reach).map(|first| (first, first + reach)) {
            let length = (points[last] - points[first]).norm();
            let cost = if reach == 1 { 0.0 } else { f64::INFINITY };
            let mut best = Span { cost, apex: first + 1, normal: beside[first], length };
            for apex in first + 1..last {
                let (left, right) = (&spans[first * count + apex], &spans[apex * count + last]);
                if left.cost + right.cost >= best.cost {
                    continue;
                }
                let cross = area_normal([points[first], points[apex], points[last]]);
                let area = cross.norm() / 2.0;
                let normal = cross / (2.0 * area).max(f64::MIN_POSITIVE);
                let closing = if reach == count - 1 { bend(&normal, &beside[last], length) } else { 0.0 };
                let bends = bend(&normal, &left.normal, left.length) + bend(&normal, &right.normal, right.length);
                let cost = left.cost + right.cost + area + bends + closing;
                if cost < best.cost {
                    best = Span { cost, apex, normal, length };
                }
            }
            if (2..count - 1).contains(&reach) {
                best.cost += if is_barred(first, last) { BARRED_COST } else { LENGTH_COST * bend_width * length };
            }
            spans[first * count + last] = best;
        }
    }
    let (mut triangles, mut open) = (Vec::new(), vec![(0, count - 1)]);
    while let Some((first, last)) = open.pop() {
        if last > first + 1 {
            let apex = spans[first * count + last].apex;
            triangles.push([first, apex, last].map(|corner| corner as u32));
            open.extend([(first, apex), (apex, last)]);
        }
    }
    triangles
}

/// Spans any boundary, though not always without folds.
pub fn triangulate_in_space(boundary: &Boundary) -> Vec<Triangle> {
    let mut polygon = inpainted(boundary);
    let edges = polygon.iter().zip(polygon.iter().cycle().skip(1));
    let mut beside: Vec<Point> =
        edges.map(|(&a, &b)| boundary.beside.get(&[a, b]).copied().unwrap_or_default()).collect();
    let mut triangles = clip_ears(boundary, &mut polygon, &mut beside);
    let points: Vec<Point> = polygon.iter().map(|&vertex| boundary.points[vertex as usize]).collect();
    let rest = least_area(&points, &beside, 1.0, |a, b| boundary.bars(polygon[a], polygon[b]));
    triangles.extend(rest.iter().map(|triangle| triangle.map(|corner| polygon[corner as usize])));
    triangles
}

/// The boundary as one polygon, which goes out to each island and back by the shortest way.
fn inpainted(boundary: &Boundary) -> Vec<u32> {
    let mut polygon = boundary.loops[0].clone();
    let mut is_pier = vec![false; boundary.points.len()];
    for island in &boundary.loops[1..] {
        let length = |&(a, b): &(usize, usize)| {
            let (a, b) = (polygon[a] as usize, island[b] as usize);
            // A second bridge from one vertex might leave on the wrong side of the first.
            (boundary.points[a] - boundary.points[b]).norm_squared() + if is_pier[a] { BARRED_COST } else { 0.0 }
        };
        let landings = (0..island.len()).step_by(island.len().div_ceil(MOST_CORNERS));
        let ways = (0..polygon.len()).flat_map(|a| landings.clone().map(move |b| (a, b)));
        let (from, to) = ways.min_by(|a, b| length(a).total_cmp(&length(b))).expect("loops have vertices");
        let pier = polygon[from];
        (is_pier[pier as usize], is_pier[island[to] as usize]) = (true, true);
        let mut detour: Vec<u32> = island[to..].iter().chain(&island[..to]).copied().collect();
        // An island that touches the boundary needs no bridge.
        if pier != island[to] {
            detour = [&[pier], &detour[..], &[island[to]]].concat();
        }
        polygon.splice(from..from, detour);
    }
    polygon
}

/// Cuts off the smallest corners, those that point into the surface first, until few are left.
fn clip_ears(boundary: &Boundary, polygon: &mut Vec<u32>, beside: &mut Vec<Point>) -> Vec<Triangle> {
    let count = polygon.len();
    let mut links: Vec<Option<[usize; 2]>> =
        (0..count).map(|k| Some([(k + count - 1) % count, (k + 1) % count])).collect();
    let ear = |corner: usize, [before, after]: [usize; 2], beside: &[Point]| {
        let points = [before, corner, after].map(|k| boundary.points[polygon[k] as usize]);
        let normal = area_normal(points).try_normalize(0.0).unwrap_or_default();
        let fold = 1.0 - normal.dot(&(beside[before] + beside[corner])) / 2.0;
        let barred = if boundary.bars(polygon[before], polygon[after]) { BARRED_COST } else { 0.0 };
        let cost = (points[2] - points[0]).norm() * (1.0 + 8.0 * fold.powi(4)) + barred;
        (Reverse(cost.to_bits()), corner, [before, after])
    };
    let mut ears: BinaryHeap<_> = (0..count).filter_map(|k| Some(ear(k, links[k]?, beside))).collect();
    let mut triangles = Vec::new();
    while count - triangles.len() > MOST_CORNERS
        && let Some((_, corner, [before, after])) = ears.pop()
    {
        if links[corner].take_if(|link| *link == [before, after]).is_none() {
            continue;
        }
        let triangle = [before, corner, after].map(|k| polygon[k]);
        let normal = area_normal(triangle.map(|vertex| boundary.points[vertex as usize])).try_normalize(0.0);
        let blended = normal.unwrap_or_default() + beside[before] + beside[corner];
        beside[before] = blended.try_normalize(0.0).unwrap_or_default();
        triangles.push(triangle);
        for (end, side, other) in [(before, 1, after), (after, 0, before)] {
            let link = links[end].as_mut().expect("a corner's neighbours are not cut off");
            link[side] = other;
            ears.push(ear(end, *link, beside));
        }
    }
    (*polygon, *beside) = (0..count).filter(|&k| links[k].is_some()).map(|k| (polygon[k], beside[k])).unzip();
    triangles
}
