//! The closest point of a mesh or a cloud.

use std::cell::Cell;

use parry3d_f64::math::Vector;
use parry3d_f64::partitioning::Bvh;
use parry3d_f64::query::{PointQuery, PointQueryWithLocation};
use parry3d_f64::shape::TriMesh;
use rayon::prelude::*;

use crate::cloud::kd_order_with_leaves;
use crate::intersections::{box_around, tree_of};
use crate::winnowing::{Query, Sites, winnow};
use crate::{Context, Error, NONE, Point, Triangle, area_normal, corners};

/// A search of the tree that measures more boxes than this is given up. One near the surface needs
/// about two for each level, and a few dozen more.
const MOST_BOXES: usize = 200;
/// The most points of a cloud in one box.
const LEAF: usize = 16;

pub enum Closest {
    /// The faces that have area, and their normals.
    Mesh(Box<TriMesh>, Vec<Point>),
    /// The points without repeats, where each leaf's start and the last one's end, and the tree of the leaves.
    Cloud(Vec<Point>, Vec<u32>, Bvh),
}

impl Closest {
    /// Without a face that has area, the finite points count as a cloud. `None` if there is none.
    pub fn new(points: &[Point], triangles: &[Triangle]) -> Option<Self> {
        let with_normal =
            |triangle: &Triangle| Some((*triangle, area_normal(corners(points, triangle)).try_normalize(0.0)?));
        let (triangles, normals) = triangles.iter().filter_map(with_normal).unzip();
        if let Ok(mesh) = TriMesh::new(points.iter().map(vector).collect(), triangles) {
            return Some(Self::Mesh(Box::new(mesh), normals));
        }
        let mut points: Vec<Point> = points.iter().copied().filter(is_finite).collect();
        points.par_sort_unstable_by_key(|point| [point.x, point.y, point.z].map(f64::to_bits));
        points.dedup();
        let (order, starts) = (!points.is_empty()).then(|| kd_order_with_leaves(&points, LEAF))?;
        let points: Vec<Point> = order.par_iter().map(|&index| points[index as usize]).collect();
        let own = |ends: &[u32]| box_around(points[ends[0] as usize..ends[1] as usize].iter().copied());
        let tree = tree_of(&starts.par_windows(2).map(own).collect::<Vec<_>>());
        Some(Self::Cloud(points, starts, tree))
    }

    /// The closest point, with its face's unit normal and corners. `None` on a cloud.
    pub fn on_mesh(&self, point: &Point) -> Option<(Point, Point, Triangle)> {
        let Self::Mesh(mesh, normals) = self else { return None };
        let (found, (face, _)) = mesh.project_local_point_and_get_location(vector(point), false);
        Some((found.point.to_array().into(), normals[face as usize], mesh.indices()[face as usize]))
    }

    /// The distance from `point`, and on a mesh the unit normal of the closest face. On a cloud it
    /// measures every point, so use [`Closest::find_all`] for many.
    pub fn find(&self, point: &Point) -> (f64, Option<Point>) {
        match self {
            Self::Mesh(..) => {
                let (found, normal, _) = self.on_mesh(point).expect("it is a mesh");
                ((found - point).norm(), Some(normal))
            }
            Self::Cloud(points, ..) => {
                (points.iter().map(|other| (other - point).norm()).fold(f64::INFINITY, f64::min), None)
            }
        }
    }

    /// What `keep` makes of each point's index and of what [`Closest::find`] would give, in about
    /// linear time wherever the points lie. One that is not finite has a distance of NaN.
    pub fn find_all<T: Send>(
        &self,
        points: &[Point],
        keep: impl Fn(usize, f64, Option<Point>) -> T + Sync,
        context: &Context,
    ) -> Result<Vec<T>, Error> {
        let search =
            |point: &Point| if context.is_cancelled() { Err(Error::Cancelled) } else { Ok(self.search(point)) };
        let mut sites: Vec<u32> = points.par_iter().map(search).collect::<Result<_, _>>()?;
        let unanswered =
            points.iter().zip(0..).filter(|&(point, index)| sites[index as usize] == NONE && is_finite(point));
        let mut queries: Vec<Query> =
            unanswered.map(|(point, index)| Query { point: vector(point), site: NONE, index }).collect();
        let count = match self {
            Self::Mesh(_, normals) => normals.len(),
            Self::Cloud(points, ..) => points.len(),
        };
        winnow(&mut queries, self, count, context)?;
        queries.into_iter().for_each(|query| sites[query.index as usize] = query.site);
        let found = |(index, (point, &site)): (usize, (&Point, &u32))| {
            if site == NONE {
                return keep(index, f64::NAN, None);
            }
            let normal = if let Self::Mesh(_, normals) = self { Some(normals[site as usize]) } else { None };
            keep(index, self.project(site, vector(point)).distance(vector(point)), normal)
        };
        Ok(points.par_iter().zip(&sites).enumerate().map(found).collect())
    }

    /// The closest site, or [`NONE`] unless the tree finds it quickly.
    fn search(&self, point: &Point) -> u32 {
        if !is_finite(point) {
            return NONE;
        }
        let (place, boxes) = (vector(point), Cell::new(0));
        let closest_in = |leaf: u32| {
            let sites = match self {
                Self::Mesh(..) => leaf..leaf + 1,
                Self::Cloud(_, starts, _) => starts[leaf as usize]..starts[leaf as usize + 1],
            };
            let measured = sites.map(|site| (self.project(site, place).distance_squared(place), site));
            measured.reduce(|best, other| if other.0 < best.0 { other } else { best })
        };
        let tree = match self {
            Self::Mesh(mesh, _) => mesh.bvh(),
            Self::Cloud(.., tree) => tree,
        };
        let found = tree.find_best(
            f64::MAX,
            |node, _| match boxes.replace(boxes.get() + 1) {
                ..MOST_BOXES => node.aabb().distance_to_local_point(place, true),
                _ => f64::INFINITY,
            },
            |leaf, _| closest_in(leaf).map(|(square, site)| (square.sqrt(), site)),
        );
        found.filter(|_| boxes.get() <= MOST_BOXES).map_or(NONE, |(_, (_, site))| site)
    }
}

/// The faces, or a cloud's points.
impl Sites for Closest {
    fn project(&self, site: u32, point: Vector) -> Vector {
        match self {
            Self::Mesh(mesh, _) => mesh.triangle(site).project_local_point(point, true).point,
            Self::Cloud(points, ..) => vector(&points[site as usize]),
        }
    }

    fn reach(&self, site: u32, point: Vector) -> f64 {
        let Self::Mesh(mesh, _) = self else { return 0.0 };
        mesh.triangle(site).vertices().iter().map(|corner| corner.distance(point)).fold(0.0, f64::max)
    }
}

fn vector(point: &Point) -> Vector {
    Vector::from_array((*point).into())
}

fn is_finite(point: &Point) -> bool {
    point.iter().all(|x| x.is_finite())
}
