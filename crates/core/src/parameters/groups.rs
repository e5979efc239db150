//! Parameters that several operations take.

use scanmend_geometry::depth::Camera;

use super::{Kind, parameters};
use crate::stored::Stored;

parameters! {
    /// Which holes to fill.
    #[derive(Debug, Clone)]
    pub struct Holes in Main {
        /// Leave holes that are wider than this; in a depth image it is in pixels
        max_size("Largest hole"): Option<f64> = Kind::Length,
        /// Close the outer border of an open scan too, with a flat base; fail if an opening stays
        all("Close everything"): bool = Kind::Flag,
        /// Put the new faces in a group of this name
        group("Group" for Scope::MESHES.or(Scope::RANGE_SCANS)): Option<String> = Kind::Name,
    }
}

parameters! {
    #[derive(Debug, Clone, Copy, PartialEq)]
    pub struct CameraSettings in Depth for (Scope::DEPTH_IMAGES) {
        /// The depth camera's focal lengths and centre, in pixels; needed to write a depth image as a mesh
        intrinsics("Intrinsics"): Option<[f64; 4]> = Kind::Numbers { parts: &["FX", "FY", "CX", "CY"] },
        /// The length of one unit of depth in the mesh; 0.001 turns millimetres into metres
        depth_unit("Depth unit"): f64 =
            Kind::Number { default: 1.0, least: 1e-12, most: 1e12, usual_most: 1.0, whole: false },
    }
}

parameters! {
    /// How the denoiser is taught a scanner's noise.
    #[derive(Debug, Clone)]
    pub struct TeachingSettings in Main for (Scope::MESHES) {
        /// How long to teach; the default takes a few minutes
        steps("Steps"): usize = Kind::Number { default: 700.0, least: 1.0, most: 1e6, usual_most: 3000.0, whole: true },
        /// The same scans, settings and seed give the same dictionary
        seed("Seed"): usize = Kind::Number { default: 0.0, least: 0.0, most: 1e9, usual_most: 100.0, whole: true },
        /// A dictionary to start from, in place of the built-in one
        dictionary("Dictionary"): Option<Stored> = Kind::File,
    }
}

impl From<CameraSettings> for Camera {
    fn from(CameraSettings { intrinsics, depth_unit }: CameraSettings) -> Self {
        Self { intrinsics, depth_unit }
    }
}

parameters! {
    /// Which side of a cloud's surface is its front.
    #[derive(Debug, Clone)]
    pub struct Side in Cloud for (Scope::CLOUDS) {
        /// Where the scanner stood; without it, the file's normals or poses tell the side, or else the points do
        viewpoint("Viewpoint"): Option<[f64; 3]> = Kind::Numbers { parts: &["X", "Y", "Z"] },
        /// Turn over the faces, or the normals if they are asked for
        flip("Flip"): bool = Kind::Flag,
    }
}

super::choices! {
    pub enum Quality {
        Normal = "normal",
        Fast = "fast",
        Best = "best",
    }
}
