//! Writes a new binary PLY file.

use scanmend_geometry::NONE;

use crate::{
    attributes::{Attribute, Shared, is_smooth},
    blocks,
    layout::Model,
    output::Output,
    polygons::Polygons,
    scalar::{Encoding, Scalar},
    text::one_word,
    vector::Vector,
};

const WHOLE_OR_SINGLE: &[Scalar] = &[Scalar::U8, Scalar::U16, Scalar::I32, Scalar::F32];

/// Some single-valued properties of one type, with their values row by row.
struct Columns<'a> {
    names: Vec<String>,
    scalar: Scalar,
    values: &'a [f64],
    factor: f64,
}

impl<'a> Columns<'a> {
    fn new<const N: usize>(names: [&str; N], scalar: Scalar, values: &'a [[f64; N]]) -> Self {
        Self { names: names.map(String::from).into(), scalar, values: values.as_flattened(), factor: 1.0 }
    }

    fn colours(values: &'a [Vector]) -> Self {
        Self { factor: 255.0, ..Self::new(["red", "green", "blue"], Scalar::U8, values) }
    }

    fn normals(values: &'a [Vector]) -> Self {
        Self::new(["nx", "ny", "nz"], Scalar::F32, values)
    }

    fn declare(&self) -> String {
        self.names.iter().map(|name| format!("property {} {name}\n", self.scalar.name())).collect()
    }

    #[inline]
    fn put(&self, body: &mut Vec<u8>, row: usize) {
        for &value in &self.values[row * self.names.len()..][..self.names.len()] {
            self.scalar.put(body, value * self.factor, Encoding::LittleEndian);
        }
    }
}

pub(crate) fn write(model: &mut Model, output: &mut Output) -> Vec<u8> {
    let (positions, polygons) = (model.movement.new, model.polygons);
    let (comments, texture_of_face) = textures(model, output);
    let attributes = &mut model.attributes;
    let vertex_normals = attributes.take_vertex_normals(polygons, positions.len());
    let face_normals = attributes.normals.take().and_then(|normals| {
        let flat = by_face(&normals, polygons);
        if flat.is_none() {
            attributes.leave_out("normals (PLY has one per vertex, and these have hard edges)");
        }
        flat
    });
    let vertex_uvs = texture_of_face.is_none().then(|| attributes.take_vertex_uvs(polygons, positions.len())).flatten();
    let (corner_uvs, fields) = (attributes.uvs.take(), std::mem::take(&mut attributes.fields));
    let (colours, face_colours) = (attributes.colours.take(), attributes.face_colours.take());

    let coordinate = Scalar::fitting(positions.as_flattened(), &[Scalar::F32]);
    let mut on_vertices = vec![Columns::new(["x", "y", "z"], coordinate, positions)];
    on_vertices.extend(vertex_normals.as_deref().map(Columns::normals));
    on_vertices.extend(vertex_uvs.as_deref().map(|uvs| Columns::new(["s", "t"], Scalar::F32, uvs)));
    on_vertices.extend(colours.as_deref().map(Columns::colours));
    for field in &fields {
        let mut name = one_word(&field.name);
        while on_vertices.iter().flat_map(|columns| &columns.names).any(|taken| taken.eq_ignore_ascii_case(&name)) {
            name.push('_');
        }
        let is_measure = name != "alpha" && is_smooth(&name, &field.values);
        let scalar = Scalar::fitting(&field.values, if is_measure { &[Scalar::F32] } else { WHOLE_OR_SINGLE });
        on_vertices.push(Columns::new([&name], scalar, field.values.as_chunks().0));
    }
    let mut on_faces = Vec::from_iter(face_normals.as_deref().map(Columns::normals));
    on_faces.extend(face_colours.as_deref().map(Columns::colours));
    on_faces.extend(texture_of_face.as_deref().map(|numbers| Columns::new(["texnumber"], Scalar::I32, numbers)));

    // MeshLab refuses UVs on the corners of any face but a triangle.
    let is_cut = corner_uvs.is_some() && polygons.spans().any(|span| span.len() != 3);
    let triangles = if is_cut { polygons.triangle_corners(positions) } else { Vec::new() };
    if is_cut {
        attributes.leave_out("polygons (they were cut into triangles, to keep their UVs)");
    }
    let face_count = if is_cut { triangles.len() } else { polygons.len() };
    let longest = if is_cut { 3 } else { polygons.spans().map(|span| span.len()).max().unwrap_or(0) };
    let length = if longest > 255 { Scalar::I32 } else { Scalar::U8 };
    let (list, grid) = (format!("property list {}", length.name()), model.grid.take());
    let declare = |all: &[Columns]| all.iter().map(Columns::declare).collect::<String>();
    let header = [
        grid.map(|grid| format!("obj_info num_cols {}\nobj_info num_rows {}\n", grid.columns, grid.rows)),
        Some(format!("element vertex {}\n{}", positions.len(), declare(&on_vertices))),
        (!polygons.is_empty()).then(|| format!("element face {face_count}\n{list} int vertex_indices\n")),
        corner_uvs.as_ref().map(|_| format!("{list} float texcoord\n")),
        (!polygons.is_empty()).then(|| declare(&on_faces)),
        grid.map(|grid| format!("element range_grid {}\n{list} int vertex_indices\n", grid.vertices.len())),
    ];
    let header: String = header.into_iter().flatten().collect();
    let mut body =
        [b"ply\nformat binary_little_endian 1.0\n", &comments[..], header.as_bytes(), b"end_header\n"].concat();
    body.reserve(3 * coordinate.size() * positions.len() + polygons.len() + 4 * polygons.corners.len());
    blocks::write_rows(&mut body, positions.len(), |body, vertex| {
        on_vertices.iter().for_each(|columns| columns.put(body, vertex));
    });
    let put_indices = |body: &mut Vec<u8>, indices: &[u32]| {
        length.encode(body, indices.len() as f64, Encoding::LittleEndian);
        indices.iter().for_each(|index| body.extend_from_slice(&index.to_le_bytes()));
    };
    blocks::write_rows(&mut body, face_count, |body, number| {
        let face = if is_cut { polygons.face_of(triangles[number][0] as usize) } else { number };
        if let Some(uvs) = &corner_uvs {
            let corners = triangles.get(number).map_or([0, 1, 2].map(|k| 3 * face + k), |cut| cut.map(|k| k as usize));
            put_indices(body, &corners.map(|corner| polygons.corners[corner]));
            // Readers expect a pair at every corner, also on faces that have no texture.
            length.encode(body, 6.0, Encoding::LittleEndian);
            let values = corners.map(|corner| uvs.index(corner, polygons).map_or([0.0; 2], |index| uvs.values[index]));
            values.as_flattened().iter().for_each(|&value| body.extend_from_slice(&(value as f32).to_le_bytes()));
        } else {
            put_indices(body, polygons.face(face));
        }
        on_faces.iter().for_each(|columns| columns.put(body, face));
    });
    for &vertex in grid.iter().flat_map(|grid| &grid.vertices) {
        put_indices(&mut body, (vertex != NONE).then_some(vertex).as_slice());
    }
    body
}

