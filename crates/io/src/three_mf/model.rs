//! One model of a package: its objects, their properties, and the build.

use std::ops::Range;

use foldhash::HashMap;

use crate::{attributes::ABSENT, vector::Vector};

#[derive(Default)]
pub(super) struct Model {
    /// Its entry in the package.
    pub entry: usize,
    pub xml: String,
    /// In metres.
    pub unit: f64,
    pub decimals: i32,
    pub objects: Vec<Object>,
    pub object_by_id: HashMap<u32, usize>,
    pub groups: HashMap<u32, Group>,
    /// The name of each texture's entry, by its id.
    pub textures: HashMap<u32, String>,
    pub items: Vec<Reference>,
    pub has_metadata: bool,
}

#[derive(Default)]
pub(super) struct Object {
    pub id: u32,
    pub name: Option<String>,
    pub span: Range<usize>,
    /// The group and the index of the property of triangles that name none.
    pub property: [u32; 2],
    /// Whether it is a slicer's modifier, or has beams or displacement that rest on its vertices.
    pub is_special: bool,
    pub components: Vec<Reference>,
    pub vertices: Vec<(Vector, Range<usize>)>,
    pub triangles: Vec<Triangle>,
    /// What lies within its `vertices` and its `triangles`.
    pub lists: [Range<usize>; 2],
    pub sets: Vec<TriangleSet>,
}

pub(super) struct Triangle {
    pub vertices: [u32; 3],
    /// `pid`, `p1`, `p2` and `p3`, or [`ABSENT`].
    pub properties: [u32; 4],
    pub span: Range<usize>,
}

pub(super) struct TriangleSet {
    pub tag: Range<usize>,
    pub end: usize,
    /// The first and last triangle of each run.
    pub runs: Vec<[u32; 2]>,
}

/// A component, or an item of the build.
pub(super) struct Reference {
    pub id: u32,
    /// Of the model that has the object, if that is another.
    pub path: Option<String>,
    /// Three numbers for each axis, and three for the origin.
    pub transform: [f64; 12],
    pub span: Range<usize>,
}

/// Properties that triangles refer to by index.
#[derive(Default)]
pub(super) struct Group {
    pub kind: GroupKind,
    /// Red, green, blue and opacity as sRGB, or u and v.
    pub values: Vec<[f64; 4]>,
    /// Of base materials.
    pub names: Vec<String>,
    /// For each entry of layers, its index into each layer's group.
    pub indices: Vec<Vec<u32>>,
    /// Its last entry, and where that ends.
    pub last: (Range<usize>, usize),
}

#[derive(Default, PartialEq)]
pub(super) enum GroupKind {
    #[default]
    Mixtures,
    Materials,
    Colours,
    Coordinates {
        texture: u32,
    },
    Layers {
        groups: Vec<u32>,
    },
}

impl Object {
    /// A triangle's group, and each corner's index there.
    pub fn properties(&self, triangle: &Triangle) -> (u32, [u32; 3]) {
        match triangle.properties {
            [_, ABSENT, ..] => (self.property[0], [self.property[1]; 3]),
            [group, indices @ ..] => {
                let group = if group == ABSENT { self.property[0] } else { group };
                (group, indices.map(|index| if index == ABSENT { indices[0] } else { index }))
            }
        }
    }
}
