//! One opening with what lies round it, and the caps that get in each other's way.

use std::collections::BTreeSet;

use parry3d_f64::bounding_volume::{Aabb, BoundingVolume};
use rayon::prelude::*;
use scanmend_geometry::intersections::{Face as Corners, box_around, cross, tree_of};
use scanmend_geometry::{Context, Csr, OrientedMesh, Point, corners};

use super::boundary::{Boundary, reach};
use super::closure::Closure;
use super::initial_cap::initial_cap;
use super::openings::Opening;
use super::soundness::SoundCap;

pub struct Site {
    pub opening: Opening,
    pub boundary: Boundary,
    closure: Closure,
    /// The faces within reach of a cap.
    pub nearby: Vec<u32>,
}

pub struct CappedSite {
    pub site: Site,
    pub cap: SoundCap,
}

impl Site {
    /// `members` lists the faces of each of the mesh's components.
    pub fn new(mesh: &OrientedMesh, members: &Csr, opening: Opening, nearby: Vec<u32>) -> Self {
        let boundary = Boundary::new(mesh, &opening);
        let mut site = Self { closure: Closure::new(mesh, members, &opening, &boundary), opening, boundary, nearby };
        site.excuse_tangles(mesh);
        site
    }

    pub fn obstacles<'a>(&'a self, mesh: &'a OrientedMesh, within: Aabb) -> Box<dyn Iterator<Item = Corners> + 'a> {
        let face = |&face: &u32| corners(&mesh.points, &mesh.triangles[face as usize]);
        // Widened against rounding.
        let [low, high] = [within.mins - 0.01, within.maxs + 0.01].map(|at| self.boundary.global(at.to_array().into()));
        let is_within = move |[a, b, c]: &Corners| {
            (0..3).all(|k| {
                (a[k] >= low[k] || b[k] >= low[k] || c[k] >= low[k])
                    && (a[k] <= high[k] || b[k] <= high[k] || c[k] <= high[k])
            })
        };
        Box::new(
            self.nearby
                .iter()
                .map(face)
                .filter(is_within)
                .map(|corners| corners.map(|point| self.boundary.local(point))),
        )
    }

    /// One that keeps clear of the mesh and of the `others`, or else the reason, for a user.
    pub fn find_cap(
        &self,
        mesh: &OrientedMesh,
        others: &[Corners],
        context: &Context,
    ) -> Result<SoundCap, &'static str> {
        let obstacles = |within| Box::new(self.obstacles(mesh, within).chain(others.iter().copied())) as _;
        initial_cap(&self.boundary, &self.closure, &obstacles, context)
    }

    /// Drops the faces at which the boundary itself intersects the mesh, as noise makes it do. Every cap meets those.
    fn excuse_tangles(&mut self, mesh: &OrientedMesh) {
        let edges: Vec<Corners> =
            self.boundary.edges().map(|[a, b]| corners(&self.boundary.points, &[a, b, b])).collect();
        let tree = tree_of(&edges.iter().map(|&edge| box_around(edge)).collect::<Vec<_>>());
        let is_pierced =
            |face: &Corners| tree.intersect_aabb(&box_around(*face)).any(|edge| cross(&edges[edge as usize], face));
        let key = |point: Point| <[u64; 3]>::from(point.map(f64::to_bits));
        let tangled: BTreeSet<_> =
            self.obstacles(mesh, tree.root_aabb()).filter(is_pierced).flatten().map(key).collect();
        if !tangled.is_empty() {
            let is_tangled = |&vertex: &u32| tangled.contains(&key(self.boundary.local(mesh.points[vertex as usize])));
            self.nearby.retain(|&face| !mesh.triangles[face as usize].iter().any(is_tangled));
        }
    }
}

impl CappedSite {
    /// The cap's new points, in the input's units.
    pub fn new_points(&self) -> impl Iterator<Item = Point> {
        self.cap.points[self.site.boundary.points.len()..].iter().map(|&point| self.site.boundary.global(point))
    }

