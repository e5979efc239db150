//! Depth images, the cameras that take them, and the grids of range scans.

use crate::operation::{Kind, parameters};

#[derive(Debug, Clone, PartialEq)]
pub struct DepthImage {
    pub width: usize,
    pub height: usize,
    /// Row by row from the top, in the file's own units. Every hole is NaN.
    pub values: Vec<f32>,
}

/// Which vertex of a range scan each of the scanner's samples gave.
#[derive(Debug, Clone, PartialEq)]
pub struct Grid {
    pub columns: usize,
    pub rows: usize,
    /// Row by row; [`NONE`](crate::geometry::NONE) where there is no sample.
    pub vertices: Vec<u32>,
}

parameters! {
    #[derive(Debug, Clone, Copy, PartialEq)]
    pub struct Camera in Depth {
        /// The depth camera's focal lengths and centre, in pixels; needed to write a depth image as a mesh
        intrinsics("Intrinsics"): Option<[f64; 4]> = Kind::Numbers { parts: &["FX", "FY", "CX", "CY"] },
        /// The length of one unit of depth in the mesh; 0.001 turns millimetres into metres
        depth_unit("Depth unit"): f64 =
            Kind::Number { default: 1.0, least: 1e-12, most: 1e12, usual_most: 1.0, whole: false },
    }
}
