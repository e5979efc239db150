//! Gives a patch the shape of a thin plate under tension that is clamped to the faces round it.

use super::cholesky::{Cholesky, Row};
use super::sheets::sides;
use super::web::Web;
use crate::geometry::{Point, Triangle, area_normal, corners};

/// The cotangent Laplacian, with a positive diagonal at the start of each row, and each point's area.
pub fn laplacian<'a>(points: &[Point], triangles: impl Iterator<Item = &'a Triangle>) -> (Vec<Row>, Vec<f64>) {
    let start = |vertex: u32| {
        let mut row = Row::with_capacity(8);
        row.push((vertex, 0.0));
        row
    };
    let (mut rows, mut areas): (Vec<Row>, _) = ((0..points.len() as u32).map(start).collect(), vec![0.0; points.len()]);
    for triangle in triangles {
        let at = corners(points, triangle);
        let squares = [0, 1, 2].map(|k| (at[(k + 1) % 3] - at[k]).norm_squared());
        let total: f64 = squares.iter().sum();
        // A sliver counts as a little wider than it is, which bounds its weights.
        let area = (area_normal(at).norm() / 2.0).max(0.002 * total).max(f64::MIN_POSITIVE);
        let is_acute = squares.iter().all(|square| 2.0 * square <= total);
        for (k, [a, b]) in sides(*triangle).into_iter().enumerate() {
            let weight = (total - 2.0 * squares[k]) / (8.0 * area);
            for (from, to) in [(a, b), (b, a)] {
                let row = &mut rows[from as usize];
                row[0].1 += weight;
                // The hub of a fan is not searched to its end.
                match row.iter_mut().rev().take(16).find(|entry| entry.0 == to) {
                    Some(entry) => entry.1 -= weight,
                    None => row.push((to, -weight)),
                }
                let obtuse_share = if weight < 0.0 { 0.0 } else { 0.25 };
                areas[from as usize] += if is_acute { weight * squares[k] / 4.0 } else { area * obtuse_share };
            }
        }
    }
    (rows, areas)
}

/// Moves the new points to where bending and stretching are least. `stiffness` is the square of
/// the distance over which the surroundings' slope lasts; with 0 the patch is a soap film.
pub fn fair(web: &mut Web, stiffness: f64) -> Option<()> {
    let (fixed, rim) = (web.fixed(), web.rim);
    let (rows, areas) = laplacian(&web.points, web.triangles.iter().chain(&rim.collar));
    // A point that stays on an open border has no curvature to speak of.
    let bends = |vertex: usize| stiffness > 0.0 && (vertex >= fixed || !rim.is_shared[vertex]);
    let (mut system, mut pulls) = (Vec::new(), Vec::new());
    let mut slots = vec![usize::MAX; web.points.len()];
    for own in &rows[fixed..] {
        let (mut row, mut pull) = (Row::with_capacity(24), Point::zeros());
        let mut add = |vertex: u32, value: f64| {
            let Some(column) = vertex.checked_sub(fixed as u32) else {
                pull -= web.points[vertex as usize] * value;
                return;
            };
            match row.get_mut(slots[column as usize]).filter(|entry| entry.0 == column) {
                Some(entry) => entry.1 += value,
                None => {
                    slots[column as usize] = row.len();
                    row.push((column, value));
                }
            }
        };
        for &(middle, weight) in own {
            add(middle, weight);
            if bends(middle as usize) {
                let scale = stiffness * weight / areas[middle as usize];
                rows[middle as usize].iter().for_each(|&(far, value)| add(far, scale * value));
            }
        }
        system.push(row);
        pulls.push(pull);
    }
    Cholesky::new(&system, &web.points[fixed..])?.solve(&mut pulls);
    pulls.iter().all(|point| point.norm() < 1e12).then(|| web.points[fixed..].copy_from_slice(&pulls))
}

/// Blows a soap film up into a dome with steep sides, whose top moves by `lift`.
pub fn inflate(web: &mut Web, lift: Point) -> Option<()> {
    let fixed = web.fixed() as u32;
    let (rows, areas) = laplacian(&web.points, web.triangles.iter());
    let free =
        |row: &Row| row.iter().filter_map(|&(vertex, value)| Some((vertex.checked_sub(fixed)?, value))).collect();
    let system: Vec<Row> = rows[fixed as usize..].iter().map(free).collect();
    let mut heights: Vec<Point> = areas[fixed as usize..].iter().map(|&area| Point::repeat(area)).collect();
    Cholesky::new(&system, &web.points[fixed as usize..])?.solve(&mut heights);
    let top = heights.iter().map(|height| height.x).reduce(f64::max).filter(|top| top.is_normal())?;
    for (point, height) in web.points[fixed as usize..].iter_mut().zip(heights) {
        *point += lift * (height.x / top).max(0.0).sqrt();
    }
    Some(())
}