    pub fn bounds(&self) -> Aabb {
        let boundary = &self.site.boundary;
        box_around(
            boundary.points[..boundary.count].iter().map(|&point| boundary.global(point)).chain(self.new_points()),
        )
    }

    /// The cap in the units of another boundary. Points that the two share are equal to the bit.
    pub fn faces_for<'a>(&'a self, other: &'a Boundary) -> impl Iterator<Item = Corners> {
        let own = &self.site.boundary;
        let moved = move |vertex: u32| {
            let is_shared = own.is_shared.get(vertex as usize) == Some(&true);
            let same = || other.vertices[..other.count].iter().position(|&v| v == own.vertices[vertex as usize]);
            let point = (own.origin - other.origin + self.cap.points[vertex as usize] * own.unit) / other.unit;
            is_shared.then(same).flatten().map_or(point, |place| other.points[place])
        };
        self.cap.triangles.iter().map(move |triangle| triangle.map(moved))
    }
}

/// The pairs of caps that intersect, by the later of the two.
pub fn clashes(capped: &[CappedSite]) -> Vec<(usize, usize)> {
    let boxes: Vec<Aabb> = capped.iter().map(CappedSite::bounds).collect();
    let tree = tree_of(&boxes);
    let of_site = |later: usize| {
        let earlier = tree.intersect_aabb(&boxes[later]).map(|other| other as usize).filter(|&other| other < later);
        let meets = |&other: &usize| {
            let mut pair = [&capped[other], &capped[later]];
            pair.sort_by_key(|capped| capped.cap.triangles.len());
            pair[0].cap.intersects(&|_| Box::new(pair[1].faces_for(&pair[0].site.boundary)))
        };
        earlier.filter(meets).map(|other| (other, later)).collect::<Vec<_>>()
    };
    (0..capped.len()).into_par_iter().flat_map_iter(of_site).collect()
}

pub fn reach_of(mesh: &OrientedMesh, opening: &Opening) -> Aabb {
    reach(opening.edges().map(|edge| mesh.points[edge.from as usize]))
}

/// The faces within reach of each opening.
pub fn faces_near(mesh: &OrientedMesh, openings: &[Opening]) -> Vec<Vec<u32>> {
    const RUN: usize = 32;
    let reaches: Vec<Aabb> = openings.iter().map(|opening| reach_of(mesh, opening)).collect();
    let tree = tree_of(&reaches);
    let in_block = |(block, triangles): (usize, &[[u32; 3]])| {
        let (mut pairs, mut near) = (Vec::new(), Vec::new());
        // Faces that follow each other mostly lie together, so one search of the tree serves a run of them.
        for (run, first) in triangles.chunks(RUN).zip((block as u32 * 4096..).step_by(RUN)) {
            let mut boxes = [Aabb::new_invalid(); RUN];
            boxes.iter_mut().zip(run).for_each(|(own, triangle)| *own = box_around(corners(&mesh.points, triangle)));
            let whole = boxes.iter().fold(Aabb::new_invalid(), |whole, own| whole.merged(own));
            near.clear();
            near.extend(tree.intersect_aabb(&whole).take(RUN));
            for (own, face) in boxes[..run.len()].iter().zip(first..) {
                if near.len() < RUN {
                    pairs.extend(
                        near.iter().filter(|&&hole| reaches[hole as usize].intersects(own)).map(|&hole| (hole, face)),
                    );
                } else {
                    pairs.extend(tree.intersect_aabb(own).map(|hole| (hole, face)));
                }
            }
        }
        pairs
    };
    let blocks: Vec<_> = mesh.triangles.par_chunks(4096).enumerate().map(in_block).collect();
    let mut nearby = vec![Vec::new(); openings.len()];
    blocks.into_iter().flatten().for_each(|(hole, face)| nearby[hole as usize].push(face));
    nearby
}
