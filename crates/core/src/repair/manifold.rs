//! Makes edges and vertices manifold by cutting, after Guéziec and others (2001).
//!
//! The faces of a non-manifold edge are paired, and each vertex is then split into one for each of its fans.

use std::f64::consts::{PI, TAU};

use rayon::prelude::*;
use scanmend_geometry::{Components, NONE, OrientedMesh, Point, sides};

use super::draft::Draft;

/// More faces on one edge than this are not paired.
const MOST_FACES: usize = 16;
/// A split vertex steps this share of the way into its fan, or any reader that welds would join it again.
const SCANNED_STEP: f64 = 0.01;
/// A model's steps only so many roundings of single precision.
const MODELLED_STEP: f64 = 8.0 * f32::EPSILON as f64;

/// An edge that its faces cannot all share.
pub struct Junction {
    pub ends: [u32; 2],
    pub faces: Vec<u32>,
}

/// The edges of more than two faces.
pub fn non_manifold_edges(mesh: &OrientedMesh) -> Vec<Junction> {
    junctions(mesh, |_, _, other| other == OrientedMesh::NON_MANIFOLD)
}

/// The edges whose sides are `chosen`, given the face, the side and the face across it.
fn junctions(mesh: &OrientedMesh, chosen: impl Fn(u32, [u32; 2], u32) -> bool + Sync) -> Vec<Junction> {
    let of_face = |face: u32| {
        let all = sides(mesh.triangles[face as usize]).into_iter().zip(mesh.across[face as usize]);
        let chosen = &chosen;
        all.filter(move |&(side, other)| chosen(face, side, other)).map(move |([a, b], _)| ([a.min(b), a.max(b)], face))
    };
    let mut uses: Vec<_> = (0..mesh.triangles.len() as u32).into_par_iter().flat_map_iter(of_face).collect();
    uses.par_sort_unstable();
    let junction = |uses: &[([u32; 2], u32)]| Junction { ends: uses[0].0, faces: uses.iter().map(|on| on.1).collect() };
    uses.chunk_by(|a, b| a.0 == b.0).map(junction).collect()
}

/// Links the faces of each junction two by two, those of a part that `is_fin` last.
pub fn pair_faces(draft: &mut Draft, junctions: &[Junction], is_fin: &[bool]) {
    for Junction { ends, faces } in junctions {
        faces.iter().for_each(|&face| draft.link(face, *ends, NONE));
        let mut pairs = Vec::new();
        for (index, &a) in faces.iter().enumerate().filter(|_| faces.len() <= MOST_FACES) {
            for &b in &faces[..index] {
                let parts = [a, b].map(|face| draft.mesh.component_of_face[face as usize]);
                let fins = parts.iter().filter(|&&part| is_fin[part as usize]).count();
                let clashes = runs_along(draft, a, *ends) == runs_along(draft, b, *ends);
                // Solids that touch each keep their own wedge. With a face to spare, the surface runs straight on.
                let angle = inner_angle(draft, [a, b], *ends);
                let angle = if faces.len() % 2 == 0 && !clashes { angle } else { (angle - PI).abs() };
                pairs.push(((fins, clashes, parts[0] != parts[1], angle.to_bits()), [a, b]));
            }
        }
        pairs.sort_unstable();
        let mut taken = Vec::new();
        for (_, [a, b]) in pairs {
            if !taken.contains(&a) && !taken.contains(&b) {
                taken.extend([a, b]);
                join(draft, [a, b], *ends);
            }
        }
    }
}

fn join(draft: &mut Draft, [a, b]: [u32; 2], ends: [u32; 2]) {
    draft.link(a, ends, b);
    draft.link(b, ends, a);
}

fn runs_along(draft: &Draft, face: u32, ends: [u32; 2]) -> bool {
    sides(draft.triangle(face)).contains(&ends)
}

/// The angle from the first face to the second, on the first one's inner side.
fn inner_angle(draft: &Draft, faces: [u32; 2], ends: [u32; 2]) -> f64 {
    let [from, to] = ends.map(|end| draft.mesh.points[end as usize]);
    let axis = (to - from).normalize() * if runs_along(draft, faces[0], ends) { -1.0 } else { 1.0 };
    let [a, b] = faces.map(|face| axis.cross(&draft.corners(face).iter().map(|corner| corner - from).sum::<Point>()));
    a.cross(&b).dot(&axis).atan2(a.dot(&b)).rem_euclid(TAU)
}

/// Unlinks the faces that no turning can wind alike, as on a Möbius strip.
pub fn cut_twists(draft: &mut Draft) -> Vec<Junction> {
    let clashes = |_, side, other| other < OrientedMesh::NON_MANIFOLD && runs_along(draft, other, side);
    let twists = junctions(&draft.mesh, clashes);
    for Junction { ends, faces } in &twists {
        faces.iter().for_each(|&face| draft.link(face, *ends, NONE));
    }
    twists
}

