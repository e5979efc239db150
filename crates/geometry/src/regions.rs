//! Cuts a surface into connected pieces of a few hundred vertices.
//!
//! Vertices are stored region by region, which keeps neighbours close in memory. Regions are also
//! the areas over which noise is judged.

use std::ops::{Add, Mul, Range};

use rayon::prelude::*;

use crate::csr::pieces;
use crate::{Components, Csr};

/// With its neighbours, a region this large holds enough samples to fix a noise level to 2%.
pub(super) const REGION_SIZE: usize = 256;

#[derive(Debug, Clone)]
pub struct Regions {
    starts: Vec<u32>,
    /// The region of each vertex.
    pub of_vertex: Vec<u32>,
    /// For each region, itself and those that it touches.
    pub around: Csr,
}

impl Regions {
    pub(super) fn new(starts: Vec<u32>, rings: &Csr) -> Self {
        let mut of_vertex = vec![0; starts[starts.len() - 1] as usize];
        let sizes = starts.windows(2).map(|ends| (ends[1] - ends[0]) as usize);
        pieces(&mut of_vertex, sizes)
            .into_par_iter()
            .enumerate()
            .for_each(|(region, (_, own))| own.fill(region as u32));
        let around = Csr::of_sets(starts.len() - 1, |region, list| {
            let touched = (starts[region]..starts[region + 1]).flat_map(|v| &rings[v as usize]);
            list.push(region as u32);
            list.extend(touched.map(|&v| of_vertex[v as usize]).filter(|&other| other as usize != region));
        });
        Self { starts, of_vertex, around }
    }

    /// Those of a surface whose vertices are some `members` of this one's, in rising order.
    pub(super) fn among(&self, members: &[u32], rings: &Csr) -> Self {
        let start = |&first: &u32| members.partition_point(|&member| member < first) as u32;
        let mut starts: Vec<u32> = self.starts.par_iter().map(start).collect();
        starts.dedup();
        Self::new(starts, rings)
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn vertices(&self, region: usize) -> Range<usize> {
        self.starts[region] as usize..self.starts[region + 1] as usize
    }

    /// For each region, the number of its connected part.
    pub fn parts(&self) -> Vec<u32> {
        let links = |region: u32| self.around[region as usize].iter().map(move |&other| [region, other]);
        Components::of_links(self.count(), (0..self.count() as u32).flat_map(links)).labels
    }

    /// For each region, the mean of a vertex's `value` over it and the regions that it touches.
    pub fn means_around<T>(&self, value: impl Fn(usize) -> T + Sync) -> Vec<T>
    where
        T: Copy + Default + Send + Sync + Add<Output = T> + Mul<f32, Output = T>,
    {
        self.means_of_sums(|vertices| vertices.map(&value).fold(T::default(), T::add))
    }

    /// The same, given the `sum` over some vertices.
    pub fn means_of_sums<T>(&self, sum: impl Fn(Range<usize>) -> T + Sync) -> Vec<T>
    where
        T: Copy + Default + Send + Sync + Add<Output = T> + Mul<f32, Output = T>,
    {
        let sum = |region| sum(self.vertices(region));
        let sums: Vec<T> = (0..self.count()).into_par_iter().map(sum).collect();
        let mean = |region: usize| {
            let total = self.around[region].iter().map(|&other| sums[other as usize]).fold(T::default(), T::add);
            total * (self.vertices_around(region) as f32).recip()
        };
        (0..self.count()).into_par_iter().map(mean).collect()
    }

    /// How many vertices lie in a region and those that it touches.
    pub fn vertices_around(&self, region: usize) -> usize {
        self.around[region].iter().map(|&other| self.vertices(other as usize).len()).sum()
    }
}
