//! A learned dictionary of square height patches, and the samples that it is learned from.

use std::f32::consts::PI;

use scanmend_geometry::{Context, Error};
use scanmend_sparse::lanes::LANES;
use scanmend_sparse::{Atoms, Matrix, Stop, improve};
use serde::{Deserialize, Serialize};

use super::options::Recipe;
use crate::stored::Stored;

pub const PURPOSE: &str = "code height patches";
/// Patches that a dictionary is learned from on the fly. More only take longer.
pub const SAMPLES: usize = 6000;

#[derive(Serialize, Deserialize)]
struct Layout {
    patch_size: usize,
    atoms: usize,
}

#[derive(Debug, Clone)]
pub struct Learned {
    /// Pixels along a patch.
    pub size: usize,
    /// One in each row, of length 1.
    pub atoms: Matrix,
}

/// Whole patches, row by row, in units of their noise.
pub type Samples = Vec<Vec<f32>>;

/// All that is needed to code patches.
pub struct Coding {
    pub size: usize,
    /// The forced atoms, then the learned.
    pub atoms: Atoms,
    pub stop: Stop,
    pub scale: Scale,
}

/// From heights less their mean, in units of the noise, to what is coded (equation 3), and back.
#[derive(Debug, Clone, Copy)]
pub struct Scale {
    gain: f32,
    power: f32,
}

impl Scale {
    pub fn new(samples: &Samples, recipe: &Recipe) -> Self {
        let peak = samples.iter().flat_map(|patch| centred(patch)).fold(1.0, |peak, height| height.abs().max(peak));
        Self { gain: if recipe.is_paper { 1.0 / peak } else { 1.0 }, power: recipe.power }
    }

    #[inline]
    pub fn raise(self, height: f32) -> f32 {
        signed_power(height * self.gain, self.power)
    }

    #[inline]
    pub fn lower(self, coded: f32) -> f32 {
        signed_power(coded, 1.0 / self.power) / self.gain
    }
}

#[inline]
fn signed_power(value: f32, power: f32) -> f32 {
    if power == 1.0 { value } else { value.abs().powf(power).copysign(value) }
}

fn centred(patch: &[f32]) -> impl Iterator<Item = f32> {
    let mean = patch.iter().sum::<f32>() / patch.len() as f32;
    patch.iter().map(move |height| height - mean)
}

/// Patches as rows of length 1, or of 0 where they are empty.
fn unit_rows(size: usize, patches: &[Vec<f32>]) -> Matrix {
    let length = |patch: &Vec<f32>| patch.iter().map(|value| value * value).sum::<f32>().sqrt().max(1e-20);
    let lengths: Vec<f32> = patches.iter().map(length).collect();
    let value = |row: usize, place: usize| patches[row].get(place).map_or(0.0, |value| value / lengths[row]);
    Matrix::from_fn(patches.len(), (size * size).next_multiple_of(LANES), value)
}

fn drawn(size: usize, height: impl Fn(f32, f32) -> f32) -> Vec<f32> {
    (0..size * size).map(|pixel| height((pixel % size) as f32, (pixel / size) as f32)).collect()
}

/// The constant, and the tilts across and down.
fn planes(size: usize) -> [Vec<f32>; 3] {
    let middle = (size - 1) as f32 / 2.0;
    [drawn(size, |_, _| 1.0), drawn(size, |x, _| x - middle), drawn(size, |_, y| y - middle)]
}

impl Learned {
    /// Where learning starts: the smoothest cosines, and samples where there are too few of those.
    pub fn initial(samples: &Samples, recipe: &Recipe) -> Self {
        let size = recipe.size;
        let mut waves: Vec<[usize; 2]> = (1..size * size).map(|wave| [wave % size, wave / size]).collect();
        waves.sort_by_key(|[across, down]| across * across + down * down);
        let cosine = |wave: usize, place: f32| (PI * wave as f32 * (place + 0.5) / size as f32).cos();
        let cosines = waves.iter().map(|&[across, down]| drawn(size, |x, y| cosine(across, x) * cosine(down, y)));
        let spread =
            samples.iter().step_by((samples.len() / recipe.atoms).max(1)).map(|patch| centred(patch).collect());
        let patches: Vec<Vec<f32>> = cosines.chain(spread).take(recipe.atoms).collect();
        Self { size, atoms: unit_rows(size, &patches) }
    }

