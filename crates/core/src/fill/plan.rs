//! Chooses the holes, and gives each a patch that keeps clear of the mesh and of the other patches.

use std::sync::atomic::{AtomicUsize, Ordering};

use parry3d_f64::bounding_volume::{Aabb, BoundingVolume};
use rayon::prelude::*;

use super::Holes;
use super::faults::{bounds, cuts, tree_of};
use super::guess::{Guess, guess};
use super::openings::{Opening, find_openings, place};
use super::rim::Rim;
use super::sheets::Sheets;
use crate::geometry::{Point, corners};
use crate::memory::check_room;
use crate::operation::Input;
use crate::{Context, Error, three_digits};

/// No patch has many more points than this for each edge of its rim.
const POINTS_PER_EDGE: usize = 25;
const BYTES_PER_POINT: f64 = 1000.0;
/// Any machine has room for so many, and asking takes longer than filling a small hole.
const FEW_POINTS: usize = 100_000;
/// A patch stays within this share of its rim's diagonal from the rim's box.
const REACH: f64 = 0.5;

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
}

impl Plan {
    pub fn new(input: &Input, holes: &Holes, context: &Context) -> Result<Self, Error> {
        context.report(0.0)?;
        let mut sheets = Sheets::new(input);
        context.report(0.3)?;
        let (openings, loose) = find_openings(&mut sheets);
        let mut plan = Self { sheets, sites: Vec::new(), holes_left: 0, borders_left: 0, notes: Vec::new() };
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
            check_room(points as f64, "new vertices", BYTES_PER_POINT)?;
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
            let is_selected = |edge: &&super::loops::Edge| {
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
        self.notes.push(format!("left a hole of {}: {reason}", opening.describe(&self.sheets)));
    }

    fn patch_all(&mut self, openings: Vec<Opening>, context: &Context) -> Result<(), Error> {
        let (sheets, done) = (&self.sheets, AtomicUsize::new(0));
        let (nearby, total) = (faces_near(sheets, &openings), openings.iter().flat_map(Opening::edges).count());
        let attempt = |(opening, nearby): (&Opening, &Vec<u32>)| {
            let rim = Rim::new(sheets, opening);
            let patch = guess(&rim, opening.is_outer, || obstacles(sheets, &rim, nearby), context);
            let edges = rim.beside.len();
            context.report((done.fetch_add(edges, Ordering::Relaxed) + edges) as f64 / total as f64)?;
            Ok((rim, patch))
        };
        let attempts: Vec<_> = openings.par_iter().zip(&nearby).map(attempt).collect::<Result<_, Error>>()?;
        for ((opening, nearby), (rim, patch)) in openings.into_iter().zip(nearby).zip(attempts) {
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
            let reach = reach(&self.sheets, &site.opening);
            let others: Vec<&Site> = self.sites.iter().filter(|other| other.bounds().intersects(&reach)).collect();
            let in_the_way = || {
                let patches = others.iter().flat_map(|other| other.faces_for(&site.rim));
                obstacles(&self.sheets, &site.rim, &site.nearby).chain(patches)
            };
            match guess(&site.rim, site.opening.is_outer, in_the_way, context) {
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

    /// Whether the patch cuts itself or the mesh, or strays to where that is not known.
    pub fn cuts_mesh(&self, sheets: &Sheets) -> bool {
        !reach(sheets, &self.opening).contains(&self.bounds())
            || cuts(&self.patch.points, &self.patch.triangles, obstacles(sheets, &self.rim, &self.nearby))
    }

    fn bounds(&self) -> Aabb {
        bounds(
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

fn reach(sheets: &Sheets, opening: &Opening) -> Aabb {
    let around = bounds(opening.edges().map(|edge| sheets.points[edge.from as usize]));
    around.loosened(REACH * around.extents().length())
}

fn faces_near(sheets: &Sheets, openings: &[Opening]) -> Vec<Vec<u32>> {
    let tree = tree_of(&openings.iter().map(|opening| reach(sheets, opening)).collect::<Vec<_>>());
    let in_block = |(block, triangles): (usize, &[[u32; 3]])| {
        let mut pairs = Vec::new();
        for (triangle, face) in triangles.iter().zip(block as u32 * 4096..) {
            pairs.extend(tree.intersect_aabb(&bounds(corners(&sheets.points, triangle))).map(|hole| (hole, face)));
        }
        pairs
    };
    let blocks: Vec<_> = sheets.triangles.par_chunks(4096).enumerate().map(in_block).collect();
    let mut nearby = vec![Vec::new(); openings.len()];
    blocks.into_iter().flatten().for_each(|(hole, face)| nearby[hole as usize].push(face));
    nearby
}

fn obstacles(sheets: &Sheets, rim: &Rim, faces: &[u32]) -> impl Iterator<Item = [Point; 3]> {
    let face = |&face: &u32| corners(&sheets.points, &sheets.triangles[face as usize]);
    faces.iter().map(face).map(|corners| corners.map(|point| (point - rim.origin) / rim.unit))
}
