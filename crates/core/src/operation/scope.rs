//! Where a parameter has an effect: on which kinds of input, with which methods, and in which step.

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

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum InputKind {
    Mesh,
    Cloud,
    RangeScan,
    DepthImage,
}

/// A set of cases, with one bit for each kind of input, method and step.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Scope(u32);

impl Method {
    pub const NAMED: [(Self, &str); 4] =
        [(Self::Auto, "auto"), (Self::Trained, "trained"), (Self::Local, "local"), (Self::Global, "global")];
}

impl InputKind {
    pub const ALL: [Self; 4] = [Self::Mesh, Self::Cloud, Self::RangeScan, Self::DepthImage];

    pub fn name(self) -> &'static str {
        ["mesh", "point cloud", "range scan", "depth image"][self as usize]
    }

    /// The method that a published setting asks for, if no method is named.
    pub fn published_method(self) -> Method {
        [Method::Local, Method::Trained, Method::Global, Method::Global][self as usize]
    }

    pub const fn scope(self) -> Scope {
        Scope(0x111_111 << self as u32)
    }
}

impl Scope {
    pub const ALL: Self = Self(0xfff_fff);
    pub const MESHES: Self = InputKind::Mesh.scope();
    pub const CLOUDS: Self = InputKind::Cloud.scope();
    pub const RANGE_SCANS: Self = InputKind::RangeScan.scope();
    pub const DEPTH_IMAGES: Self = InputKind::DepthImage.scope();
    /// Range scans and depth images.
    pub const GRIDS: Self = Self::RANGE_SCANS.or(Self::DEPTH_IMAGES);
    pub const TRAINED: Self = Self(0x00f_00f);
    pub const LOCAL: Self = Self(0x0f0_0f0);
    pub const GLOBAL: Self = Self(0xf00_f00);
    /// Local and global, which no cloud can use.
    pub const PUBLISHED: Self = Self::LOCAL.or(Self::GLOBAL).and(Self::MESHES.or(Self::GRIDS));
    pub const DENOISING: Self = Self(0x000_fff);
    pub const FILLING: Self = Self(0xfff_000);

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
            Method::Auto => Self::of(kind, Method::Trained).or(Self::of(kind, kind.published_method())),
            Method::Trained => kind.scope().and(Self::TRAINED),
            Method::Local => kind.scope().and(Self::LOCAL),
            Method::Global => kind.scope().and(Self::GLOBAL),
        }
    }
}
