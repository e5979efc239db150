//! A new file's model as one mesh for each group, for formats whose objects have their own vertices.

use std::collections::BTreeMap;

use crate::{attributes::ABSENT, error::Fault, layout::Model};

pub(crate) struct Piece {
    pub name: Option<String>,
    /// The model's that it has, in their order.
    pub vertices: Vec<u32>,
    pub faces: Vec<u32>,
    /// Those of all its faces, as indices into `vertices`.
    pub corners: Vec<u32>,
}

impl Model<'_> {
    /// Takes the groups. A cloud is one piece without faces.
    pub fn pieces(&mut self) -> Result<Vec<Piece>, Fault> {
        let (polygons, mut by_group) = (self.polygons, BTreeMap::<u32, Vec<u32>>::new());
        let groups = self.attributes.groups.take();
        for face in 0..polygons.len() {
            match polygons.span(face).len() {
                0..3 => self.attributes.leave_out("faces with fewer than three corners"),
                _ => {
                    by_group.entry(groups.as_ref().map_or(ABSENT, |it| it.of_face[face])).or_default().push(face as u32)
                }
            }
        }
        if by_group.is_empty() {
            let vertices = self.placed_vertices()?.into_iter().map(|vertex| vertex as u32).collect();
            return Ok(vec![Piece { name: None, vertices, faces: Vec::new(), corners: Vec::new() }]);
        }
        // For each vertex, the last piece that used it and its index there.
        let mut users = vec![[ABSENT; 2]; self.movement.new.len()];
        let piece = |(number, (group, faces)): (u32, (u32, Vec<u32>))| {
            let corners = || faces.iter().flat_map(|&face| polygons.face(face as usize)).copied();
            let mut vertices: Vec<u32> = corners()
                .filter(|&vertex| std::mem::replace(&mut users[vertex as usize][0], number) != number)
                .collect();
            vertices.sort_unstable();
            (0..).zip(&vertices).for_each(|(index, &vertex)| users[vertex as usize][1] = index);
            let corners = corners().map(|vertex| users[vertex as usize][1]).collect();
            Piece {
                name: groups.as_ref().and_then(|it| it.items.get(group as usize).cloned()),
                vertices,
                faces,
                corners,
            }
        };
        let pieces = (0..).zip(by_group).map(piece).collect();
        if users.iter().any(|user| user[0] == ABSENT) {
            self.attributes.leave_out("vertices that no face uses");
        }
        Ok(pieces)
    }
}
