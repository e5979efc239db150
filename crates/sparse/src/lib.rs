//! Sparse coding of batches of patch vectors. Nothing here knows of meshes.

mod arithmetic;
mod atoms;
pub mod lanes;
mod lasso;
mod learning;
mod lista;
mod matrix;
mod processor;
mod product;
mod pursuit;
mod quantised;
pub mod shuffles;

pub use arithmetic::{Arithmetic, Kernel, Precision, Register};
pub use atoms::{Atoms, Code};
pub use learning::improve;
pub use lista::{Coder, Codes, Lista};
pub use matrix::Matrix;
pub use product::{Factor, multiply, multiply_add};
pub use pursuit::{Pursuit, Stop};
pub use quantised::{MemoryOrder, Packed, Quantised};
