//! Points that a file holds, but that no operation is to see.

use scanmend_geometry::Remap;

use crate::{encode::Edited, mesh::Mesh};

/// Why points are set aside.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reason {
    /// A flag says so, which other formats can carry.
    Withheld,
    /// Nothing draws them, so another format is not to show them either.
    Undrawn,
    /// They are NaN: pixels in which the sensor saw nothing.
    Unmeasured,
}

/// A cloud without those points.
pub(crate) struct Remainder {
    pub mesh: Mesh,
    pub reason: Reason,
    /// For each of its points, the file's.
    pub sources: Vec<u32>,
}

impl Remainder {
    /// `None` if no point is set aside.
    pub fn new(whole: &Mesh, is_aside: &[bool], reason: Reason) -> Option<Self> {
        is_aside.contains(&true).then(|| {
            let sources: Vec<u32> = (0..).zip(is_aside).filter(|(_, aside)| !**aside).map(|(point, _)| point).collect();
            let positions = sources.iter().map(|&point| whole.positions[point as usize]).collect();
            Self { mesh: Mesh::new(positions, Default::default()), reason, sources }
        })
    }

    /// A result of the remainder as a result of the whole file, from which the others were dropped.
    pub fn renumbered(&self, mut outcome: Edited) -> Edited {
        let without =
            Remap { old_vertices: self.sources.len(), source_vertices: self.sources.clone(), ..Remap::default() };
        outcome.remap = Some(match outcome.remap {
            Some(remap) => without.then(&[], remap),
            None => without,
        });
        outcome
    }

    /// A [renumbered](Self::renumbered) cloud with the others back in their places. Their normals are zero.
    pub fn rejoined(&self, whole: &Mesh, outcome: &Edited) -> Edited {
        let mut remap = outcome.remap.clone().expect("renumbering gave it one");
        // Its blends say all that there is to say of a cloud, and its steps know nothing of the others.
        remap.steps.clear();
        let (old, new) = remap.source_vertices.split_at(remap.old_vertices);
        // Each point's source, and its place in `outcome` if it has one.
        let mut plan: Vec<(u32, Option<usize>)> = old.iter().copied().zip((0..).map(Some)).collect();
        let aside = (0..whole.positions.len() as u32).filter(|point| self.sources.binary_search(point).is_err());
        plan.extend(aside.map(|point| (point, None)));
        plan.sort();
        let old_vertices = plan.len();
        plan.extend(new.iter().copied().zip((old.len()..).map(Some)));
        remap.old_vertices = old_vertices;
        remap.source_vertices = plan.iter().map(|point| point.0).collect();
        let position = |&(source, place): &(u32, Option<usize>)| {
            place.map_or(whole.positions[source as usize], |place| outcome.positions[place])
        };
        let normals = |all: &Vec<[f32; 3]>| plan.iter().map(|point| point.1.map_or([0.0; 3], |at| all[at])).collect();
        Edited {
            positions: plan.iter().map(position).collect(),
            normals: outcome.normals.as_ref().map(normals),
            remap: Some(remap),
        }
    }
}
