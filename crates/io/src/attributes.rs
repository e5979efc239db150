//! What a mesh carries besides positions and faces, in a form that no format owns.

use std::{collections::BTreeSet, path::PathBuf};

pub(crate) use scanmend_geometry::Attribute;

use crate::{
    change::Change,
    folder::{Folder, Found, PICTURES},
    mesh::Mesh,
    normals,
    polygons::Polygons,
    vector::Vector,
};

/// Marks a corner or a face that has no value.
pub(crate) const ABSENT: u32 = scanmend_geometry::NONE;

/// A named number for each vertex, such as an intensity or a class.
pub(crate) struct Field {
    pub name: String,
    pub values: Vec<f64>,
}

impl Field {
    /// Whether this is the field that other programs call `name`, which is in lower case.
    pub fn is(&self, name: &str) -> bool {
        let own = self.name.to_ascii_lowercase();
        own.strip_prefix("scalar_").unwrap_or(&own) == name
    }
}

/// Whether a new vertex may take a mean of these values. Labels, counts and times are copied.
pub(crate) fn is_smooth(name: &str, values: &[f64]) -> bool {
    const MEASURES: &[&str] =
        &["red", "green", "blue", "alpha", "r", "g", "b", "a", "u", "v", "s", "t", "quality", "confidence", "weight"];
    let name = name.to_ascii_lowercase();
    let is_measure = MEASURES.contains(&name.rsplit('_').next().unwrap_or_default()) || name.contains("intensity");
    // The Point Cloud Library packs three channels into the bits of one number.
    let is_label = name.contains("time") || name.starts_with("rgb");
    is_measure || !is_label && values.iter().any(|value| value.is_finite() && value.fract() != 0.0)
}

/// Things that faces share, such as materials.
pub(crate) struct Shared<T> {
    pub items: Vec<T>,
    pub of_face: Vec<u32>,
}

impl<T> Shared<T> {
    /// `None` if no face has any.
    pub fn new(items: Vec<T>, of_face: Vec<u32>) -> Option<Self> {
        of_face.iter().any(|&item| item != ABSENT).then_some(Self { items, of_face })
    }

    fn follow(self, change: &Change) -> Self {
        Self { of_face: change.carry_faces(&self.of_face, ABSENT), ..self }
    }
}

/// The part of a material that all formats with materials agree on.
pub(crate) struct Material {
    pub name: String,
    /// Linear red, green and blue, and opacity.
    pub colour: [f64; 4],
    pub texture: Option<Texture>,
}

#[derive(PartialEq)]
pub(crate) enum Texture {
    /// As written in a file that lies in the subfolder `base` of the model's.
    Named {
        base: PathBuf,
        name: Vec<u8>,
    },
    Embedded {
        bytes: Vec<u8>,
        extension: &'static str,
    },
}

impl Texture {
    /// Its content and extension, if it is embedded or the model's own file.
    pub fn load(&self, folder: &Folder) -> Option<(Vec<u8>, String)> {
        match self {
            Self::Embedded { bytes, extension } => Some((bytes.clone(), (*extension).into())),
            Self::Named { base, name } => {
                let Found::Own(file) = folder.find(base, name, PICTURES)? else { return None };
                Some((folder.load(&file).ok()?.into_owned(), file.extension()?.to_string_lossy().to_lowercase()))
            }
        }
    }
}

/// What a conversion carries from one format to another.
#[derive(Default)]
pub(crate) struct Attributes {
    /// Red, green and blue of each vertex, from 0 to 1. A reader gives NaN for a missing one.
    /// Readers and writers have them in their own format's space.
    pub colours: Option<Vec<Vector>>,
    pub face_colours: Option<Vec<Vector>>,
    pub fields: Vec<Field>,
    /// From the texture's lower left corner.
    pub uvs: Option<Attribute<[f64; 2]>>,
    pub normals: Option<Attribute<Vector>>,
    pub groups: Option<Shared<String>>,
    pub materials: Option<Shared<Material>>,
    /// The map projection, as well-known text or a name such as `EPSG:32633`.
    pub projection: Option<String>,
    /// Names, for the user, of what the source holds and the target will not.
    pub left_out: BTreeSet<String>,
}

impl Attributes {
    /// Those of an operation's result.
    pub fn follow(mut self, change: &Change) -> Self {
        if change.is_remeshed() {
            let lost = [
                ("UVs", self.uvs.take().is_some()),
                ("normals", self.normals.take().is_some()),
                ("face colours", self.face_colours.take().is_some()),
                ("materials", self.materials.take().is_some()),
                ("groups", self.groups.take().is_some()),
            ];
            lost.into_iter().filter(|(_, was_there)| *was_there).for_each(|(name, _)| self.leave_out(name));
        }
        self.normals = normals::follow(self.normals.as_ref(), change);
        if change.remap.is_some() {
            self.colours = self.colours.map(|colours| change.carry_known(&colours));
        }
        self.colours.iter_mut().flatten().filter(|colour| colour[0].is_nan()).for_each(|colour| *colour = WHITE);
        if change.remap.is_none() {
            return self;
        }
        self.face_colours = self.face_colours.map(|colours| change.carry_faces(&colours, WHITE));
        for Field { name, values } in &mut self.fields {
            let copied = || change.vertices().map(|vertex| values[change.source(vertex)]).collect();
            *values = change.mix(name, values).unwrap_or_else(copied);
        }
        self.uvs = self.uvs.map(|uvs| change.carry(&uvs));
        self.materials = self.materials.map(|materials| materials.follow(change));
        self.groups = self.groups.map(|groups| groups.follow(change));
        if change.replaces_faces() {
            self.uvs.iter_mut().for_each(|uvs| drop(uvs.prune(|_| false)));
            self.normals.iter_mut().for_each(|normals| drop(normals.prune(|_| false)));
        }
        for (faces, name) in &change.groups {
            let ungrouped = || Shared { items: Vec::new(), of_face: vec![ABSENT; change.polygons().len()] };
            let groups = self.groups.get_or_insert_with(ungrouped);
            groups.of_face[faces.clone()].fill(groups.items.len() as u32);
            groups.items.push((*name).into());
        }
        self
    }

