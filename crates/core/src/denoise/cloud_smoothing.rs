//! Smoothing beyond the noise that was found, for strengths above 1.
//!
//! Normals are averaged with those that nearly agree, and each point moves along its own onto the
//! surface that its neighbours and their normals describe. A sphere therefore keeps its size.

use rayon::prelude::*;
use scanmend_geometry::{Context, Error, Offset, Point};

use crate::cloud::neighbours::Neighbours;

const NEIGHBOURS: usize = 15;
const ROUNDS_PER_STRENGTH: f64 = 3.0;
/// Points whose normals differ by more than 32° do not smooth each other.
const SMOOTHING_COSINE: f32 = 0.85;
/// Nor do those that lie above each other at more than this slope, as the sides of a thin wall do.
const STEEPEST: f32 = 0.4;

/// The effect grows steadily from nothing at an `extra_strength` of 0.
pub fn smooth_further(
    points: &mut Vec<Point>,
    normals: &mut Vec<Offset>,
    extra_strength: f64,
    context: &Context,
) -> Result<(), Error> {
    let rounds = extra_strength * ROUNDS_PER_STRENGTH;
    let neighbours = Neighbours::new(points, NEIGHBOURS, &context.span(0.0, 0.5))?;
    for round in 0..rounds.ceil() as usize {
        context.report(0.5 + 0.5 * round as f64 / rounds)?;
        let share = (rounds - round as f64).min(1.0) as f32;
        let smoothed = |own: usize| {
            let normal = normals[own];
            let highest = STEEPEST * (points[neighbours.farthest(own)] - points[own]).norm() as f32;
            let (mut total, mut rise, mut mean_normal) = (1.0, 0.0, normal);
            for other in neighbours[own].iter().map(|&other| other as usize) {
                let cosine = normal.dot(&normals[other]);
                let facing = normals[other] * cosine.signum();
                let height = (normal + facing).dot(&(points[other] - points[own]).cast()) / 2.0;
                let agreement = (cosine.abs() - SMOOTHING_COSINE) / (1.0 - SMOOTHING_COSINE);
                let weight = agreement.max(0.0) * (1.0 - (height / highest).powi(2)).max(0.0).powi(2);
                total += weight;
                rise += weight * height;
                mean_normal += facing * weight;
            }
            (
                points[own] + (normal * (share * rise / total)).cast(),
                normal.lerp(&mean_normal.normalize(), share).normalize(),
            )
        };
        (*points, *normals) = (0..points.len()).into_par_iter().map(smoothed).unzip();
    }
    Ok(())
}
