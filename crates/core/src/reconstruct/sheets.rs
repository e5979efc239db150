//! The fins of a closed object: parts that are a single layer of points, and so enclose nothing.
//!
//! The sites that the body's mesh left out are meshed on their own, as an open scan is. Each sheet then gets a front,
//! a back and a rim, so that the whole stays closed and shows from both sides.

use scanmend_geometry::half_edge::Face;
use scanmend_geometry::intersections::crossing_pairs;
use scanmend_geometry::{Context, Error, KdTree, Point, Triangle, unit_normal};

use crate::cloud::samples::Sample;
use crate::meshing::first_mesh;
use crate::meshing::mesh::Mesh;
use crate::meshing::support::Support;

/// In spacings: a point farther than this from every vertex is not on a mesh.
const REACH: f32 = 3.0;
/// A sheet has at least so many faces that are not on the body.
const FEWEST_FACES: usize = 12;
/// In spacings.
const THICKNESS: f64 = 0.1;
/// So often, faces that cross others are taken out before the sheets are given up.
const TRIMMINGS: usize = 10;

pub struct Sheets(Mesh);

fn is_off(vertices: &KdTree, sample: &Sample) -> bool {
    vertices.within(&sample.position, 1, (REACH * sample.spacing).into()).next().is_none()
}

impl Sheets {
    /// `body` is the first mesh of the `sites`. An open one has its fins already.
    pub fn find(
        body: &Mesh,
        mut sites: Vec<Sample>,
        support: &Support,
        context: &Context,
    ) -> Result<Option<Self>, Error> {
        let mut is_left = vec![true; sites.len()];
        body.sites.iter().for_each(|&site| is_left[site as usize] = false);
        let mut is_left = is_left.into_iter();
        sites.retain(|_| is_left.next() == Some(true));
        if sites.len() < FEWEST_FACES || !body.is_closed() {
            return Ok(None);
        }
        let tree = KdTree::new(body.points.iter().copied());
        let are_off: Vec<bool> = sites.iter().map(|site| is_off(&tree, site)).collect();
        if are_off.iter().filter(|&&is_off| is_off).count() < FEWEST_FACES {
            return Ok(None);
        }
        let mut mesh = match first_mesh(&sites, context) {
            Err(Error::Unsuitable(_)) => return Ok(None),
            other => other?,
        };
        support.remove_unsupported(&mut mesh);
        let stands_off = |face| mesh.corners(face, &mesh.sites).iter().all(|&site| are_off[site as usize]);
        let (sizes, is_open) = (mesh.component_totals(|face| f64::from(stands_off(face))), mesh.in_open_component());
        mesh.retain(|face| is_open[face] && sizes[face] >= FEWEST_FACES as f64);
        Ok((mesh.face_count() > 0).then_some(Self(mesh)))
    }

    /// With room for those that trimming may split.
    pub fn vertex_count(&self) -> usize {
        2 * (self.0.points.len() + TRIMMINGS)
    }

    /// Appends them to the finished body, and takes the samples that they hold out of `missed`.
    pub fn add_to(
        mut self,
        (points, triangles): (&mut Vec<Point>, &mut Vec<Triangle>),
        missed: &mut Vec<Sample>,
        context: &Context,
    ) -> Result<(), Error> {
        let (body_points, body_faces) = (points.len(), triangles.len());
        for _ in 0..TRIMMINGS {
            let (new_triangles, sources) = self.shell_faces(body_points as u32);
            points.extend(self.shell_points());
            triangles.extend(new_triangles);
            let pairs = crossing_pairs(points, triangles, context)?;
            let mut stays = vec![pairs.is_some(); self.0.face_slots()];
            let crossing = pairs.iter().flatten().flatten().filter_map(|&face| (face as usize).checked_sub(body_faces));
            crossing.for_each(|face| stays[sources[face]] = false);
            if !stays.contains(&false) {
                let tree = KdTree::new(self.0.points.iter().copied());
                missed.retain(|sample| is_off(&tree, sample));
                break;
            }
            points.truncate(body_points);
            triangles.truncate(body_faces);
            self.0.retain(|face| stays[face]);
            if self.0.face_count() < FEWEST_FACES {
                break;
            }
            self.0.drop_small_components();
        }
        Ok(())
    }

    /// Each vertex's place on the front, and then on the back.
    fn shell_points(&self) -> impl Iterator<Item = Point> {
        let mesh = &self.0;
        mesh.vertices().flat_map(|vertex| {
            let normal: Point = mesh.outgoing(vertex).map(|edge| unit_normal(mesh.face_points(edge.face()))).sum();
            let rise =
                normal.try_normalize(0.0).unwrap_or(Point::z()) * (THICKNESS / 2.0 * f64::from(mesh.spacings[vertex]));
            [mesh.points[vertex] + rise, mesh.points[vertex] - rise]
        })
    }

    /// With the sheet's face that each comes from. The shell's points are numbered from `first`.
    fn shell_faces(&self, first: u32) -> (Vec<Triangle>, Vec<Face>) {
        let (mesh, mut faces) = (&self.0, Vec::new());
        for face in mesh.faces() {
            let [a, b, c] = mesh.triangle(face).map(|vertex| first + 2 * vertex);
            faces.extend([([a, b, c], face), ([c + 1, b + 1, a + 1], face)]);
            for edge in face.half_edges().into_iter().filter(|&edge| mesh.is_border(edge)) {
                let [from, to] = mesh.ends(edge).map(|vertex| first + 2 * vertex.0);
                faces.extend([([to, from, from + 1], face), ([to, from + 1, to + 1], face)]);
            }
        }
        faces.into_iter().unzip()
    }
}
