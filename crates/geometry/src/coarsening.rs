//! A mesh with about a quarter of another's vertices, and the multigrid transfers between the two.
//!
//! The coarse vertices are a maximal independent set, chosen by rank (Luby 1986). So each depends only on
//! the vertices near it, and a tile is coarsened as the whole is.

use std::ops::{Add, Mul};
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use rayon::prelude::*;

use crate::{Csr, NONE, Offset, Point, Surface, Triangle, corners, places_in};

/// How much farther apart the coarse vertices are.
pub const COARSE_SPACING: f32 = 2.0;

pub struct Coarsening {
    /// In the fine surface's frame and unit. It need not be a manifold, and vertices without a face are pinned.
    pub surface: Surface,
    /// The fine vertex that each coarse one stands for, together with its ring.
    pub seeds: Vec<u32>,
    /// For each fine vertex, the coarse ones whose seeds it is or touches.
    pub parents: Csr,
}

/// A rank that looks random, and differs for each `index` (the finaliser of MurmurHash3).
pub fn rank(index: u32) -> u32 {
    let mixed = (index ^ index >> 16).wrapping_mul(0x85eb_ca6b);
    let mixed = (mixed ^ mixed >> 13).wrapping_mul(0xc2b2_ae35);
    mixed ^ mixed >> 16
}

impl Coarsening {
    /// `None` if no face would be left.
    pub fn new(fine: &Surface, ranks: &[u32]) -> Option<Self> {
        let seeds = independent_set(&fine.rings, ranks);
        let place = places_in(&seeds, ranks.len());
        let parents = Csr::of_sets(ranks.len(), |vertex, list| {
            list.extend(with_ring(fine, vertex).map(|other| place[other]));
            retain_without_branches(list, |coarse| coarse != NONE);
        });
        let nearest = |vertex: usize| {
            // Single precision hides the rounding that would break a grid's ties one way or another.
            let gap =
                |&&coarse: &&u32| (fine.points[seeds[coarse as usize] as usize] - fine.points[vertex]).norm_squared();
            *parents[vertex]
                .iter()
                .min_by_key(|coarse| (gap(coarse) as f32).to_bits() >> 8)
                .expect("the set is maximal")
        };
        let owners: Vec<u32> = (0..ranks.len()).into_par_iter().map(nearest).collect();
        let spanning = fine.triangles.par_iter().map(|triangle| corners(&owners, triangle));
        let triangles: Vec<Triangle> = spanning.filter(|[a, b, c]| a != b && b != c && c != a).collect();
        if triangles.is_empty() {
            return None;
        }

        let children = |coarse: usize| {
            let owners = &owners;
            with_ring(fine, seeds[coarse] as usize).filter(move |&vertex| owners[vertex] == coarse as u32)
        };
        let rings = Csr::of_sets(seeds.len(), |coarse, ring| {
            children(coarse)
                .for_each(|vertex| ring.extend(fine.rings[vertex].iter().map(|&other| owners[other as usize])));
            retain_without_branches(ring, |other| other != coarse as u32);
        });
        let (vertex_faces, all) = (Csr::vertex_faces(seeds.len(), &triangles), || (0..seeds.len()).into_par_iter());
        let around = |coarse: usize| with_ring(fine, seeds[coarse] as usize);
        let surface = Surface {
            points: all()
                .map(|c| around(c).map(|v| fine.points[v]).sum::<Point>() / around(c).count() as f64)
                .collect(),
            on_border: all().map(|coarse| children(coarse).any(|vertex| fine.on_border[vertex])).collect(),
            pinned: all().map(|coarse| vertex_faces[coarse].is_empty()).collect(),
            spacing: seeds.par_iter().map(|&seed| COARSE_SPACING * fine.spacing[seed as usize]).collect(),
            regions: fine.regions.among(&seeds, &rings),
            index_of_input: Vec::new(),
            origin: fine.origin,
            unit: fine.unit,
            triangles,
            vertex_faces,
            rings,
        };
        Some(Self { surface, seeds, parents })
    }

    /// The ranks by which this is coarsened in turn.
    pub fn ranks(&self, fine: &[u32]) -> Vec<u32> {
        self.seeds.par_iter().map(|&seed| rank(fine[seed as usize] ^ 0x9e37_79b9)).collect()
    }

