//! Tells where a cap should continue the surface, and where it should close it off flat.

use scanmend_geometry::{Csr, OrientedMesh, Point, median};

use super::boundary::Boundary;
use super::openings::Opening;

/// In edges: how far noise alone takes the vertices of a level cut from its plane, as a root mean square.
const NOISE: f64 = 0.13;
/// Dropping whole faces leaves teeth of about 0.3 edges, which slope with the surface. A cut is twice as level.
const TEETH: f64 = 0.16;
/// The cosine of 60°. Steeper walls say nothing of how they end; those round a cube's corner are at 55°.
const STEEP: f64 = 0.5;
/// The cosine of 25°. In a gentler bowl, any boundary is nearly level.
const SLOPING: f64 = 0.9;
/// In edges: wider holes than this may be a little ragged, by the next share of the rest of their radius.
const SMALL_RADIUS: f64 = 5.0;
const RAGGED: f64 = 0.12;
/// A footing covers this share of its part's shadow. A hole 70° across in a ball covers less.
const FOOTING_SHARE: f64 = 0.35;
/// And at least this share of the part's area, which spares measuring the shadow for every hole.
const FOOTING_AREA: f64 = 0.015;
/// A base lies this share of its radius below all else, so that it has a thickness.
const BASE_MARGIN: f64 = 0.04;
/// The cosine of 8°. Scanning programs level a scan, so a base this near to an axis is square to it.
const UPRIGHT: f64 = 0.99;

/// In a boundary's units: the points whose dot product with the unit vector `down` is `level`.
#[derive(Clone, Copy)]
pub struct Plane {
    pub down: Point,
    pub level: f64,
}

impl Plane {
    /// The one that touches the farthest of the `points`.
    pub fn under(down: Point, points: impl IntoIterator<Item = Point>) -> Self {
        Self { down, level: points.into_iter().map(|point| point.dot(&down)).fold(f64::NEG_INFINITY, f64::max) }
    }

    pub fn lowered(self, by: f64) -> Self {
        Self { level: self.level + by, ..self }
    }

    pub fn height_of(&self, point: &Point) -> f64 {
        self.level - point.dot(&self.down)
    }
}

#[derive(Default)]
pub struct Closure {
    /// The plane of a level cut, or of the footing that the part stood on.
    pub flat: Option<Plane>,
    /// For an outer border, where its base could lie; the best first.
    pub bases: Vec<Plane>,
}

impl Closure {
    /// `members` lists the faces of each of the mesh's components.
    pub fn new(mesh: &OrientedMesh, members: &Csr, opening: &Opening, boundary: &Boundary) -> Self {
        let Some(down) = boundary.facing.try_normalize(0.0).filter(|_| !boundary.is_crack()) else {
            return Self::default();
        };
        let components = opening.components(mesh);
        let faces = || components.iter().flat_map(|&component| &members[component as usize]).copied();
        let part = || {
            let vertices = faces().flat_map(|face| mesh.triangles[face as usize]);
            vertices.map(|vertex| boundary.local(mesh.points[vertex as usize]))
        };
        let (own, radius) = (&boundary.points[..boundary.count], boundary.radius());
        let middle = own.iter().map(|point| point.dot(&down)).sum::<f64>() / own.len() as f64;
        let spread =
            (own.iter().map(|point| (point.dot(&down) - middle).powi(2)).sum::<f64>() / own.len() as f64).sqrt();
        let slope = median(boundary.edges().map(|edge| boundary.beside[&edge].dot(&down)).collect());
        let plane = Plane::under(down, own.iter().copied());
        if opening.is_outer {
            let axis = Point::ith(down.iamax(), down[down.iamax()].signum());
            let downs = if axis.dot(&down) > UPRIGHT { [axis, down] } else { [down, axis] };
            let bases = downs.map(|down| Plane::under(down, part()).lowered((BASE_MARGIN * radius).max(0.5)));
            // Under a flatter skirt, a flat cap would leave a knife's edge.
            let is_level = spread < NOISE && slope > -STEEP;
            return Self { flat: is_level.then_some(plane), bases: bases[..1 + usize::from(axis != down)].to_vec() };
        }
        let is_nearly_level = spread < NOISE + RAGGED * (radius - SMALL_RADIUS).max(0.0);
        let is_cut = slope < SLOPING && boundary.count >= 12 && spread < TEETH * (1.0 - slope * slope).sqrt();
        let is_footing = || {
            let (area, whole) =
                (opening.facing.norm(), components.iter().map(|&own| mesh.areas[own as usize]).sum::<f64>());
            let shadow = || (faces().map(|face| mesh.normal(face).dot(&down).abs() / 2.0).sum::<f64>() + area) / 2.0;
            area > FOOTING_AREA * whole
                && area > FOOTING_SHARE * shadow()
                && Plane::under(down, part()).level < plane.level + BASE_MARGIN * radius
                && Plane::under(-down, part()).level + plane.level > radius
        };
        let is_flat = is_cut || is_nearly_level && (slope < STEEP || is_footing());
        Self { flat: is_flat.then_some(plane), bases: Vec::new() }
    }
}
