//! Removes debris and broken faces from a mesh, makes it manifold, and undoes its self-intersections.
//!
//! These steps only delete, cut and move. [`clean`](crate::clean) chains them with filling.

mod contour;
mod counts;
mod draft;
mod faults;
mod graft;
mod ground;
mod kept_faces;
mod manifold;
mod parts;
mod rebuild;
mod shells;
mod sources;
mod thinning;
mod trim;
mod untangle;
mod vicinity;
mod voxels;
mod zipper;

pub use counts::Counts;
pub use faults::{Faults, find_faults};
pub use rebuild::{Extent, rebuild};
use scanmend_geometry::{Context, Error, Input, Remap, corners};
pub use shells::{turn_outward, volume};

use self::draft::Draft;
use self::manifold::Junction;
use self::parts::{debris, largest, parts_of};
use self::untangle::distinct;
use crate::parameters::{Kind, choices, parameters};

choices! {
    pub enum Origin {
        Auto = "auto",
        Scanned = "scanned",
        Modelled = "modelled",
    }
}

parameters! {
    #[derive(Debug, Clone)]
    pub struct Options in Main for (Scope::MESHES.or(Scope::CLOUDS).or(Scope::RANGE_SCANS)) {
        /// Keep only the largest part
        largest("Largest part only"): bool = Kind::Flag,
        /// Remove the parts that are smaller across than this, and no others
        min_size("Smallest part", unless largest): Option<f64> = Kind::Length,
        /// Trim the teeth and the stretched faces off open borders
        trim("Trim borders"): bool = Kind::Flag,
        /// Cut away the ground that the object stands on
        cut_ground("Cut away the ground"): bool = Kind::Flag,
        /// A modelled mesh keeps its small parts, its openings and its overlaps; auto tells by the surface
        treat_as("Treat as"): Origin = Origin::KIND,
    }
}

/// What one pass over the mesh does besides what the options say.
#[derive(Debug, Clone, Copy, Default)]
pub struct Pass<'a> {
    pub is_scanned: bool,
    /// Only the first pass removes debris, trims and cuts the ground.
    pub is_first: bool,
    pub intersections: Intersections,
    /// So many rings of faces go with each cut.
    pub margin: usize,
    /// Input vertices whose faces are cut out too, such as those of a rim that no cap would fit.
    pub widened: &'a [u32],
    /// Whether holes are filled next. Those that touch at a vertex are then left so, which spares their caps a sliver.
    pub precedes_fill: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Intersections {
    #[default]
    Ignore,
    Count,
    /// What moving cannot undo is cut out.
    Undo,
}

/// A result's positions, and its map.
pub type Edit = (Vec<[f64; 3]>, Remap);

pub struct Repaired {
    /// `None` if nothing changed.
    pub change: Option<Edit>,
    /// If faces were cut out, a weight for each vertex of the result that is 1 along the cuts and else 0.
    pub cuts: Option<Vec<f32>>,
    pub counts: Counts,
}

/// Repairs a mesh that has passed [`Input::check`]. Call it within [`Context::install`].
pub fn repair(input: &Input, options: &Options, pass: Pass, context: &Context) -> Result<Repaired, Error> {
    context.report(0.0)?;
    let (mut draft, mut counts) = (Draft::new(input), Counts::default());
    context.report(0.25)?;
    let junctions = make_edges_manifold(&mut draft, &mut counts);
    context.report(0.3)?;
    if pass.is_first && options.cut_ground {
        let removed = ground::cut_ground(&mut draft);
        (counts.ground_faces, counts.lacks_ground) = (removed.unwrap_or(0), removed.is_none());
    }
    if pass.is_first && options.trim {
        counts.trimmed_faces = trim::trim_borders(&mut draft);
    }
    remove_parts(&mut draft, options, pass, &junctions, &mut counts);
    context.report(0.35)?;

    let mut doomed = undo_intersections(&mut draft, pass, &mut counts, &context.span(0.35, 0.85))?;
    doomed.extend(pass.widened.iter().flat_map(|&vertex| draft.faces_at(draft.mesh.representatives[vertex as usize])));
    let area = if doomed.is_empty() { 0.0 } else { draft.area() };
    let (rims, cut) = trim::cut_out(&mut draft, doomed, pass.margin);
    if cut > 0 {
        counts.cut_faces = cut + trim::remove_cut_off(&mut draft, &rims);
        counts.cut_share = 1.0 - draft.area() / area;
    }
    counts.broken_faces += manifold::separate(&mut draft, &junctions);
    let mut pinches = manifold::non_manifold_vertices(&draft);
    let ends = distinct(junctions.iter().flat_map(|junction| junction.ends));
    let is_end = |vertex: u32| ends.binary_search(&vertex).is_ok();
    let pinched = pinches.len();
    pinches.retain(|pinch| !(pinch.is_between_holes && (pass.precedes_fill || cut > 0)) || is_end(pinch.vertex));
    (counts.split_vertices, counts.pinches_left) = (pinches.len(), pinched - pinches.len());
    manifold::split_vertices(&mut draft, &pinches, pass.is_scanned);
    counts.open_edges = draft.faces().map(|face| draft.open_sides(face)).sum();
    if draft.faces().next().is_none() {
        return Err(Error::Unsuitable("no face would be left: all are collapsed, or in parts that were to go".into()));
    }

    context.report(0.9)?;
    let change;
    (change, counts.turned_faces) = draft.finish(input);
    let is_dropped = |&face: &usize| draft.mesh.sources.binary_search(&(face as u32)).is_err();
    let is_free = |&face: &usize| input.weights.is_none_or(|all| !corners(all, &input.triangles[face]).contains(&0.0));
    if draft.mesh.sources.len() < input.triangles.len() {
        counts.broken_faces += (0..input.triangles.len()).filter(is_dropped).filter(is_free).count();
    }
    let is_on_cut = |&vertex: &u32| rims.binary_search(&draft.mesh.representatives[vertex as usize]).is_ok();
    let remap = change.as_ref().map(|(_, remap)| remap).filter(|_| cut > 0);
    let cuts = remap.map(|remap| remap.source_vertices.iter().map(|vertex| f32::from(is_on_cut(vertex))).collect());
    context.report(1.0)?;
    Ok(Repaired { change, cuts, counts })
}

