//! Where a parameter has an effect: on which kinds of input, with which methods, and in which step.

use scanmend_geometry::InputKind;

use super::choices;

choices! {
    pub enum Method {
        /// The trained one, unless a setting of the published ones is given.
        Auto = "auto",
        Trained = "trained",
        Local = "local",
        Global = "global",
    }
}

/// A set of cases, with one bit for each kind of input, method and step.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Scope(u32);

impl Method {
    pub const NAMED: [(Self, &str); 4] =
        [(Self::Auto, "auto"), (Self::Trained, "trained"), (Self::Local, "local"), (Self::Global, "global")];

    /// The one that a published setting asks for on this kind of input, if no method is named.
    pub fn published_for(kind: InputKind) -> Self {
        [Self::Local, Self::Trained, Self::Global, Self::Global][kind as usize]
    }
}

impl Scope {
    pub const ALL: Self = Self(0xfff_fff);
    pub const MESHES: Self = Self::of_kind(InputKind::Mesh);
    pub const CLOUDS: Self = Self::of_kind(InputKind::Cloud);
    pub const RANGE_SCANS: Self = Self::of_kind(InputKind::RangeScan);
    pub const DEPTH_IMAGES: Self = Self::of_kind(InputKind::DepthImage);
    /// Range scans and depth images.
    pub const GRIDS: Self = Self::RANGE_SCANS.or(Self::DEPTH_IMAGES);
    pub const TRAINED: Self = Self(0x00f_00f);
    pub const LOCAL: Self = Self(0x0f0_0f0);
    pub const GLOBAL: Self = Self(0xf00_f00);
    /// Local and global, which no cloud can use.
    pub const PUBLISHED: Self = Self::LOCAL.or(Self::GLOBAL).and(Self::MESHES.or(Self::GRIDS));
    pub const DENOISING: Self = Self(0x000_fff);
    pub const FILLING: Self = Self(0xfff_000);

    pub const fn of_kind(kind: InputKind) -> Self {
        Self(0x111_111 << kind as u32)
    }

    pub const fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// All that a run on this kind of input may do, with this method.
    pub fn of(kind: InputKind, method: Method) -> Self {
        match method {
            Method::Auto => Self::of(kind, Method::Trained).or(Self::of(kind, Method::published_for(kind))),
            Method::Trained => Self::of_kind(kind).and(Self::TRAINED),
            Method::Local => Self::of_kind(kind).and(Self::LOCAL),
            Method::Global => Self::of_kind(kind).and(Self::GLOBAL),
        }
    }
}
