//! Finds the positions and faces, and checks that the whole file is there.

use std::ops::Range;

use scanmend_geometry::NONE;
use scanmend_geometry::depth::Grid;

use super::{
    blocks::Block,
    body::Cursor,
    header::{Element, Header},
};
use crate::{
    blocks,
    error::Fault,
    limits,
    mesh::Mesh,
    numbers::DecimalsSample,
    polygons::{self, Polygons},
    scalar::Encoding,
    vector::{Vector, is_finite},
};

pub(super) const INDEX_LISTS: &[&str] = &["vertex_indices", "vertex_index"];

/// Where things are in a PLY file.
pub(crate) struct Layout {
    pub(super) header: Header,
    /// Of each element's rows. It has at least one.
    pub(super) blocks: Vec<Vec<Block>>,
    /// The vertex element, and its x, y and z.
    pub(super) vertices: usize,
    pub(super) axes: [usize; 3],
    /// The face element, if it has rows. They are the first polygons; strips follow.
    pub(super) faces: Option<usize>,
    pub(super) strips: Option<usize>,
    pub(super) grid: Option<usize>,
    /// Whether binary data follows the last row that is declared.
    pub(super) has_spare_bytes: bool,
    /// Decimals of the coordinates, in a text file.
    pub(super) decimals: i32,
}

impl Layout {
    /// An element, and a cursor at its first row.
    pub(super) fn open<'a>(&self, bytes: &'a [u8], element: usize) -> (&Element, Cursor<'a>) {
        (
            &self.header.elements[element],
            Cursor { bytes, encoding: self.header.encoding, at: self.blocks[element][0].span.start },
        )
    }

    /// Each single-valued property's values, NaN where they are garbled. Lists and the positions get none.
    pub(super) fn columns(&self, bytes: &[u8], index: usize) -> Vec<Vec<f64>> {
        let (element, cursor) = self.open(bytes, index);
        let is_position = |at: usize| index == self.vertices && self.axes.contains(&at);
        let wanted: Vec<bool> =
            element.properties.iter().enumerate().map(|(at, it)| it.length.is_none() && !is_position(at)).collect();
        let mut columns: Vec<Vec<f64>> =
            wanted.iter().map(|&is_wanted| Vec::with_capacity(if is_wanted { element.count } else { 0 })).collect();
        for some in self.blocks[index].chunks(blocks::at_once()).filter(|_| wanted.contains(&true)) {
            let read =
                |block: &Block| Cursor { at: block.span.start, ..cursor }.columns(element, block.rows.len(), &wanted);
            let found = blocks::map(some, read);
            for (at, column) in columns.iter_mut().enumerate() {
                blocks::append(column, found.iter().map(|columns| &columns[at]));
            }
        }
        columns
    }

    /// The normals stored in the rows of the vertices or of the faces, if they have any.
    pub(super) fn normals(&self, bytes: &[u8], element: usize) -> Result<Option<Vec<Vector>>, Fault> {
        let (element, mut cursor) = self.open(bytes, element);
        element.normal().map(|axes| Ok(read_vectors(&mut cursor, element, axes)?.0)).transpose()
    }
}

pub(crate) fn read(bytes: &[u8]) -> Result<(Mesh, Layout), Fault> {
    let header = Header::parse(bytes)?;
    let vertices = header.element("vertex").ok_or_else(|| Fault("the header declares no vertices".into()))?;
    if header.elements[vertices].scalars(["packed_position"]).is_some() {
        return Err(Fault("this is a compressed Gaussian splat; export it as an uncompressed PLY".into()));
    }
    let axes = header.elements[vertices]
        .scalars(["x", "y", "z"])
        .ok_or_else(|| Fault("the header gives the vertices no position: x, y or z is missing".into()))?;
    let filled = |name| header.element(name).filter(|&index| header.elements[index].count > 0);
    let (faces, strips) = (filled("face"), filled("tristrips"));
    let vertex_count = header.elements[vertices].count;
    let grid_size = header.grid_size.clone().map(|side| side.map_or(0, |side| side.0));
    let fills_grid = |&index: &usize| {
        let element = &header.elements[index];
        grid_size[0].checked_mul(grid_size[1]) == Some(element.count) && element.list(INDEX_LISTS).is_some()
    };
    let grid = filled("range_grid").filter(fills_grid);

    let mut cursor = Cursor { bytes, encoding: header.encoding, at: header.end };
    let (mut mesh, mut blocks, mut decimals, mut unstripped) = (Mesh::default(), Vec::new(), 0, Vec::new());
    for (index, element) in header.elements.iter().enumerate() {
        let (start, mut own) = (cursor.at, Vec::new());
        cursor.check_room(element)?;
        if index == vertices {
            limits::check_vertices(element.count as u64, 24)?;
            (mesh.positions, decimals, own) = read_vectors(&mut cursor, element, axes)?;
        } else if Some(index) == faces {
            (mesh.polygons, own) = read_faces(&mut cursor, element, vertex_count)?;
        } else if Some(index) == strips {
            unstripped = read_strips(&mut cursor, element, vertex_count)?;
        } else if Some(index) == grid {
            mesh.grid = Some(read_grid(&mut cursor, element, grid_size, vertex_count)?);
        } else {
            cursor.walk(element, &[], |_| Ok(()))?;
        }
        blocks.push(if own.is_empty() { vec![Block { rows: 0..element.count, span: start..cursor.at }] } else { own });
    }
    let is_data = |byte: &u8| *byte != 0 && !byte.is_ascii_whitespace();
    let has_spare_bytes = header.encoding != Encoding::Ascii && bytes[cursor.at..].iter().any(is_data);
    cursor.check_end()?;
    for triangle in unstripped {
        mesh.polygons.push(&triangle);
    }
    for vertex in mesh.grid.iter_mut().flat_map(|grid| &mut grid.vertices) {
        if !mesh.positions.get(*vertex as usize).is_some_and(|&position| is_finite(position)) {
            *vertex = NONE;
        }
    }
    if let Some(vertex) = mesh.unusable_vertex() {
        return Err(Fault(format!("the vertex with index {vertex} is NaN or infinite, and a face uses it")));
    }
    let layout = Layout { header, blocks, vertices, axes, faces, strips, grid, has_spare_bytes, decimals };
    if layout.header.encoding == Encoding::Ascii {
        // A garbled normal would otherwise come to light only on encoding, after the long work.
        for element in faces.into_iter().chain([vertices]) {
            layout.normals(bytes, element)?;
        }
    }
    Ok((mesh, layout))
}

