//! Writes a new OBJ file.

use super::materials;
use crate::{
    attributes::{ABSENT, Attribute},
    blocks,
    layout::Model,
    numbers::{COLOUR_DECIMALS, Coordinates, print_integer, print_normal, print_plain, print_rounded},
    output::Output,
    polygons::Polygons,
    text::one_word,
    vector::{Vector, length},
};

pub(crate) fn write(model: &mut Model, output: &mut Output) -> Vec<u8> {
    let (attributes, polygons, mut text) = (&mut model.attributes, model.polygons, Vec::new());
    // For `g` and `usemtl`: the names, and each face's.
    let mut labels = Vec::<(_, Vec<String>, _)>::new();
    if let Some(groups) = attributes.groups.take() {
        labels.push(("g", groups.items.iter().map(|name| one_word(name)).collect(), groups.of_face));
    }
    if let Some(materials) = attributes.materials.take() {
        let (library, names) = materials::write(&materials.items, model.folder, output);
        text = [b"mtllib ", &library[..], b"\n"].concat();
        labels.push(("usemtl", names, materials.of_face));
    }
    let (coordinates, colours) = (Coordinates::new(model.movement), attributes.colours.take());
    blocks::write_rows(&mut text, model.movement.new.len(), |text, vertex| {
        text.extend(b"v ");
        coordinates.print(text, vertex, b' ');
        for &channel in colours.iter().flat_map(|colours| &colours[vertex]) {
            text.push(b' ');
            print_rounded(text, channel, COLOUR_DECIMALS);
        }
        text.push(b'\n');
    });
    let (uvs, normals) = (attributes.uvs.take(), attributes.normals.take());
    if let Some(Attribute { values, .. }) = &uvs {
        blocks::write_rows(&mut text, values.len(), |text, uv| print_uv(text, &values[uv], b"\n"));
    }
    if let Some(Attribute { values, .. }) = &normals {
        blocks::write_rows(&mut text, values.len(), |text, normal| print_vn(text, values[normal], b"\n"));
    }
    let faces = Faces { polygons, uvs: uvs.as_ref(), normals: normals.as_ref() };
    let is_written = |face: &usize| polygons.span(*face).len() >= 3;
    if !(0..polygons.len()).all(|face| is_written(&face)) {
        attributes.leave_out("faces with fewer than three corners");
    }
    blocks::write_rows(&mut text, polygons.len(), |text, face| {
        if !is_written(&face) {
            return;
        }
        for (keyword, names, of_face) in &labels {
            if (0..face).rfind(is_written).map_or(ABSENT, |last| of_face[last]) != of_face[face] {
                let name = names.get(of_face[face] as usize).map_or("default", String::as_str);
                text.extend(format!("{keyword} {name}\n").bytes());
            }
        }
        faces.print(text, face, b"\n");
    });
    text
}

pub(super) fn print_uv(text: &mut Vec<u8>, values: &[f64], line_end: &[u8]) {
    text.extend(b"vt");
    for &value in values {
        text.push(b' ');
        print_plain(text, value);
    }
    text.extend(line_end);
}

pub(super) fn print_vn(text: &mut Vec<u8>, normal: Vector, line_end: &[u8]) {
    text.extend(b"vn");
    for value in normal {
        text.push(b' ');
        print_normal(text, value, length(normal));
    }
    text.extend(line_end);
}

/// What `f` statements refer to.
pub(super) struct Faces<'a> {
    pub polygons: &'a Polygons,
    pub uvs: Option<&'a Attribute<[f64; 2]>>,
    pub normals: Option<&'a Attribute<Vector>>,
}

impl Faces<'_> {
    pub fn print(&self, text: &mut Vec<u8>, face: usize, line_end: &[u8]) {
        text.push(b'f');
        for corner in self.polygons.span(face) {
            let uv = self.uvs.and_then(|uvs| uvs.index(corner, self.polygons));
            text.push(b' ');
            print_integer(text, u64::from(self.polygons.corners[corner]) + 1);
            if let Some(uv) = uv {
                text.push(b'/');
                print_integer(text, uv + 1);
            }
            if let Some(normal) = self.normals.and_then(|normals| normals.index(corner, self.polygons)) {
                text.extend(if uv.is_some() { "/" } else { "//" }.bytes());
                print_integer(text, normal + 1);
            }
        }
        text.extend(line_end);
    }
}
