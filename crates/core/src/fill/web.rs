//! The triangles of one patch while they are split, flipped and collapsed.

use scanmend_geometry::{Map, Point, Triangle, corners, sides};

use super::rim::Rim;

/// In the rim's numbering and units. The rim's points come first, and never move.
#[derive(Clone)]
pub struct Web<'a> {
    pub rim: &'a Rim,
    pub points: Vec<Point>,
    /// The length that edges should have at each point.
    pub spacing: Vec<f64>,
    pub triangles: Vec<Triangle>,
    /// The triangle to the left of each edge.
    faces: Map<[u32; 2], u32>,
}

impl<'a> Web<'a> {
    /// `None` if the triangles use an edge twice, or one of the rim's from the wrong side.
    pub fn new(rim: &'a Rim, triangles: Vec<Triangle>) -> Option<Self> {
        let mut spacing = rim.spacing.clone();
        spacing.resize(rim.points.len(), 1.0);
        let mut web = Self { rim, points: rim.points.clone(), spacing, triangles: Vec::new(), faces: Map::default() };
        triangles.into_iter().for_each(|triangle| web.add(triangle));
        let is_sound = web.faces.len() == 3 * web.triangles.len()
            && web.triangles.iter().all(|[a, b, c]| a != b && b != c && c != a)
            && rim.edges().all(|[a, b]| web.apex([b, a]).is_none());
        is_sound.then_some(web)
    }

    /// Gives the triangles the new points that they use.
    pub fn with_points(mut self, new: impl Iterator<Item = Point>) -> Self {
        self.points.extend(new);
        self.spacing.resize(self.points.len(), 1.0);
        self
    }

    /// How many points are the rim's and the collar's.
    pub fn fixed(&self) -> usize {
        self.rim.points.len()
    }

    pub fn length(&self, [a, b]: [u32; 2]) -> f64 {
        (self.points[a as usize] - self.points[b as usize]).norm()
    }

    pub fn corners(&self, face: u32) -> [Point; 3] {
        corners(&self.points, &self.triangles[face as usize])
    }

    /// The triangle to the left of an edge.
    pub fn face(&self, edge: [u32; 2]) -> Option<u32> {
        self.faces.get(&edge).copied()
    }

    /// The third corner of the triangle to the left of an edge.
    pub fn apex(&self, edge: [u32; 2]) -> Option<u32> {
        let [a, b, c] = self.triangles[self.face(edge)? as usize];
        Some(a ^ b ^ c ^ edge[0] ^ edge[1])
    }

    /// The corners to the left and right of an edge inside the patch.
    pub fn wings(&self, [a, b]: [u32; 2]) -> Option<[u32; 2]> {
        Some([self.apex([a, b])?, self.apex([b, a])?])
    }

    /// Each edge inside the patch once, and some of the rim's.
    pub fn edges(&self) -> impl Iterator<Item = [u32; 2]> {
        self.triangles.iter().flat_map(|&triangle| sides(triangle)).filter(|[a, b]| a < b)
    }

    pub fn can_join(&self, a: u32, b: u32) -> bool {
        a != b && !self.faces.contains_key(&[a, b]) && !self.faces.contains_key(&[b, a]) && !self.rim.bars(a, b)
    }

    /// The neighbours of a new point in turn, starting with `first`.
    pub fn ring(&self, vertex: u32, first: u32) -> Vec<u32> {
        std::iter::successors(Some(first), |&last| self.apex([vertex, last]).filter(|&next| next != first)).collect()
    }

    /// Joins the edge's wings in its place.
    pub fn flip(&mut self, [a, b]: [u32; 2], [left, right]: [u32; 2]) {
        self.replace([a, b], [left, a, right]);
        self.replace([b, a], [right, b, left]);
    }

    /// Puts a new point in the middle of an edge.
    pub fn split(&mut self, [a, b]: [u32; 2], [left, right]: [u32; 2]) {
        let (middle, ends) = (self.points.len() as u32, [a as usize, b as usize]);
        self.points.push((self.points[ends[0]] + self.points[ends[1]]) / 2.0);
        self.spacing.push((self.spacing[ends[0]] + self.spacing[ends[1]]) / 2.0);
        self.replace([a, b], [a, middle, left]);
        self.replace([b, a], [b, middle, right]);
        self.add([middle, b, left]);
        self.add([middle, a, right]);
    }

    /// Merges a new point with the first of its ring. It stays in `points` until [`Self::compact`].
    pub fn collapse(&mut self, vertex: u32, ring: &[u32]) {
        for &other in ring {
            let face = self.faces[&[vertex, other]] as usize;
            sides(self.triangles.swap_remove(face)).iter().for_each(|side| _ = self.faces.remove(side));
            if let Some(&moved) = self.triangles.get(face) {
                self.faces.extend(sides(moved).map(|side| (side, face as u32)));
            }
        }
        ring[1..].windows(2).for_each(|pair| self.add([ring[0], pair[0], pair[1]]));
    }

    /// Drops the new points that no triangle uses.
    pub fn compact(&mut self) {
        let mut is_used: Vec<bool> = (0..self.points.len()).map(|vertex| vertex < self.fixed()).collect();
        self.triangles.as_flattened().iter().for_each(|&vertex| is_used[vertex as usize] = true);
        let kept: Vec<usize> = (0..is_used.len()).filter(|&vertex| is_used[vertex]).collect();
        if kept.len() == is_used.len() {
            return;
        }
        let mut places = vec![0; is_used.len()];
        kept.iter().zip(0..).for_each(|(&vertex, place)| places[vertex] = place);
        (self.points, self.spacing) = kept.iter().map(|&vertex| (self.points[vertex], self.spacing[vertex])).unzip();
        self.faces.clear();
        for triangle in std::mem::take(&mut self.triangles) {
            self.add(triangle.map(|vertex| places[vertex as usize]));
        }
    }

    fn add(&mut self, triangle: Triangle) {
        let face = self.triangles.len() as u32;
        self.faces.extend(sides(triangle).map(|side| (side, face)));
        self.triangles.push(triangle);
    }

    /// Reuses the place of the triangle left of `edge`, whose other sides the caller gives new triangles too.
    fn replace(&mut self, edge: [u32; 2], triangle: Triangle) {
        let face = self.faces.remove(&edge).expect("the edge has wings");
        self.triangles[face as usize] = triangle;
        self.faces.extend(sides(triangle).map(|side| (side, face)));
    }
}