    pub fn leave_out(&mut self, name: &str) {
        if !self.left_out.contains(name) {
            self.left_out.insert(name.into());
        }
    }

    /// Gives each vertex the colour of one of its corners.
    pub fn set_colours(&mut self, Attribute { values, of_corner }: Attribute<Vector>, mesh: &Mesh) {
        let Some(of_corner) = of_corner else { return self.colours = Some(values) };
        let mut colours = vec![[f64::NAN; 3]; mesh.positions.len()];
        for (&vertex, &index) in mesh.polygons.corners.iter().zip(&of_corner).filter(|corner| *corner.1 != ABSENT) {
            let earlier = std::mem::replace(&mut colours[vertex as usize], values[index as usize]);
            if !earlier[0].is_nan() && earlier != values[index as usize] {
                self.leave_out("sharp borders between colours");
            }
        }
        self.colours = Some(colours);
    }

    /// Takes the normals, if there is one for each vertex.
    pub fn take_vertex_normals(&mut self, polygons: &Polygons, vertex_count: usize) -> Option<Vec<Vector>> {
        self.normals.as_ref()?.by_vertex(polygons, vertex_count).inspect(|_| self.normals = None)
    }

    pub fn take_vertex_uvs(&mut self, polygons: &Polygons, vertex_count: usize) -> Option<Vec<[f64; 2]>> {
        self.uvs.as_ref()?.by_vertex(polygons, vertex_count).inspect(|_| self.uvs = None)
    }

    pub fn take_field(&mut self, name: &str) -> Option<Vec<f64>> {
        let index = self.fields.iter().position(|field| field.is(name))?;
        Some(self.fields.remove(index).values)
    }

    /// The names of all that is here or was left out.
    pub fn names(&self) -> Vec<String> {
        let held = [
            (self.colours.is_some(), "colours"),
            (self.face_colours.is_some(), "face colours"),
            (self.uvs.is_some(), "UVs"),
            (self.normals.is_some(), "normals"),
            (self.materials.is_some(), "materials"),
            (self.groups.is_some(), "object and group names"),
            (self.projection.is_some(), "the map projection"),
        ];
        let held = held.into_iter().filter(|entry| entry.0).map(|entry| entry.1.into());
        let fields = self.fields.iter().map(|field| field.name.clone());
        held.chain(fields).chain(self.left_out.iter().cloned()).collect()
    }
}

/// For vertices and faces without a colour in a file where others have one.
pub(crate) const WHITE: Vector = [1.0; 3];

/// A channel from 0 to 1 as a whole number up to `full`.
pub(crate) fn whole_channel(channel: f64, full: u16) -> u16 {
    ((channel * f64::from(full)).round() as u16).min(full)
}

/// The narrowest of the usual ranges that holds the intensities, or else their own.
pub(crate) fn intensity_range(values: &[f64]) -> [f64; 2] {
    let known = || values.iter().copied().filter(|value| value.is_finite());
    let (low, high) = (known().fold(0.0, f64::min), known().fold(0.0, f64::max));
    // The last is that of PTS files.
    let usual = [[0.0, 1.0], [0.0, 65535.0], [-1.0, 1.0], [-2048.0, 2047.0]];
    usual.into_iter().find(|range| range[0] <= low && high <= range[1]).unwrap_or([low, high])
}

/// Brings colours stored as whole numbers into 0 to 1. Some 16-bit fields hold only 8 bits.
pub(crate) fn whole_colours(mut colours: Vec<Vector>) -> Vec<Vector> {
    let full = if colours.as_flattened().iter().any(|&channel| channel > 255.0) { 65535.0 } else { 255.0 };
    colours.as_flattened_mut().iter_mut().for_each(|channel| *channel /= full);
    colours
}

/// Brings colours stored as floats into 0 to 1; some exporters write them from 0 to 255.
pub(crate) fn unit_colours(colours: Vec<Vector>) -> Vec<Vector> {
    if exceed_unit(&colours) { whole_colours(colours) } else { colours }
}

pub(crate) fn exceed_unit(colours: &[Vector]) -> bool {
    // A little over 1 is an overexposed colour, not a nearly black model.
    colours.as_flattened().iter().any(|&channel| channel >= 2.0)
}
