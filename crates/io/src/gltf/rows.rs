//! Which of a result's vertices and faces go into which block and primitive.
//!
//! A mesh that several nodes place is stored once. It takes the result of its first instance.

use foldhash::{HashMap, HashSet};

use super::scene::{Layout, Primitive};
use crate::{
    change::Change,
    vector::{length, sub},
};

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
    /// New, among this block's vertices: it gets a mean of their values.
    Mixed,
    /// From another block, where a hole lay between two. Its values there would mean nothing here.
    Borrowed,
}

pub(super) struct Rows {
    pub of_block: Vec<Vec<Row>>,
    /// For each primitive whose faces changed, its triangles.
    pub indices: Vec<(Primitive, Vec<u32>)>,
}

impl Rows {
    pub fn new(layout: &Layout, change: &Change) -> Self {
        let (survivors, movement) = (change.survivors(), change.movement());
        let mut rows = Self { of_block: Vec::new(), indices: Vec::new() };
        for block in &layout.blocks {
            let count = block.instances.first().map_or(0, |&first| layout.instances[first].vertices.len());
            let row = |like: usize| {
                let vertex = |instance: usize| survivors[layout.instances[instance].vertices.start + like] as usize;
                // Meshes that share a block may each use only some of it.
                let has_moved =
                    |&&instance: &&usize| !change.is_new(vertex(instance)) && movement.moved(vertex(instance));
                let instance = *block.instances.iter().find(has_moved).unwrap_or(&block.instances[0]);
                (!change.is_new(vertex(block.instances[0]))).then(|| Row {
                    vertex: vertex(instance),
                    instance,
                    like,
                    kind: Kind::Old,
                })
            };
            rows.of_block.push((0..count).filter_map(row).collect());
        }
        if change.polygons().len() == 0 {
            rows.add_points(layout, change);
        } else if change.remap.is_some() {
            rows.add_faces(layout, change);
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

    fn add_faces(&mut self, layout: &Layout, change: &Change) {
        let mut faces = vec![Vec::new(); layout.pieces.len()];
        for (face, source) in (0..change.polygons().len()).filter_map(|face| Some((face, change.origin(face).face?))) {
            faces[layout.pieces.partition_point(|piece| piece.faces.end <= source)].push((face, source));
        }
        let (mut seen, mut added) = (HashSet::default(), HashMap::default());
        for (piece, faces) in layout.pieces.iter().zip(faces) {
            if !seen.insert(piece.primitive) || faces.iter().all(|&(face, _)| change.origin(face).is_kept()) {
                continue;
            }
            let instance = &layout.instances[piece.instance];
            let (own, rows) = (&instance.vertices, &mut self.of_block[instance.block]);
            let mut index = |vertex: usize, source: usize| match own.contains(&vertex) {
                true => (vertex - own.start) as u32,
                false => *added.entry((piece.instance, vertex)).or_insert_with(|| {
                    let (like, kind) = match change.source(vertex) {
                        near if own.contains(&near) => (near, Kind::Mixed),
                        _ => (nearest_corner(change, source, vertex), Kind::Borrowed),
                    };
                    rows.push(Row { vertex, instance: piece.instance, like: like - own.start, kind });
                    rows.len() as u32 - 1
                }),
            };
            let triangle = |(face, source): (usize, usize)| {
                instance
                    .placing
                    .wound([0, 1, 2].map(|corner| index(change.polygons().face(face)[corner] as usize, source)))
            };
            self.indices.push((piece.primitive, faces.into_iter().flat_map(triangle).collect()));
        }
    }
}

fn nearest_corner(change: &Change, input_face: usize, vertex: usize) -> usize {
    let distance = |&corner: &usize| length(sub(change.positions[corner], change.positions[vertex]));
    let corners = change.mesh.polygons.face(input_face).iter().map(|&corner| corner as usize);
    corners.min_by(|a, b| distance(a).total_cmp(&distance(b))).expect("it is a triangle")
}
