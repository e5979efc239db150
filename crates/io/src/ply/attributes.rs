//! Gathers what a conversion carries out of a PLY file, and names the rest.

use std::path::PathBuf;

use super::{
    header::Element,
    read::{INDEX_LISTS, Layout},
};
use crate::{
    attributes::{ABSENT, Attribute, Attributes, Field, Material, Shared, Texture, WHITE, unit_colours, whole_colours},
    error::Fault,
    layout::Source,
    vector::Vector,
};

const COLOUR_NAMES: [[&str; 3]; 3] =
    [["red", "green", "blue"], ["diffuse_red", "diffuse_green", "diffuse_blue"], ["r", "g", "b"]];
const UV_NAMES: [[&str; 2]; 4] = [["s", "t"], ["u", "v"], ["texture_u", "texture_v"], ["texture_s", "texture_t"]];

pub(super) fn attributes(source: Source, layout: &Layout) -> Result<Attributes, Fault> {
    let (mut found, polygons) = (Attributes::default(), &source.mesh.polygons);
    let mut vertices = Columns::new(source, layout, layout.vertices);
    layout.axes.into_iter().for_each(|axis| vertices.values[axis] = None);
    found.colours = vertices.take_colours();
    found.normals = vertices.element.normal().map(|axes| Attribute::per_vertex(vertices.take(axes)));
    let mut texture_of_face = vec![0; polygons.len()];
    if let Some(index) = layout.faces {
        let mut faces = Columns::new(source, layout, index);
        found.face_colours = faces.take_colours();
        found.face_colours.iter_mut().for_each(|colours| colours.resize(polygons.len(), WHITE));
        found.uvs = corner_uvs(source, layout)?;
        if let Some(axes) = faces.element.normal().filter(|_| found.normals.is_none()) {
            let values = faces.take(axes);
            let faces = (0..polygons.corners.len()).map(|corner| polygons.face_of(corner));
            let of_corner = faces.map(|face| if face < values.len() { face as u32 } else { ABSENT }).collect();
            found.normals = Some(Attribute { values, of_corner: Some(of_corner) });
        }
        if let Some(column) = faces.element.scalars(["texnumber"]).filter(|_| !layout.header.textures.is_empty()) {
            for (texture, [number]) in texture_of_face.iter_mut().zip(faces.take(column)) {
                *texture =
                    if (0.0..layout.header.textures.len() as f64).contains(&number) { number as u32 } else { ABSENT };
            }
        }
        let lists =
            [faces.element.list(INDEX_LISTS), faces.element.list(&["texcoord"]).filter(|_| found.uvs.is_some())];
        lists.into_iter().flatten().for_each(|list| faces.values[list] = None);
        let rest = faces.element.properties.iter().zip(&faces.values).filter(|column| column.1.is_some());
        found.left_out.extend(rest.map(|(property, _)| format!("face {}", property.name)));
    }
    if let Some(pair) = vertex_uvs(vertices.element) {
        found.uvs = found.uvs.or_else(|| Some(Attribute::per_vertex(vertices.take(pair))));
    }
    for (property, values) in vertices.element.properties.iter().zip(vertices.values) {
        if !property.scalar.is_float() && values.iter().flatten().any(|value| value.abs() > 2f64.powi(53)) {
            found.leave_out(&format!("the last digits of {}", property.name));
        }
        match (values, property.length) {
            (Some(values), None) => found.fields.push(Field { name: property.name.clone(), values }),
            (Some(_), Some(_)) => found.leave_out(&format!("vertex {}", property.name)),
            (None, _) => {}
        }
    }
    if !layout.header.textures.is_empty() {
        let materials = layout.header.textures.iter().enumerate().map(|(number, span)| Material {
            name: format!("material{number}"),
            colour: [1.0; 4],
            texture: Some(Texture::Named { base: PathBuf::new(), name: source.bytes[span.clone()].to_vec() }),
        });
        found.materials = Shared::new(materials.collect(), texture_of_face);
        found.left_out.extend(found.materials.is_none().then(|| "texture file names".into()));
    }
    let known = [Some(layout.vertices), layout.faces, layout.strips, layout.grid];
    let others = layout.header.elements.iter().enumerate().filter(|(k, it)| it.count > 0 && !known.contains(&Some(*k)));
    found.left_out.extend(others.map(|(_, element)| format!("the {} element", element.name)));
    found.left_out.extend(layout.has_spare_bytes.then(|| "data after the rows that the header declares".into()));
    found.left_out.extend(layout.header.has_comments.then(|| "comments".into()));
    Ok(found)
}

