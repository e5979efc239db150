//! Trims the ragged fringe of open borders, and cuts places out.

use scanmend_geometry::median;

use super::draft::Draft;
use super::parts::{debris, parts_of};
use super::untangle::distinct;

/// A face is stretched if its longest edge is so many times the typical face's.
const STRETCHED: f64 = 3.0;
/// Rows of faces that are looked at. Teeth are pulled only in the first few, or a strip would unravel.
const ROWS: usize = 32;
const ROWS_OF_TEETH: usize = 3;

/// Removes the faces at borders that are stretched, or that hang on by one edge. Counts them.
pub fn trim_borders(draft: &mut Draft) -> usize {
    let typical = median(draft.faces().map(|face| draft.edge_lengths(face).max()).collect());
    let (mut front, mut removed): (Vec<u32>, _) =
        (draft.faces().filter(|&face| draft.open_sides(face) > 0).collect(), 0);
    for row in 0..ROWS {
        front.retain(|&face| {
            draft.edge_lengths(face).max() > STRETCHED * typical || (row < ROWS_OF_TEETH && draft.open_sides(face) > 1)
        });
        let gone = front.iter().filter(|&&face| !draft.is_held(face));
        let behind = distinct(gone.flat_map(|&face| draft.mesh.across[face as usize]));
        removed += draft.remove(front);
        front = behind
            .into_iter()
            .filter(|&face| (face as usize) < draft.mesh.triangles.len() && draft.exists(face))
            .collect();
    }
    removed
}

/// Removes the `faces`, and so many `rings` of faces round them. Gives their vertices, and counts them.
pub fn cut_out(draft: &mut Draft, mut faces: Vec<u32>, rings: usize) -> (Vec<u32>, usize) {
    let vertices_of = |faces: &[u32]| distinct(faces.iter().flat_map(|&face| draft.triangle(face)));
    for _ in 0..rings {
        faces = distinct(vertices_of(&faces).into_iter().flat_map(|vertex| draft.faces_at(vertex)));
    }
    (vertices_of(&faces), draft.remove(faces))
}

/// Removes the scraps that a cut along these vertices has set free, and counts their faces.
pub fn remove_cut_off(draft: &mut Draft, rims: &[u32]) -> usize {
    draft.find_parts();
    let (is_small, part) = (debris(&parts_of(&draft.mesh)), |face: u32| draft.mesh.component_of_face[face as usize]);
    let at_cut = rims.iter().flat_map(|&vertex| draft.faces_at(vertex)).map(part);
    let scraps = distinct(at_cut.filter(|&part| is_small[part as usize]));
    let faces: Vec<u32> = draft.faces().filter(|&face| scraps.binary_search(&part(face)).is_ok()).collect();
    draft.remove(faces)
}
