//! The kinds of trained dictionary, each with the one that ships. `docs/training.md` gives their recipes.

use scanmend_geometry::Error;

use crate::stored::Stored;

macro_rules! kinds {
    ($($(#[doc = $help:literal])+ $variant:ident = $name:literal, for $purpose:literal, in $weights:ident;)+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum DictionaryKind {
            $($(#[doc = $help])+ $variant,)+
        }

        impl DictionaryKind {
            pub const ALL: [Self; [$($name),+].len()] = [$(Self::$variant),+];

            /// What users know it by.
            pub fn name(self) -> &'static str {
                [$($name),+][self as usize]
            }

            pub fn help(self) -> &'static str {
                [$(concat!($($help),+)),+][self as usize].trim_ascii()
            }

            /// As a file says it. Kinds with one purpose can stand in for each other.
            pub fn purpose(self) -> &'static str {
                [$($purpose),+][self as usize]
            }

            /// The file that ships with scanmend.
            pub fn built_in(self) -> &'static [u8] {
                [$($weights),+][self as usize]
            }
        }
    };
}

static MESH: &[u8] = include_bytes!("../dictionaries/mesh.safetensors");
static FAST: &[u8] = include_bytes!("../dictionaries/fast.safetensors");
static CLOUD: &[u8] = include_bytes!("../dictionaries/cloud.safetensors");
static HOLES: &[u8] = include_bytes!("../dictionaries/holes.safetensors");
static UPSAMPLING: &[u8] = include_bytes!("../dictionaries/upsampling.safetensors");
static DEPTH: &[u8] = include_bytes!("../dictionaries/depth.safetensors");

kinds! {
    /// Denoise meshes
    Meshes = "meshes", for "denoise meshes", in MESH;
    /// Denoise meshes with a small dictionary, as --quality fast does
    Fast = "fast", for "denoise meshes", in FAST;
    /// Denoise meshes with five more passes than the built-in dictionary has
    Best = "best", for "denoise meshes", in MESH;
    /// Denoise point clouds
    Clouds = "clouds", for "denoise clouds", in CLOUD;
    /// Fill holes in meshes
    Holes = "holes", for "fill holes", in HOLES;
    /// Upsample meshes
    Upsampling = "upsampling", for "upsample meshes", in UPSAMPLING;
    /// Restore and upsample depth images
    Depth = "depth", for "restore depth images", in DEPTH;
}

impl DictionaryKind {
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    /// What `parse` makes of the user's dictionary, or without one of the built-in.
    pub fn load<T>(self, given: Option<&Stored>, parse: impl Fn(&Stored) -> Result<T, Error>) -> Result<T, Error> {
        given.map_or_else(|| parse(&Stored::from_bytes(self.built_in())?), &parse)
    }
}
