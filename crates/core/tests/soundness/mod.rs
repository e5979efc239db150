//! What the tests of operations that add geometry ask of a result.
#![allow(dead_code, reason = "each program uses only some")]

use std::collections::BTreeMap;

use scanmend_core::operation::{Outcome, Task};
use scanmend_geometry::{Context, Input, Point, area_normal, corners};

use crate::shapes::Mesh;

pub fn run(task: &impl Task, mesh: &Mesh, weights: Option<&[f32]>) -> (Mesh, Outcome) {
    let outcome = task.run(&Input { weights, ..mesh.input() }, &Context::new(Some(1)).unwrap()).unwrap();
    let triangles = outcome.remap.as_ref().unwrap().triangles.clone();
    assert_eq!(outcome.positions[..mesh.positions.len()], mesh.positions);
    (Mesh { positions: outcome.positions.clone(), triangles }, outcome)
}

impl Mesh {
    pub fn input(&self) -> Input<'_> {
        Input { positions: &self.positions, triangles: &self.triangles, ..Input::default() }
    }

    pub fn faces(&self) -> Vec<[Point; 3]> {
        self.triangles.iter().map(|triangle| corners(&self.positions, triangle).map(Point::from)).collect()
    }

    pub fn area(&self) -> f64 {
        self.faces().into_iter().map(|face| area_normal(face).norm() / 2.0).sum()
    }

    /// Without the faces whose centres are `gone`.
    pub fn without(&self, mut gone: impl FnMut(Point) -> bool) -> Self {
        let kept = self.triangles.iter().zip(self.faces()).filter(|(_, [a, b, c])| !gone((a + b + c) / 3.0));
        Self { triangles: kept.map(|(triangle, _)| *triangle).collect(), ..self.clone() }
    }

    /// With one vertex for each position in each chart, which a face's centre chooses.
    pub fn split<Chart: Ord + Copy>(&self, mut chart: impl FnMut(Point) -> Chart) -> Self {
        let (mut mesh, mut known) = (Self::default(), BTreeMap::new());
        for face in self.faces() {
            let chart = chart(face.iter().sum::<Point>() / 3.0);
            mesh.triangles.push(face.map(|point| {
                *known.entry((chart, <[u64; 3]>::from(point.map(f64::to_bits)))).or_insert_with(|| {
                    mesh.positions.push(point.into());
                    mesh.positions.len() as u32 - 1
                })
            }));
        }
        mesh
    }

    /// Joins the vertices whose positions are equal to the bit.
    pub fn welded(&self) -> Self {
        self.split(|_| 0)
    }

    pub fn soup(&self) -> Self {
        let mut faces = 0..;
        self.split(|_| faces.next())
    }

    /// How many faces run along each directed edge.
    pub fn edge_uses(&self) -> BTreeMap<[u32; 2], usize> {
        let mut uses = BTreeMap::new();
        for edge in self.triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]) {
            *uses.entry(edge).or_default() += 1;
        }
        uses
    }

    pub fn open_edges(&self) -> usize {
        let uses = self.edge_uses();
        uses.iter().filter(|&(&[a, b], &count)| count == 1 && !uses.contains_key(&[b, a])).count()
    }

    /// Closed, wound one way, and with one fan of faces at every vertex.
    pub fn assert_closed_manifold(&self) {
        assert!(self.edge_uses().values().all(|&count| count == 1), "an edge is used twice");
        assert_eq!(self.open_edges(), 0);
        let mut vertex_faces: BTreeMap<u32, BTreeMap<u32, u32>> = BTreeMap::new();
        for [a, b, c] in self.triangles.iter().flat_map(|&[a, b, c]| [[a, b, c], [b, c, a], [c, a, b]]) {
            vertex_faces.entry(a).or_default().insert(b, c);
        }
        for (vertex, fan) in vertex_faces {
            let first = *fan.keys().next().unwrap();
            let round = std::iter::successors(Some(first), |last| Some(fan[last]).filter(|&next| next != first));
            assert_eq!(round.count(), fan.len(), "vertex {vertex} is pinched");
        }
    }
}
