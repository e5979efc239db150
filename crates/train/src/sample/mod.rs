//! A surface with its truth, and the loss that measures a result against it.

mod folds;
mod paired;
mod probes;

use std::sync::Arc;

use scanmend_core::model::{Cues, Hints, Latent, MidpointSubdivision, State};
use scanmend_geometry::{Closest, Deformed, Error, NONE, Offset, Point, Surface, Triangle};

use crate::backward::DeformedGradient;
use crate::synthesis::{Cloud, Shape};
use paired::Paired;
use probes::{CloudTruth, Probes, Truth};

/// Each pass but the last also pays a little for its own result, which steadies early training.
const INTERIM_WEIGHT: f32 = 0.02;
const CLOUD_INTERIM_WEIGHT: f32 = 0.08;
const GATE_WEIGHT: f32 = 0.15;
/// Clean examples are rare, and harming a good scan is worse than missing faint noise.
const CLEAN_GATE_WEIGHT: f32 = 3.0 * GATE_WEIGHT;
const MODELLED_WEIGHT: f32 = 0.1;
const CLUTTER_WEIGHT: f32 = 0.3;
const LEVEL_WEIGHT: f32 = 0.15;
const CLOUD_NORMAL_WEIGHT: f32 = 0.6;
/// The gate already keeps clean scans still, so their geometry need not weigh much.
const CLEAN_WEIGHT: f32 = 0.25;

pub struct Sample {
    pub surface: Surface,
    /// False only for a clean example of denoising.
    pub is_damaged: bool,
    /// Whether it is a clean mesh that was modelled, not scanned. Only denoising a mesh tells.
    pub is_modelled: bool,
    /// Only denoising a mesh has them.
    pub cues: Option<Arc<Cues>>,
    goal: Goal,
    /// The noise round each vertex, in [`Latent::LEVEL_UNIT`]s. Only denoising has it.
    true_levels: Vec<f32>,
}

enum Goal {
    Paired(Paired),
    Cloud(CloudTruth),
    Scan(Truth),
    /// With each coarse face's corners and midpoints.
    Curves(Truth, Vec<[Triangle; 2]>),
    /// With the middle of each face that was removed, and its area.
    Hole(Truth, Vec<(Point, f64)>),
}

/// What the states of one run are measured against.
pub enum Targets<'a> {
    Paired(&'a Paired),
    Probes(Probes),
}

/// How far a deformed surface is from the truth.
#[derive(Debug, Clone, Copy, Default)]
pub struct Errors {
    /// Mean normal error, in radians.
    pub angle: f32,
    /// Mean distance from the true surface, in mean edge lengths.
    pub distance: f32,
    pub loss: f32,
}

impl Sample {
    pub fn of_mesh(noisy: &[Point], clean: &[Point], triangles: &[Triangle]) -> Result<Self, Error> {
        let surface = Surface::new(&arrays(noisy), triangles)?;
        let mut true_moves = vec![Offset::zeros(); surface.points.len()];
        for (input, &vertex) in surface.index_of_input.iter().enumerate().filter(|(_, vertex)| **vertex != NONE) {
            true_moves[vertex as usize] = ((clean[input] - noisy[input]) / surface.unit).cast();
        }
        let true_levels = levels(&surface, true_moves.iter().map(Offset::norm_squared).collect());
        let goal = Goal::Paired(Paired::new(&surface, true_moves));
        Ok(Self { is_damaged: noisy != clean, ..Self::of_denoising(surface, goal, true_levels) })
    }

    /// A mesh with other triangles than its `truth`. `scale` takes its coordinates to the truth's, and may be negative.
    pub fn of_scan(scan: &Shape, truth: Arc<Closest>, scale: f64) -> Result<Self, Error> {
        let surface = Surface::new(&arrays(&scan.positions), &scan.triangles)?;
        let truth = Truth::shared(truth, scale, &surface);
        let squares = surface.points.iter().map(|&point| (truth.under(point).0 - point).norm_squared() as f32);
        let true_levels = levels(&surface, squares.collect());
        Ok(Self::of_denoising(surface, Goal::Scan(truth), true_levels))
    }

