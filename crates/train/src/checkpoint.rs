//! A learner's whole state in a file, so that a stopped run goes on to the same result.

use std::collections::HashMap;
use std::path::Path;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use scanmend_core::model::Dictionary;
use scanmend_sparse::Matrix;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::synthesis::Shape;

const HEADER_KEY: &str = "scanmend checkpoint";
const FORMAT_VERSION: u32 = 1;

/// All that decides a run's result.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub purpose: String,
    pub layout: serde_json::Value,
    pub steps: usize,
    pub seed: u64,
    /// A fingerprint of the meshes, and of any weights that the run starts from.
    pub shapes: u64,
}

/// What a learner knows besides its matrices.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Progress {
    pub steps: usize,
    /// A running mean of the samples' clipped gradient lengths.
    pub typical_gradient: f32,
}

#[derive(Serialize, Deserialize)]
struct Header {
    version: u32,
    run: Run,
    progress: Progress,
}

/// FNV-1a over whole words. The standard hasher may change between Rust releases.
fn hash(words: impl Iterator<Item = u64>) -> u64 {
    words.fold(0xcbf2_9ce4_8422_2325, |hash, word| (hash ^ word).wrapping_mul(0x0100_0000_01b3).rotate_left(5))
}

pub fn fingerprint<'a>(shapes: impl IntoIterator<Item = &'a Shape>) -> u64 {
    hash(shapes.into_iter().flat_map(|shape| {
        let coordinates = shape.positions.iter().flatten().map(|x| x.to_bits());
        coordinates.chain(shape.triangles.as_flattened().iter().map(|&vertex| vertex.into()))
    }))
}

pub fn fingerprint_of_weights(dictionary: &Dictionary) -> u64 {
    hash(dictionary.matrices().flat_map(Matrix::values).map(|weight| weight.to_bits().into()))
}

pub fn save<'a>(
    path: &Path,
    run: &Run,
    progress: Progress,
    matrices: impl Iterator<Item = &'a mut Matrix>,
) -> Result<(), Error> {
    let header = Header { version: FORMAT_VERSION, run: run.clone(), progress };
    let views = matrices.enumerate().map(|(index, matrix)| {
        let view =
            TensorView::new(Dtype::F32, vec![matrix.rows(), matrix.columns()], bytemuck::cast_slice(matrix.values()));
        (index.to_string(), view.expect("the shape fits the data"))
    });
    let metadata = HashMap::from([(HEADER_KEY.into(), serde_json::json!(header).to_string())]);
    let bytes = safetensors::serialize(views, Some(metadata)).expect("the views are sound");
    Ok(scanmend_io::replace_file(path, &bytes, &|| false)?)
}

fn header(bytes: &[u8]) -> Option<Header> {
    serde_json::from_str(SafeTensors::read_metadata(bytes).ok()?.1.metadata().as_ref()?.get(HEADER_KEY)?).ok()
}

/// The run that is saved at `path`, if one is.
pub fn saved_run(path: &Path) -> Option<Run> {
    Some(header(&std::fs::read(path).ok()?)?.run)
}

/// Puts the matrices of a new learner for `run` into the state that `path` holds.
pub fn restore<'a>(path: &Path, run: &Run, matrices: impl Iterator<Item = &'a mut Matrix>) -> Result<Progress, Error> {
    let refuse = |cause: String| Error::Checkpoint { path: path.into(), cause };
    let damaged = || refuse("it is damaged, or not a checkpoint".into());
    let bytes = std::fs::read(path).map_err(|cause| refuse(cause.to_string()))?;
    let header = header(&bytes).ok_or_else(damaged)?;
    if header.version != FORMAT_VERSION {
        return Err(refuse(format!("its format version is {}, not {FORMAT_VERSION}", header.version)));
    }
    if header.run != *run {
        let Run { steps, seed, .. } = header.run;
        return Err(refuse(format!("it is from a run with other meshes or settings ({steps} steps, seed {seed})")));
    }
    let archive = SafeTensors::deserialize(&bytes).map_err(|_| damaged())?;
    for (index, matrix) in matrices.enumerate() {
        let target: &mut [u8] = bytemuck::cast_slice_mut(matrix.values_mut());
        let view = archive.tensor(&index.to_string()).ok().filter(|view| view.data().len() == target.len());
        target.copy_from_slice(view.ok_or_else(damaged)?.data());
    }
    Ok(header.progress)
}
