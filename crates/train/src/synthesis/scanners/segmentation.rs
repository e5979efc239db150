//! Marching cubes of a mask, as a segmented CT or MR image gives it.

use std::collections::HashMap;

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use scanmend_geometry::{Closest, corners};

use super::volume::Band;
use crate::synthesis::field::{Field, log_uniform};
use crate::synthesis::{Shape, Vector};

/// `object` is in pixels, and `closest` is its own. Slices lie across the z axis, `thickness` pixels apart.
pub fn segment(object: &Shape, closest: &Closest, thickness: f64, rng: &mut ChaCha8Rng) -> Option<Shape> {
    let (mut squeezed, normals) = (object.clone(), object.vertex_normals());
    squeezed.transform(|p| Vector::new(p.x, p.y, p.z / thickness));
    let (band, stretched) = (Band::around(&squeezed, 2)?, |p: Vector| Vector::new(p.x, p.y, p.z * thickness));
    // An outline that is drawn or thresholded on each slice strays on its own.
    let stray = if rng.random_bool(0.22) { log_uniform(0.08, 0.5, rng) } else { 0.0 };
    let (width, mut outlines) = (log_uniform(2.0, 15.0, rng), HashMap::new());
    let mut side = |place: Vector| {
        let (nearest, normal, face) = closest.on_mesh(&place)?;
        let gap = place - nearest;
        // Beyond a sharp edge, the nearest face may look away.
        let is_over_face = gap.dot(&normal).abs() > 0.98 * gap.norm();
        let outward = if is_over_face { normal } else { normal + corners(&normals, &face).iter().sum::<Vector>() };
        let outline = outlines.entry(place.z.to_bits()).or_insert_with(|| Field::new(width, rng));
        Some((gap.norm().copysign(gap.dot(&outward)) + stray * outline.at(place)).signum() as f32)
    };
    let mut mask: Vec<f32> = band.places().map(|place| side(stretched(place))).collect::<Option<_>>()?;
    if rng.random_bool(0.08) {
        band.blur(&mut mask, rng.random_range(0.15..0.8));
    }
    let mut surface = band.contour(&mask, rng.random());
    surface.transform(stretched);
    Some(surface)
}
