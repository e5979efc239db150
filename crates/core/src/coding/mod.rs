//! Sparse coding of batches of patch vectors. Nothing here knows of meshes.

mod coder;
mod matrix;
mod product;

pub use coder::{Coder, Codes};
pub use matrix::Matrix;
pub use product::{Factor, multiply, multiply_add};
