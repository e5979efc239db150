//! The Delaunay tetrahedra of points in space, by Bowyer and Watson's insertion with exact predicates.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use robust::{Coord3D, insphere, orient3d};

use crate::{Context, Error, NONE, Point, Triangle};

/// The corners of the facet opposite each corner, counterclockwise from outside.
const FACETS: [[usize; 3]; 4] = [[1, 2, 3], [0, 3, 2], [0, 1, 3], [0, 2, 1]];
/// Samples of a surface make about 7 cells each. Those of curves can make as many as there are points.
const MOST_CELLS_PER_POINT: usize = 40;

/// A slot, `4 * cell + k`, names both a cell's corner `k` and the facet opposite it.
pub struct Delaunay {
    /// The given points, then the four corners of a tetrahedron far round them.
    pub points: Vec<Point>,
    pub cells: Vec<[u32; 4]>,
    /// For each slot, that of the same facet in the next cell; [`NONE`] on the outermost four.
    pub across: Vec<u32>,
}

/// What one insertion needs, kept for its memory.
#[derive(Default)]
struct Cavity {
    /// For each cell, the last point whose cavity took it.
    taken_by: Vec<u32>,
    cells: Vec<u32>,
    /// Its facets, each with the slot beyond it.
    walls: Vec<(Triangle, u32)>,
    /// The walls' edges, in a linked list for each start: end, new slot, next edge.
    edges: Vec<[u32; 3]>,
    first_edge: Vec<u32>,
    unused: Vec<u32>,
}

impl Delaunay {
    /// It is fastest if points that are close in space are close in the list. They must be distinct.
    pub fn new(mut points: Vec<Point>, context: &Context) -> Result<Self, Error> {
        let count = points.len() as u32;
        let far = 30.0 * points.iter().map(Point::amax).fold(0.0, f64::max);
        points
            .extend([[1, 1, 1], [1, -1, -1], [-1, -1, 1], [-1, 1, -1]].map(|at| Point::from(at.map(f64::from)) * far));
        let mut cavity = Cavity { taken_by: vec![NONE], first_edge: vec![NONE; points.len()], ..Cavity::default() };
        let mut mesh = Self { points, cells: vec![[0, 1, 2, 3].map(|k| count + k)], across: vec![NONE; 4] };
        // Random rounds, each eight times the last, keep cavities small; the order within one keeps walks short.
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let mut order: Vec<(u32, u32)> =
            (0..count).map(|own| (11 - rng.random::<u32>().trailing_zeros() / 3, own)).collect();
        order.sort_unstable();
        let mut last = 0;
        for (done, &(_, point)) in order.iter().enumerate() {
            if done % 4096 == 0 {
                context.report(done as f64 / f64::from(count))?;
            }
            if mesh.cells.len() > (1000 + MOST_CELLS_PER_POINT * done).min(NONE as usize / 8) {
                return Err(Error::Unsuitable("the points lie along curves, not on a surface".into()));
            }
            last = mesh.insert(point, last, &mut cavity);
        }
        cavity.unused.sort_unstable();
        cavity.unused.iter().rev().for_each(|&cell| mesh.remove(cell as usize));
        Ok(mesh)
    }

    /// Wound to face out of its cell.
    pub fn facet(&self, slot: usize) -> Triangle {
        FACETS[slot % 4].map(|k| self.cells[slot / 4][k])
    }

    pub fn corner(&self, slot: usize) -> u32 {
        self.cells[slot / 4][slot % 4]
    }

    pub fn next_cell(&self, slot: usize) -> Option<usize> {
        (self.across[slot] != NONE).then(|| self.across[slot] as usize / 4)
    }

    /// The other facets round an edge of the facet `slot`, each as the slot by which a cell is left.
    /// The turn begins through the slot's own cell. Neither end may be a far corner.
    pub fn round_edge(&self, slot: usize, ends: [u32; 2]) -> impl Iterator<Item = usize> {
        let exit = move |entry: usize| {
            (entry / 4 * 4..entry / 4 * 4 + 4).find(|&other| other != entry && !ends.contains(&self.corner(other)))
        };
        std::iter::successors(exit(slot), move |&left| exit(self.across[left] as usize))
            .take_while(move |&left| self.across[left] as usize != slot)
    }

