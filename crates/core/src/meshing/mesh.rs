//! An oriented manifold, with or without borders, whose edits keep it one.

use scanmend_geometry::{NONE, Point, Triangle};

/// A piece with fewer faces is noise, unless no piece is larger.
const FEWEST_FACES: f64 = 16.0;

#[derive(Debug, Clone, Copy)]
pub struct Vertex {
    pub position: Point,
    /// That of the points round it.
    pub spacing: f32,
    /// The site that it began at or beside.
    pub site: u32,
}

/// Edge `3 * face + k` runs from the face's corner `k` to the next.
pub struct Mesh {
    pub vertices: Vec<Vertex>,
    pub triangles: Vec<Triangle>,
    /// For each edge, the one that runs the other way; [`NONE`] on a border.
    pub twins: Vec<u32>,
}

pub fn next(edge: usize) -> usize {
    if edge % 3 == 2 { edge - 2 } else { edge + 1 }
}

pub fn previous(edge: usize) -> usize {
    next(next(edge))
}

/// 1 for an equilateral triangle, 0 for one without area.
pub fn quality([a, b, c]: [Point; 3]) -> f64 {
    let squares = (b - a).norm_squared() + (c - b).norm_squared() + (a - c).norm_squared();
    12f64.sqrt() * (b - a).cross(&(c - a)).norm() / squares.max(f64::MIN_POSITIVE)
}

/// Zero if the triangle has no area.
pub fn unit_normal(corners: [Point; 3]) -> Point {
    scanmend_geometry::area_normal(corners).try_normalize(0.0).unwrap_or_default()
}

impl Mesh {
    pub fn from(&self, edge: usize) -> u32 {
        self.triangles.as_flattened()[edge]
    }

    pub fn to(&self, edge: usize) -> u32 {
        self.from(next(edge))
    }

    pub fn twin(&self, edge: usize) -> Option<usize> {
        (self.twins[edge] != NONE).then_some(self.twins[edge] as usize)
    }

    pub fn at(&self, vertex: u32) -> Point {
        self.vertices[vertex as usize].position
    }

    pub fn corners(&self, face: usize) -> [Point; 3] {
        self.triangles[face].map(|vertex| self.at(vertex))
    }

    pub fn along(&self, edge: usize) -> Point {
        self.at(self.to(edge)) - self.at(self.from(edge))
    }

    pub fn join(&mut self, a: Option<usize>, b: Option<usize>) {
        for (own, other) in [(a, b), (b, a)] {
            if let Some(own) = own {
                self.twins[own] = other.map_or(NONE, |other| other as u32);
            }
        }
    }

    /// The edges that leave the vertex which `start` leaves: one in each of its faces.
    pub fn fan(&self, start: usize) -> impl Iterator<Item = usize> + Clone {
        let (mut coming, mut backwards) = (Some(start), false);
        std::iter::from_fn(move || {
            let edge = coming?;
            coming = if backwards { self.twin(edge).map(next) } else { self.twin(previous(edge)) };
            if coming.is_none() && !backwards {
                (coming, backwards) = (self.twin(start).map(next), true);
            }
            coming = coming.filter(|&edge| edge != start);
            Some(edge)
        })
    }

    /// That vertex's neighbours.
    pub fn ring(&self, start: usize) -> impl Iterator<Item = u32> + Clone {
        self.fan(start).flat_map(|edge| {
            let last = self.twin(previous(edge)).is_none().then(|| self.from(previous(edge)));
            [Some(self.to(edge)), last].into_iter().flatten()
        })
    }

    /// For each vertex, an edge that leaves it.
    pub fn exits(&self) -> Vec<u32> {
        let mut exits = vec![NONE; self.vertices.len()];
        self.triangles.as_flattened().iter().zip(0..).for_each(|(&vertex, edge)| exits[vertex as usize] = edge);
        exits
    }

    /// Drops the other faces, and gives each fan of faces a vertex of its own. Returns each face's
    /// new index, or [`NONE`].
    pub fn retain(&mut self, keep: &[bool]) -> Vec<u32> {
        let kept = || (0..keep.len()).filter(|&face| keep[face]);
        let mut places = vec![NONE; keep.len()];
        kept().zip(0..).for_each(|(face, place)| places[face] = place);
        let twin = |edge: usize| match self.twin(edge) {
            Some(twin) if keep[twin / 3] => 3 * places[twin / 3] + twin as u32 % 3,
            _ => NONE,
        };
        self.twins = kept().flat_map(|face| 3 * face..3 * face + 3).map(twin).collect();
        self.triangles = kept().map(|face| self.triangles[face]).collect();
        let (mut vertices, mut triangles) = (Vec::new(), vec![[NONE; 3]; self.triangles.len()]);
        for start in 0..self.twins.len() {
            if triangles.as_flattened()[start] == NONE {
                self.fan(start).for_each(|edge| triangles.as_flattened_mut()[edge] = vertices.len() as u32);
                vertices.push(self.vertices[self.from(start) as usize]);
            }
        }
        (self.vertices, self.triangles) = (vertices, triangles);
        places
    }

    /// For each face, the sum of a face's `value` over its connected piece.
    pub fn piece_totals(&self, value: impl Fn(usize) -> f64) -> Vec<f64> {
        let faces = self.triangles.len();
        let (mut totals, mut seen, mut piece) = (vec![0.0; faces], vec![false; faces], Vec::new());
        for seed in 0..faces {
            piece.extend((!std::mem::replace(&mut seen[seed], true)).then_some(seed));
            let mut done = 0;
            while let Some(&face) = piece.get(done) {
                let beside = (3 * face..3 * face + 3).filter_map(|edge| Some(self.twin(edge)? / 3));
                piece.extend(beside.filter(|&other| !std::mem::replace(&mut seen[other], true)));
                done += 1;
            }
            let total = piece.iter().map(|&face| value(face)).sum();
            piece.drain(..).for_each(|face| totals[face] = total);
        }
        totals
    }

    /// Returns what [`Self::retain`] does.
    pub fn drop_crumbs(&mut self) -> Vec<u32> {
        let sizes = self.piece_totals(|_| 1.0);
        let fewest = sizes.iter().copied().fold(0.0, f64::max).min(FEWEST_FACES);
        self.retain(&sizes.iter().map(|&size| size >= fewest).collect::<Vec<_>>())
    }
}
