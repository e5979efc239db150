//! How an operation declares its parameters, and the groups of them that several operations share.

mod conversion;
mod declaration;
mod groups;
mod scope;
mod setting;

pub use conversion::{Conversion, Unit, UpAxis};
pub use declaration::{Kind, Parameter, Parameters, Section, Value};
pub(crate) use declaration::{joined, parameters};
pub use groups::{CameraSettings, Holes, Quality, Side, TeachingSettings};
pub use scope::{Method, Scope};
pub use setting::Setting;
pub(crate) use setting::choices;
