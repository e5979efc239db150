//! Smoothing beyond the noise that was found, for strengths above 1.
//!
//! Normal filtering and vertex fitting after Sun, Rosin, Martin and Langbein (2007). It runs on
//! the denoised surface, where a fixed angle is enough to tell creases from bumps.

use rayon::prelude::*;

use crate::geometry::{Offset, Point, Surface, corners};
use crate::{Context, Error};

const ROUNDS_PER_STRENGTH: f64 = 3.0;
/// Faces whose normals differ by more than 32° do not smooth each other.
const CREASE_COSINE: f32 = 0.85;
const FITS_PER_ROUND: usize = 3;

/// Adds to `moves`. The effect grows steadily from nothing at an `extra_strength` of 0.
pub fn smooth_further(
    surface: &Surface,
    moves: &mut [Offset],
    extra_strength: f64,
    context: &Context,
) -> Result<(), Error> {
    let rounds = extra_strength * ROUNDS_PER_STRENGTH;
    for round in 0..rounds.ceil() as usize {
        if context.is_cancelled() {
            return Err(Error::Cancelled);
        }
        let share = (rounds - round as f64).min(1.0) as f32;
        let normals = filtered_normals(surface, &surface.area_normals(moves));
        for _ in 0..FITS_PER_ROUND {
            let points = surface.moved_points(moves);
            moves.par_iter_mut().enumerate().for_each(|(vertex, by)| {
                let fan = &surface.fans[vertex];
                let onto_plane = |&face: &u32| {
                    let middle = corners(&points, &surface.triangles[face as usize]).iter().sum::<Point>() / 3.0;
                    let normal = normals[face as usize];
                    normal * normal.dot(&(middle - points[vertex]).cast())
                };
                *by += fan.iter().map(onto_plane).sum::<Offset>() * (share / fan.len() as f32);
            });
        }
    }
    Ok(())
}

fn filtered_normals(surface: &Surface, area_normals: &[Offset]) -> Vec<Offset> {
    /// Bounds the work round the hub of a huge fan.
    const LARGEST_FAN: usize = 32;
    let unit = |normal: &Offset| normal.try_normalize(0.0).unwrap_or_default();
    let normals: Vec<Offset> = area_normals.par_iter().map(unit).collect();
    let filter = |(triangle, own): (&[u32; 3], &Offset)| {
        let fans = triangle.iter().map(|&vertex| &surface.fans[vertex as usize]).filter(|fan| fan.len() <= LARGEST_FAN);
        let vote = |&other: &u32| {
            area_normals[other as usize] * (own.dot(&normals[other as usize]) - CREASE_COSINE).max(0.0).powi(2)
        };
        fans.flatten().map(vote).sum::<Offset>().try_normalize(0.0).unwrap_or(*own)
    };
    surface.triangles.par_iter().zip(&normals).map(filter).collect()
}
