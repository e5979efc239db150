//! Sparse coding of batches of patch vectors. Nothing here knows of meshes.

mod atoms;
mod coder;
mod lasso;
mod learning;
mod matrix;
mod narrow;
mod product;
mod pursuit;

pub use atoms::{Atoms, Code};
pub use coder::{Coder, Codes};
pub use learning::improve;
pub use matrix::Matrix;
pub use narrow::{Lying, Narrow};
pub use product::{Factor, multiply, multiply_add};
pub use pursuit::{Pursuit, Stop};
