//! Gives a mesh other vertices and faces. All that hangs on them, known or not, is copied from the nearest old ones.

use foldhash::HashMap;

use super::{
    layers::{Domain, Element, is_indexed},
    node::Node,
    read::{Instance, Layout, polygon_record, polygons},
};
use crate::{
    attributes::ABSENT,
    change::{Change, Part},
    error::Fault,
    polygons::Polygons,
};

/// What became of one mesh, in the file's order.
pub(super) struct Target<'a> {
    /// The instance whose result it takes, and its place among all.
    pub instance: &'a Instance,
    pub number: usize,
    pub part: Part,
    pub corners: Vec<Element>,
    /// For each of `corners`, the result's.
    pub result_corners: Vec<u32>,
}

impl<'a> Target<'a> {
    pub fn new(layout: &'a Layout, number: usize, part: Part, change: &Change) -> Self {
        let instance = &layout.instances[number];
        let (wound, count) = (instance.wound(), part.polygons.corners.len());
        let (mut corners, mut result_corners) = (Vec::with_capacity(count), Vec::with_capacity(count));
        for (face, span) in part.polygons.spans().enumerate() {
            let start = change.polygons().span(part.faces[face] as usize).start;
            for (corner, at) in span.clone().map(|corner| (corner, wound(span.clone(), corner))) {
                corners.push(Element { vertex: part.polygons.corners[at] as usize, corner, face });
                result_corners.push((start + at - span.start) as u32);
            }
        }
        Self { instance, number, part, corners, result_corners }
    }

    /// For each corner, the mesh's old one that it is or is nearest to.
    fn source_corners(&self, change: &Change) -> Vec<u32> {
        let (input, faces, wound) = (&change.mesh.polygons, &self.instance.extent.faces, self.instance.wound());
        let source = |(element, &corner): (&Element, &u32)| {
            let (face, source) = (self.part.faces[element.face] as usize, self.part.sources[element.face] as usize);
            let known = change.source_corner(face, corner as usize);
            let at = known.filter(|&at| faces.contains(&input.face_of(at))).unwrap_or_else(|| {
                change.nearest_corner(faces.start + source, self.part.vertices[element.vertex] as usize)
            });
            (wound(input.span(input.face_of(at)), at) - input.span(faces.start).start) as u32
        };
        self.corners.iter().zip(&self.result_corners).map(source).collect()
    }

    /// The ends of the mesh's old edge that the one leaving `corner` is, or is a piece of.
    fn source_edge(&self, corner: usize, change: &Change) -> Option<[u32; 2]> {
        let (face, own) = (self.corners[corner].face, &self.instance.extent.vertices);
        let start = if self.instance.placing.is_mirror() { self.part.polygons.next(face, corner) } else { corner };
        let (face, start) = (self.part.faces[face] as usize, self.result_corners[start] as usize);
        let ends = edge(&change.mesh.polygons, change.source_edge(face, start)?);
        own.contains(&(ends[0] as usize)).then(|| ends.map(|vertex| vertex - own.start as u32))
    }

    pub fn reshape(&self, geometry: &mut Node, change: &Change) -> Result<(), Fault> {
        let old = polygons(geometry, self.instance.extent.vertices.len())?;
        let mut new = Polygons::default();
        for face in self.part.polygons.spans() {
            new.corners.extend(self.corners[face].iter().map(|corner| corner.vertex as u32));
            new.close_face();
        }
        if !old.is_empty() {
            geometry.set(polygon_record(&new));
        }
        let has_edge_values = geometry.children.iter().any(|layer| Domain::of(layer) == Some(Domain::Edge));
        let (mut old_edges, mut source_edges) = (0, Vec::new());
        if let Some(edges) = geometry.child_mut("Edges") {
            // An edge is named by a corner that it leaves.
            let mut firsts = HashMap::default();
            let is_first = |&corner: &usize| firsts.insert(edge(&new, corner), ()).is_none();
            let corners: Vec<usize> = (0..new.corners.len()).filter(is_first).collect();
            if has_edge_values {
                let starts = edges.values()?;
                let numbered = starts.iter().zip(0..).filter(|(at, _)| (**at as usize) < old.corners.len());
                let known: HashMap<_, u32> = numbered.map(|(&at, number)| (edge(&old, at as usize), number)).collect();
                let source = |&corner: &usize| known.get(&self.source_edge(corner, change)?).copied();
                (old_edges, source_edges) =
                    (starts.len(), corners.iter().map(|it| source(it).unwrap_or(ABSENT)).collect());
            }
            edges.set_values(corners.into_iter().map(|corner| corner as f64));
        }
        let source_corners = self.source_corners(change);
        for layer in &mut geometry.children {
            let (sources, count) = match Domain::of(layer) {
                Some(Domain::Vertex) => (&self.part.like, self.instance.extent.vertices.len()),
                Some(Domain::Corner) => (&source_corners, old.corners.len()),
                Some(Domain::Face) => (&self.part.sources, old.len()),
                Some(Domain::Edge) => (&source_edges, old_edges),
                Some(Domain::Whole) | None => continue,
            };
            let is_index = |array: &Node| array.name.ends_with(b"Index") && array.array().is_some();
            let has_index = is_indexed(layer) && layer.children.iter().any(is_index);
            for array in layer.children.iter_mut().filter(|array| !has_index || is_index(array)) {
                pick(array, sources, count)?;
            }
        }
        Ok(())
    }
}

/// The ends of the edge that leaves a corner, the lower first.
fn edge(polygons: &Polygons, corner: usize) -> [u32; 2] {
    let [a, b] = [corner, polygons.next(polygons.face_of(corner), corner)].map(|at| polygons.corners[at]);
    [a.min(b), a.max(b)]
}

/// In the arrays of `node`, which have `count` rows, leaves the rows `sources`. One that is absent gets the median.
fn pick(node: &mut Node, sources: &[u32], count: usize) -> Result<(), Fault> {
    let old = node.values()?;
    if let Some(width) = old.len().checked_div(count).filter(|&width| width > 0) {
        let median =
            sources.contains(&ABSENT).then(|| *old.clone().select_nth_unstable_by(old.len() / 2, f64::total_cmp).1);
        let usual = vec![median.unwrap_or(0.0); width];
        let row = |&row: &u32| if row == ABSENT { &usual[..] } else { &old[row as usize * width..][..width] };
        node.set_values(sources.iter().flat_map(row).copied());
    }
    node.children.iter_mut().try_for_each(|child| pick(child, sources, count))
}
