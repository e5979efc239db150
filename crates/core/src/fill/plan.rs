//! Chooses the holes, and gives each a patch that keeps clear of the mesh and of the other patches.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use parry3d_f64::bounding_volume::{Aabb, BoundingVolume};
use rayon::prelude::*;
use scanmend_geometry::intersections::{Face, box_around, tree_of};
use scanmend_geometry::memory::check_room;
use scanmend_geometry::{Context, Error, Input, Point, corners, three_digits};

use super::faults::{cuts, find_cuts, reach};
use super::guess::{Guess, guess};
use super::loops::Edge;
use super::openings::{Opening, find_openings, place};
use super::rim::Rim;
use super::sheets::Sheets;
use crate::memory::costs;
use crate::parameters::Holes;

/// No patch has many more points than this for each edge of its rim.
const POINTS_PER_EDGE: usize = 25;
/// Any machine has room for so many, and asking takes longer than filling a small hole.
const FEW_POINTS: usize = 100_000;

/// A hole with its patch.
pub struct Site {
    pub opening: Opening,
    pub rim: Rim,
    pub patch: Guess,
    /// The faces within reach of the patch.
    nearby: Vec<u32>,
}

pub struct Plan {
    pub sheets: Sheets,
    pub sites: Vec<Site>,
    pub holes_left: usize,
    pub borders_left: usize,
    pub notes: Vec<String>,
    pub left: Vec<super::LeftOpen>,
}

impl Plan {
    pub fn new(input: &Input, holes: &Holes, context: &Context) -> Result<Self, Error> {
        context.report(0.0)?;
        let mut sheets = Sheets::new(input);
        context.report(0.3)?;
        let (openings, loose) = find_openings(&mut sheets);
        let mut plan =
            Self { sheets, sites: Vec::new(), holes_left: 0, borders_left: 0, notes: Vec::new(), left: Vec::new() };
        if let Some(edge) = loose.first() {
            let [from, to] = [edge.from, edge.to].map(|end| plan.sheets.points[end as usize]);
            plan.notes.push(format!(
                "left {} open, the first at {}: they form no loop, as at a fin or on a one-sided surface",
                super::counted(loose.len(), "edge"),
                place(from, (to - from).norm())
            ));
        }
        let chosen: Vec<Opening> = openings.into_iter().filter(|opening| plan.admit(opening, input, holes)).collect();
        let most_points = |opening: &Opening| opening.edges().count();
        let points: usize =
            chosen.iter().map(most_points).map(|edges| edges * POINTS_PER_EDGE.min(edges / 8 + 1)).sum();
        if points > FEW_POINTS {
            check_room(points as f64, "new vertices", costs::NEW_PATCH_VERTEX)?;
        }
        plan.patch_all(chosen, &context.span(0.4, 1.0))?;
        Ok(plan)
    }

    /// Whether to fill an opening. If not, it is counted.
    fn admit(&mut self, opening: &Opening, input: &Input, holes: &Holes) -> bool {
        if opening.is_outer && !holes.all {
            self.borders_left += 1;
            return false;
        }
        if let Some(weights) = input.weights {
            let is_selected = |edge: &&Edge| {
                let own = input.triangles[self.sheets.sources[edge.face as usize] as usize];
                own.iter().any(|&v| self.sheets.twins[v as usize] == edge.from && weights[v as usize] > 0.0)
            };
            let selected = opening.loops[0].iter().filter(is_selected).count();
            if selected == 0 {
                *(if opening.is_outer { &mut self.borders_left } else { &mut self.holes_left }) += 1;
                return false;
            } else if selected < opening.loops[0].len() {
                self.leave(opening, "only part of its rim is selected");
                return false;
            }
        }
        let exceeded = holes.max_size.filter(|&most| opening.width(&self.sheets) > most);
        exceeded.inspect(|&most| self.leave(opening, &format!("it is wider than {}", three_digits(most)))).is_none()
    }

