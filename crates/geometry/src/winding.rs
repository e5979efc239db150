//! Finds each face's neighbours, and makes neighbours wind the same way.

use rayon::prelude::*;

use crate::{Components, Csr, NONE, Triangle, sides};

/// Stands for the face across an edge that has more than two.
pub const NON_MANIFOLD: u32 = NONE - 1;

/// The face across each side of a `face`; [`NONE`] at an open edge.
pub fn faces_across(triangles: &[Triangle], vertex_faces: &Csr, face: usize) -> [u32; 3] {
    sides(triangles[face]).map(|[a, b]| {
        let (near, far) =
            if vertex_faces[a as usize].len() <= vertex_faces[b as usize].len() { (a, b) } else { (b, a) };
        let others = vertex_faces[near as usize].iter().filter(|&&other| other as usize != face);
        let mut others = others.filter(|&&other| triangles[other as usize].contains(&far));
        match (others.next(), others.next()) {
            (None, _) => NONE,
            (Some(&other), None) => other,
            _ => NON_MANIFOLD,
        }
    })
}

pub fn face_adjacency(triangles: &[Triangle], vertex_faces: &Csr) -> Vec<[u32; 3]> {
    (0..triangles.len()).into_par_iter().map(|face| faces_across(triangles, vertex_faces, face)).collect()
}

pub fn turn_over(triangles: &mut [Triangle], across: &mut [[u32; 3]], face: usize) {
    triangles[face].swap(1, 2);
    across[face].swap(0, 2);
}

/// Finds what hangs together by manifold edges, and turns over the minority of each such component.
/// A one-sided surface keeps a seam.
pub fn orient(triangles: &mut [Triangle], across: &mut [[u32; 3]]) -> Components {
    let mut found = Components { labels: vec![NONE; triangles.len()], count: 0 };
    let mut members: Vec<(u32, bool)> = Vec::new();
    for seed in 0..triangles.len() {
        if found.labels[seed] != NONE {
            continue;
        }
        let (label, mut next) = (found.count as u32, 0);
        found.labels[seed] = label;
        members.clear();
        members.push((seed as u32, false));
        while let Some(&(face, turned)) = members.get(next) {
            for (side, other) in sides(triangles[face as usize]).into_iter().zip(across[face as usize]) {
                if other < NON_MANIFOLD && found.labels[other as usize] == NONE {
                    found.labels[other as usize] = label;
                    members.push((other, turned != sides(triangles[other as usize]).contains(&side)));
                }
            }
            next += 1;
        }
        let minority = 2 * members.iter().filter(|(_, turned)| *turned).count() <= members.len();
        for &(face, _) in members.iter().filter(|(_, turned)| *turned == minority) {
            turn_over(triangles, across, face as usize);
        }
        found.count += 1;
    }
    found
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
            let mut across = face_adjacency(&triangles, &Csr::vertex_faces(4, &outward));
            assert_eq!(orient(&mut triangles, &mut across).count, 1);
            assert_eq!(triangles, outward);
        }
    }
}
