//! The input as welded, consistently wound sheets, with the way back to its own faces.

use rayon::prelude::*;
use scanmend_geometry::{Csr, Input, NONE, Point, Triangle, area_normal, corners, sides, weld};

use super::seams::snapped;

/// Stands for the face across an edge that has more than two.
const CROWDED: u32 = NONE - 1;

/// A sheet is what hangs together by edges that have exactly two faces.
pub struct Sheets {
    /// The input's positions, under their own indices.
    pub points: Vec<Point>,
    /// For each input vertex, the one that stands for it in `triangles`.
    pub twins: Vec<u32>,
    pub triangles: Vec<Triangle>,
    /// For each triangle, the input triangle that it is.
    pub sources: Vec<u32>,
    pub vertex_faces: Csr,
    /// The face across the edge that leaves each corner; [`NONE`] at an open edge.
    pub across: Vec<[u32; 3]>,
    pub sheet_of_face: Vec<u32>,
    pub areas: Vec<f64>,
}

impl Sheets {
    pub fn new(input: &Input) -> Self {
        let exact = Self::welded(input);
        let Some(positions) = snapped(&exact) else { return exact };
        Self { points: exact.points, ..Self::welded(&Input { positions: &positions, ..*input }) }
    }

    fn welded(input: &Input) -> Self {
        let welded = weld(input.positions, input.triangles);
        let (twins, triangles) = (welded.representatives, welded.triangles);
        let mut sources = Vec::with_capacity(triangles.len());
        for (triangle, face) in input.triangles.iter().zip(0..) {
            if triangles.get(sources.len()) == Some(&corners(&twins, triangle)) {
                sources.push(face);
            }
        }
        let vertex_faces = Csr::vertex_faces(twins.len(), &triangles);
        let across = (0..triangles.len())
            .into_par_iter()
            .map(|face| [0, 1, 2].map(|corner| face_across(&triangles, &vertex_faces, face, corner)))
            .collect();
        let points = input.positions.iter().map(|&position| position.into()).collect();
        let mut sheets = Self {
            points,
            twins,
            triangles,
            sources,
            vertex_faces,
            across,
            sheet_of_face: Vec::new(),
            areas: Vec::new(),
        };
        sheets.gather();
        sheets
    }

    /// As long as twice the face's area.
    pub fn normal(&self, face: u32) -> Point {
        area_normal(corners(&self.points, &self.triangles[face as usize]))
    }

    pub fn turn(&mut self, face: usize) {
        self.triangles[face].swap(1, 2);
        self.across[face].swap(0, 2);
    }

    /// The faces met on going round `vertex` from `face`, against their winding, up to an open or crowded edge.
    pub fn fan_from(&self, face: u32, vertex: u32) -> impl Iterator<Item = u32> {
        let next = move |&face: &u32| {
            let corner = self.triangles[face as usize].iter().position(|&other| other == vertex)?;
            Some(self.across[face as usize][(corner + 2) % 3]).filter(|&next| next < CROWDED)
        };
        std::iter::successors(Some(face), next).take(self.vertex_faces[vertex as usize].len())
    }

    /// Finds the sheets, and turns over the minority of each.
    fn gather(&mut self) {
        self.sheet_of_face = vec![NONE; self.triangles.len()];
        let mut members: Vec<(u32, bool)> = Vec::new();
        for seed in 0..self.triangles.len() {
            if self.sheet_of_face[seed] != NONE {
                continue;
            }
            let (sheet, mut next, mut area) = (self.areas.len() as u32, 0, 0.0);
            self.sheet_of_face[seed] = sheet;
            members.clear();
            members.push((seed as u32, false));
            while let Some(&(face, turned)) = members.get(next) {
                let triangle = self.triangles[face as usize];
                for (corner, other) in self.across[face as usize].into_iter().enumerate() {
                    if other < CROWDED && self.sheet_of_face[other as usize] == NONE {
                        self.sheet_of_face[other as usize] = sheet;
                        let clashes = sides(self.triangles[other as usize]).contains(&sides(triangle)[corner]);
                        members.push((other, turned != clashes));
                    }
                }
                area += self.normal(face).norm() / 2.0;
                next += 1;
            }
            let minority = 2 * members.iter().filter(|(_, turned)| *turned).count() <= members.len();
            members.iter().filter(|(_, turned)| *turned == minority).for_each(|&(face, _)| self.turn(face as usize));
            self.areas.push(area);
        }
    }
}

fn face_across(triangles: &[Triangle], vertex_faces: &Csr, face: usize, corner: usize) -> u32 {
    let [a, b] = sides(triangles[face])[corner];
    let (near, far) = if vertex_faces[a as usize].len() <= vertex_faces[b as usize].len() { (a, b) } else { (b, a) };
    let mut others = vertex_faces[near as usize]
        .iter()
        .filter(|&&other| other as usize != face && triangles[other as usize].contains(&far));
    match (others.next(), others.next()) {
        (None, _) => NONE,
        (Some(&other), None) => other,
        _ => CROWDED,
    }
}