/// Afterwards each face has at most one neighbour across each edge, and is wound as it is.
fn make_edges_manifold(draft: &mut Draft, counts: &mut Counts) -> Vec<Junction> {
    let mut junctions = manifold::non_manifold_edges(&draft.mesh);
    if !junctions.is_empty() {
        let parts = parts_of(&draft.mesh);
        let is_fin: Vec<bool> =
            debris(&parts).iter().zip(&parts).map(|(&is_small, part)| is_small && part.is_open).collect();
        manifold::pair_faces(draft, &junctions, &is_fin);
        draft.mesh.orient();
    }
    counts.non_manifold_edges = junctions.len();
    junctions.extend(manifold::cut_twists(draft));
    junctions
}

fn remove_parts(draft: &mut Draft, options: &Options, pass: Pass, junctions: &[Junction], counts: &mut Counts) {
    if counts.ground_faces + counts.trimmed_faces > 0 {
        draft.find_parts();
    }
    let parts = parts_of(&draft.mesh);
    let (main, mut goes) = (largest(&parts), debris(&parts));
    match options.min_size {
        _ if options.largest => goes = (0..parts.len()).map(|part| Some(part) != main).collect(),
        // Caps and simplifying change the sizes of the parts that were found worth keeping.
        _ if !pass.is_first && (pass.is_scanned || options.min_size.is_some()) => return,
        Some(least) => goes = parts.iter().map(|part| (part.high - part.low).norm() < least).collect(),
        None if pass.is_scanned => (),
        None => return counts.small_parts_kept = goes.iter().filter(|&&goes| goes).count(),
    }
    let part = |face: u32| draft.mesh.component_of_face[face as usize] as usize;
    draft.faces().filter(|&face| draft.is_held(face)).for_each(|face| goes[part(face)] = false);
    let at_junctions = junctions.iter().flat_map(|junction| &junction.faces).filter(|&&face| draft.exists(face));
    let fins = distinct(at_junctions.map(|&face| part(face)).filter(|&part| goes[part]).map(|part| part as u32)).len();
    counts.fins += fins;
    counts.parts += goes.iter().zip(&parts).filter(|&(&goes, part)| goes && part.faces > 0).count() - fins;
    let faces: Vec<u32> = draft.faces().filter(|&face| goes[part(face)]).collect();
    counts.debris_faces += draft.remove(faces);
}

/// Gives the faces that are to be cut out.
fn undo_intersections(
    draft: &mut Draft,
    pass: Pass,
    counts: &mut Counts,
    context: &Context,
) -> Result<Vec<u32>, Error> {
    if pass.intersections == Intersections::Ignore {
        return Ok(Vec::new());
    }
    counts.has_searched = true;
    let Some(pairs) = draft.crossing_pairs(&context.span(0.0, 0.6))? else {
        counts.is_heap = true;
        return Ok(Vec::new());
    };
    let found = distinct(pairs.as_flattened().iter().copied()).len();
    let [local, wide] = match pass.intersections {
        Intersections::Undo => untangle::local_and_wide(draft, pairs, pass.is_scanned),
        _ => [Vec::new(), pairs],
    };
    let mut left = untangle::untangle(draft, distinct(local.into_flattened()), &context.span(0.6, 1.0))?;
    let mut wide = distinct(wide.into_flattened());
    left.retain(|face| wide.binary_search(face).is_err());
    wide.extend(left.extract_if(.., |&mut face| draft.is_held(face)));
    (counts.uncrossed_faces, counts.crossing_faces) = (found.saturating_sub(wide.len()), wide.len());
    Ok(left)
}
