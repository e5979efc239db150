//! Which of a result's vertices and faces go into which block and primitive.
//!
//! A mesh that several nodes place is stored once. It takes the result of its first instance that has any.

use std::collections::BTreeMap;

use foldhash::HashMap;
use scanmend_geometry::{NONE, exact_key, texture::Atlas};

use super::scene::{Layout, Primitive};
use crate::change::Change;

/// One stored vertex.
#[derive(Clone, Copy)]
pub(super) struct Row {
    /// In the result.
    pub vertex: usize,
    pub instance: usize,
    /// The block's old vertex that it is, or is most like.
    pub like: usize,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Old,
    /// Not in the result, but lines, points or a mesh that is not drawn may use it. It stays as it is.
    Spared,
    /// New, among this block's vertices: it gets a mean of their values.
    Mixed,
    /// From another block, where a hole lay between two. Its values there would mean nothing here.
    Borrowed,
}

pub(super) struct Rows {
    pub of_block: Vec<Vec<Row>>,
    /// For each primitive whose faces changed, its triangles.
    pub indices: Vec<(Primitive, Vec<u32>)>,
    pub painted: Vec<Painted>,
}

/// Added faces with a texture of their own. They get a primitive and a block that are like those of their sources.
pub(super) struct Painted {
    pub like: Primitive,
    pub rows: Vec<Row>,
    pub uvs: Vec<[f64; 2]>,
    pub indices: Vec<u32>,
}

impl Rows {
    pub fn new(layout: &Layout, change: &Change, atlas: Option<&Atlas>) -> Self {
        let (survivors, movement, is_mesh) = (change.survivors(), change.movement(), !change.mesh.polygons.is_empty());
        let leads = leading_pieces(layout, change);
        let (mut rows, mut row_of) =
            (Self { of_block: Vec::new(), indices: Vec::new(), painted: Vec::new() }, Vec::new());
        for block in &layout.blocks {
            let count = block.instances.first().map_or(0, |&first| layout.instances[first].vertices.len());
            let lead = |user| leads.get(user).map(|(piece, _)| layout.pieces[*piece].instance);
            let spares = is_mesh && block.users.iter().any(|user| lead(user).is_none());
            let mut instances: Vec<usize> = block.users.iter().filter_map(lead).collect();
            if instances.is_empty() {
                instances.extend(block.instances.first());
            }
            let row = |like: usize| {
                let row = |&instance: &usize| {
                    let vertex = survivors[layout.instances[instance].vertices.start + like];
                    (vertex != NONE).then_some(Row { vertex: vertex as usize, instance, like, kind: Kind::Old })
                };
                let Some(first) = instances.iter().find_map(row) else {
                    return spares.then_some(Row { vertex: 0, instance: instances[0], like, kind: Kind::Spared });
                };
                // Meshes that share a block may each use only some of it.
                block.instances.iter().filter_map(row).find(|row| movement.moved(row.vertex)).or(Some(first))
            };
            // With room for some new ones, so that the rows are seldom copied.
            let (mut own, mut numbers) = (Vec::with_capacity(count + count / 8), vec![NONE; count]);
            own.extend((0..count).filter_map(row));
            (0..).zip(&own).for_each(|(number, row)| numbers[row.like] = number);
            rows.of_block.push(own);
            row_of.push(numbers);
        }
        if change.polygons().is_empty() {
            rows.add_points(layout, change);
        } else if change.remap.is_some() {
            rows.add_faces(layout, change, leads, &row_of, atlas.map_or(&[], |atlas| &atlas.faces));
        }
        rows
    }

    fn add_points(&mut self, layout: &Layout, change: &Change) {
        for vertex in change.old_vertices()..change.positions.len() {
            let instance = layout.instance_of(change.source(vertex));
            let (block, first) = (layout.instances[instance].block, layout.instances[instance].vertices.start);
            if layout.blocks[block].instances[0] == instance {
                self.of_block[block].push(Row {
                    vertex,
                    instance,
                    like: change.source(vertex) - first,
                    kind: Kind::Mixed,
                });
            }
        }
    }

