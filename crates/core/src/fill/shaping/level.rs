//! One hole's cap and the mesh round it, at some scale.

use std::collections::VecDeque;

use scanmend_geometry::{Csr, Map, NONE, Point, Triangle, area_normal, corners};

use crate::fill::{CapRanges, InitialFill};

/// Rounds of averaging that spread a coarser level's moves over this one.
const SPREADING_ROUNDS: usize = 5;

pub struct Level {
    pub points: Vec<Point>,
    pub is_new: Vec<bool>,
    /// At the finest level the cap's come first.
    pub triangles: Vec<Triangle>,
    pub cap_triangles: usize,
    /// Each vertex's index in the next finer level, or in the initial fill.
    sources: Vec<u32>,
    pub rings: Csr,
}

impl Level {
    pub fn new(sources: Vec<u32>, points: &[Point], is_new: impl Fn(usize) -> bool, triangles: Vec<Triangle>) -> Self {
        let vertex_faces = Csr::vertex_faces(sources.len(), &triangles);
        let rings = Csr::of_sets(sources.len(), |vertex, ring| {
            ring.extend(
                vertex_faces[vertex]
                    .iter()
                    .flat_map(|&face| triangles[face as usize])
                    .filter(|&v| v as usize != vertex),
            );
        });
        let (points, is_new) = sources.iter().map(|&source| (points[source as usize], is_new(source as usize))).unzip();
        Self { points, is_new, triangles, cap_triangles: 0, sources, rings }
    }

    /// With so many `rings` of old triangles, which `vertex_faces` lists.
    pub fn round(initial: &InitialFill, vertex_faces: &Csr, hole: &CapRanges, rings: u32) -> Self {
        let (mut local, mut taken) = (Map::default(), Map::default());
        let (mut sources, mut triangles, mut reached) = (Vec::new(), Vec::new(), 0);
        let mut faces: Vec<u32> = hole.triangles.clone().map(|face| face as u32).collect();
        for _ in 0..=rings {
            for &face in &faces {
                triangles.push(initial.triangles[face as usize].map(|vertex| {
                    *local.entry(vertex).or_insert_with(|| {
                        sources.push(vertex);
                        sources.len() as u32 - 1
                    })
                }));
            }
            let old = sources[reached..].iter().filter(|&&vertex| (vertex as usize) < initial.old_points);
            let around = old.flat_map(|&vertex| &vertex_faces[vertex as usize]);
            faces = around.copied().filter(|&face| taken.insert(face, ()).is_none()).collect();
            reached = sources.len();
        }
        let level = Self::new(sources, &initial.points, |vertex| vertex >= initial.old_points, triangles);
        Self { cap_triangles: hole.triangles.len(), ..level }
    }

    /// The new points with their indices, and the cap's triangles, in the initial fill's terms.
    pub fn into_cap(self) -> (Vec<(u32, Point)>, Vec<Triangle>) {
        let new = (0..self.points.len()).filter(|&vertex| self.is_new[vertex]);
        let triangles = self.triangles[..self.cap_triangles].iter().map(|face| corners(&self.sources, face));
        (new.map(|vertex| (self.sources[vertex], self.points[vertex])).collect(), triangles.collect())
    }

    /// How many edges each vertex is from one that is new, or else old; 0 if none can be reached.
    fn steps_from(&self, new: bool) -> Vec<u32> {
        let mut steps = vec![0; self.points.len()];
        let mut front: VecDeque<usize> = (0..steps.len()).filter(|&vertex| self.is_new[vertex] == new).collect();
        while let Some(vertex) = front.pop_front() {
            for other in self.rings[vertex].iter().map(|&other| other as usize) {
                if self.is_new[other] != new && steps[other] == 0 {
                    steps[other] = steps[vertex] + 1;
                    front.push_back(other);
                }
            }
        }
        steps
    }

    /// The most edges between a new vertex and the old ones.
    pub fn depth(&self) -> u32 {
        self.steps_from(false).into_iter().max().unwrap_or(0)
    }

    /// The triangles of the cap and of so many rings beyond its boundary.
    pub fn within(&self, rings: u32) -> Vec<Triangle> {
        let steps = self.steps_from(true);
        self.triangles
            .iter()
            .copied()
            .filter(|face| corners(&steps, face).iter().all(|&step| step <= rings + 1))
            .collect()
    }

    /// A level on about every fourth vertex, and which of those stands for each vertex here.
    /// Old vertices on creases are kept first, so that the creases last.
    pub fn coarsened(&self) -> (Self, Vec<u32>) {
        let mut normals = vec![(Point::zeros(), 0.0); self.points.len()];
        for face in &self.triangles {
            let normal = area_normal(corners(&self.points, face));
            for &vertex in face {
                normals[vertex as usize].0 += normal;
                normals[vertex as usize].1 += normal.norm();
            }
        }
        let steps = self.steps_from(true).into_iter().zip(self.steps_from(false));
        let steps: Vec<u32> = steps.map(|(outward, inward)| outward + inward).collect();
        let mut order: Vec<usize> = (0..self.points.len()).collect();
        order.sort_by_key(|&vertex| {
            let sharpness = (25.0 * (1.0 - normals[vertex].0.norm() / normals[vertex].1)) as i32;
            (self.is_new[vertex], -sharpness, steps[vertex])
        });
        let (mut kept, mut parents) = (Vec::new(), vec![(NONE, f64::INFINITY); order.len()]);
        for vertex in order {
            if parents[vertex].0 == NONE {
                for other in self.rings[vertex].iter().map(|&other| other as usize).chain([vertex]) {
                    let distance = (self.points[other] - self.points[vertex]).norm_squared();
                    if distance < parents[other].1 {
                        parents[other] = (kept.len() as u32, distance);
                    }
                }
                kept.push(vertex as u32);
            }
        }
        let parents: Vec<u32> = parents.into_iter().map(|(parent, _)| parent).collect();
        let triangles = self.triangles.iter().map(|face| corners(&parents, face));
        let triangles = triangles.filter(|[a, b, c]| a != b && b != c && c != a).collect();
        (Self::new(kept, &self.points, |vertex| self.is_new[vertex], triangles), parents)
    }

    /// Moves the new vertices as those of a level from [`Level::coarsened`] have moved.
    pub fn follow(&mut self, coarse: &Self, parents: &[u32]) {
        let of_parent = |vertex: usize| {
            let parent = parents[vertex] as usize;
            (coarse.points[parent] - self.points[coarse.sources[parent] as usize]) * f64::from(self.is_new[vertex])
        };
        let mut moves: Vec<Point> = (0..parents.len()).map(of_parent).collect();
        for _ in 0..SPREADING_ROUNDS {
            let spread = |vertex: usize| {
                let (ring, is_kept) =
                    (&self.rings[vertex], coarse.sources[parents[vertex] as usize] as usize == vertex);
                match self.is_new[vertex] && !is_kept {
                    true => ring.iter().map(|&other| moves[other as usize]).sum::<Point>() / ring.len() as f64,
                    false => moves[vertex],
                }
            };
            moves = (0..moves.len()).map(spread).collect();
        }
        self.points.iter_mut().zip(moves).for_each(|(point, by)| *point += by);
    }
}
