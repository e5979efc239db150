//! The closest point of a mesh or a cloud.

use std::num::NonZero;

use parry3d_f64::math::Vector;
use parry3d_f64::query::PointQueryWithLocation;
use parry3d_f64::shape::TriMesh;

use super::{Nearest, Point, Triangle, area_normal, corners, median};

pub enum Closest {
    /// The faces that have area, and their normals.
    Mesh(Box<TriMesh>, Vec<Point>),
    /// The tree holds offsets from `origin`, which lies amid the points.
    Cloud { tree: Box<Nearest>, origin: Point, points: Vec<Point> },
}

impl Closest {
    /// Without a face that has area, the finite points count as a cloud. `None` if there is none.
    pub fn new(points: &[Point], triangles: &[Triangle]) -> Option<Self> {
        let with_normal =
            |triangle: &Triangle| Some((*triangle, area_normal(corners(points, triangle)).try_normalize(0.0)?));
        let (triangles, normals) = triangles.iter().filter_map(with_normal).unzip();
        if let Ok(mesh) =
            TriMesh::new(points.iter().map(|point| Vector::from_array((*point).into())).collect(), triangles)
        {
            return Some(Self::Mesh(Box::new(mesh), normals));
        }
        let points: Vec<Point> = points.iter().copied().filter(|point| point.iter().all(|x| x.is_finite())).collect();
        let origin = Point::from_fn(|axis, _| median(points.iter().map(|point| point[axis]).collect()));
        let offsets: Vec<[f32; 3]> = points.iter().map(|point| narrowed(point - origin)).collect();
        (!points.is_empty()).then(|| Self::Cloud { tree: Box::new(Nearest::new(&offsets)), origin, points })
    }

    /// The closest point, with its face's unit normal and corners. `None` on a cloud.
    pub fn on_mesh(&self, point: &Point) -> Option<(Point, Point, Triangle)> {
        let Self::Mesh(mesh, normals) = self else { return None };
        let (found, (face, _)) = mesh.project_local_point_and_get_location(Vector::from_array((*point).into()), false);
        Some((found.point.to_array().into(), normals[face as usize], mesh.indices()[face as usize]))
    }

    /// The distance from `point`, and on a mesh the unit normal of the closest face.
    pub fn find(&self, point: &Point) -> (f64, Option<Point>) {
        match self {
            Self::Mesh(..) => {
                let (found, normal, _) = self.on_mesh(point).expect("it is a mesh");
                ((found - point).norm(), Some(normal))
            }
            Self::Cloud { tree, origin, points } => {
                // The tree is in single precision, so several candidates are measured in double.
                let candidates =
                    tree.find(&narrowed(point - origin), const { NonZero::new(4).unwrap() }, f32::INFINITY);
                (candidates.map(|other| (points[other as usize] - point).norm()).fold(f64::INFINITY, f64::min), None)
            }
        }
    }
}

/// Small enough that squares stay finite.
fn narrowed(offset: Point) -> [f32; 3] {
    offset.map(|x| x.clamp(-1e18, 1e18) as f32).into()
}