    fn leave(&mut self, opening: &Opening, reason: &str) {
        self.holes_left += 1;
        self.left.push(super::LeftOpen { vertices: opening.edges().map(|e| e.from).collect() });
        let what = if opening.is_outer { "an outer border" } else { "a hole" };
        self.notes.push(format!("left {what} of {}: {reason}", opening.describe(&self.sheets)));
    }

    fn patch_all(&mut self, openings: Vec<Opening>, context: &Context) -> Result<(), Error> {
        let (sheets, done) = (&self.sheets, AtomicUsize::new(0));
        let (nearby, total) = (faces_near(sheets, &openings), openings.iter().flat_map(Opening::edges).count());
        let attempt = |(mut opening, mut nearby): (Opening, Vec<u32>)| {
            let edges = opening.edges().count();
            loop {
                let rim = Rim::new(sheets, &opening);
                excuse_tangles(sheets, &rim, &mut nearby);
                let patch = guess(&rim, opening.is_outer, &|| obstacles(sheets, &rim, &nearby), context);
                // What looked like islands may lie before or behind the hole.
                if patch.is_err() && opening.loops.len() > 1 {
                    opening.loops.truncate(1);
                    continue;
                }
                context.report((done.fetch_add(edges, Ordering::Relaxed) + edges) as f64 / total as f64)?;
                return Ok((opening, rim, patch, nearby, edges));
            }
        };
        let attempts: Vec<_> = openings.into_par_iter().zip(nearby).map(attempt).collect::<Result<_, Error>>()?;
        for (opening, rim, patch, nearby, edges) in attempts {
            if edges > rim.beside.len() && patch.is_ok() {
                self.notes.push(format!("left the islands open in a hole of {}", opening.describe(&self.sheets)));
            }
            match patch {
                Ok(patch) => self.sites.push(Site { opening, rim, patch, nearby }),
                Err(reason) => self.leave(&opening, reason),
            }
        }
        self.separate(context);
        context.report(1.0)
    }

    /// Gives the later of two patches that cut each other another try, with the rest in its way.
    fn separate(&mut self, context: &Context) {
        let mut clashing: Vec<usize> = clashes(&self.sites).into_iter().map(|(_, later)| later).collect();
        clashing.dedup();
        let taken: Vec<Site> = clashing.into_iter().rev().map(|index| self.sites.remove(index)).collect();
        for mut site in taken.into_iter().rev() {
            let reach = reach_of(&self.sheets, &site.opening);
            let others: Vec<&Site> = self.sites.iter().filter(|other| other.bounds().intersects(&reach)).collect();
            let patches: Vec<Face> = others.iter().flat_map(|other| other.faces_for(&site.rim)).collect();
            let in_the_way = || Box::new(site.obstacles(&self.sheets).chain(patches.iter().copied())) as _;
            match guess(&site.rim, site.opening.is_outer, &in_the_way, context) {
                Ok(patch) => {
                    site.patch = patch;
                    self.sites.push(site);
                }
                Err(_) => self.leave(&site.opening, "its patch would cut through that of another hole"),
            }
        }
    }
}

impl Site {
    /// The patch's new points, in the input's units.
    pub fn new_points(&self) -> impl Iterator<Item = Point> {
        self.patch.points[self.rim.points.len()..].iter().map(|point| self.rim.origin + point * self.rim.unit)
    }

    pub fn obstacles<'a>(&'a self, sheets: &'a Sheets) -> Box<dyn Iterator<Item = Face> + 'a> {
        obstacles(sheets, &self.rim, &self.nearby)
    }

    fn bounds(&self) -> Aabb {
        box_around(
            self.rim.points[..self.rim.count]
                .iter()
                .map(|point| self.rim.origin + point * self.rim.unit)
                .chain(self.new_points()),
        )
    }

