//! Gives a patch the shape of a thin plate under tension that is clamped to the faces round it.

use scanmend_geometry::Point;
use scanmend_geometry::cholesky::{Cholesky, Row};
use scanmend_geometry::laplacian::{free_part, laplacian};

use super::web::Web;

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
    let fixed = web.fixed();
    let (rows, areas) = laplacian(&web.points, web.triangles.iter());
    let mut heights: Vec<Point> = areas[fixed..].iter().map(|&area| Point::repeat(area)).collect();
    Cholesky::new(&free_part(&rows, fixed), &web.points[fixed..])?.solve(&mut heights);
    let top = heights.iter().map(|height| height.x).reduce(f64::max).filter(|top| top.is_normal())?;
    for (point, height) in web.points[fixed..].iter_mut().zip(heights) {
        *point += lift * (height.x / top).max(0.0).sqrt();
    }
    Some(())
}

/// Moves the points that have a push by about that, and the rest smoothly with them.
pub fn displace(web: &mut Web, pushes: &[Point]) -> Option<()> {
    let fixed = web.fixed();
    let mut system = free_part(&laplacian(&web.points, web.triangles.iter()).0, fixed);
    let mut moves = pushes[fixed..].to_vec();
    system.iter_mut().zip(&moves).filter(|(_, push)| **push != Point::zeros()).for_each(|(row, _)| row[0].1 += 1.0);
    Cholesky::new(&system, &web.points[fixed..])?.solve(&mut moves);
    web.points[fixed..].iter_mut().zip(moves).for_each(|(point, by)| *point += by);
    Some(())
}
