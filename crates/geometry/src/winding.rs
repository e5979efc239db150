//! Makes neighbouring triangles wind the same way.

use rayon::prelude::*;

use crate::incident_edges::{IncidentEdge, edges_at};
use crate::{Csr, Triangle};

/// Turns over the minority of each sheet. Edges with more than two faces join no sheets, and a
/// one-sided sheet keeps a seam. `plain` marks vertices that are known to have no clash.
pub fn unify_winding(triangles: &mut [Triangle], vertex_faces: &Csr, plain: &[bool]) {
    let vertices = plain.len();
    let clashes = |edge: &[IncidentEdge]| matches!(edge, [a, b] if a.outward == b.outward);
    let mixed = (0..vertices)
        .into_par_iter()
        .filter(|&v| !plain[v])
        .map_init(Vec::new, |incident, v| edges_at(v as u32, &vertex_faces[v], triangles, incident).any(clashes))
        .any(|clash| clash);
    if !mixed {
        return;
    }
    let mut neighbours = vec![[None; 3]; triangles.len()];
    let mut incident = Vec::new();
    for vertex in 0..vertices {
        for edge in edges_at(vertex as u32, &vertex_faces[vertex], triangles, &mut incident) {
            let [a, b] = edge else { continue };
            if a.far_end as usize > vertex {
                for (from, to) in [(a, b), (b, a)] {
                    let free = neighbours[from.face as usize].iter_mut().find(|slot| slot.is_none());
                    *free.expect("a triangle has three edges") = Some((to.face, clashes(edge)));
                }
            }
        }
    }
    let mut turned: Vec<Option<bool>> = vec![None; triangles.len()];
    for seed in 0..triangles.len() {
        if turned[seed].is_some() {
            continue;
        }
        turned[seed] = Some(false);
        let (mut sheet, mut next) = (vec![(seed, false)], 0);
        while let Some(&(face, turn)) = sheet.get(next) {
            for (other, clash) in neighbours[face].into_iter().flatten() {
                if turned[other as usize].is_none() {
                    turned[other as usize] = Some(turn != clash);
                    sheet.push((other as usize, turn != clash));
                }
            }
            next += 1;
        }
        let minority = 2 * sheet.iter().filter(|(_, turn)| *turn).count() <= sheet.len();
        for (face, _) in sheet.into_iter().filter(|(_, turn)| *turn == minority) {
            triangles[face].swap(1, 2);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_odd_face_of_a_tetrahedron_is_turned_whichever_it_is() {
        let outward = [[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]];
        for odd in 0..4 {
            let mut triangles = outward;
            triangles[odd].swap(1, 2);
            unify_winding(&mut triangles, &Csr::vertex_faces(4, &outward), &[false; 4]);
            assert_eq!(triangles, outward);
        }
    }
}
