//! Joins two loops that run side by side with a strip of triangles: the shortest path through the table of their
//! rungs (Fuchs, Kedem and Uselton 1977).

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::hash_map::Entry;

use scanmend_geometry::{Map, Point, Triangle, corners, unit_normal};

/// A triangle that leans farther from the surface than this cosine costs as much as so many of the longest rungs.
const LEANING: f64 = 0.3;
const LEANING_COST: f64 = 3.0;

/// The surface lies to the left of the `first` loop, with the normal `up` at each of its vertices, and to the right of
/// the `second`. Their first vertices are joined. Fails with a place past which no rung is as short as `longest`.
pub fn zip(points: &[Point], [first, second]: [&[u32]; 2], up: &[Point], longest: f64) -> Result<Vec<Triangle>, Point> {
    let rung = |[i, j]: [usize; 2]| [first[i % first.len()], second[j % second.len()]];
    let triangle = |from: [usize; 2], to: [usize; 2]| {
        let ([a, b], next) = (rung(from), rung(to));
        [a, b, next[usize::from(from[0] == to[0])]]
    };
    let (end, mut farthest) = ([first.len(), second.len()], [0, 0]);
    let (mut before, mut front) = (Map::default(), BinaryHeap::from([Reverse((0, [0, 0], [0, 0]))]));
    while let Some(Reverse((cost, at, from))) = front.pop() {
        let Entry::Vacant(entry) = before.entry(at) else { continue };
        entry.insert(from);
        if at == end {
            let path: Vec<_> = std::iter::successors(Some(end), |at| (*at != [0, 0]).then(|| before[at])).collect();
            return Ok(path.windows(2).map(|step| triangle(step[1], step[0])).collect());
        }
        farthest = if at[0] + at[1] > farthest[0] + farthest[1] { at } else { farthest };
        for to in [[at[0] + 1, at[1]], [at[0], at[1] + 1]] {
            let [a, b] = rung(to).map(|vertex| points[vertex as usize]);
            // A whole turn round one vertex would use the first rung twice.
            if to[0] <= end[0] && to[1] <= end[1] && to != [end[0], 0] && to != [0, end[1]] && (a - b).norm() < longest
            {
                let leans = unit_normal(corners(points, &triangle(at, to))).dot(&up[at[0] % up.len()]) < LEANING;
                let more = (a - b).norm() + if leans { LEANING_COST * longest } else { 0.0 };
                front.push(Reverse(((f64::from_bits(cost) + more).to_bits(), to, at)));
            }
        }
    }
    Err(points[rung(farthest)[0] as usize])
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use scanmend_geometry::area_normal;

    use super::*;

    #[test]
    fn two_circles_get_the_ring_between_them() {
        let circle = |count: u32, radius: f64| {
            (0..count)
                .map(move |k| (TAU * f64::from(k) / f64::from(count)).sin_cos())
                .map(move |(y, x)| Point::new(x, y, 0.0) * radius)
        };
        let points: Vec<Point> = circle(40, 5.0).chain(circle(57, 6.0)).collect();
        let loops = [&Vec::from_iter(0..40)[..], &Vec::from_iter(40..97)];
        let strip = zip(&points, loops, &[Point::z(); 40], 2.0).unwrap();
        let areas: Vec<f64> = strip.iter().map(|face| area_normal(corners(&points, face)).z / 2.0).collect();
        let polygon = |count: f64, radius: f64| count * radius * radius * (TAU / count).sin() / 2.0;
        assert!(areas.len() == 97 && areas.iter().all(|&area| area > 0.0));
        assert!((areas.iter().sum::<f64>() - polygon(57.0, 6.0) + polygon(40.0, 5.0)).abs() < 1e-9);
        assert!(zip(&points, loops, &[Point::z(); 40], 0.9).is_err());
    }
}
