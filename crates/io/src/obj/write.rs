//! Writes a new OBJ file.

use super::materials;
use crate::{
    attributes::{ABSENT, Attribute},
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
    let mut labels = Vec::new();
    if let Some(groups) = attributes.groups.take() {
        labels.push(("g", groups.items.iter().map(|name| one_word(name)).collect(), groups.of_face));
    }
    if let Some(materials) = attributes.materials.take() {
        let (library, names) = materials::write(&materials.items, model.folder, output);
        text = [b"mtllib ", &library[..], b"\n"].concat();
        labels.push(("usemtl", names, materials.of_face));
    }
    let (coordinates, colours) = (Coordinates::new(model.movement), attributes.colours.take());
    for vertex in 0..model.movement.new.len() {
        text.extend(b"v ");
        coordinates.print(&mut text, vertex, b' ');
        for &channel in colours.iter().flat_map(|colours| &colours[vertex]) {
            text.push(b' ');
            print_rounded(&mut text, channel, COLOUR_DECIMALS);
        }
        text.push(b'\n');
    }
    let (uvs, normals) = (attributes.uvs.take(), attributes.normals.take());
    uvs.iter().flat_map(|uvs| &uvs.values).for_each(|uv| print_uv(&mut text, uv, b"\n"));
    normals.iter().flat_map(|normals| &normals.values).for_each(|&normal| print_vn(&mut text, normal, b"\n"));
    let (faces, mut current) = (Faces { polygons, uvs: uvs.as_ref(), normals: normals.as_ref() }, [ABSENT; 2]);
    for face in 0..polygons.len() {
        if polygons.span(face).len() < 3 {
            attributes.leave_out("faces with fewer than three corners");
            continue;
        }
        for ((keyword, names, of_face), current) in labels.iter().zip(&mut current) {
            if std::mem::replace(current, of_face[face]) != of_face[face] {
                let name = names.get(of_face[face] as usize).map_or("default", String::as_str);
                text.extend(format!("{keyword} {name}\n").bytes());
            }
        }
        faces.print(&mut text, face, b"\n");
    }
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