pub(super) fn vertex_uvs(element: &Element) -> Option<[usize; 2]> {
    UV_NAMES.into_iter().find_map(|names| element.scalars(names))
}

/// MeshLab's `texcoord` lists on the faces.
pub(super) fn corner_uvs(source: Source, layout: &Layout) -> Result<Option<Attribute<[f64; 2]>>, Fault> {
    let Some((element, mut cursor)) = layout.faces.map(|faces| layout.open(source.bytes, faces)) else {
        return Ok(None);
    };
    let Some(list) = element.list(&["texcoord"]) else { return Ok(None) };
    let polygons = &source.mesh.polygons;
    let (mut values, mut of_corner, mut row) = (Vec::new(), vec![ABSENT; polygons.corners.len()], Vec::new());
    let mut latest = vec![ABSENT; source.mesh.positions.len()];
    cursor.walk(element, &[list], |cell| {
        if cell.is_length {
            row.clear()
        } else {
            row.push(cell.value)
        }
        let span = polygons.span(cell.row);
        if cell.remaining == 0 && row.len() == 2 * span.len() {
            for (corner, uv) in span.zip(row.as_chunks::<2>().0) {
                // Corners that share a value are one island to a UV editor.
                let index = &mut latest[polygons.corners[corner] as usize];
                if values.get(*index as usize) != Some(uv) {
                    *index = values.len() as u32;
                    values.push(*uv);
                }
                of_corner[corner] = *index;
            }
        }
        Ok(())
    })?;
    Ok((!values.is_empty()).then_some(Attribute { values, of_corner: Some(of_corner) }))
}

/// An element's properties, each `None` once it has been taken.
struct Columns<'a> {
    element: &'a Element,
    values: Vec<Option<Vec<f64>>>,
}

impl<'a> Columns<'a> {
    fn new(source: Source, layout: &'a Layout, index: usize) -> Self {
        let element = &layout.header.elements[index];
        Self { element, values: layout.columns(source.bytes, index).into_iter().map(Some).collect() }
    }

    fn take<const N: usize>(&mut self, wanted: [usize; N]) -> Vec<[f64; N]> {
        let columns = wanted.map(|index| self.values[index].take().unwrap_or_default());
        (0..self.element.count).map(|row| columns.each_ref().map(|column| column[row])).collect()
    }

    fn take_colours(&mut self) -> Option<Vec<Vector>> {
        let channels = COLOUR_NAMES.into_iter().find_map(|names| self.element.scalars(names))?;
        // MeshLab writes an alpha whether or not anything is transparent.
        if let Some([alpha]) = self.element.scalars(["alpha"]) {
            if self.element.properties[alpha].scalar.is_float()
                && let Some(values) =
                    self.values[alpha].as_mut().filter(|values| values.iter().all(|&value| value < 2.0))
            {
                values.iter_mut().for_each(|value| *value = (*value * 255.0).round());
            }
            self.values[alpha].take_if(|values| values.iter().all(|&value| value == 255.0));
        }
        let colours = self.take(channels);
        Some(if self.element.properties[channels[0]].scalar.is_float() {
            unit_colours(colours)
        } else {
            whole_colours(colours)
        })
    }
}
