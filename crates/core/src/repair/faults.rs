//! Finds what repairing would mend, and changes nothing.

use scanmend_geometry::{Context, Error, Input, OrientedMesh};

use super::draft::Draft;
use super::parts::{debris, parts_of};
use super::untangle::distinct;
use super::{Counts, make_edges_manifold, manifold};

/// In the input's numbering. Of the vertices at one position, the first stands for all.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Faults {
    /// How many parts would be debris in a scan, fins included.
    pub debris_parts: usize,
    /// Their triangles.
    pub debris: Vec<u32>,
    pub non_manifold_edges: Vec<[u32; 2]>,
    /// Where fans of faces meet, away from those edges.
    pub non_manifold_vertices: Vec<u32>,
    /// The triangles that cross another. `None` if too many overlap to tell.
    pub self_intersections: Option<Vec<u32>>,
}

/// The `mesh` is that of the `input`. Call it within [`Context::install`].
pub fn find_faults(input: &Input, mesh: OrientedMesh, context: &Context) -> Result<Faults, Error> {
    let (mut draft, mut counts) = (Draft::of(mesh, &Input { weights: None, ..*input }), Counts::default());
    let junctions = make_edges_manifold(&mut draft, &mut counts);
    let ends = distinct(junctions.iter().flat_map(|junction| junction.ends));
    let pinched = manifold::non_manifold_vertices(&draft).into_iter().map(|pinch| pinch.vertex);
    let (is_debris, source) = (debris(&parts_of(&draft.mesh)), |face: u32| draft.mesh.sources[face as usize]);
    let in_debris = |&face: &u32| is_debris[draft.mesh.component_of_face[face as usize] as usize];
    Ok(Faults {
        debris_parts: is_debris.iter().filter(|&&is_debris| is_debris).count(),
        debris: draft.faces().filter(in_debris).map(source).collect(),
        non_manifold_edges: junctions[..counts.non_manifold_edges].iter().map(|junction| junction.ends).collect(),
        non_manifold_vertices: pinched.filter(|vertex| ends.binary_search(vertex).is_err()).collect(),
        self_intersections: draft
            .crossing_pairs(context)?
            .map(|pairs| distinct(pairs.into_iter().flatten().map(source))),
    })
}
