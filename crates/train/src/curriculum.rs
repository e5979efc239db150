//! What each kind of dictionary is taught with, and for how long.

use rand::rngs::ChaCha8Rng;
use scanmend_core::dictionaries::DictionaryKind;
use scanmend_core::model::{Dictionary, Layout};
use scanmend_core::patch::Reach::{self, Near, Wide, Widest};
use scanmend_geometry::{Context, Error};

use crate::hole_samples::HoleSamples;
use crate::mesh_samples::{MeshSamples, SAMPLE_VERTICES};
use crate::sample::Sample;
use crate::synthesis::{Coarsenings, DataPool, Shape, Thickness};

/// Wide enough that a sample's middle is out of sight of its border.
pub const MESH_VERTICES: usize = 1200;
/// Two V-cycles. A pass costs a quarter of one on the level above it.
const MESH_LEVELS: [usize; 13] = [0, 1, 2, 3, 2, 1, 0, 1, 2, 1, 0, 0, 0];
/// Of each step's samples. Only the first is wide enough to show a surface through thick noise.
const CLOUDS: [(usize, Thickness); 4] =
    [(1700, Thickness::Thick), (800, Thickness::Thin), (800, Thickness::Thin), (800, Thickness::Thin)];
const LARGEST_POOL: usize = 3000;

#[derive(Debug, Clone)]
pub struct Options {
    pub kind: DictionaryKind,
    pub steps: usize,
    pub seed: u64,
    pub layout: Layout,
    /// The first passes start as this one's, not from random weights.
    pub start: Option<Dictionary>,
    /// The share of the usual rate that it takes from a `start`, since trained weights need a gentler one.
    pub pace_from_start: f32,
}

impl Options {
    /// The recipe of a built-in dictionary. `None` for that of depth images, which has a form of its own.
    pub fn recipe(kind: DictionaryKind) -> Result<Option<Self>, Error> {
        let flat = |reaches: &[Reach], stops: &[usize]| Layout {
            reaches: reaches.into(),
            levels: Vec::new(),
            stops: stops.into(),
            atoms: 96,
            steps: 2,
        };
        let (steps, layout) = match kind {
            DictionaryKind::Meshes => (24_000, on_levels(&MESH_LEVELS, 128)),
            DictionaryKind::Fast => (5000, on_levels(&[0, 1, 2, 3, 2, 1, 0], 64)),
            DictionaryKind::Best => (1000, on_levels(&[&MESH_LEVELS[..], &[1, 2, 1, 0, 0]].concat(), 128)),
            DictionaryKind::Clouds => {
                (10_000, flat(&[Wide, Widest, Near, Wide, Near, Near, Widest, Wide, Near], &[3, 6]))
            }
            DictionaryKind::Holes => {
                (12_000, flat(&[Near, Wide, Widest, Wide, Widest, Wide, Near, Wide, Near, Near], &[]))
            }
            DictionaryKind::Upsampling => (5000, flat(&[Near, Wide, Near, Wide, Near], &[1])),
            DictionaryKind::Depth => return Ok(None),
        };
        let (start, pace_from_start) = if kind == DictionaryKind::Best {
            (Some(Dictionary::chosen(None, DictionaryKind::Meshes)?), 0.12)
        } else {
            (None, 0.5)
        };
        Ok(Some(Self { kind, steps, seed: 0, layout, start, pace_from_start }))
    }
}

fn on_levels(levels: &[usize], atoms: usize) -> Layout {
    Layout { reaches: vec![Near; levels.len()], levels: levels.into(), stops: Vec::new(), atoms, steps: 2 }
}

pub enum Curriculum {
    Meshes(MeshSamples),
    Clouds(DataPool),
    Holes(HoleSamples),
    Upsampling(Coarsenings),
}

impl Curriculum {
    pub fn new(shapes: &[Shape], options: &Options, stop: &(dyn Fn() -> bool + Sync)) -> Self {
        let count = (options.steps / 4).clamp(16, LARGEST_POOL);
        let data_pool = DataPool::build(shapes, count, options.seed, stop);
        match options.kind {
            DictionaryKind::Meshes | DictionaryKind::Fast | DictionaryKind::Best => {
                Self::Meshes(MeshSamples::new(data_pool))
            }
            DictionaryKind::Clouds => Self::Clouds(data_pool),
            DictionaryKind::Holes => Self::Holes(HoleSamples::new(data_pool, options.steps, options.seed, stop)),
            DictionaryKind::Upsampling => {
                Self::Upsampling(Coarsenings::build(&data_pool, 2 * count, options.seed, stop))
            }
            DictionaryKind::Depth => unreachable!("it has no recipe"),
        }
    }

    /// As a share of the usual rate, at which training on clouds or holes diverges.
    pub fn pace(&self) -> f32 {
        match self {
            Self::Meshes(_) | Self::Upsampling(_) => 1.0,
            Self::Clouds(_) => 0.7,
            Self::Holes(_) => 0.5,
        }
    }

    pub fn samples_per_step(&self) -> usize {
        match self {
            Self::Meshes(_) => SAMPLE_VERTICES.len(),
            Self::Clouds(_) => CLOUDS.len(),
            Self::Holes(_) => 4,
            Self::Upsampling(_) => 3,
        }
    }

    /// Makes what `step` needs.
    pub fn prepare(&mut self, step: usize, options: &Options, stop: &(dyn Fn() -> bool + Sync)) {
        if let Self::Meshes(samples) = self {
            samples.prepare(step, options.steps, options.seed, stop);
        }
    }

    /// The sample with this `index` in its step. `so_far` is the dictionary in training, whose own results some start from.
    pub fn sample(
        &self,
        index: usize,
        so_far: &Dictionary,
        context: &Context,
        rng: &mut ChaCha8Rng,
    ) -> Result<Sample, Error> {
        match self {
            Self::Meshes(samples) => samples.sample(SAMPLE_VERTICES[index], rng),
            Self::Clouds(data_pool) => {
                let (count, thickness) = CLOUDS[index];
                Ok(Sample::of_cloud(&data_pool.cloud(count, thickness, rng)))
            }
            Self::Holes(samples) => Ok(samples.sample(so_far, context, rng)),
            Self::Upsampling(pairs) => {
                let (coarse, fine) = pairs.draw(rng);
                Sample::of_coarse(&coarse, &fine)
            }
        }
    }
}