    fn of_denoising(surface: Surface, goal: Goal, true_levels: Vec<f32>) -> Self {
        let cues = Some(Arc::new(Cues::new(&surface, Hints::default())));
        Self { cues, true_levels, ..Self::new(surface, goal) }
    }

    fn new(surface: Surface, goal: Goal) -> Self {
        Self { surface, is_damaged: true, is_modelled: false, cues: None, goal, true_levels: Vec::new() }
    }

    /// The same, as a piece of a large mesh.
    pub fn of_a_large_mesh(mut self) -> Self {
        self.cues_mut().signs.iter_mut().for_each(|signs| signs.smallness = 0.0);
        self
    }

    /// Those of a sample in denoising a mesh.
    pub fn cues_mut(&mut self) -> &mut Cues {
        Arc::make_mut(self.cues.as_mut().expect("the lesson has cues"))
    }

    pub fn of_cloud(cloud: &Cloud) -> Self {
        let surface = Surface::of_cloud(&cloud.points, &[]);
        let height = |(point, (place, normal)): (&Point, &(Point, Point))| (point - place).dot(normal) / surface.unit;
        let heights: Vec<f64> = cloud.points.iter().zip(&cloud.clean).map(height).collect();
        // The clutter has the same noise as the surface.
        let mut squares = vec![0.0; cloud.points.len()];
        for (height, &index) in heights.iter().cycle().zip(&surface.index_of_input) {
            squares[index as usize] = height.powi(2) as f32;
        }
        let (true_levels, goal) = (levels(&surface, squares), Goal::Cloud(CloudTruth::new(cloud, &surface)));
        Self { is_damaged: heights.iter().any(|&height| height != 0.0), true_levels, ..Self::new(surface, goal) }
    }

    pub fn of_coarse(coarse: &Shape, truth: &Shape) -> Result<Self, Error> {
        let MidpointSubdivision { surface, midpoints } =
            MidpointSubdivision::new(&arrays(&coarse.positions), &coarse.triangles)?;
        let corners = coarse.triangles.iter().map(|face| face.map(|vertex| surface.index_of_input[vertex as usize]));
        let faces = corners.zip(midpoints).map(Into::<[Triangle; 2]>::into);
        let faces = faces.filter(|face| !face.as_flattened().contains(&NONE)).collect();
        let goal = Goal::Curves(Truth::new(truth, &surface), faces);
        Ok(Self::new(surface, goal))
    }

    /// `surface` spans the `missing` places of `truth`, each of which stands for an area.
    pub fn of_hole(surface: Surface, truth: Arc<Closest>, missing: &[(Point, f64)]) -> Self {
        let missing = missing.iter().map(|(place, area)| ((place - surface.origin) / surface.unit, *area)).collect();
        let goal = Goal::Hole(Truth::shared(truth, 1.0, &surface), missing);
        Self::new(surface, goal)
    }

