//! The loss for the few faces that show as pimples or folds, which a mean error by area hardly sees.

use scanmend_geometry::{Deformed, Offset, Surface, area_normal, corners};

use crate::backward::through_normalising;

/// A face should keep this share of its area, seen along its true normal.
const LEAST_SHARE: f32 = 0.12;
const COLLAPSE_WEIGHT: f32 = 2.0;
/// A face that is turned from its true normal to a lower cosine, about 25°, is a pimple.
const PIMPLE_COSINE: f32 = 0.9;
/// In squared local edges: keeps a sliver's gradient bounded.
const SLIVER: f32 = 0.1;

/// `weight` times the faces' mean fault. Adds its gradient with respect to their area normals to `by_normal`.
pub fn fold_error(
    surface: &Surface,
    deformed: &Deformed,
    true_normals: &[(Offset, f32)],
    weight: f32,
    by_normal: &mut [Offset],
) -> f32 {
    let (mut error, share) = (0.0, weight / true_normals.len() as f32);
    for (face, &(truth, _)) in true_normals.iter().enumerate().filter(|(_, (_, own))| *own * weight > 0.0) {
        let (triangle, now) = (&surface.triangles[face], deformed.area_normals[face]);
        let given = area_normal(corners(&surface.points, triangle)).norm() as f32;
        let sliver = SLIVER * surface.spacing[triangle[0] as usize].powi(2);
        let shortfall = LEAST_SHARE * given - now.dot(&truth);
        if shortfall > 0.0 {
            error += share * COLLAPSE_WEIGHT * shortfall / (given + sliver);
            by_normal[face] -= truth * (share * COLLAPSE_WEIGHT / (given + sliver));
        }
        // Its length fades out with the face's area.
        let faded = now / (now.norm_squared() + sliver * sliver).sqrt();
        let excess = PIMPLE_COSINE * faded.norm() - faded.dot(&truth);
        if excess > 0.0 {
            error += share * excess;
            by_normal[face] +=
                through_normalising(now, sliver * sliver, (faded.normalize() * PIMPLE_COSINE - truth) * share);
        }
    }
    error
}
