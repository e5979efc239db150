//! Variational fairing: moves some vertices of a mesh to where a membrane or a thin plate would lie, with the rest
//! held (Botsch and Sorkine 2008). Each function gives `None`, and moves nothing, if its system has no solution.

use crate::cholesky::{Cholesky, Row};
use crate::laplacian::laplacian;
use crate::{NONE, Point, Triangle};

/// For each vertex, its place among the `free` ones, or [`NONE`].
fn columns(vertices: usize, free: &[u32]) -> Vec<u32> {
    let mut columns = vec![NONE; vertices];
    free.iter().zip(0..).for_each(|(&vertex, column)| columns[vertex as usize] = column);
    columns
}

fn solve(system: &[Row], points: &[Point], free: &[u32], mut sides: Vec<Point>) -> Option<Vec<Point>> {
    let places: Vec<Point> = free.iter().map(|&vertex| points[vertex as usize]).collect();
    Cholesky::new(system, &places)?.solve(&mut sides);
    sides.iter().all(|side| side.norm() < 1e12).then_some(sides)
}

/// Moves the `free` vertices to where bending and stretching are least.
///
/// `stiffness` is the square of the distance over which the slope of the held faces lasts; with 0 the surface is a
/// membrane. Bending is not counted at a vertex that `is_hinged`, as one on an open border should be.
pub fn thin_plate(
    points: &mut [Point],
    triangles: &[Triangle],
    free: &[u32],
    stiffness: f64,
    is_hinged: impl Fn(usize) -> bool,
) -> Option<()> {
    let ((rows, areas), columns) = (laplacian(points, triangles.iter()), columns(points.len(), free));
    let (mut system, mut pulls, mut slots) = (Vec::new(), Vec::new(), vec![usize::MAX; free.len()]);
    for &own in free {
        let (mut row, mut pull) = (Row::with_capacity(24), Point::zeros());
        let mut add = |vertex: u32, value: f64| match columns[vertex as usize] {
            NONE => pull -= points[vertex as usize] * value,
            column => match row.get_mut(slots[column as usize]).filter(|entry| entry.0 == column) {
                Some(entry) => entry.1 += value,
                None => {
                    slots[column as usize] = row.len();
                    row.push((column, value));
                }
            },
        };
        for &(middle, weight) in &rows[own as usize] {
            add(middle, weight);
            if stiffness > 0.0 && !is_hinged(middle as usize) {
                let scale = stiffness * weight / areas[middle as usize];
                rows[middle as usize].iter().for_each(|&(far, value)| add(far, scale * value));
            }
        }
        system.push(row);
        pulls.push(pull);
    }
    let places = solve(&system, points, free, pulls)?;
    free.iter().zip(places).for_each(|(&vertex, place)| points[vertex as usize] = place);
    Some(())
}

/// Moves each `free` vertex that has a push by about that, and the others with them as a membrane would.
pub fn displace(points: &mut [Point], triangles: &[Triangle], free: &[u32], pushes: &[Point]) -> Option<()> {
    let (rows, columns) = (laplacian(points, triangles.iter()).0, columns(points.len(), free));
    let row_of = |&own: &u32| {
        let entries = rows[own as usize].iter().map(|&(vertex, value)| (columns[vertex as usize], value));
        let mut row: Row = entries.filter(|entry| entry.0 != NONE).collect();
        row[0].1 += f64::from(pushes[own as usize] != Point::zeros());
        row
    };
    let system: Vec<Row> = free.iter().map(row_of).collect();
    let moves = solve(&system, points, free, free.iter().map(|&vertex| pushes[vertex as usize]).collect())?;
    free.iter().zip(moves).for_each(|(&vertex, by)| points[vertex as usize] += by);
    Some(())
}
