//! The method's settings, and the values that they take when left alone.

use scanmend_geometry::{Error, InputKind, Point};
use scanmend_sparse::Stop;

use crate::parameters::{Kind, Method, Scope, choices, parameters};

choices! {
    pub enum Preset {
        Tuned = "tuned",
        Paper = "paper",
    }
}

parameters! {
    /// What a learned dictionary depends on.
    #[derive(Debug, Clone, PartialEq)]
    pub struct Learning in Method {
        /// paper gives the values of Mahmoudi and Sapiro, with patches scaled by their largest value and not by the noise
        preset("Preset"): Preset = Preset::KIND,
        /// Pixels along a patch
        patch_size("Patch size" for Scope::DENOISING): Option<usize> = Kind::Automatic { least: 3.0, most: 25.0, whole: true },
        /// Atoms in the dictionary
        atoms("Atoms" for Scope::DENOISING): Option<usize> = Kind::Automatic { least: 1.0, most: 2048.0, whole: true },
        /// While learning, more gives simpler codes and smoother atoms
        penalty("Penalty"): Option<f64> = Kind::Automatic { least: 0.0, most: 1000.0, whole: false },
        /// The most atoms that describe one patch; fewer smooth more
        sparsity("Sparsity"): Option<usize> = Kind::Automatic { least: 1.0, most: 64.0, whole: true },
        /// Heights are raised to this power before they are coded; more favours steep steps
        power("Power" for Scope::DENOISING): Option<f64> = Kind::Automatic { least: 1.0, most: 2.0, whole: false },
        /// Pixels to an edge of the mesh, where it is projected
        resolution("Resolution" for Scope::DENOISING.and(Scope::MESHES.or(Scope::LOCAL))): Option<f64> = Kind::Automatic { least: 0.25, most: 4.0, whole: false },
        /// How often learning codes the patches and updates the atoms
        iterations("Iterations"): Option<usize> = Kind::Automatic { least: 1.0, most: 1000.0, whole: true },
    }
}

const LARGE_PATCHES: Scope = Scope::PUBLISHED.and(Scope::GRIDS).and(Scope::FILLING);

parameters! {
    #[derive(Debug, Clone, PartialEq)]
    pub struct Options in Method {
        /// The direction that the scanner looked in
        view("View" for Scope::RANGE_SCANS.or(Scope::MESHES.and(Scope::GLOBAL))): Option<[f64; 3]> = Kind::Numbers { parts: &["X", "Y", "Z"] },
        /// How far a patch may stay from the scan, in multiples of the noise; more smooths more
        tolerance("Tolerance" for Scope::PUBLISHED): Option<f64> = Kind::Automatic { least: 0.0, most: 100.0, whole: false },
        /// How often the scan is restored, with the dictionary updated in between
        rounds("Rounds" for Scope::PUBLISHED.and(Scope::DENOISING)): Option<usize> = Kind::Automatic { least: 1.0, most: 20.0, whole: true },
        /// Pixels along the large patches that fill a depth image's holes
        hole_patch_size("Hole patch size" for LARGE_PATCHES): Option<usize> = Kind::Automatic { least: 3.0, most: 25.0, whole: true },
        /// Atoms in the dictionary that fills a depth image's holes
        hole_atoms("Hole atoms" for LARGE_PATCHES): Option<usize> = Kind::Automatic { least: 1.0, most: 2048.0, whole: true },
        ..learning for (Scope::PUBLISHED): Learning,
    }
}

/// All values for one dictionary and its use.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Recipe {
    pub is_paper: bool,
    pub size: usize,
    pub atoms: usize,
    pub penalty: f32,
    pub learning_sparsity: usize,
    pub iterations: usize,
    pub sparsity: usize,
    pub tolerance: f32,
    pub power: f32,
    pub resolution: f32,
    pub rounds: usize,
}

const TUNED: Recipe = Recipe {
    is_paper: false,
    size: 7,
    atoms: 61,
    penalty: 5.0,
    learning_sparsity: 5,
    iterations: 10,
    sparsity: 8,
    tolerance: 1.0,
    power: 1.0,
    resolution: 1.0,
    rounds: 2,
};
const TUNED_FOR_HOLES: Recipe = Recipe { size: 15, atoms: 125, iterations: 6, ..TUNED };
/// Section VII.
const PAPER: Recipe = Recipe {
    is_paper: true,
    size: 5,
    atoms: 63,
    penalty: 0.48,
    learning_sparsity: 3,
    iterations: 100,
    sparsity: 2,
    tolerance: 0.66,
    power: 1.5,
    resolution: 1.0,
    rounds: 2,
};
const PAPER_FOR_HOLES: Recipe = Recipe {
    size: 15,
    atoms: 550,
    penalty: 0.16,
    learning_sparsity: 12,
    iterations: 125,
    tolerance: 2.22,
    power: 1.0,
    ..PAPER
};