    /// Where vertices have no twins in the truth, their targets are the places nearest to `last`.
    pub fn targets(&self, last: &Deformed) -> Targets<'_> {
        match &self.goal {
            Goal::Paired(paired) => Targets::Paired(paired),
            Goal::Cloud(truth) => Targets::Probes(Probes::of_cloud(&self.surface, last, truth)),
            Goal::Scan(truth) => Targets::Probes(Probes::of_scan(&self.surface, last, truth)),
            Goal::Curves(truth, faces) => Targets::Probes(Probes::of_curves(&self.surface, last, truth, faces)),
            Goal::Hole(truth, missing) => Targets::Probes(Probes::of_hole(&self.surface, last, truth, missing)),
        }
    }

    /// Measures `deformed surface`, and adds `weight` times the loss's gradient to `gradient`.
    pub fn shape_loss(
        &self,
        targets: &Targets,
        deformed: &Deformed,
        weight: f32,
        gradient: &mut DeformedGradient,
    ) -> Errors {
        let weight = if self.is_damaged { weight } else { weight * CLEAN_WEIGHT };
        match targets {
            Targets::Paired(paired) => paired.loss(&self.surface, deformed, weight, gradient),
            Targets::Probes(probes) => probes.loss(&self.surface, deformed, weight, gradient),
        }
    }

    /// Adds the gradient of what a pass before the last pays for its own result.
    pub fn interim_loss(&self, targets: &Targets, deformed: &Deformed, gradient: &mut DeformedGradient) -> f32 {
        let (Goal::Cloud(_), Targets::Probes(probes)) = (&self.goal, targets) else {
            return self.shape_loss(targets, deformed, INTERIM_WEIGHT, gradient).loss;
        };
        self.shape_loss(targets, deformed, CLOUD_INTERIM_WEIGHT, gradient).loss
            + probes.leash(&self.surface, deformed, gradient)
    }

    /// Adds to `errors` the loss of what the last latents say of the noise and of a cloud's normals.
    /// Returns its gradient.
    pub fn latents_loss(&self, targets: &Targets, state: &State, errors: &mut Errors) -> Vec<Latent> {
        let (share, mut loss) = ((state.latents.len() as f32).recip(), 0.0);
        let mut gradient = vec![Latent::default(); state.latents.len()];
        let levels = state.latents.iter().zip(&self.true_levels).enumerate();
        for ((vertex, (latent, level)), gradient) in levels.zip(&mut gradient) {
            let scalars = latent.unpack().scalars;
            let mut judge = |odds: usize, is_so: bool, weight: f32| {
                let sign = if is_so { 1.0 } else { -1.0 };
                let wrong_odds = (-sign * scalars[odds]).exp();
                loss += share * weight * wrong_odds.ln_1p();
                gradient.scalars[odds] = -share * weight * sign * wrong_odds / (1.0 + wrong_odds);
            };
            let is_noisy = self.is_damaged && *level > 0.0;
            judge(Latent::NOISY_ODDS, is_noisy, if is_noisy { GATE_WEIGHT } else { CLEAN_GATE_WEIGHT });
            if state.cues.is_some() {
                judge(Latent::MODELLED_ODDS, self.is_modelled, MODELLED_WEIGHT);
            }
            if let Goal::Cloud(truth) = &self.goal {
                judge(Latent::CLUTTER_ODDS, truth.is_clutter[vertex], CLUTTER_WEIGHT);
                if truth.is_clutter[vertex] {
                    continue;
                }
            }
            let miss = scalars[Latent::NOISE_LEVEL] - level;
            let size = (miss * miss + 0.01).sqrt();
            loss += share * LEVEL_WEIGHT * size;
            gradient.scalars[Latent::NOISE_LEVEL] = share * LEVEL_WEIGHT * miss / size;
        }
        if let (Goal::Cloud(_), Targets::Probes(probes)) = (&self.goal, targets) {
            let all = state.latents.iter().zip(&probes.vertex_normals).zip(&mut gradient);
            for ((latent, truth), gradient) in all.filter(|((_, truth), _)| **truth != Offset::zeros()) {
                let normal = latent.unpack().vectors.get(Latent::NORMAL);
                let miss = normal - truth * truth.dot(&normal).signum();
                let size = (miss.norm_squared() + 1e-4).sqrt();
                errors.angle += share * size;
                loss += share * CLOUD_NORMAL_WEIGHT * size;
                gradient.vectors.set(Latent::NORMAL, (miss * (share * CLOUD_NORMAL_WEIGHT / size)).into());
            }
        }
        errors.loss += loss;
        gradient
    }
}

pub fn arrays(points: &[Point]) -> Vec<[f64; 3]> {
    points.iter().map(|&point| point.into()).collect()
}

fn levels(surface: &Surface, squares: Vec<f32>) -> Vec<f32> {
    let squares = (0..8).fold(squares, |squares, _| surface.ring_mean(&squares));
    squares.iter().zip(&surface.spacing).map(|(square, spacing)| square.sqrt() / spacing / Latent::LEVEL_UNIT).collect()
}