/// The faces at a vertex, and which of them hang together across its edges.
fn fans_at(draft: &Draft, vertex: u32) -> (Vec<u32>, Components) {
    let faces: Vec<u32> = draft.faces_at(vertex).collect();
    let links = faces.iter().zip(0..).flat_map(|(&face, place)| {
        let neighbours = sides(draft.triangle(face)).into_iter().zip(draft.mesh.across[face as usize]);
        let places =
            neighbours.filter(|(side, _)| side.contains(&vertex)).map(|(_, other)| faces.binary_search(&other));
        places.filter_map(move |other| Some([place, other.ok()? as u32]))
    });
    let fans = Components::of_links(faces.len(), links);
    (faces, fans)
}

/// Sees to it that splitting the vertices will part each junction's pairs. Counts the faces that this costs.
pub fn separate(draft: &mut Draft, junctions: &[Junction]) -> usize {
    /// Bounds the work at the hub of a huge fan, whose junctions then keep one pair each.
    const LARGEST_FAN: usize = 4096;
    let mut removed = 0;
    for &Junction { ends, ref faces } in junctions {
        let partner = |face: u32| Some(draft.mesh.across[face as usize][draft.side(face, ends)?]);
        // A lone face has NONE for its partner.
        let pairs = faces.iter().filter_map(|&face| Some([face, partner(face)?])).filter(|[face, other]| face < other);
        let mut pairs: Vec<[u32; 2]> = pairs.collect();
        pairs.sort_by_key(|pair| pair[1] == NONE);
        let is_small = |&end: &u32| pairs.len() > 1 && draft.mesh.vertex_faces[end as usize].len() <= LARGEST_FAN;
        let fans = ends.map(|end| is_small(&end).then(|| fans_at(draft, end)));
        let fans_of = |face: u32| {
            fans.each_ref()
                .map(|at| at.as_ref().and_then(|(faces, fans)| Some(fans.labels[faces.binary_search(&face).ok()?])))
        };
        let mut seen = std::collections::BTreeSet::new();
        let stuck: Vec<[u32; 2]> = pairs.iter().copied().filter(|pair| !seen.insert(fans_of(pair[0]))).collect();
        match pairs[..] {
            _ if stuck.is_empty() => (),
            // Where a surface is pinched along one edge, the other pairing parts it.
            [[a, b], [c, d]] if d != NONE && fans.iter().all(Option::is_some) => {
                let [c, d] = if runs_along(draft, a, ends) == runs_along(draft, c, ends) { [d, c] } else { [c, d] };
                join(draft, [a, c], ends);
                join(draft, [b, d], ends);
            }
            _ => removed += draft.remove(stuck.into_iter().flatten().filter(|&face| face != NONE)),
        }
    }
    removed
}

/// A vertex at which several fans of faces meet.
pub struct Pinch {
    pub vertex: u32,
    fans: Vec<Vec<u32>>,
    /// Whether each fan is open, as where two holes touch.
    pub is_between_holes: bool,
}

pub fn non_manifold_vertices(draft: &Draft) -> Vec<Pinch> {
    let pinch = |vertex: u32| {
        let first = draft.faces_at(vertex).next().filter(|_| !draft.is_pinned[vertex as usize])?;
        let round = draft.mesh.fan_from(first, vertex).skip(1).take_while(|&face| face != first);
        if 1 + round.count() == draft.faces_at(vertex).count() {
            return None;
        }
        let (faces, fans) = fans_at(draft, vertex);
        let mut fans = fans.members();
        fans.iter_mut().flatten().for_each(|place| *place = faces[*place as usize]);
        let has_border = |&face: &u32| {
            let mut all = sides(draft.triangle(face)).into_iter().zip(draft.mesh.across[face as usize]);
            all.any(|(side, other)| other == NONE && side.contains(&vertex))
        };
        let is_between_holes = fans.iter().all(|fan| fan.iter().any(has_border));
        (fans.len() > 1).then_some(Pinch { vertex, fans, is_between_holes })
    };
    (0..draft.is_pinned.len() as u32).into_par_iter().filter_map(pinch).collect()
}

/// Gives each fan but the first a vertex of its own.
pub fn split_vertices(draft: &mut Draft, pinches: &[Pinch], is_scanned: bool) {
    for Pinch { vertex, fans, .. } in pinches {
        let at = draft.mesh.points[*vertex as usize];
        for fan in &fans[1..] {
            let offsets = fan.iter().flat_map(|&face| draft.corners(face)).map(|corner| corner - at);
            let inward = offsets.sum::<Point>() / (2 * fan.len()) as f64;
            let least = MODELLED_STEP * (at.amax() / inward.norm()).max(1.0);
            let copy = draft.mesh.points.len() as u32;
            draft.mesh.points.push(at + inward * if is_scanned { SCANNED_STEP } else { least.min(SCANNED_STEP) });
            draft.is_pinned.push(false);
            draft.split_from.push(*vertex);
            for &face in fan {
                let corners = draft.mesh.triangles[face as usize].iter_mut();
                corners.filter(|corner| *corner == vertex).for_each(|corner| *corner = copy);
            }
        }
    }
}
