//! Sparse coding of batches of patch vectors. Nothing here knows of meshes.

mod arithmetic;
mod atoms;
mod byte_matrix;
mod fixed_matrix;
pub mod fixed_point;
pub mod lanes;
mod lasso;
mod learning;
mod lista;
mod matrix;
mod packing;
mod processor;
mod product;
mod pursuit;
mod quantised;
pub mod shuffles;
mod weights;

pub use arithmetic::{Arithmetic, Kernel, Precision, Register};
pub use atoms::{Atoms, Code};
pub use byte_matrix::{ByteMatrix, LeftBlock};
pub use learning::improve;
pub use lista::{Coder, Codes, Lista};
pub use matrix::Matrix;
pub use product::{Factor, multiply, multiply_add};
pub use pursuit::{Pursuit, Stop};
pub use quantised::{MemoryOrder, Packed, Quantised};
pub use weights::{Scratch, Weights};
