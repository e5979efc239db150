//! The families of clean meshes and their shares of a data pool.

/// The family of triangulations an example belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Origin {
    /// An organic source in its own triangles.
    Organic,
    /// An organic source decimated until its detail is at the scale of an edge.
    Decimated,
    /// An organic source under Loop subdivision: smooth and finely sampled.
    Subdivided,
    /// An organic source on a regular grid, like a stitched scan.
    Gridded,
    /// A generated sphere, torus or blob.
    Smooth,
    /// A machined source, as it is, subdivided or decimated.
    Machined,
    /// A generated solid with a structured triangulation.
    Structured,
    /// A volumetric reconstruction.
    MarchingCubes,
    /// One view from a depth camera, with noise along the view.
    RangeScan,
    /// The same view of a mesh that keeps its own triangles.
    OneView,
    /// A few hundred evenly spaced vertices. Without these, any coarse mesh would pass for clean.
    Coarse,
    /// A coarse model whose facets are meant.
    LowPoly,
}

impl Origin {
    pub const ALL: [Self; 12] = [
        Self::Organic,
        Self::Decimated,
        Self::Subdivided,
        Self::Gridded,
        Self::Smooth,
        Self::Machined,
        Self::Structured,
        Self::MarchingCubes,
        Self::RangeScan,
        Self::OneView,
        Self::Coarse,
        Self::LowPoly,
    ];

    /// Whether every mesh of the family is made of smooth faces that meet at creases.
    pub fn is_machined(self) -> bool {
        matches!(self, Self::Machined | Self::Structured)
    }

    /// Whether the family is seen from one place, along the z axis.
    pub fn has_view(self) -> bool {
        matches!(self, Self::RangeScan | Self::OneView)
    }

    pub(crate) fn percentage(self) -> u32 {
        match self {
            Self::Decimated => 19,
            Self::Machined | Self::Structured => 12,
            Self::RangeScan => 10,
            Self::LowPoly => 8,
            Self::OneView => 7,
            Self::Coarse | Self::Subdivided | Self::MarchingCubes => 6,
            Self::Organic | Self::Smooth => 5,
            Self::Gridded => 4,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_make_a_whole() {
        assert_eq!(Origin::ALL.iter().map(|o| o.percentage()).sum::<u32>(), 100);
    }
}