/// Three single-valued properties of every row, with their decimals if they are text.
fn read_vectors(
    cursor: &mut Cursor,
    element: &Element,
    axes: [usize; 3],
) -> Result<(Vec<Vector>, i32, Vec<Block>), Fault> {
    let (bytes, is_text) = (cursor.bytes, cursor.encoding == Encoding::Ascii);
    let read = |cursor: &mut Cursor, rows: Range<usize>| {
        let (mut vectors, mut sample) = (vec![[0.0; 3]; rows.len()], DecimalsSample::default());
        cursor.walk_rows(element, rows.clone(), &axes, |cell| {
            vectors[cell.row - rows.start][cell.column] = cell.value;
            if is_text {
                sample.observe(cell.row, &bytes[cell.span]);
            }
            Ok(())
        })?;
        Ok((vectors, sample))
    };
    let (mut vectors, mut sample) = (Vec::with_capacity(element.count), DecimalsSample::default());
    let blocks = cursor.in_blocks(element, read, |found| {
        blocks::append(&mut vectors, found.iter().map(|(vectors, _)| vectors));
        found.into_iter().for_each(|(_, more)| sample.join(more));
    })?;
    Ok((vectors, sample.typical(), blocks))
}

fn read_faces(cursor: &mut Cursor, element: &Element, vertex_count: usize) -> Result<(Polygons, Vec<Block>), Fault> {
    let (list, mut all, size) = (index_list(element)?, Polygons::default(), cursor.bytes.len());
    let read = |cursor: &mut Cursor, rows: Range<usize>| {
        let mut polygons = Polygons::default();
        polygons.corners.reserve((3 * rows.len()).min(size));
        cursor.walk_rows(element, rows, &[list], |cell| {
            if !cell.is_length {
                polygons.corners.push(vertex_index(cell.value, vertex_count)?);
            }
            if cell.remaining == 0 {
                polygons.close_face();
            }
            Ok(())
        })?;
        Ok(polygons)
    };
    all.corners.reserve((3 * element.count).min(size));
    let blocks = cursor.in_blocks(element, read, |found| polygons::append(&mut all, &found))?;
    Ok((all, blocks))
}

fn read_strips(cursor: &mut Cursor, element: &Element, vertex_count: usize) -> Result<Vec<[u32; 3]>, Fault> {
    let (mut triangles, mut strip) = (Vec::new(), Vec::new());
    cursor.walk(element, &[index_list(element)?], |cell| {
        if cell.is_length || cell.value == -1.0 || cell.value == f64::from(u32::MAX) {
            strip.clear();
            return Ok(());
        }
        strip.push(vertex_index(cell.value, vertex_count)?);
        // Repeated indices only stitch strips together; every second triangle is wound backwards.
        if let [.., a, b, c] = strip[..]
            && a != b
            && b != c
            && a != c
        {
            triangles.push(if strip.len() % 2 == 1 { [a, b, c] } else { [b, a, c] });
        }
        Ok(())
    })?;
    Ok(triangles)
}

/// A cell that lists several vertices counts with its last.
fn read_grid(cursor: &mut Cursor, element: &Element, size: [usize; 2], vertex_count: usize) -> Result<Grid, Fault> {
    let mut vertices = vec![NONE; element.count];
    cursor.walk(element, &[index_list(element)?], |cell| {
        if !cell.is_length {
            vertices[cell.row] = vertex_index(cell.value, vertex_count)?;
        }
        Ok(())
    })?;
    Ok(Grid { columns: size[0], rows: size[1], vertices })
}

fn index_list(element: &Element) -> Result<usize, Fault> {
    let missing = || Fault(format!("the header gives the {} element no vertex_indices list", element.name));
    element.list(INDEX_LISTS).ok_or_else(missing)
}

#[inline]
fn vertex_index(value: f64, vertex_count: usize) -> Result<u32, String> {
    let index = value as u32;
    if f64::from(index) == value && (index as usize) < vertex_count {
        Ok(index)
    } else {
        Err(format!("vertex index {value} is out of range: there are {vertex_count} vertices, counted from 0"))
    }
}
