//! The file that holds a dictionary of any kind.
//!
//! It is a safetensors archive of half-precision matrices, with a JSON header under one metadata
//! key. `docs/training.md` describes it.

use std::collections::{BTreeMap, HashMap};

use half::f16;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use scanmend_geometry::Error;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const HEADER_KEY: &str = "scanmend";
/// Covers the meaning of every feature and field too: a change to those needs a new version.
/// Version 2 adds levels to a layout, and its passes may run in 8-bit integers.
const FORMAT_VERSION: u32 = 2;

#[derive(Debug, Clone, PartialEq)]
pub struct Stored {
    pub version: u32,
    /// What the dictionary is for, such as "denoise meshes".
    pub purpose: String,
    /// Its sizes and settings, in a form that depends on the purpose.
    pub layout: serde_json::Value,
    /// Each matrix's rows and columns, and its finite values row by row.
    pub matrices: BTreeMap<String, ([usize; 2], Vec<f32>)>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    version: u32,
    purpose: String,
    #[serde(default)]
    layout: serde_json::Value,
}

impl Default for Stored {
    fn default() -> Self {
        Self { version: FORMAT_VERSION, purpose: String::new(), layout: Default::default(), matrices: BTreeMap::new() }
    }
}

impl Stored {
    pub fn to_bytes(&self) -> Vec<u8> {
        let halves =
            |(_, values): &(_, Vec<f32>)| values.iter().flat_map(|&x| f16::from_f32(x).to_le_bytes()).collect();
        let data: Vec<Vec<u8>> = self.matrices.values().map(halves).collect();
        let views = self.matrices.iter().zip(&data).map(|((name, (shape, _)), bytes)| {
            (name, TensorView::new(Dtype::F16, shape.into(), bytes).expect("the shape fits the data"))
        });
        let header = Header { version: self.version, purpose: self.purpose.clone(), layout: self.layout.clone() };
        let metadata = HashMap::from([(HEADER_KEY.into(), serde_json::json!(header).to_string())]);
        safetensors::serialize(views, Some(metadata)).expect("the views are sound")
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Self::parse(bytes).map_err(Error::Dictionary)
    }

    fn parse(bytes: &[u8]) -> Result<Self, String> {
        let damaged = |cause| format!("it is damaged, or another kind of file ({cause})");
        let (_, metadata) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
        let header = metadata.metadata().as_ref().and_then(|keys| keys.get(HEADER_KEY));
        let Header { version, purpose, layout } =
            serde_json::from_str(header.ok_or("scanmend did not write it")?).map_err(bad_header)?;
        if !(1..=FORMAT_VERSION).contains(&version) {
            return Err(format!(
                "its format version is {version}, and this scanmend reads up to version {FORMAT_VERSION}"
            ));
        }
        let mut matrices = BTreeMap::new();
        for (name, view) in SafeTensors::deserialize(bytes).map_err(damaged)?.tensors() {
            let (Dtype::F16, &[rows, columns]) = (view.dtype(), view.shape()) else {
                return Err(format!("{name} has the wrong shape or type"));
            };
            let values: Vec<f32> =
                view.data().as_chunks().0.iter().map(|&half| f16::from_le_bytes(half).to_f32()).collect();
            if !values.iter().all(|value| value.is_finite()) {
                return Err(format!("{name} holds NaN or infinity"));
            }
            matrices.insert(name, ([rows, columns], values));
        }
        Ok(Self { version, purpose, layout, matrices })
    }

    /// The layout, if the dictionary is for `purpose`.
    pub fn layout_for<Layout: DeserializeOwned>(&self, purpose: &str) -> Result<Layout, Error> {
        if self.purpose != purpose {
            return Err(Error::Dictionary(format!("its purpose is {:?}, not {purpose:?}", self.purpose)));
        }
        Layout::deserialize(&self.layout).map_err(|cause| Error::Dictionary(bad_header(cause)))
    }

    /// The values of a matrix that must have `shape`.
    pub fn matrix(&self, name: &str, shape: [usize; 2]) -> Result<&[f32], Error> {
        match self.matrices.get(name) {
            Some((found, values)) if *found == shape => Ok(values),
            Some(_) => Err(Error::Dictionary(format!("{name} has the wrong shape or type"))),
            None => Err(Error::Dictionary(format!("it is damaged: {name} is missing"))),
        }
    }
}

fn bad_header(cause: serde_json::Error) -> String {
    format!("its header is damaged ({cause})")
}
