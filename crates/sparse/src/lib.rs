//! Sparse coding of batches of patch vectors. Nothing here knows of meshes.

mod atoms;
pub mod lanes;
mod lasso;
mod learning;
mod lista;
mod matrix;
mod product;
mod pursuit;
mod quantised;

pub use atoms::{Atoms, Code};
pub use learning::improve;
pub use lista::{Codes, Lista};
pub use matrix::Matrix;
pub use product::{Factor, multiply, multiply_add};
pub use pursuit::{Pursuit, Stop};
pub use quantised::{MemoryOrder, Quantised};
