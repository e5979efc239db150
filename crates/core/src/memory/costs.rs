//! The bytes that each kind of work takes at its peak, on top of its input. All are measured.

use scanmend_geometry::depth::DepthImage;
use scanmend_geometry::{Input, InputKind};

/// The passes see so many vertices at a time, and need about 550 bytes for each. Half as many would
/// take an eighth longer, for their halos.
pub const TILE_VERTICES: usize = 1 << 20;

/// Each element of a result, with its attributes and its bytes in a file.
pub const NEW_TRIANGLE: f64 = 160.0;
pub const NEW_POINT: f64 = 200.0;
pub const NEW_GRID_VERTEX: f64 = 300.0;
pub const NEW_PIXEL: f64 = 30.0;
/// While the patch of a hole is shaped.
pub const NEW_PATCH_VERTEX: f64 = 1000.0;
/// While the vertices at one position are found.
pub const WELDED_VERTEX: f64 = 16.0;
/// A vertex that shares its position with another, and so is only carried along.
const SPARE_VERTEX: f64 = 80.0;
/// The panels of a preview.
pub const PREVIEW: f64 = 60e6;

/// What a run takes whatever its input: a dictionary, and each thread's buffers.
pub fn overhead(threads: usize) -> f64 {
    16e6 + 2e6 * threads as f64
}

/// What a training run takes besides its meshes: weights, and each thread's example and gradients.
pub fn training(threads: usize) -> f64 {
    60e6 + 40e6 * threads as f64
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Size {
    pub kind: InputKind,
    /// Vertices, points or pixels. A mesh has at least one for two triangles.
    pub elements: f64,
    /// Further vertices, which are known to repeat a position.
    pub spares: f64,
}

impl Size {
    pub fn new(kind: InputKind, elements: usize) -> Self {
        Self { kind, elements: elements as f64, spares: 0.0 }
    }

    pub fn of(input: &Input) -> Self {
        let cells = input.grid.filter(|_| input.is_range_scan()).map_or(0, |grid| grid.vertices.len());
        Self::new(input.kind(), input.positions.len().max(input.triangles.len() / 2).max(cells))
    }

    pub fn of_image(image: &DepthImage) -> Self {
        Self::new(InputKind::DepthImage, image.values.len())
    }

    pub fn times(self, growth: f64) -> Self {
        Self { elements: self.elements * growth, spares: self.spares * growth, ..self }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Work {
    /// The result is the input.
    Copy,
    Denoise,
    DenoiseBest,
    /// The local and global methods, and learning for them.
    Published,
    /// Without the patches, whose size only the holes can tell.
    Fill,
    /// Without the result.
    Upsample,
    Reconstruct,
    /// Without the caps of what it cuts out.
    Repair,
    Simplify,
    /// What an operation that adds elements holds of them, by the size of its result.
    Upsampled,
    /// The same for an image, by the local and global methods.
    UpsampledByPublished,
    Inspect,
    /// For one of the two sides.
    Compare,
    /// Without the panels, by the size of the result.
    Draw,
}

impl Work {
    pub fn bytes(self, size: Size) -> f64 {
        use InputKind::*;
        const TILE: f64 = TILE_VERTICES as f64;
        // For each element; then more, for as many as the passes work on at once.
        let (each, in_tile, tile) = match (self, size.kind) {
            (Self::Copy | Self::Draw, DepthImage) => (20.0, 0.0, 0.0),
            (Self::Copy, Mesh) => (80.0, 0.0, 0.0),
            (Self::Copy | Self::Draw, _) => (40.0, 0.0, 0.0),
            (Self::Upsampled, DepthImage) => (NEW_PIXEL, 0.0, 0.0),
            (Self::UpsampledByPublished, _) => (70.0, 0.0, 0.0),
            (Self::Upsampled, Mesh) => (2.0 * NEW_TRIANGLE, 0.0, 0.0),
            (Self::Upsampled, Cloud) => (NEW_POINT, 0.0, 0.0),
            (Self::Upsampled, RangeScan) => (NEW_GRID_VERTEX, 0.0, 0.0),
            (Self::Inspect, DepthImage) | (Self::Reconstruct, DepthImage) | (Self::Fill, Cloud) => (0.0, 0.0, 0.0),
            (Self::Inspect, Mesh) => (380.0, 0.0, 0.0),
            (Self::Repair, Mesh) => (560.0, 0.0, 0.0),
            (Self::Repair, _) => (0.0, 0.0, 0.0),
            // A small mesh is fitted to more points for each vertex.
            (Self::Simplify, Mesh) => (900.0, 1800.0, 12_500.0),
            (Self::Simplify, _) => (0.0, 0.0, 0.0),
            (Self::Fill, Mesh) => (380.0, 0.0, 0.0),
            (Self::Inspect, _) => (70.0, 0.0, 0.0),
            (Self::Compare, DepthImage) => (4.0, 0.0, 0.0),
            (Self::Compare, Mesh) => (900.0, 0.0, 0.0),
            (Self::Compare, _) => (170.0, 0.0, 0.0),
            (Self::Reconstruct, _) => (450.0, 550.0, TILE),
            (_, DepthImage) => (160.0, 0.0, 0.0),
            (_, RangeScan) => (320.0, 0.0, 0.0),
            (Self::Upsample, Cloud) => (1000.0, 250.0, TILE),
            (_, Cloud) => (330.0, 670.0, TILE),
            // The passes run on the halved mesh, which has four vertices for each.
            (Self::Upsample, Mesh) => (1100.0, 2200.0, TILE / 4.0),
            (Self::Published, Mesh) => (450.0, 0.0, 0.0),
            (Self::Denoise, Mesh) => (320.0, 550.0, TILE),
            (Self::DenoiseBest, Mesh) => (320.0, 750.0, TILE),
        };
        each * size.elements + in_tile * size.elements.min(tile) + SPARE_VERTEX * size.spares
    }
}
