//! The matrices of trained passes.

use scanmend_geometry::Error;
use scanmend_sparse::lanes::LANES;
use scanmend_sparse::{Lista, Matrix};
use serde::{Deserialize, Serialize};

use super::Latent;
use super::batch::{Decoded, PatchVector};
use crate::dictionaries::DictionaryKind;
use crate::patch::{FEATURES, Reach};
use crate::stored::Stored;

const DEEPEST_LEVEL: usize = 8;

/// One round of cut, code, reproject and merge.
#[derive(Debug, Clone, PartialEq)]
pub struct Pass {
    pub reach: Reach,
    /// How many times the mesh is coarsened for it.
    pub level: usize,
    /// Features × latent width: how each member of a patch responds to its features.
    pub filters: Matrix,
    pub coder: Lista,
}

/// What training has found: the matrices of each pass.
#[derive(Debug, Clone, PartialEq)]
pub struct Dictionary {
    pub passes: Vec<Pass>,
    /// See [`Layout::stops`].
    pub stops: Vec<usize>,
}

/// The sizes of a dictionary.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    /// One for each pass.
    pub reaches: Vec<Reach>,
    /// Likewise, or none if all are 0. A dictionary with levels also reads [`Cues`](super::Cues).
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub levels: Vec<usize>,
    /// The rising numbers of passes, short of all, after which the result is trained to stand.
    /// Upsampling's smooth areas and denoising's fast quality end at the first, and its normal quality at the second.
    #[serde(default)]
    pub stops: Vec<usize>,
    /// In each pass; a multiple of 16.
    pub atoms: usize,
    /// Shrinkage steps in each pass.
    pub steps: usize,
}

impl Layout {
    pub fn check(&self) -> Result<(), Error> {
        let refuse = |name, range: &str, value: usize| Err(Error::out_of_range(name, range, value as f64));
        if !(1..=32).contains(&self.reaches.len()) {
            refuse("passes", "from 1 to 32", self.reaches.len())
        } else if ![0, self.reaches.len()].contains(&self.levels.len()) {
            refuse("the number of levels", "that of the passes", self.levels.len())
        } else if let Some(&level) = self.levels.iter().find(|&&level| level > DEEPEST_LEVEL) {
            refuse("a level", "up to 8", level)
        } else if !self.levels.is_empty() && self.reaches.iter().any(|&reach| reach != Reach::Near) {
            refuse("the number of levels", "0 beside wide patches", self.levels.len())
        } else if !self.levels.is_empty() && !self.stops.is_empty() {
            refuse("the number of stops", "0 beside levels", self.stops.len())
        } else if let Some(&stop) = self.stops.iter().find(|stop| !(1..self.reaches.len()).contains(stop)) {
            refuse("a stop", "between two passes", stop)
        } else if let Some(&[_, stop]) = self.stops.array_windows().find(|[before, stop]| before >= stop) {
            refuse("a stop", "after the one before it", stop)
        } else if !(1..=512).contains(&self.atoms) || !self.atoms.is_multiple_of(LANES) {
            refuse("atoms", "a multiple of 16, up to 512", self.atoms)
        } else if !(1..=8).contains(&self.steps) {
            refuse("shrinkage steps", "from 1 to 8", self.steps)
        } else {
            Ok(())
        }
    }
}

impl Dictionary {
    /// The user's dictionary, or without one the built-in.
    pub fn chosen(given: Option<&Stored>, kind: DictionaryKind) -> Result<Self, Error> {
        kind.load(given, |stored| Self::from_stored(stored, kind))
    }

    /// A dictionary that changes nothing.
    pub fn zeros(layout: &Layout) -> Result<Self, Error> {
        layout.check()?;
        let pass = |(index, &reach): (usize, &Reach)| Pass {
            reach,
            level: layout.levels.get(index).copied().unwrap_or(0),
            filters: Matrix::zeros(FEATURES, Latent::WIDTH),
            coder: Lista {
                analysis: Matrix::zeros(PatchVector::WIDTH, layout.atoms),
                inhibition: vec![Matrix::zeros(layout.atoms, layout.atoms); layout.steps - 1],
                atoms: Matrix::zeros(layout.atoms, Decoded::WIDTH),
            },
        };
        Ok(Self { passes: layout.reaches.iter().enumerate().map(pass).collect(), stops: layout.stops.clone() })
    }

    pub fn has_levels(&self) -> bool {
        self.passes.iter().any(|pass| pass.level > 0)
    }

    pub fn layout(&self) -> Layout {
        let coder = &self.passes[0].coder;
        Layout {
            reaches: self.passes.iter().map(|pass| pass.reach).collect(),
            levels: self.passes.iter().map(|pass| pass.level).filter(|_| self.has_levels()).collect(),
            stops: self.stops.clone(),
            atoms: coder.atoms.rows(),
            steps: coder.inhibition.len() + 1,
        }
    }

    /// Every matrix, in the order of [`Dictionary::names`].
    pub fn matrices(&self) -> impl Iterator<Item = &Matrix> {
        self.passes.iter().flat_map(|Pass { filters, coder, .. }| {
            [filters, &coder.analysis, &coder.atoms].into_iter().chain(&coder.inhibition)
        })
    }

    pub fn matrices_mut(&mut self) -> impl Iterator<Item = &mut Matrix> {
        self.passes.iter_mut().flat_map(|Pass { filters, coder, .. }| {
            [filters, &mut coder.analysis, &mut coder.atoms].into_iter().chain(&mut coder.inhibition)
        })
    }

    /// What each matrix is called in a file.
    pub fn names(&self) -> Vec<String> {
        let of_pass = |(index, pass): (usize, &Pass)| {
            let inhibition = (0..pass.coder.inhibition.len()).map(|step| format!("inhibition{step}"));
            let names = ["filters", "analysis", "atoms"].map(String::from).into_iter().chain(inhibition);
            names.map(move |name| format!("pass{index}.{name}"))
        };
        self.passes.iter().enumerate().flat_map(of_pass).collect()
    }

    pub fn to_stored(&self, kind: DictionaryKind) -> Stored {
        let matrices = self.matrices().map(|matrix| ([matrix.rows(), matrix.columns()], matrix.values().to_vec()));
        Stored {
            purpose: kind.purpose().into(),
            layout: serde_json::json!(self.layout()),
            matrices: self.names().into_iter().zip(matrices).collect(),
            ..Stored::default()
        }
    }

    pub fn from_stored(stored: &Stored, kind: DictionaryKind) -> Result<Self, Error> {
        let layout = stored.layout_for(kind.purpose())?;
        let mut dictionary = Self::zeros(&layout).map_err(|cause| Error::Dictionary(cause.to_string()))?;
        if dictionary.has_levels() && kind.purpose() != DictionaryKind::Meshes.purpose() {
            return Err(Error::Dictionary("it has levels, which only denoising meshes can use".into()));
        }
        for (name, matrix) in dictionary.names().iter().zip(dictionary.matrices_mut()) {
            let values = stored.matrix(name, [matrix.rows(), matrix.columns()])?;
            matrix.values_mut().copy_from_slice(values);
        }
        Ok(dictionary)
    }
}
