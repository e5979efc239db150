//! Cuts a large surface into overlapping tiles, so that work on it needs memory for one tile only.

use std::ops::Range;

use rayon::prelude::*;

use crate::{Csr, NONE, Point, Surface, Triangle, bounds, corners, places_in};

pub struct Tile {
    pub surface: Surface,
    /// Each vertex's index in the whole.
    pub members: Vec<u32>,
    /// The vertices that are not in the halo, by their index in the tile.
    pub own: Vec<u32>,
}

impl Surface {
    /// Each owns whole regions, with about `most` vertices or fewer.
    pub fn tiles(&self, most: usize) -> Vec<Vec<Range<usize>>> {
        let mut regions: Vec<Range<usize>> =
            (0..self.regions.count()).map(|region| self.regions.vertices(region)).collect();
        let mut tiles = Vec::new();
        self.divide(&mut regions, self.points.len().div_ceil(most), &mut tiles);
        tiles
    }

    /// Splits across the longest side, in step with the tiles on either side.
    fn divide(&self, regions: &mut [Range<usize>], parts: usize, tiles: &mut Vec<Vec<Range<usize>>>) {
        if parts <= 1 || regions.len() <= 1 {
            return tiles.push(regions.to_vec());
        }
        let place = |region: &Range<usize>| -> Point { self.points[region.start] };
        let (low, high) = bounds(regions.iter().map(place));
        let axis = (high - low).imax();
        regions.sort_by(|a, b| place(a)[axis].total_cmp(&place(b)[axis]));
        let mut room = regions.iter().map(Range::len).sum::<usize>() * (parts / 2) / parts;
        let fitting =
            regions.iter().take_while(|region| room.checked_sub(region.len()).map(|left| room = left).is_some());
        let (first, second) = regions.split_at_mut(fitting.count().max(1));
        self.divide(first, parts / 2, tiles);
        self.divide(second, parts - parts / 2, tiles);
    }

    /// The regions `own`, and all within `halo` edges of them. The tile has no `index_of_input`.
    pub fn tile(&self, own: &[Range<usize>], halo: usize) -> Tile {
        let own: Vec<u32> = own.par_iter().flat_map_iter(|range| range.start as u32..range.end as u32).collect();
        let (mut place, mut members, mut rim) = (places_in(&own, self.points.len()), own.clone(), 0..own.len());
        for _ in 0..halo {
            let around = members[rim.clone()].par_iter().flat_map_iter(|&vertex| &self.rings[vertex as usize]);
            let new: Vec<u32> = around.copied().filter(|&other| place[other as usize] == NONE).collect();
            members.extend(new.into_iter().filter(|&other| std::mem::replace(&mut place[other as usize], 0) == NONE));
            rim = rim.end..members.len();
        }
        drop(place);
        members.par_sort();
        let place = places_in(&members, self.points.len());

        let faces_from = |(new, &vertex): (usize, &u32)| {
            let fan =
                self.vertex_faces[vertex as usize].iter().map(|&face| corners(&place, &self.triangles[face as usize]));
            fan.filter(move |triangle| triangle.iter().all(|&corner| corner != NONE && corner as usize >= new))
        };
        let triangles: Vec<Triangle> = members.par_iter().enumerate().flat_map_iter(faces_from).collect();
        let rings = Csr::of_sets(members.len(), |new, ring| {
            ring.extend(
                self.rings[members[new] as usize].iter().map(|&other| place[other as usize]).filter(|&v| v != NONE),
            );
        });
        let is_border = |(new, &vertex): (usize, &u32)| {
            self.on_border[vertex as usize] || rings[new].len() < self.rings[vertex as usize].len()
        };
        let surface = Self {
            points: members.par_iter().map(|&vertex| self.points[vertex as usize]).collect(),
            vertex_faces: Csr::vertex_faces(members.len(), &triangles),
            triangles,
            on_border: members.par_iter().enumerate().map(is_border).collect(),
            pinned: members.par_iter().map(|&vertex| self.pinned[vertex as usize]).collect(),
            spacing: members.par_iter().map(|&vertex| self.spacing[vertex as usize]).collect(),
            regions: self.regions.among(&members, &rings),
            rings,
            index_of_input: Vec::new(),
            origin: self.origin,
            unit: self.unit,
        };
        Tile { surface, members, own: own.par_iter().map(|&vertex| place[vertex as usize]).collect() }
    }
}