    /// The fine vertices that a coarse one is the mean of.
    #[inline(always)]
    pub fn support<'a>(&self, fine: &'a Surface, coarse: usize) -> impl Iterator<Item = usize> + use<'a> {
        with_ring(fine, self.seeds[coarse] as usize)
    }

    /// The mean of the fine vertices' `value` round each seed.
    pub fn restrict<T>(&self, fine: &Surface, value: impl Fn(usize) -> T + Sync) -> Vec<T>
    where
        T: Default + Send + Add<Output = T> + Mul<f32, Output = T>,
    {
        (0..self.seeds.len()).into_par_iter().map(|coarse| mean(self.support(fine, coarse).map(&value))).collect()
    }

    /// A smooth field over the fine vertices, from the coarse ones' `values`.
    pub fn prolong(&self, fine: &Surface, values: &[Offset]) -> Vec<Offset> {
        let of_parents = |vertex: usize| mean(self.parents[vertex].iter().map(|&coarse| values[coarse as usize]));
        fine.ring_mean(&(0..fine.points.len()).into_par_iter().map(of_parents).collect::<Vec<_>>())
    }
}

#[inline(always)]
fn with_ring(surface: &Surface, vertex: usize) -> impl Iterator<Item = usize> {
    std::iter::once(vertex).chain(surface.rings[vertex].iter().map(|&other| other as usize))
}

/// For when no processor could foresee which items stay.
#[inline(always)]
fn retain_without_branches(items: &mut Vec<u32>, stays: impl Fn(u32) -> bool) {
    let mut count = 0;
    for index in 0..items.len() {
        items[count] = items[index];
        count += usize::from(stays(items[index]));
    }
    items.truncate(count);
}

#[inline(always)]
fn mean<T: Default + Add<Output = T> + Mul<f32, Output = T>>(values: impl Iterator<Item = T>) -> T {
    let (sum, count) = values.fold((T::default(), 0.0f32), |(sum, count), value| (sum + value, count + 1.0));
    sum * count.recip()
}

/// The set that taking vertices in falling rank gives, each unless a neighbour is taken. It is in rising order.
fn independent_set(rings: &Csr, ranks: &[u32]) -> Vec<u32> {
    const OPEN: u8 = 0;
    const TAKEN: u8 = 1;
    const PASSED: u8 = 2;
    let states: Vec<AtomicU8> = ranks.par_iter().map(|_| OPEN.into()).collect();
    let state = |vertex: u32| states[vertex as usize].load(Relaxed);
    // A vertex is taken once all its higher neighbours are passed over, whichever thread sees that first.
    let stays_open = |&vertex: &u32| {
        let (ring, key) = (&rings[vertex as usize], |of: u32| u64::from(ranks[of as usize]) << 32 | u64::from(of));
        let outranks = |other: u32| (state(other) != PASSED) & (key(other) > key(vertex));
        if state(vertex) == OPEN && !ring.iter().fold(false, |loses, &other| loses | outranks(other)) {
            states[vertex as usize].store(TAKEN, Relaxed);
            ring.iter().for_each(|&other| states[other as usize].store(PASSED, Relaxed));
        }
        state(vertex) == OPEN
    };
    let all = || (0..ranks.len() as u32).into_par_iter();
    let mut open: Vec<u32> = all().filter(stays_open).collect();
    while !open.is_empty() {
        open = open.into_par_iter().filter(stays_open).collect();
    }
    all().filter(|&vertex| state(vertex) == TAKEN).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{area_normal, terrain};

    #[test]
    fn a_tilted_plane_stays_that_plane_with_a_quarter_of_the_vertices() {
        let (positions, triangles) = terrain(60, |x, _| 0.5 * x);
        let fine = Surface::new(&positions, &triangles).unwrap();
        let coarsening = Coarsening::new(&fine, &(0..3600).map(rank).collect::<Vec<_>>()).unwrap();
        let coarse = &coarsening.surface;
        assert!((780..940).contains(&coarse.points.len()), "{}", coarse.points.len());
        assert!(coarse.points.iter().all(|point| (point.z - 0.5 * point.x).abs() < 1e-9));
        let shadow = |surface: &Surface| -> f64 {
            surface.triangles.iter().map(|face| area_normal(corners(&surface.points, face)).z).sum()
        };
        assert!((0.9..1.0).contains(&(shadow(coarse) / shadow(&fine))));
        let there_and_back = coarsening.prolong(&fine, &coarsening.restrict(&fine, |_| Offset::x()));
        assert!(there_and_back.iter().all(|value| (value - Offset::x()).norm() < 1e-5));
    }

    #[test]
    fn one_triangle_has_no_coarser_mesh() {
        let fine = Surface::new(&[[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]], &[[0, 1, 2]]).unwrap();
        assert!(Coarsening::new(&fine, &[0, 1, 2]).is_none());
    }
}
