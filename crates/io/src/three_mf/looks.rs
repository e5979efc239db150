//! The textures, colours and materials of a new file's triangles.

use std::collections::BTreeMap;

use foldhash::HashMap;
use quick_xml::escape::escape;

use super::{properties::put_colour, xml::element};
use crate::{
    attributes::{Attribute, Material, Shared, WHITE, whole_channel},
    colour::to_srgb,
    error::printable,
    numbers::print_shortest,
    polygons::Polygons,
    vector::Vector,
};

/// The ids of resources. Each texture has two, and objects follow.
pub(super) const MATERIALS: u32 = 1;
pub(super) const COLOURS: u32 = 2;
pub(super) const FIRST_TEXTURE: u32 = 3;

/// The entries of a group in the order of their first use.
#[derive(Default)]
pub(super) struct Entries {
    known: HashMap<u64, u32>,
    pub text: Vec<u8>,
}

impl Entries {
    fn index(&mut self, key: u64, put: impl FnOnce(&mut Vec<u8>)) -> u32 {
        let next = self.known.len() as u32;
        *self.known.entry(key).or_insert_with(|| {
            put(&mut self.text);
            next
        })
    }
}

/// A triangle has one of a texture, colours and a material, in this order.
pub(super) struct Looks<'a> {
    pub polygons: &'a Polygons,
    pub uvs: Option<Attribute<[f64; 2]>>,
    pub colours: Option<Vec<Vector>>,
    pub face_colours: Option<Vec<Vector>>,
    pub materials: Option<Shared<Material>>,
    /// For each material, which of the pictures it has.
    pub textures: Vec<Option<usize>>,
    pub groups: BTreeMap<u32, Entries>,
}

impl Looks<'_> {
    /// A triangle's group and its corners' indices. If any triangle has them, all do.
    pub fn of(&mut self, corners: [u32; 3]) -> Option<[u32; 4]> {
        let (polygons, corners) = (self.polygons, corners.map(|corner| corner as usize));
        let face = polygons.face_of(corners[0]);
        let material =
            self.materials.as_ref().and_then(|it| Some((it.of_face[face], it.items.get(it.of_face[face] as usize)?)));
        let mapped = material.and_then(|(number, _)| self.textures[number as usize]).zip(self.uvs.as_ref());
        let has_colours = self.colours.is_some() || self.face_colours.is_some();
        let (id, [p, q, r]) = if let Some((picture, uvs)) = mapped {
            let id = FIRST_TEXTURE + 2 * picture as u32 + 1;
            let uv = |corner: usize| {
                uvs.index(corner, polygons)
                    .map_or([0.0; 2], |at| uvs.values[at].map(|it| if it.is_finite() { it as f32 } else { 0.0 }))
            };
            let entries = self.groups.entry(id).or_default();
            let put = |text: &mut Vec<u8>, uv: [f32; 2]| {
                element(text, "m:tex2coord", &["u", "v"], |text, at| print_shortest(text, uv[at]))
            };
            (
                id,
                corners.map(uv).map(|[u, v]| {
                    entries.index(u64::from(u.to_bits()) << 32 | u64::from(v.to_bits()), |text| put(text, [u, v]))
                }),
            )
        } else if let Some((number, Material { name, colour: [red, green, blue, opacity], .. })) =
            material.filter(|_| !has_colours)
        {
            let index = self.groups.entry(MATERIALS).or_default().index(number.into(), |text| {
                element(text, "base", &["name", "displaycolor"], |text, at| match at {
                    0 => text.extend(escape(printable(name)).bytes()),
                    _ => put_colour(text, [to_srgb(*red), to_srgb(*green), to_srgb(*blue), *opacity]),
                });
            });
            (MATERIALS, [index; 3])
        } else if has_colours || self.materials.is_some() {
            let of_face = self.face_colours.as_ref().map_or(WHITE, |colours| colours[face]);
            let colour = |corner: usize| {
                self.colours.as_ref().map_or(of_face, |colours| colours[polygons.corners[corner] as usize])
            };
            let entries = self.groups.entry(COLOURS).or_default();
            let index = |colour @ [red, green, blue]: Vector| {
                let key = colour.iter().fold(0, |key, &channel| key << 8 | u64::from(whole_channel(channel, 255)));
                entries.index(key, |text| {
                    element(text, "m:color", &["color"], |text, _| put_colour(text, [red, green, blue, 1.0]))
                })
            };
            (COLOURS, corners.map(colour).map(index))
        } else {
            return None;
        };
        Some([id, p, q, r])
    }
}
