//! Denoising by local projections (section VI).
//!
//! Unlike in the paper, vertices are not moved to pixels' centres: the atoms are read at each
//! vertex's own place, and the pixels that no vertex falls on do not count.

use nalgebra::Matrix3;
use rayon::prelude::*;
use scanmend_geometry::{Context, Deformed, Error, Offset, Surface};
use scanmend_sparse::lanes::vectorised;
use scanmend_sparse::{Matrix, Pursuit};

use super::dictionary::{Coding, Learned, SAMPLES};
use super::options::Recipe;
use super::tangent::{Guide, Tangent};
use super::{FARTHEST_MOVE, Options};

/// Patches coded between two looks at the context.
const BAND: usize = 8192;
/// A patch ends where the surface has turned by 45°.
const CREASE_COSINE: f32 = 0.7;
/// What a move across the normal costs, beside missing a plane by as much.
const SIDEWAYS_STIFFNESS: f32 = 0.1;

/// What a patch says: its normal, and for each member how far to move along it, with a weight.
type Estimates = (Offset, Vec<(u32, f32, f32)>);

pub fn moves(
    surface: &Surface,
    normals: Vec<Offset>,
    noise: f32,
    mut dictionary: Option<Learned>,
    options: &Options,
    context: &Context,
) -> Result<Vec<Offset>, Error> {
    let usual = options.recipe();
    let recipe = Recipe { size: dictionary.as_ref().map_or(usual.size, |given| given.size), ..usual };
    let (size, resolution) = (recipe.size, recipe.resolution);
    let mut guide = Guide::new(surface, normals, size, resolution);
    let mut moves = vec![Offset::zeros(); surface.points.len()];

    for round in 0..recipe.rounds {
        let context = context.span(round as f64 / recipe.rounds as f64, (round + 1) as f64 / recipe.rounds as f64);
        let level = noise * recipe.noise_share(round);
        let samples = guide.samples(level, SAMPLES / 2);
        let learned = Learned::for_round(dictionary, round, &samples, &recipe, &context.span(0.0, 0.2))?;
        let returned: Vec<Offset> = moves.iter().map(|by| -by * recipe.feedback()).collect();
        let sums = merged(&guide, &returned, level, &learned.coding(&samples, &recipe), &context.span(0.2, 1.0))?;
        moves.par_iter_mut().zip(sums).zip(&guide.normals).for_each(|((by, (planes, pull)), normal)| {
            // A vertex on a crease meets the planes of both sides; elsewhere it keeps to its normal.
            let sideways = Matrix3::identity() * 1.001 - normal * normal.transpose();
            let step =
                (planes + sideways * (SIDEWAYS_STIFFNESS * planes.trace())).try_inverse().map(|inverse| inverse * pull);
            let step = step.filter(|step| step.norm().is_finite()).unwrap_or_default();
            *by = (*by + step).cap_magnitude(FARTHEST_MOVE * noise);
        });
        let nodes = Deformed::new(surface, &moves).nodes;
        guide.points = nodes.iter().map(|node| node.position).collect();
        guide.normals = nodes.iter().map(|node| node.normal.try_normalize(0.0).unwrap_or_default()).collect();

        dictionary = Some(learned);
    }
    Ok(moves)
}

/// For each vertex, the normal equations of the planes that the patches put it on. What is coded is
/// the guide, with each vertex moved by `returned`.
fn merged(
    guide: &Guide,
    returned: &[Offset],
    noise: f32,
    coding: &Coding,
    context: &Context,
) -> Result<Vec<(Matrix3<f32>, Offset)>, Error> {
    let (count, size, pixels) = (returned.len(), coding.size, &coding.atoms.columns);
    let middle = (size - 1) as f32 / 2.0;

    let buffers = || (Tangent::default(), Pursuit::new(&coding.atoms, coding.stop), Matrix::zeros(0, pixels.columns()));
    let code_patch = |(patch, pursuit, sampled): &mut (Tangent, Pursuit, Matrix), centre: usize| -> Estimates {
        guide.cut(centre, middle, CREASE_COSINE, patch);
        let places: Vec<[f32; 3]> = patch.members.iter().map(|&member| guide.place(patch, member)).collect();
        let height = |(&member, place): (&u32, &[f32; 3])| place[2] + returned[member as usize].dot(&patch.axes[2]);
        let mut values: Vec<f32> = patch.members.iter().zip(&places).map(height).collect();
        let mean = values.iter().sum::<f32>() / values.len() as f32;
        values.iter_mut().for_each(|value| *value = coding.scale.raise((*value - mean) / noise));
        sampled.set_rows(places.len());
        vectorised(
            #[inline(always)]
            || {
                let width = pixels.columns();
                for (row, place) in sampled.values_mut().chunks_exact_mut(width).zip(&places) {
                    let [x, y] = [place[0] + middle, place[1] + middle];
                    let [left, top] = [x, y].map(|place| (place as usize).min(size - 2));
                    let (across, down) = (x - left as f32, y - top as f32);
                    let pair = |y: usize| pixels.values()[(y * size + left) * width..][..2 * width].split_at(width);
                    let ((a, b), (c, d)) = (pair(top), pair(top + 1));
                    for ((((value, a), b), c), d) in row.iter_mut().zip(a).zip(b).zip(c).zip(d) {
                        *value = (a + (b - a) * across) * (1.0 - down) + (c + (d - c) * across) * down;
                    }
                }
            },
        );
        let code = pursuit.of_samples(sampled, &values);
        let decode = |row: &[f32]| code.iter().map(|&(atom, weight)| weight * row[atom]).sum::<f32>();
        let decoded: Vec<f32> = sampled.values().chunks(pixels.columns()).map(decode).collect();
        // The fewer vertices there are for each atom, the more of the noise the fit keeps.
        let redundancy = values.len() as f32 / code.len().max(1) as f32;
        let estimate = |((&member, &[x, y, height]), decoded): ((&u32, &[f32; 3]), f32)| {
            (
                member,
                mean + noise * coding.scale.lower(decoded) - height,
                redundancy * coding.weight([x, y], code.len()),
            )
        };
        (patch.axes[2], patch.members.iter().zip(&places).zip(decoded).map(estimate).collect())
    };
    let mut sums = vec![(Matrix3::zeros(), Offset::zeros()); count];
    for first in (0..count).step_by(BAND) {
        context.report(first as f64 / count as f64)?;
        let estimates: Vec<Estimates> =
            (first..count.min(first + BAND)).into_par_iter().map_init(buffers, code_patch).collect();
        for (normal, members) in estimates {
            let plane = normal * normal.transpose();
            for (member, rise, weight) in members {
                let (planes, pull) = &mut sums[member as usize];
                *planes += plane * weight;
                *pull += normal * (weight * rise);
            }
        }
    }
    Ok(sums)
}