/// MeshLab's comments that name the textures, and each face's number among them if there are several.
fn textures(model: &mut Model, output: &mut Output) -> (Vec<u8>, Option<Vec<[f64; 1]>>) {
    let attributes = &mut model.attributes;
    let is_textured = attributes.uvs.is_some();
    let materials = attributes.materials.take_if(|all| is_textured && all.items.iter().any(|it| it.texture.is_some()));
    let Some(Shared { items, of_face }) = materials else { return (Vec::new(), None) };
    let (mut comments, mut numbers, mut count) = (Vec::new(), vec![-1.0; items.len()], 0.0);
    for (index, texture) in items.iter().enumerate().filter_map(|(index, it)| Some((index, it.texture.as_ref()?))) {
        comments
            .extend([b"comment TextureFile ", &output.name_texture(model.folder, texture, index)[..], b"\n"].concat());
        (numbers[index], count) = (count, count + 1.0);
    }
    attributes.leave_out("materials but for their textures");
    let of_face: Vec<_> = of_face.iter().map(|&item| [*numbers.get(item as usize).unwrap_or(&-1.0)]).collect();
    (comments, of_face.iter().any(|&[number]| number != 0.0).then_some(of_face))
}

/// One normal per face, if the mesh is shaded flat.
fn by_face(normals: &Attribute<Vector>, polygons: &Polygons) -> Option<Vec<Vector>> {
    let shared = polygons.spans().map(|span| {
        let mut values = span.map(|corner| normals.index(corner, polygons).map(|index| normals.values[index]));
        let first = values.next()??;
        values.all(|value| value == Some(first)).then_some(first)
    });
    shared.collect()
}
