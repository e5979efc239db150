//! Renumbers what refers to a mesh's vertices, edges and faces: subsets, creases and blend shapes.

use foldhash::{HashMap, HashSet};

use super::{
    carry::{Pick, picked},
    layer::Layer,
    scene::Instance,
    stage::{Prim, Stage},
    value::Value,
};
use crate::change::{Change, Part};

pub(super) struct Reindex<'a> {
    pub stage: &'a Stage<'a>,
    pub change: &'a Change<'a>,
    pub instance: &'a Instance,
    pub part: &'a Part,
    pub layer: &'a mut Layer,
    /// The specs that have been renumbered, as instances share them.
    pub done: &'a mut HashSet<usize>,
}

/// For each of `sources` that is among `old`, its own index and that one's place in `old`.
fn members(old: &[u32], sources: &[u32]) -> (Vec<u32>, Vec<u32>) {
    let places: HashMap<u32, u32> = old.iter().copied().zip(0..).collect();
    (0u32..).zip(sources).filter_map(|(new, source)| Some((new, *places.get(source)?))).unzip()
}

impl Reindex<'_> {
    pub fn all(&mut self, mesh: &Prim) {
        let (stage, part) = (self.stage, self.part);
        self.list(mesh, "holeIndices", &part.sources, &[]);
        self.list(mesh, "cornerIndices", &part.like[..part.old_vertices], &["cornerSharpnesses"]);
        self.creases(mesh);
        for (_, subset) in stage.children_of_type(mesh, "GeomSubset") {
            match stage.word(&subset, "elementType").unwrap_or("face") {
                "face" => self.list(&subset, "indices", &part.sources, &[]),
                "point" => self.list(&subset, "indices", &part.like, &[]),
                _ => {
                    let Some((spec, ends)) = self.take(&subset, "indices") else { continue };
                    let edges = self.edges(ends.as_chunks().0.iter().copied());
                    self.layer.specs[spec].replace(Value::indices(edges.iter().flat_map(|edge| edge.0)));
                }
            }
        }
        for shape in stage.targets(mesh, "skel:blendShapeTargets").into_iter().filter_map(|path| stage.at(path).ok()) {
            let mut names = stage.names(&shape, super::layer::Kind::Attribute);
            names.retain(|name| ["offsets", "normalOffsets"].contains(name) || name.starts_with("inbetweens:"));
            match stage.attribute(&shape, "pointIndices") {
                Some(_) => self.list(&shape, "pointIndices", &part.like, &names),
                None => names
                    .iter()
                    .for_each(|name| self.pick(&shape, name, self.instance.extent.vertices.len(), &part.like)),
            }
        }
    }

    /// An array of indices, unless it has been renumbered.
    fn take(&mut self, prim: &Prim, name: &str) -> Option<(usize, Vec<u32>)> {
        self.stage.indices(prim, name).filter(|found| self.done.insert(found.0))
    }

    /// A list of vertices or faces, given each new one's source, and the arrays that go with it.
    fn list(&mut self, prim: &Prim, name: &str, sources: &[u32], companions: &[&str]) {
        let Some((spec, old)) = self.take(prim, name) else { return };
        let (new, places) = members(&old, sources);
        self.layer.specs[spec].replace(Value::indices(new));
        companions.iter().for_each(|name| self.pick(prim, name, old.len(), &places));
    }

    /// Gives an array that has `length` elements those at `places`.
    fn pick(&mut self, prim: &Prim, name: &str, length: usize, places: &[u32]) {
        let found = self.stage.attribute(prim, name).filter(|(_, values)| values.array_len() == Some(length));
        if let Some((spec, values)) = found.filter(|found| self.done.insert(found.0)) {
            self.layer.specs[spec].replace(picked(values, 1, places.iter().copied().map(Pick::Old), |_, _| ()));
        }
    }

    /// The new edges that lie on `old` ones, each with the place of that.
    fn edges(&self, old: impl Iterator<Item = [u32; 2]>) -> Vec<([u32; 2], u32)> {
        let sorted = |[a, b]: [u32; 2]| [a.min(b), a.max(b)];
        let places: HashMap<[u32; 2], u32> = old.map(sorted).zip(0..).collect();
        let (input, first) = (&self.change.mesh.polygons, self.instance.extent.vertices.start as u32);
        let ends = |face: &[u32], at: usize| sorted([face[at], face[(at + 1) % face.len()]]);
        let mut edges = Vec::new();
        for (own, &face) in self.part.faces.iter().enumerate() {
            for (at, corner) in self.change.polygons().span(face as usize).enumerate() {
                let Some(source) = self.change.source_edge(face as usize, corner) else { continue };
                let span = input.span(input.face_of(source));
                let old = ends(&input.corners[span.clone()], source - span.start).map(|end| end.wrapping_sub(first));
                edges.extend(places.get(&old).map(|&place| (ends(self.part.polygons.face(own), at), place)));
            }
        }
        edges.sort_unstable();
        edges.dedup_by_key(|edge| edge.0);
        edges
    }

    /// Each edge becomes a crease of its own.
    fn creases(&mut self, mesh: &Prim) {
        let Some(((spec, vertices), (lengths_spec, lengths))) =
            self.take(mesh, "creaseIndices").zip(self.take(mesh, "creaseLengths"))
        else {
            return;
        };
        let (mut rest, mut old) = (&vertices[..], Vec::new());
        for (crease, &length) in (0u32..).zip(&lengths) {
            let chain;
            (chain, rest) = rest.split_at(rest.len().min(length as usize));
            old.extend(chain.windows(2).map(|ends| ([ends[0], ends[1]], crease)));
        }
        let edges = self.edges(old.iter().map(|edge| edge.0));
        self.layer.specs[spec].replace(Value::indices(edges.iter().flat_map(|edge| edge.0)));
        self.layer.specs[lengths_spec].replace(Value::indices(edges.iter().map(|_| 2)));
        // There is a sharpness for each old edge, or for each old crease.
        self.pick(mesh, "creaseSharpnesses", old.len(), &Vec::from_iter(edges.iter().map(|edge| edge.1)));
        self.pick(
            mesh,
            "creaseSharpnesses",
            lengths.len(),
            &Vec::from_iter(edges.iter().map(|edge| old[edge.1 as usize].1)),
        );
    }
}
