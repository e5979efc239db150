//! Makes anew, from a volume, the places at which a mesh is open or crosses itself.
//!
//! Their openings are spanned roughly, the nodes of a grid are told inside from outside by the winding number, and
//! marching cubes gives the one surface round it all. The mesh's sound faces are then [grafted](super::graft) back.

use rayon::prelude::*;
use scanmend_geometry::half_edge::HalfEdgeMesh;
use scanmend_geometry::intersections::{Face, crossing_pairs};
use scanmend_geometry::remap::{Place, RemapBuilder};
use scanmend_geometry::{
    Components, Context, Error, Input, NONE, OrientedMesh, Point, Remap, area_normal, bounds, corners, median, memory,
};

use super::contour::{Contour, contour};
use super::graft::{Graft, graft};
use super::kept_faces::keep_faces;
use super::sources::Sources;
use super::thinning::thinned;
use super::vicinity::Vicinity;

/// A cell is this share of a typical edge wide, unless the surface would then pass through more than so many for
/// each of its faces, or through a number outside these limits.
const CELL: f64 = 0.7;
const CELLS_PER_FACE: f64 = 8.0;
const CELLS: [f64; 2] = [100_000.0, 3_000_000.0];
const MOST_CELLS_ACROSS: f64 = 1000.0;
const BYTES_PER_CELL: f64 = 900.0;
/// In cells: the room round the surface, which is odd so that no node lies on a regular model.
const PADDING: [f64; 3] = [4.318_309_9, 4.414_213_6, 4.577_215_7];
/// In cells: how far below the scan its base lies.
const BASE: f64 = 2.0;
/// In cells: farther from the input, the surface is new, and is painted as a cap is.
const UNSEEN: f64 = 1.5;
/// In cells: this near to what spans an opening, the grid cannot tell it from the scan.
const CROWDED: f64 = 1.0;
/// In cells: how far the new surface can stand off a sheet that gets a thickness.
const SWELLING: f64 = 2.5;

/// What is made anew, of a part that has a fault.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Places,
    Whole,
}

pub struct Rebuilt {
    pub positions: Vec<[f64; 3]>,
    pub remap: Remap,
    pub parts: usize,
    /// The share of their faces that stay.
    pub kept_share: f64,
    /// The grid's spacing, in the input's units.
    pub cell: f64,
}

