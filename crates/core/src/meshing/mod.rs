//! The first mesh: the Delaunay facets that part the inside from the outside.
//!
//! Those facets form a closed, oriented surface that does not cross itself, however wrong a normal
//! may be. Facets too long for the local spacing are then left out, which is what opens an open scan,
//! and the small gaps that this leaves are closed.

mod fins;
mod gaps;
mod labels;
mod manifold;
pub mod mesh;
mod orientation;
mod space;
pub mod support;

use rayon::prelude::*;
use scanmend_geometry::half_edge::HalfEdgeMesh;

use crate::cloud::samples::Sample;
use mesh::Mesh;
use scanmend_geometry::{Context, Error, NONE, Triangle};
use space::Space;
use support::Support;

/// For each site, 1 if its normal faces outward and -1 if not.
pub fn outward_signs(sites: &[Sample], context: &Context) -> Result<Vec<f32>, Error> {
    Ok(orientation::outward_signs(&Space::new(sites, &context.span(0.0, 0.7))?))
}

/// An oriented manifold through most of the `sites`.
pub fn first_mesh(sites: &[Sample], context: &Context) -> Result<Mesh, Error> {
    let mut space = Space::new(sites, &context.span(0.0, 0.55))?;
    let signs = orientation::outward_signs(&space);
    context.report(0.7)?;
    let mut beliefs = labels::beliefs(&space, &signs);
    context.report(0.8)?;
    if let Some(closed) = closed_without_fins(&space, beliefs.clone()) {
        return Ok(closed);
    }
    context.report(0.9)?;
    manifold::trim_flaps(&mut space, &beliefs, &signs);
    manifold::unpinch(&space, &mut beliefs);
    manifold::trim_flaps(&mut space, &beliefs, &signs);
    let mesh = gaps::without_gaps(boundary(&space, &beliefs));
    if mesh.face_count() == 0 {
        return Err(Error::Unsuitable("the points do not lie on a surface".into()));
    }
    Ok(mesh)
}

/// Fins are given up only if that closes the mesh. In an open scan, they are layers like any other.
fn closed_without_fins(space: &Space, mut beliefs: Vec<f32>) -> Option<Mesh> {
    if !fins::strike_tents(space, &mut beliefs) {
        return None;
    }
    manifold::unpinch(space, &mut beliefs);
    Some(gaps::without_gaps(boundary(space, &beliefs))).filter(|mesh| mesh.face_count() > 0 && mesh.is_closed())
}

/// The first mesh's triangles that `samples` support, over the sites themselves.
/// In a closed gap, some have no area.
pub fn triangles_on(sites: &[Sample], samples: &[Sample], context: &Context) -> Result<Vec<Triangle>, Error> {
    let mut mesh = first_mesh(sites, context)?;
    Support::new(samples).remove_unsupported(&mut mesh);
    Ok(mesh.faces().map(|face| mesh.corners(face, &mesh.sites)).collect())
}

fn boundary(space: &Space, beliefs: &[f32]) -> Mesh {
    let delaunay = &space.delaunay;
    let parts = |&slot: &usize| beliefs[slot / 4] < 0.0 && labels::is_surface(space, beliefs, slot);
    // In the order of their sites, which keeps neighbours close in memory.
    let key = |slot: usize| (delaunay.facet(slot).into_iter().min(), slot);
    let mut slots: Vec<usize> = (0..delaunay.across.len()).into_par_iter().filter(parts).collect();
    slots.par_sort_by_cached_key(|&slot| key(slot));
    let triangles: Vec<Triangle> = slots.par_iter().map(|&slot| delaunay.facet(slot)).collect();
    let mut face_of_slot = vec![NONE; delaunay.across.len()];
    slots.iter().zip(0..).for_each(|(&slot, face)| face_of_slot[slot] = face);

    // Turns round the edge, into the inside, as far as the next face.
    let twin = |edge: usize| {
        let (from, to) = (triangles[edge / 3][edge % 3], triangles[edge / 3][(edge + 1) % 3]);
        let exit =
            delaunay.round_edge(slots[edge / 3], [from, to]).find(|&exit| labels::is_surface(space, beliefs, exit))?;
        let corner = triangles.get(face_of_slot[exit] as usize)?.iter().position(|&corner| corner == to)?;
        Some(3 * face_of_slot[exit] + corner as u32)
    };
    let twins = (0..3 * triangles.len()).into_par_iter().map(|edge| twin(edge).unwrap_or(NONE)).collect();
    let (connectivity, originals) = HalfEdgeMesh::with_twins(space.sites.len(), triangles, twins);
    let (points, spacings) =
        originals.iter().map(|&site| (space.sites[site].position, space.sites[site].spacing)).unzip();
    Mesh { connectivity, points, spacings, sites: originals.into_iter().map(|site| site.0).collect() }
}
