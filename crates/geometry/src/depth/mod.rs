//! Depth images and their cameras, and what can be measured in them.

pub mod discontinuities;
mod image;
pub mod mesh;
pub mod noise;
pub mod stripes;

pub use image::{Camera, DepthImage, Grid, Lens, Pinhole};
pub use mesh::to_mesh;