    fn at(&self, point: u32) -> Coord3D<f64> {
        let point = &self.points[point as usize];
        Coord3D { x: point.x, y: point.y, z: point.z }
    }

    fn ball_holds(&self, cell: usize, point: u32) -> bool {
        let [a, b, c, d] = self.cells[cell].map(|corner| self.at(corner));
        insphere(b, a, c, d, self.at(point)) > 0.0
    }

    /// Walks to the cell that holds `point`. In a Delaunay mesh such a walk always ends.
    fn locate(&self, point: u32, mut cell: usize) -> usize {
        let is_beyond = |&slot: &usize| {
            let [a, b, c] = self.facet(slot).map(|corner| self.at(corner));
            orient3d(a, b, c, self.at(point)) < 0.0
        };
        while let Some(next) = (4 * cell..4 * cell + 4).find(is_beyond).and_then(|slot| self.next_cell(slot)) {
            cell = next;
        }
        cell
    }

    /// Replaces the cells whose balls hold `point` with a cone from it. Returns a cell beside it.
    fn insert(&mut self, point: u32, near: usize, cavity: &mut Cavity) -> usize {
        let Cavity { taken_by, cells, walls, edges, first_edge, unused } = cavity;
        let mut last = self.locate(point, near);
        if !self.ball_holds(last, point) {
            return last;
        }
        taken_by[last] = point;
        cells.push(last as u32);
        while let Some(cell) = cells.pop() {
            unused.push(cell);
            for slot in 4 * cell as usize..4 * cell as usize + 4 {
                match self.next_cell(slot) {
                    Some(next) if taken_by[next] == point => {}
                    Some(next) if self.ball_holds(next, point) => {
                        taken_by[next] = point;
                        cells.push(next as u32);
                    }
                    _ => walls.push((self.facet(slot), self.across[slot])),
                }
            }
        }
        for &([a, b, c], beyond) in walls.iter() {
            last = unused.pop().map_or(self.cells.len(), |cell| cell as usize);
            if last == self.cells.len() {
                self.cells.push([NONE; 4]);
                self.across.extend([NONE; 4]);
                taken_by.push(NONE);
            }
            self.cells[last] = [point, a, b, c];
            self.join(4 * last as u32, beyond);
            for (slot, (from, to)) in (4 * last as u32 + 1..).zip([(b, c), (c, a), (a, b)]) {
                let mut back = edges.get(first_edge[to as usize] as usize);
                while let Some(&[_, _, next]) = back.filter(|edge| edge[0] != from) {
                    back = edges.get(next as usize);
                }
                if let Some(&[_, other, _]) = back {
                    self.join(slot, other);
                } else {
                    let next = std::mem::replace(&mut first_edge[from as usize], edges.len() as u32);
                    edges.push([to, slot, next]);
                }
            }
        }
        edges.clear();
        walls.drain(..).flat_map(|(wall, _)| wall).for_each(|corner| first_edge[corner as usize] = NONE);
        last
    }

    fn join(&mut self, slot: u32, other: u32) {
        self.across[slot as usize] = other;
        if other != NONE {
            self.across[other as usize] = slot;
        }
    }

    /// Puts the last cell in the place of one that nothing refers to.
    fn remove(&mut self, cell: usize) {
        self.cells.swap_remove(cell);
        let last = self.cells.len();
        if cell < last {
            (0..4).for_each(|k| self.join((4 * cell + k) as u32, self.across[4 * last + k]));
        }
        self.across.truncate(4 * last);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{area_normal, corners};

    #[test]
    fn cells_fill_space_and_their_balls_are_empty_even_on_a_lattice() {
        let lattice = (0..125).map(|k| Point::from([k % 5, k / 5 % 5, k / 25].map(f64::from)));
        let mesh = Delaunay::new(lattice.collect(), &Context::new(Some(1)).unwrap()).unwrap();
        let mut total = 0.0;
        for cell in 0..mesh.cells.len() {
            let base = corners(&mesh.points, &mesh.facet(4 * cell));
            let volume = area_normal(base).dot(&(base[0] - mesh.points[mesh.corner(4 * cell) as usize])) / 6.0;
            assert!(volume > 0.0 && (0..125).all(|point| !mesh.ball_holds(cell, point)));
            total += volume;
        }
        assert!((total / (240f64.powi(3) / 3.0) - 1.0).abs() < 1e-12);
    }
}
