//! Restored points with what their neighbours say of them, and even subsets of them.

use std::f32::consts::PI;

use nalgebra::Matrix3;
use rayon::prelude::*;
use scanmend_geometry::{Context, Error, Offset, Point};

use super::neighbours::Neighbours;

const NEIGHBOURS: usize = 12;
/// Normals within 25° agree, and those more than 35° apart have a crease between them.
const AGREEING_COSINE: f32 = 0.9;
const DISAGREEING_COSINE: f32 = 0.82;
/// A tangent plane holds the points that rise from it by less than this sine.
const STEEPEST: f32 = 0.5;
/// A point within this many spacings of a crease is chosen before the others, and put on it.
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
    /// Whether it stands off its neighbours' tangent planes, as an outlier close to the surface does.
    pub is_loose: bool,
    /// The way to a crease or a corner, if one is near.
    to_crease: Option<Offset>,
}

impl Sample {
    fn as_site(&self) -> Self {
        Self { position: self.position + self.to_crease.unwrap_or_default().cast(), ..*self }
    }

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
            let (mut sum, mut agreeing, mut holding, mut creased) = (0.0, 0, 0, 0);
            for other in neighbours[own].iter().map(|&other| other as usize) {
                let cosine = normal.dot(&normals[other]).abs();
                sum += spacings[other];
                agreeing += u8::from(cosine > AGREEING_COSINE);
                let offset = (position - points[other]).cast::<f32>();
                let off_plane = normals[other].dot(&offset).abs();
                holding += u8::from(off_plane < STEEPEST * offset.norm().max(spacings[other]));
                creased += u8::from(cosine < DISAGREEING_COSINE);
            }
            // A sparse point beside a dense area has only dense neighbours, and must not take their spacing.
            let spacing = (sum / NEIGHBOURS as f32).max(0.8 * spacings[own]).max(1e-15);
            let plane = |&other: &u32| ((points[other as usize] - position).cast(), normals[other as usize]);
            let planes = neighbours[own].iter().map(plane).chain([(Offset::zeros(), normal)]);
            let to_crease = (creased >= 2).then(|| meeting(planes)).filter(|way| way.norm() < ON_CREASE * spacing);
            // Beside a crease, where some neighbours disagree, normals are rounded.
            let trust = (1.0 - (NEIGHBOURS as f32 - f32::from(agreeing)) / 3.0).max(0.0);
            Sample { position, normal, spacing, trust, is_loose: holding < 3, to_crease }
        };
        Ok(Self { all: (0..points.len()).into_par_iter().map(sample).collect(), neighbours })
    }

    /// The indices, in order, of a Poisson-disk subset: about `share` of points strewn at random.
    /// Points on creases are chosen first.
    pub fn poisson_disk(&self, share: f64) -> Vec<u32> {
        // Disks that hold `a` points on average leave about ln(1 + a) / a of them. Noise swells the spacing.
        let held = (0..200).fold(100.0, |held: f64, _| held.ln_1p() / share.min(1.0));
        let squared_radius = 0.82 * held as f32 / PI;
        let all = &self.all;
        let way = |own: usize| Some((all[own].to_crease?.norm() / all[own].spacing, own));
        let mut on_creases: Vec<(f32, usize)> = (0..all.len()).filter_map(way).collect();
        on_creases.par_sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut chosen: Vec<Option<bool>> = all.iter().map(|sample| sample.is_loose.then_some(false)).collect();
        for own in on_creases.into_iter().map(|(_, own)| own).chain(0..all.len()) {
            if chosen[own].is_some() {
                continue;
            }
            chosen[own] = Some(true);
            let site = all[own].as_site();
            for other in self.neighbours[own].iter().map(|&other| other as usize) {
                let spacing = all[own].spacing.min(all[other].spacing);
                if site.remoteness(&all[other].as_site().position) < squared_radius * spacing * spacing {
                    chosen[other].get_or_insert(false);
                }
            }
        }
        chosen.iter().zip(0..).filter(|(chosen, _)| **chosen == Some(true)).map(|(_, index)| index).collect()
    }

    /// Those near creases are put on them.
    pub fn subset(&self, indices: &[u32]) -> Vec<Sample> {
        indices.iter().map(|&index| self.all[index as usize].as_site()).collect()
    }
}

/// The nearest place where some planes meet, each given by a point and a normal. Along a crease they do
/// not fix one, so each step is damped.
fn meeting(planes: impl Iterator<Item = (Offset, Offset)>) -> Offset {
    const DAMPING: f32 = 0.7;
    let add = |(squares, pull): (Matrix3<f32>, Offset), (point, normal): (Offset, Offset)| {
        (squares + normal * normal.transpose(), pull + normal * normal.dot(&point))
    };
    let (squares, pull) = planes.fold((Matrix3::zeros(), Offset::zeros()), add);
    let inverse = (squares + Matrix3::identity() * DAMPING).try_inverse().unwrap_or_default();
    (0..3).fold(Offset::zeros(), |place, _| place + inverse * (pull - squares * place))
}
