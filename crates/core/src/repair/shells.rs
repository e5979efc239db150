//! Turns the closed shells of a solid outward, and its cavities inward.

use rayon::prelude::*;
use scanmend_geometry::intersections::{box_around, tree_of};
use scanmend_geometry::{Input, OrientedMesh, Point, corners};

use super::draft::Draft;
use super::parts::parts_of;
use super::voxels::passage;
use super::{Counts, Edit};

/// Of each closed part; negative for one that faces inward.
fn signed_volumes(mesh: &OrientedMesh) -> Vec<f64> {
    let (mut volumes, mut apexes) = (vec![0.0; mesh.areas.len()], vec![None; mesh.areas.len()]);
    for (&part, face) in mesh.component_of_face.iter().zip(0..) {
        let corner = mesh.points[mesh.triangles[face as usize][0] as usize];
        volumes[part as usize] += mesh.normal(face).dot(&(corner - *apexes[part as usize].get_or_insert(corner))) / 6.0;
    }
    volumes
}

/// Of a closed mesh; negative if it is inside out.
pub fn volume(mesh: &OrientedMesh) -> f64 {
    signed_volumes(mesh).iter().sum()
}

/// For a closed manifold that does not cross itself. A shell that is buried in another and is no cavity goes.
pub fn turn_outward(input: &Input) -> (Option<Edit>, Counts) {
    let mut draft = Draft::new(input);
    let (volumes, hosts) = (signed_volumes(&draft.mesh), hosts(&draft.mesh));
    let outermost =
        |part: usize| hosts[part].iter().map(|&host| volumes[host as usize]).max_by(|a, b| a.abs().total_cmp(&b.abs()));
    // Whether each is turned over; `None` if it goes.
    let fate = |part: usize| match outermost(part) {
        Some(host) if hosts[part].len() % 2 == 1 => (host * volumes[part] < 0.0).then_some(host < 0.0),
        _ => Some(volumes[part] < 0.0),
    };
    let mut fates: Vec<Option<bool>> = (0..volumes.len()).map(fate).collect();
    let within_buried = |part: &usize| hosts[*part].iter().any(|&host| fates[host as usize].is_none());
    (0..volumes.len()).filter(within_buried).collect::<Vec<_>>().into_iter().for_each(|part| fates[part] = None);

    let mut counts = Counts { parts: fates.iter().filter(|fate| fate.is_none()).count(), ..Counts::default() };
    for face in 0..draft.mesh.triangles.len() {
        match fates[draft.mesh.component_of_face[face] as usize] {
            None => counts.debris_faces += draft.remove([face as u32]),
            Some(true) => draft.mesh.turn(face),
            Some(false) => (),
        }
    }
    let change;
    (change, counts.turned_faces) = draft.finish(input);
    (change, counts)
}

/// For each part the others that enclose it: a ray from it passes through them an odd number of times.
fn hosts(mesh: &OrientedMesh) -> Vec<Vec<u32>> {
    let top = parts_of(mesh).iter().map(|part| part.high.z).fold(f64::MIN, f64::max);
    let mut starts = vec![Point::zeros(); mesh.areas.len()];
    for (triangle, &part) in mesh.triangles.iter().zip(&mesh.component_of_face) {
        // An odd place, so that the ray meets no edge of a regular model.
        let [a, b, c] = corners(&mesh.points, triangle);
        starts[part as usize] = a + (b - a) * 0.287_133 + (c - a) * 0.351_917;
    }
    let rays = tree_of(&starts.iter().map(|&at| box_around([at, Point::new(at.x, at.y, top)])).collect::<Vec<_>>());
    let of_face = |(triangle, &host): (&[u32; 3], &u32)| {
        let face = corners(&mesh.points, triangle);
        let is_hit = |&part: &u32| {
            let start = starts[part as usize];
            part != host && passage(face, [start.x, start.y]).is_some_and(|(height, _)| height > start.z)
        };
        rays.intersect_aabb(&box_around(face)).filter(is_hit).map(|part| [part, host]).collect::<Vec<_>>()
    };
    let mut hits: Vec<[u32; 2]> =
        mesh.triangles.par_iter().zip(&mesh.component_of_face).flat_map_iter(of_face).collect();
    hits.par_sort_unstable();
    let mut hosts = vec![Vec::new(); starts.len()];
    for odd in hits.chunk_by(|a, b| a == b).filter(|same| same.len() % 2 == 1) {
        hosts[odd[0][0] as usize].push(odd[0][1]);
    }
    hosts
}