impl Learning {
    pub(crate) fn recipe(&self) -> Recipe {
        let usual = if self.preset == Preset::Paper { PAPER } else { TUNED };
        let (size, atoms) = (self.patch_size.unwrap_or(usual.size), self.atoms.unwrap_or(usual.atoms));
        Recipe { size, atoms, power: or(self.power, usual.power), ..self.over(usual) }
    }

    /// The settings that hold for small and large patches alike.
    fn over(&self, usual: Recipe) -> Recipe {
        Recipe {
            penalty: or(self.penalty, usual.penalty),
            learning_sparsity: self.sparsity.unwrap_or(usual.learning_sparsity),
            iterations: self.iterations.unwrap_or(usual.iterations),
            sparsity: self.sparsity.unwrap_or(usual.sparsity),
            resolution: or(self.resolution, usual.resolution),
            ..usual
        }
    }
}

fn or(setting: Option<f64>, usual: f32) -> f32 {
    setting.map_or(usual, |value| value as f32)
}

impl Options {
    /// The method that runs on this `kind` of input. The trained one has none of these settings, so to give one
    /// without naming a method is to ask for a published one.
    pub fn method(&self, asked: Method, kind: InputKind) -> Method {
        let (hole_patch_size, hole_atoms) =
            if kind == InputKind::Mesh { (self.hole_patch_size, self.hole_atoms) } else { (None, None) };
        match asked {
            Method::Auto if *self == (Self { view: self.view, hole_patch_size, hole_atoms, ..Self::default() }) => {
                Method::Trained
            }
            Method::Auto => Method::published_for(kind),
            named => named,
        }
    }

    /// The view as a unit vector, if it was given.
    pub(crate) fn direction(&self) -> Result<Option<Point>, Error> {
        let Some(view) = self.view.map(Point::from) else { return Ok(None) };
        if view == Point::zeros() {
            return Err(Error::Unsuitable("the view must be a direction, and 0,0,0 is none".into()));
        }
        Ok(Some((view / view.amax()).normalize()))
    }

    pub(crate) fn recipe(&self) -> Recipe {
        let usual = self.learning.recipe();
        Recipe { tolerance: or(self.tolerance, usual.tolerance), rounds: self.rounds.unwrap_or(usual.rounds), ..usual }
    }

    pub(crate) fn recipe_for_holes(&self) -> Recipe {
        let usual =
            self.learning.over(if self.learning.preset == Preset::Paper { PAPER_FOR_HOLES } else { TUNED_FOR_HOLES });
        let (size, atoms) = (self.hole_patch_size.unwrap_or(usual.size), self.hole_atoms.unwrap_or(usual.atoms));
        Recipe { size, atoms, tolerance: or(self.tolerance, usual.tolerance), ..usual }
    }
}

impl Recipe {
    /// The atoms that every code has: the constant, and unless it is the paper's the two tilts.
    pub fn forced(&self) -> usize {
        if self.is_paper { 1 } else { 3 }
    }

    /// The mean square of noise of size 1, once raised to the power; near enough from 1 to 2.
    pub fn noise_energy(&self) -> f32 {
        if self.is_paper { 1.0 } else { (0.77 * (self.power - 1.0) + 0.33 * (self.power - 1.0).powi(2)).exp() }
    }

    pub fn stop(&self) -> Stop {
        // The best of some dozens of atoms takes about this much out of pure noise.
        const CHANCE_GAIN: f32 = 9.0;
        let (forced, atoms) = (self.forced(), self.sparsity);
        if self.is_paper {
            return Stop { forced, atoms, error: self.tolerance / self.size.pow(2) as f32, gain: 0.0 };
        }
        let error = self.tolerance.powi(2) * self.noise_energy();
        Stop { forced, atoms, error, gain: CHANCE_GAIN * error }
    }

    /// How much of what earlier rounds took away a later one is given back. The paper gives none.
    pub fn feedback(&self) -> f32 {
        if self.is_paper { 0.0 } else { 0.7 }
    }

    /// The noise in a round's input, as a share of the first's.
    pub fn noise_share(&self, round: usize) -> f32 {
        if self.is_paper || round == 0 { 1.0 } else { 0.75 }
    }
}
