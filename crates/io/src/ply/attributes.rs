//! Gathers what a conversion carries out of a PLY file, and names the rest.

use super::{
    read::{INDEX_LISTS, Layout},
    scalar::Scalar,
};
use crate::{
    attributes::{ABSENT, Attribute, Attributes, unit_colours},
    error::Fault,
    polygons::Polygons,
    vector::scale,
};

const COLOUR_NAMES: [[&str; 3]; 3] =
    [["red", "green", "blue"], ["diffuse_red", "diffuse_green", "diffuse_blue"], ["r", "g", "b"]];
const UV_NAMES: [[&str; 2]; 4] = [["s", "t"], ["u", "v"], ["texture_u", "texture_v"], ["texture_s", "texture_t"]];

pub(crate) fn attributes(bytes: &[u8], layout: &Layout, polygons: &Polygons) -> Result<Attributes, Fault> {
    let mut found = Attributes::default();
    let on_faces = match layout.faces {
        Some(faces) => face_attributes(bytes, layout, faces, polygons, &mut found)?,
        None => Vec::new(),
    };
    let on_vertices = vertex_attributes(bytes, layout, &mut found)?;
    for (index, element) in layout.header.elements.iter().enumerate() {
        let carried = match Some(index) {
            _ if index == layout.vertices => &on_vertices,
            index if index == layout.faces => &on_faces,
            index if index == layout.strips => &Vec::from_iter(element.list(INDEX_LISTS)),
            _ => {
                found.left_out.extend((element.count > 0).then(|| format!("the {} element", element.name)));
                continue;
            }
        };
        let rest = element.properties.iter().enumerate().filter(|(index, _)| !carried.contains(index));
        found.left_out.extend(rest.map(|(_, property)| format!("{} {}", element.name, property.name)));
    }
    found.left_out.extend((!layout.header.textures.is_empty()).then(|| "texture file names".into()));
    found.left_out.extend(layout.header.has_comments.then(|| "comments".into()));
    Ok(found)
}

/// Fills in what the vertices hold, and returns the properties used.
fn vertex_attributes(bytes: &[u8], layout: &Layout, found: &mut Attributes) -> Result<Vec<usize>, Fault> {
    let element = &layout.header.elements[layout.vertices];
    let cursor = || layout.open(bytes, layout.vertices).1;
    let mut carried = layout.axes.to_vec();
    if let Some(channels) = COLOUR_NAMES.into_iter().find_map(|names| element.scalars(names)) {
        let colours = cursor().columns(element, channels)?;
        let divided = |full: f64| colours.iter().map(|&colour| scale(colour, 1.0 / full)).collect();
        found.colours = Some(match element.properties[channels[0]].scalar {
            Scalar::F32 | Scalar::F64 => unit_colours(colours),
            Scalar::U16 if colours.as_flattened().iter().any(|&channel| channel > 255.0) => divided(65535.0),
            _ => divided(255.0),
        });
        carried.extend(channels);
    }
    if found.uvs.is_none()
        && let Some(pair) = UV_NAMES.into_iter().find_map(|names| element.scalars(names))
    {
        found.uvs = Some(Attribute::per_vertex(cursor().columns(element, pair)?));
        carried.extend(pair);
    }
    if let Some(axes) = element.normal() {
        found.normals = Some(Attribute::per_vertex(cursor().columns(element, axes)?));
        carried.extend(axes);
    }
    Ok(carried)
}

/// Fills in what the faces hold, and returns the properties used.
fn face_attributes(
    bytes: &[u8],
    layout: &Layout,
    faces: usize,
    polygons: &Polygons,
    found: &mut Attributes,
) -> Result<Vec<usize>, Fault> {
    let (element, mut cursor) = layout.open(bytes, faces);
    let mut carried = Vec::from_iter(element.list(INDEX_LISTS));
    if let Some(list) = element.list(&["texcoord"]) {
        let (mut values, mut of_corner, mut row) = (Vec::new(), vec![ABSENT; polygons.corners.len()], Vec::new());
        cursor.walk(element, &[list], |cell| {
            if cell.is_length {
                row.clear()
            } else {
                row.push(cell.value)
            }
            let span = polygons.span(cell.row);
            if cell.remaining == 0 && row.len() == 2 * span.len() {
                for (corner, &uv) in span.zip(row.as_chunks::<2>().0) {
                    of_corner[corner] = values.len() as u32;
                    values.push(uv);
                }
            }
            Ok(())
        })?;
        if !values.is_empty() {
            found.uvs = Some(Attribute { values, of_corner: Some(of_corner) });
            carried.push(list);
        }
    }
    if layout.header.elements[layout.vertices].normal().is_none()
        && let Some(values) = layout.normals(bytes, faces)?
    {
        let faces = (0..polygons.corners.len()).map(|corner| polygons.face_of(corner));
        let of_corner = faces.map(|face| if face < values.len() { face as u32 } else { ABSENT }).collect();
        found.normals = Some(Attribute { values, of_corner: Some(of_corner) });
        carried.extend(element.normal().into_iter().flatten());
    }
    Ok(carried)
}