    /// The patch in the units of another rim. Points that the two share are equal to the bit.
    fn faces_for<'a>(&'a self, other: &'a Rim) -> impl Iterator<Item = [Point; 3]> {
        let moved = move |vertex: u32| {
            let shared = self.rim.is_shared.get(vertex as usize).is_some_and(|&is_shared| is_shared);
            let same = || other.vertices[..other.count].iter().position(|&v| v == self.rim.vertices[vertex as usize]);
            let own =
                (self.rim.origin - other.origin + self.patch.points[vertex as usize] * self.rim.unit) / other.unit;
            shared.then(same).flatten().map_or(own, |place| other.points[place])
        };
        self.patch.triangles.iter().map(move |triangle| triangle.map(moved))
    }
}

/// The pairs of patches that cut each other, by the later of the two.
pub fn clashes(sites: &[Site]) -> Vec<(usize, usize)> {
    let boxes: Vec<Aabb> = sites.iter().map(Site::bounds).collect();
    let tree = tree_of(&boxes);
    let of_site = |later: usize| {
        let earlier = tree.intersect_aabb(&boxes[later]).map(|other| other as usize).filter(|&other| other < later);
        let cut = |&other: &usize| {
            let mut pair = [&sites[other], &sites[later]];
            pair.sort_by_key(|site| site.patch.triangles.len());
            cuts(&pair[0].patch.points, &pair[0].patch.triangles, pair[1].faces_for(&pair[0].rim))
        };
        earlier.filter(cut).map(|other| (other, later)).collect::<Vec<_>>()
    };
    (0..sites.len()).into_par_iter().flat_map_iter(of_site).collect()
}

fn reach_of(sheets: &Sheets, opening: &Opening) -> Aabb {
    reach(opening.edges().map(|edge| sheets.points[edge.from as usize]))
}

fn faces_near(sheets: &Sheets, openings: &[Opening]) -> Vec<Vec<u32>> {
    let tree = tree_of(&openings.iter().map(|opening| reach_of(sheets, opening)).collect::<Vec<_>>());
    let in_block = |(block, triangles): (usize, &[[u32; 3]])| {
        let mut pairs = Vec::new();
        for (triangle, face) in triangles.iter().zip(block as u32 * 4096..) {
            pairs.extend(tree.intersect_aabb(&box_around(corners(&sheets.points, triangle))).map(|hole| (hole, face)));
        }
        pairs
    };
    let blocks: Vec<_> = sheets.triangles.par_chunks(4096).enumerate().map(in_block).collect();
    let mut nearby = vec![Vec::new(); openings.len()];
    blocks.into_iter().flatten().for_each(|(hole, face)| nearby[hole as usize].push(face));
    nearby
}

fn obstacles<'a>(sheets: &'a Sheets, rim: &'a Rim, faces: &'a [u32]) -> Box<dyn Iterator<Item = Face> + 'a> {
    let face = |&face: &u32| corners(&sheets.points, &sheets.triangles[face as usize]);
    Box::new(faces.iter().map(face).map(|corners| corners.map(|point| (point - rim.origin) / rim.unit)))
}

/// Drops the faces at which the rim itself cuts the mesh, as noise makes it do. Every patch cuts those.
fn excuse_tangles(sheets: &Sheets, rim: &Rim, faces: &mut Vec<u32>) {
    let edges: Vec<_> = rim.edges().map(|[a, b]| [a, b, b]).collect();
    let found = find_cuts(&rim.points, &edges, obstacles(sheets, rim, faces), usize::MAX);
    let key = |point: Point| <[u64; 3]>::from(point.map(f64::to_bits));
    let tangled: BTreeSet<_> = found.into_iter().filter_map(|(_, wall)| wall).flatten().map(key).collect();
    if !tangled.is_empty() {
        let with_corners = faces.iter().zip(obstacles(sheets, rim, faces));
        *faces = with_corners
            .filter(|(_, at)| !at.iter().any(|&p| tangled.contains(&key(p))))
            .map(|(&face, _)| face)
            .collect();
    }
}