/// The `mesh` is that of the `input`, and manifold. Each of its `holes` and `outer_borders` is a list of edges,
/// directed as a cap would run. Call it within [`Context::install`].
pub fn rebuild(
    input: &Input,
    mesh: &OrientedMesh,
    [holes, outer_borders]: [&[Vec<[u32; 2]>]; 2],
    extent: Extent,
    context: &Context,
) -> Result<Option<Rebuilt>, Error> {
    let pairs = crossing_pairs(&mesh.points, &mesh.triangles, &context.span(0.0, 0.1))?;
    let part = |face: u32| mesh.component_of_face[face as usize] as usize;
    let mut is_faulty = vec![pairs.is_none(); mesh.areas.len()];
    let all = 0..mesh.triangles.len() as u32;
    let open = all.clone().filter(|&face| mesh.across[face as usize].contains(&NONE));
    let mut is_at_fault = vec![pairs.is_none(); mesh.triangles.len()];
    for face in open.chain(pairs.into_iter().flatten().flatten()) {
        (is_faulty[part(face)], is_at_fault[face as usize]) = (true, true);
    }
    let (mut faulty, mut sound): (Vec<u32>, Vec<u32>) = all.partition(|&face| is_faulty[part(face)]);

    let corners_of = |&face: &u32| corners(&mesh.points, &mesh.triangles[face as usize]);
    let mut faces: Vec<Face> = faulty.iter().map(corners_of).collect();
    let area = |faces: &[Face]| faces.iter().map(|&face| area_normal(face).norm() / 2.0).sum::<f64>();
    let finest = CELL * median(faces.iter().map(|[a, b, _]| (a - b).norm()).collect());
    let count_cells =
        |area: f64| (area / finest.powi(2)).min(CELLS_PER_FACE * faulty.len() as f64).clamp(CELLS[0], CELLS[1]);
    let clearance = BASE * (area(&faces) / count_cells(area(&faces))).sqrt();
    holes.iter().for_each(|rim| faces.extend(cone(rim.iter().map(|edge| edge.map(|end| mesh.points[end as usize])))));
    let lowest = lowest_points(mesh, outer_borders);
    outer_borders.iter().zip(lowest).for_each(|(rim, lowest)| faces.extend(base(mesh, rim, lowest, clearance)));
    let (low, high) = bounds(faces.iter().flatten().copied());
    let cells = count_cells(area(&faces));
    let cell = (area(&faces) / cells).sqrt().max((high - low).max() / MOST_CELLS_ACROSS);
    if !cell.is_normal() || area(&faces[..faulty.len()]) < cell * cell {
        return Ok(None);
    }
    if !sound.is_empty() {
        // A sound part that the new surface may touch becomes one with it.
        let rebuilt = Vicinity::new(&faces);
        let is_reached = |face: &&u32| rebuilt.reaches(corners_of(face), SWELLING * cell);
        let reached: Vec<&u32> = sound.par_iter().filter(is_reached).collect();
        reached.into_iter().for_each(|&face| is_faulty[part(face)] = true);
        let joining: Vec<u32> = sound.extract_if(.., |face| is_faulty[part(*face)]).collect();
        faces.splice(faulty.len()..faulty.len(), joining.iter().map(corners_of));
        faulty.extend(joining);
    }
    let (low, high) = bounds(faces.iter().flatten().copied());
    let origin = low - Point::from(PADDING) * cell;
    let size = ((high - origin) / cell).map(|extent| extent as usize + 6);
    memory::check(BYTES_PER_CELL * cells + size.cast::<f64>().add_scalar(32.0).product() / 8.0)?;
    faces.par_iter_mut().for_each(|face| *face = face.map(|corner| (corner - origin) / cell));

    let Contour { mut points, triangles, are_thickened } =
        contour(&faces, faulty.len(), size.into(), &context.span(0.1, 0.5))?;
    let (scanned, spans) = faces.split_at(faulty.len());
    let mut grafted = None;
    if extent == Extent::Places {
        let spans = Vicinity::new(spans);
        let mut are_faulty: Vec<bool> = scanned.par_iter().map(|&face| spans.reaches(face, CROWDED)).collect();
        (0..faulty.len()).for_each(|k| are_faulty[k] |= are_thickened[k] || is_at_fault[faulty[k] as usize]);
        let scan =
            HalfEdgeMesh::cut(mesh.points.len(), faulty.iter().map(|&face| mesh.triangles[face as usize]).collect()).0;
        grafted = graft(&scan, scanned, &are_faulty, (&points, &triangles), &context.span(0.5, 0.7))?;
    }
    let mut grafted =
        grafted.unwrap_or(Graft { fates: Vec::new(), shore: Vec::new(), shore_points: Vec::new(), triangles });
    let mut positions: Vec<Point> = points.iter().map(|point| origin + point * cell).collect();
    for &(edge, share) in &grafted.shore_points {
        let face = corners(&mesh.points, &mesh.triangles[faulty[edge.face()] as usize]);
        positions.push(face[edge.corner()] + (face[edge.next().corner()] - face[edge.corner()]) * share);
    }
    points.extend(positions[points.len()..].iter().map(|position| (position - origin) / cell));
    if extent == Extent::Places {
        // Near the scan, each vertex carries its colours.
        let scanned = Vicinity::new(scanned);
        let locked: Vec<bool> = points.par_iter().map(|&point| scanned.near(point, UNSEEN).next().is_some()).collect();
        grafted.triangles = thinned(&points, grafted.triangles, &locked, &context.span(0.7, 0.8))?;
    }

    let mut builder = RemapBuilder::new(input);
    sound.iter().for_each(|&face| builder.keep(mesh.sources[face as usize]));
    let sources = Sources::new(input, mesh, &faulty, |point| (point - origin) / cell);
    let mut is_used = vec![false; points.len()];
    grafted.triangles.as_flattened().iter().for_each(|&point| is_used[point as usize] = true);
    let find = |(&point, is_used): (&Point, bool)| match is_used {
        _ if context.is_cancelled() => Err(Error::Cancelled),
        true => Ok(sources.nearest(point)),
        false => Ok((Place::corner(0), 0.0)),
    };
    let at_points: Vec<_> = points.par_iter().zip(is_used).map(find).collect::<Result<_, _>>()?;
    let mut vertices = keep_faces(input, mesh, &faulty, &grafted, &positions, &sources, &mut builder);
    context.report(0.85)?;
    for triangle in &grafted.triangles {
        let nearest = corners(&at_points, triangle);
        let (source, distance) = nearest.into_iter().min_by(|a, b| a.1.total_cmp(&b.1)).expect("it has corners");
        let places = [0, 1, 2].map(|k| match nearest[k].0 {
            own if sources.chart(own) == sources.chart(source) => own,
            _ => source,
        });
        let own = [0, 1, 2].map(|k| {
            let position = positions[triangle[k] as usize].into();
            let key = [triangle[k], sources.piece(source)];
            *vertices.entry(key).or_insert_with(|| builder.add_vertex(position, places[k]))
        });
        if distance > UNSEEN {
            builder.add(source.triangle, own);
        } else if places == nearest.map(|(place, _)| place) {
            builder.replace(source.triangle, own, places);
        } else {
            builder.cover(source.triangle, own);
        }
    }
    let (positions, remap) = builder.finish();
    let parts = is_faulty.iter().filter(|&&is_faulty| is_faulty).count();
    let kept_share = grafted.fates.iter().flatten().count() as f64 / faulty.len() as f64;
    Ok((!grafted.triangles.is_empty()).then_some(Rebuilt { positions, remap, parts, kept_share, cell }))
}

