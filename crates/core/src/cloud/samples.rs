//! Restored points with what their neighbours say of them, and even subsets of them.

use std::f32::consts::PI;

use rayon::prelude::*;

use super::neighbours::Neighbours;
use crate::geometry::{Offset, Point};
use crate::{Context, Error};

const NEIGHBOURS: usize = 12;
/// Normals within 25° agree, and those more than 35° apart have a crease between them.
const AGREEING_COSINE: f32 = 0.9;
const CREASE_COSINE: f32 = 0.82;
/// A tangent plane holds the points that rise from it by less than this sine.
const STEEPEST: f32 = 0.5;
/// A point within this many spacings of a crease is chosen before the others.
const ON_CREASE: f32 = 0.6;
/// Distance along the normal counts double, so that the two sides of a thin wall are both sampled.
const HEIGHT_WEIGHT: f32 = 3.0;

#[derive(Debug, Clone, Copy)]
pub struct Sample {
    pub position: Point,
    /// Of unit length, facing either way.
    pub normal: Offset,
    /// The side of the square of surface that each point has to itself here.
    pub spacing: f32,
    /// How far the normal can be trusted, from 0 to 1.
    pub trust: f32,
    /// Whether it stands off its neighbours' tangent planes, as a stray close to the surface does.
    pub is_loose: bool,
    /// In spacings; infinite if no crease is near.
    to_crease: f32,
}

impl Sample {
    /// The squared distance to `point`, with that off the tangent plane stretched.
    pub fn remoteness(&self, point: &Point) -> f32 {
        let offset = (point - self.position).cast::<f32>();
        offset.norm_squared() + HEIGHT_WEIGHT * self.normal.dot(&offset).powi(2)
    }
}

pub struct Samples {
    pub all: Vec<Sample>,
    pub neighbours: Neighbours,
}

impl Samples {
    pub fn new(points: &[Point], normals: &[Offset], context: &Context) -> Result<Self, Error> {
        let neighbours = Neighbours::new(points, NEIGHBOURS, context)?;
        let own_spacing = |own: usize| {
            (points[neighbours.farthest(own)] - points[own]).norm() as f32 * (PI / NEIGHBOURS as f32).sqrt()
        };
        let spacings: Vec<f32> = (0..points.len()).into_par_iter().map(own_spacing).collect();
        let sample = |own: usize| {
            let (position, normal) = (points[own], normals[own]);
            let (mut sum, mut agreeing, mut holding, mut creased, mut to_crease) = (0.0, 0, 0, 0, 0.0);
            for other in neighbours[own].iter().map(|&other| other as usize) {
                let cosine = normal.dot(&normals[other]).abs();
                sum += spacings[other];
                agreeing += u8::from(cosine > AGREEING_COSINE);
                let offset = (position - points[other]).cast::<f32>();
                let off_plane = normals[other].dot(&offset).abs();
                holding += u8::from(off_plane < STEEPEST * offset.norm().max(spacings[other]));
                if cosine < CREASE_COSINE {
                    to_crease += off_plane / (1.0 - cosine * cosine).sqrt();
                    creased += 1;
                }
            }
            // A sparse point beside a dense area has only dense neighbours, and must not take their spacing.
            let spacing = (sum / NEIGHBOURS as f32).max(0.8 * spacings[own]).max(1e-15);
            let to_crease = if creased >= 2 { to_crease / (creased as f32 * spacing) } else { f32::INFINITY };
            let trust = (f32::from(agreeing) / 4.0).min(1.0);
            Sample { position, normal, spacing, trust, is_loose: holding < 3, to_crease }
        };
        Ok(Self { all: (0..points.len()).into_par_iter().map(sample).collect(), neighbours })
    }

    /// The indices, in order, of a Poisson-disk subset: about `share` of points strewn at random, and
    /// at least a fifth. Points on creases are chosen first.
    pub fn poisson_disk(&self, share: f64) -> Vec<u32> {
        // Disks that hold `a` points on average leave about ln(1 + a) / a of them.
        let held = (0..200).fold(100.0, |held: f64, _| held.ln_1p() / share.min(1.0));
        let squared_radius = held as f32 / PI;
        let all = &self.all;
        let mut on_creases: Vec<usize> = (0..all.len()).filter(|&own| all[own].to_crease < ON_CREASE).collect();
        on_creases.par_sort_by(|&a, &b| all[a].to_crease.total_cmp(&all[b].to_crease));
        let mut chosen: Vec<Option<bool>> = all.iter().map(|sample| sample.is_loose.then_some(false)).collect();
        for own in on_creases.into_iter().chain(0..all.len()) {
            if chosen[own].is_some() {
                continue;
            }
            chosen[own] = Some(true);
            for other in self.neighbours[own].iter().map(|&other| other as usize) {
                let spacing = all[own].spacing.min(all[other].spacing);
                if all[own].remoteness(&all[other].position) < squared_radius * spacing * spacing {
                    chosen[other].get_or_insert(false);
                }
            }
        }
        chosen.iter().zip(0..).filter(|(chosen, _)| **chosen == Some(true)).map(|(_, index)| index).collect()
    }

    pub fn subset(&self, indices: &[u32]) -> Vec<Sample> {
        indices.iter().map(|&index| self.all[index as usize]).collect()
    }
}