    /// `observe` gets the mean of equation 2 in each iteration.
    pub fn learn(
        mut self,
        samples: &Samples,
        recipe: &Recipe,
        context: &Context,
        mut observe: impl FnMut(f64),
    ) -> Result<Self, Error> {
        let (scale, planes) = (Scale::new(samples, recipe), unit_rows(self.size, &planes(self.size)));
        let mut signals = Matrix::zeros(samples.len(), self.atoms.columns());
        for (signal, patch) in signals.values_mut().chunks_mut(planes.columns()).zip(samples) {
            signal.iter_mut().zip(centred(patch)).for_each(|(value, height)| *value = scale.raise(height));
            for plane in planes.values().chunks(planes.columns()).take(recipe.forced()) {
                let along: f32 = signal.iter().zip(plane).map(|(a, b)| a * b).sum();
                signal.iter_mut().zip(plane).for_each(|(value, part)| *value -= along * part);
            }
        }
        let penalty = recipe.penalty * recipe.noise_energy().sqrt();
        for iteration in 0..recipe.iterations {
            context.report(iteration as f64 / recipe.iterations as f64)?;
            let objective;
            (self.atoms, objective) = improve(self.atoms, &signals, penalty, recipe.learning_sparsity);
            observe(objective);
        }
        Ok(self)
    }

    /// The dictionary for a round of Algorithm 1. In the first it is the one given, or else it is
    /// learned; after that the last round's is updated.
    pub fn for_round(
        last: Option<Self>,
        round: usize,
        samples: &Samples,
        recipe: &Recipe,
        context: &Context,
    ) -> Result<Self, Error> {
        match last {
            Some(given) if round == 0 => Ok(given),
            last => last.unwrap_or_else(|| Self::initial(samples, recipe)).learn(samples, recipe, context, |_| ()),
        }
    }

    pub fn patches(&self) -> impl Iterator<Item = &[f32]> {
        self.atoms.values().chunks(self.atoms.columns()).map(|atom| &atom[..self.size * self.size])
    }

    pub fn coding(&self, samples: &Samples, recipe: &Recipe) -> Coding {
        let forced = planes(self.size).into_iter().take(recipe.forced());
        let patches: Vec<Vec<f32>> = forced.chain(self.patches().map(Vec::from)).collect();
        let atoms = Atoms::new(unit_rows(self.size, &patches));
        Coding { size: self.size, atoms, stop: recipe.stop(), scale: Scale::new(samples, recipe) }
    }

    pub fn to_stored(&self) -> Stored {
        let (patch_size, atoms) = (self.size, self.atoms.rows());
        let matrix = ([atoms, patch_size * patch_size], self.patches().flatten().copied().collect());
        let layout = serde_json::json!(Layout { patch_size, atoms });
        Stored { purpose: PURPOSE.into(), layout, matrices: [("atoms".into(), matrix)].into(), ..Stored::default() }
    }

    pub fn from_stored(stored: &Stored) -> Result<Self, Error> {
        let Layout { patch_size: size, atoms } = stored.layout_for(PURPOSE)?;
        let sizes = super::Learning { patch_size: Some(size), atoms: Some(atoms), ..Default::default() };
        sizes.check().map_err(|cause| Error::Dictionary(cause.to_string()))?;
        let patches: Vec<_> =
            stored.matrix("atoms", [atoms, size * size])?.chunks(size * size).map(Vec::from).collect();
        Ok(Self { size, atoms: unit_rows(size, &patches) })
    }
}

impl Coding {
    /// A patch's say at an offset, in pixels, from its centre: more near it, and with a sparser code.
    #[inline]
    pub fn weight(&self, [x, y]: [f32; 2], terms: usize) -> f32 {
        let nearness = 1.0 / (1.0 + 4.0 * (x * x + y * y) / self.size.pow(2) as f32);
        nearness * nearness / (1 + terms.saturating_sub(self.stop.forced)) as f32
    }
}