fn cone(edges: impl ExactSizeIterator<Item = [Point; 2]> + Clone) -> impl Iterator<Item = Face> {
    let apex = edges.clone().map(|[from, _]| from).sum::<Point>() / edges.len() as f64;
    edges.map(move |[from, to]| [apex, from, to])
}

/// For each border, the way that its cap faces, and the point of its part that lies farthest that way.
fn lowest_points(mesh: &OrientedMesh, borders: &[Vec<[u32; 2]>]) -> Vec<[Point; 2]> {
    let parts = Components { labels: mesh.component_of_face.clone(), count: mesh.areas.len() }.members();
    let of_border = |rim: &Vec<[u32; 2]>| {
        let cap = cone(rim.iter().map(|edge| edge.map(|end| mesh.points[end as usize])));
        let down = cap.map(area_normal).sum::<Point>().try_normalize(0.0).unwrap_or_default();
        let part = &parts[mesh.component_of_face[mesh.vertex_faces[rim[0][0] as usize][0] as usize] as usize];
        let points = part.iter().flat_map(|&face| corners(&mesh.points, &mesh.triangles[face as usize]));
        [down, points.max_by(|a, b| a.dot(&down).total_cmp(&b.dot(&down))).expect("a part has faces")]
    };
    borders.par_iter().map(of_border).collect()
}

/// Walls from a border down to a plane past the `lowest` point, and a floor there.
fn base(mesh: &OrientedMesh, rim: &[[u32; 2]], [down, lowest]: [Point; 2], clearance: f64) -> Vec<Face> {
    let dropped = |point: Point| point + down * ((lowest - point).dot(&down) + clearance);
    let edges = rim.iter().map(|edge| edge.map(|end| mesh.points[end as usize]));
    let walls = edges.clone().flat_map(|[from, to]| [[from, to, dropped(to)], [from, dropped(to), dropped(from)]]);
    walls.chain(cone(edges.map(|edge| edge.map(dropped)))).collect()
}
