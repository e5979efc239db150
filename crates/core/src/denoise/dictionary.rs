//! The learned matrices, and their file format.
//!
//! A file is a safetensors archive of half-precision matrices, with a JSON header under one
//! metadata key. `docs/training.md` describes it.

use std::collections::HashMap;

use half::f16;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use super::Note;
use super::batch::{Decoded, PatchVector};
use crate::Error;
use crate::coding::{Coder, Matrix};
use crate::lanes::LANES;
use crate::operation::{Kind, Parameter, Setting, Value};
use crate::patch::{FEATURES, Reach};

pub(super) static BUILT_IN: &[u8] = include_bytes!("../../dictionaries/mesh.safetensors");

const HEADER_KEY: &str = "scanmend";
/// Covers the meaning of every feature and field too: a change to those needs a new version.
const FORMAT_VERSION: u32 = 1;
const PURPOSE: &str = "denoise meshes";

/// One round of cut, code, reproject and merge.
#[derive(Debug, Clone, PartialEq)]
pub struct Pass {
    pub reach: Reach,
    /// Features × note width: how each member of a patch responds to its features.
    pub filters: Matrix,
    pub coder: Coder,
}

/// What [`denoise`](super::denoise) has learned: the matrices of each pass.
#[derive(Debug, Clone, PartialEq)]
pub struct Dictionary {
    pub passes: Vec<Pass>,
}

/// The sizes of a dictionary.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    /// One for each pass.
    pub reaches: Vec<Reach>,
    /// In each pass; a multiple of 16.
    pub atoms: usize,
    /// Shrinkage steps in each pass.
    pub steps: usize,
}

#[derive(Serialize, Deserialize)]
struct Header {
    version: u32,
    purpose: String,
    #[serde(default)]
    layout: serde_json::Value,
}

impl Layout {
    pub fn check(&self) -> Result<(), Error> {
        let refuse = |name, range: &str, value: usize| Err(Error::out_of_range(name, range, value as f64));
        if !(1..=32).contains(&self.reaches.len()) {
            refuse("passes", "from 1 to 32", self.reaches.len())
        } else if !(1..=512).contains(&self.atoms) || !self.atoms.is_multiple_of(LANES) {
            refuse("atoms", "a multiple of 16, up to 512", self.atoms)
        } else if !(1..=8).contains(&self.steps) {
            refuse("shrinkage steps", "from 1 to 8", self.steps)
        } else {
            Ok(())
        }
    }
}

impl Setting for Option<Dictionary> {
    fn default_of(_: Kind) -> Self {
        None
    }

    fn from_value(parameter: &Parameter, value: Value) -> Result<Self, Error> {
        let Value::File(bytes) = value else { return Err(parameter.wrong_kind()) };
        Dictionary::from_bytes(bytes).map(Some)
    }
}

impl Dictionary {
    /// The dictionary that ships with scanmend.
    pub fn built_in() -> Self {
        Self::from_bytes(BUILT_IN).expect("the built-in dictionary is sound")
    }

    /// A dictionary that changes nothing.
    pub fn zeros(layout: &Layout) -> Result<Self, Error> {
        layout.check()?;
        let pass = |&reach| Pass {
            reach,
            filters: Matrix::zeros(FEATURES, Note::WIDTH),
            coder: Coder {
                analysis: Matrix::zeros(PatchVector::WIDTH, layout.atoms),
                inhibition: vec![Matrix::zeros(layout.atoms, layout.atoms); layout.steps - 1],
                atoms: Matrix::zeros(layout.atoms, Decoded::WIDTH),
            },
        };
        Ok(Self { passes: layout.reaches.iter().map(pass).collect() })
    }

    pub fn layout(&self) -> Layout {
        let coder = &self.passes[0].coder;
        Layout {
            reaches: self.passes.iter().map(|pass| pass.reach).collect(),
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

    pub fn to_bytes(&self) -> Vec<u8> {
        let halves = |matrix: &Matrix| matrix.values().iter().flat_map(|&x| f16::from_f32(x).to_le_bytes()).collect();
        let data: Vec<Vec<u8>> = self.matrices().map(halves).collect();
        let views = self.matrices().zip(&data).map(|(matrix, bytes)| {
            TensorView::new(Dtype::F16, vec![matrix.rows(), matrix.columns()], bytes).expect("the shape fits the data")
        });
        let header =
            Header { version: FORMAT_VERSION, purpose: PURPOSE.into(), layout: serde_json::json!(self.layout()) };
        let metadata = HashMap::from([(HEADER_KEY.into(), serde_json::json!(header).to_string())]);
        safetensors::serialize(self.names().into_iter().zip(views), Some(metadata)).expect("the views are sound")
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Self::parse(bytes).map_err(Error::Dictionary)
    }

    fn parse(bytes: &[u8]) -> Result<Self, String> {
        let damaged = |cause| format!("it is damaged, or another kind of file ({cause})");
        let (_, metadata) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
        let header = metadata.metadata().as_ref().and_then(|keys| keys.get(HEADER_KEY));
        let bad_header = |cause| format!("its header is damaged ({cause})");
        let header: Header =
            serde_json::from_str(header.ok_or("`scanmend train` did not write it")?).map_err(bad_header)?;
        if header.version != FORMAT_VERSION {
            return Err(format!(
                "its format version is {}, and this scanmend reads version {FORMAT_VERSION}",
                header.version
            ));
        }
        if header.purpose != PURPOSE {
            return Err(format!("its purpose is {:?}, not {PURPOSE:?}", header.purpose));
        }
        let layout = serde_json::from_value(header.layout).map_err(bad_header)?;
        let mut dictionary = Self::zeros(&layout).map_err(|cause| cause.to_string())?;
        let archive = SafeTensors::deserialize(bytes).map_err(damaged)?;
        for (name, matrix) in dictionary.names().iter().zip(dictionary.matrices_mut()) {
            let view = archive.tensor(name).map_err(damaged)?;
            if view.dtype() != Dtype::F16 || view.shape() != [matrix.rows(), matrix.columns()] {
                return Err(format!("{name} has the wrong shape or type"));
            }
            for (value, &half) in matrix.values_mut().iter_mut().zip(view.data().as_chunks().0) {
                *value = f16::from_le_bytes(half).to_f32();
            }
            if !matrix.values().iter().all(|value| value.is_finite()) {
                return Err(format!("{name} holds NaN or infinity"));
            }
        }
        Ok(dictionary)
    }
}