    /// `row_of` has the row of each block's old vertices.
    fn add_faces(
        &mut self,
        layout: &Layout,
        change: &Change,
        leads: Leads,
        row_of: &[Vec<u32>],
        painted: &[(usize, [[f64; 2]; 3])],
    ) {
        let mut added = HashMap::default();
        for (primitive, (piece, faces)) in leads {
            let (piece, instance) = (&layout.pieces[piece], &layout.instances[layout.pieces[piece].instance]);
            let (own, rows) = (&instance.vertices, &mut self.of_block[instance.block]);
            let row = |vertex: usize, face: usize| {
                let (like, kind) = match change.source(vertex) {
                    near if own.contains(&near) => (near, if change.is_new(vertex) { Kind::Mixed } else { Kind::Old }),
                    _ => (
                        change.nearest_vertex(change.origin(face).face.expect("it is in a piece"), vertex),
                        Kind::Borrowed,
                    ),
                };
                Row { vertex, instance: piece.instance, like: like - own.start, kind }
            };
            let mut index = |row: Row| match row.kind {
                Kind::Old => row_of[instance.block][row.like],
                _ => *added.entry((piece.instance, row.vertex)).or_insert_with(|| {
                    rows.push(row);
                    rows.len() as u32 - 1
                }),
            };
            let mut apart = Painted { like: primitive, rows: Vec::new(), uvs: Vec::new(), indices: Vec::new() };
            let (mut triangles, mut known) = (Vec::with_capacity(faces.len()), HashMap::default());
            for face in faces {
                let vertices = change.polygons().face(face);
                let Ok(place) = painted.binary_search_by_key(&face, |entry| entry.0) else {
                    let fan = vertices[1..].windows(2).map(|pair| [vertices[0], pair[0], pair[1]]);
                    triangles.extend(fan.map(|triangle| triangle.map(|vertex| index(row(vertex as usize, face)))));
                    continue;
                };
                let triangle = [0, 1, 2].map(|corner| {
                    let (vertex, [u, v]) = (vertices[corner] as usize, painted[place].1[corner]);
                    *known.entry((vertex, exact_key([u, v]))).or_insert_with(|| {
                        apart.rows.push(row(vertex, face));
                        apart.uvs.push([u, 1.0 - v]);
                        apart.rows.len() as u32 - 1
                    })
                });
                apart.indices.extend(instance.placing.wound(triangle));
            }
            self.painted.extend((!apart.rows.is_empty()).then_some(apart));
            let old = change.mesh.triangles()[piece.faces.clone()].iter().flatten().map(|&v| v - own.start as u32);
            if !old.eq(triangles.iter().flatten().copied()) {
                self.indices.push((
                    primitive,
                    Vec::from_iter(triangles.into_iter().map(|it| instance.placing.wound(it))).into_flattened(),
                ));
            }
        }
    }
}

/// For each primitive of triangles that is drawn, the piece whose result it takes, and that piece's faces in the result.
pub(super) type Leads = BTreeMap<Primitive, (usize, Vec<usize>)>;

pub(super) fn leading_pieces(layout: &Layout, change: &Change) -> Leads {
    let (mut faces, mut leads) = (vec![Vec::new(); layout.pieces.len()], Leads::new());
    for face in (0..change.polygons().len()).filter(|_| change.remap.is_some()) {
        let Some(source) = change.origin(face).face else { continue };
        faces[layout.pieces.partition_point(|piece| piece.faces.end <= source)].push(face);
    }
    for (piece, faces) in faces.into_iter().enumerate().filter(|(piece, _)| !layout.pieces[*piece].faces.is_empty()) {
        let lead = leads.entry(layout.pieces[piece].primitive).or_insert((piece, Vec::new()));
        if lead.1.is_empty() && !faces.is_empty() {
            *lead = (piece, faces);
        }
    }
    leads
}
