//! The loss against a clean mesh with the same triangles as the noisy one.

use scanmend_geometry::{Deformed, Offset, Surface, corners, normal_softness};

use super::Errors;
use crate::backward::{DeformedGradient, through_normalising};

/// Errors below these (radians; mean edges) are not worth more effort. The loss is the logarithm
/// of each error, so light noise counts as much as heavy.
pub const ANGLE_FLOOR: f32 = 0.015;
const DISTANCE_FLOOR: f32 = 0.01;
/// Rounds off the absolute value's kink.
const KINK: f32 = 0.004;
/// Sliding along the surface costs no accuracy, but it does smear textures.
const SLIDE_WEIGHT: f32 = 0.08;

pub struct Paired {
    /// From each vertex to its true place.
    true_moves: Vec<Offset>,
    /// Each face's true normal, and its weight; the weights sum to 1.
    true_normals: Vec<(Offset, f32)>,
}

/// The weighted mean error of the faces' normals, and its gradient with respect to their area normals.
pub fn angle_error(surface: &Surface, deformed: &Deformed, true_normals: &[(Offset, f32)]) -> (f32, Vec<Offset>) {
    let (mut angle, mut by_normal) = (0.0, Vec::new());
    for ((triangle, &area_normal), &(truth, share)) in
        surface.triangles.iter().zip(&deformed.area_normals).zip(true_normals)
    {
        // Far less softness than patches use, or shortened normals would count as errors.
        let softness = 0.02 * normal_softness(surface.spacing[triangle[0] as usize]);
        let gap = area_normal / (area_normal.norm_squared() + softness).sqrt() - truth;
        let size = (gap.norm_squared() + KINK * KINK).sqrt();
        angle += share * size;
        by_normal.push(through_normalising(area_normal, softness, gap * (share / size)));
    }
    (angle, by_normal)
}

impl Paired {
    pub fn new(surface: &Surface, true_moves: Vec<Offset>) -> Self {
        // A sliver's normal is too easily upset to learn from.
        let weigh = |(normal, triangle): (&Offset, &[u32; 3])| {
            let weight = (normal.norm() / (0.2 * surface.spacing[triangle[0] as usize].powi(2))).min(1.0);
            (normal.try_normalize(0.0).unwrap_or_default(), weight)
        };
        let truth = Deformed::new(surface, &true_moves);
        let mut true_normals: Vec<_> = truth.area_normals.iter().zip(&surface.triangles).map(weigh).collect();
        let total = true_normals.iter().map(|(_, weight)| weight).sum::<f32>().max(1.0);
        true_normals.iter_mut().for_each(|(_, weight)| *weight /= total);
        Self { true_moves, true_normals }
    }

    pub fn loss(&self, surface: &Surface, deformed: &Deformed, weight: f32, gradient: &mut DeformedGradient) -> Errors {
        let misses: Vec<Offset> =
            deformed.nodes.iter().zip(&self.true_moves).map(|(node, goal)| node.moved - goal).collect();
        let (angle, by_normal) = angle_error(surface, deformed, &self.true_normals);
        let mut by_move = vec![Offset::zeros(); misses.len()];
        let (mut distance, mut slide) = (0.0, 0.0);
        for (triangle, &(truth, share)) in surface.triangles.iter().zip(&self.true_normals) {
            for (&vertex, miss) in triangle.iter().zip(corners(&misses, triangle)) {
                let height = miss.dot(&truth);
                let size = (height * height + KINK * KINK).sqrt();
                distance += share / 3.0 * size;
                by_move[vertex as usize] += truth * (share / 3.0 * height / size);
            }
        }
        for (miss, by_move) in misses.iter().zip(&mut by_move) {
            let (size, share) = ((miss.norm_squared() + KINK * KINK).sqrt(), SLIDE_WEIGHT / misses.len() as f32);
            slide += share * size;
            *by_move += miss * (share / size);
        }
        let (angle_term, distance_term) = (angle + ANGLE_FLOOR, distance + slide + DISTANCE_FLOOR);
        gradient.area_normals.iter_mut().zip(by_normal).for_each(|(sum, term)| *sum += term * (weight / angle_term));
        gradient.moved.iter_mut().zip(by_move).for_each(|(sum, term)| *sum += term * (weight / distance_term));
        Errors {
            angle,
            distance,
            loss: weight * ((angle_term / ANGLE_FLOOR).ln() + (distance_term / DISTANCE_FLOOR).ln()),
        }
    }
}
