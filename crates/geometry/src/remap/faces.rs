//! A result's triangles as polygons: one whose triangles all survive stays whole.

use std::ops::Range;

use super::{Place, Remap};
use crate::{Attribute, Map, NONE, Polygons, Triangle, corners, exact_key};

/// Where one of a result's faces comes from.
#[derive(Debug, Clone, Copy)]
pub struct Origin {
    /// The input face that it is, lies in or continues.
    pub face: Option<usize>,
    /// Whether it is that face, corner for corner. Its vertices may have other indices.
    pub is_whole: bool,
    /// Whether it faces the other way than that face.
    pub is_turned: bool,
}

impl Origin {
    /// Whether it has its source's corners, in their order.
    pub fn is_kept(self) -> bool {
        self.is_whole && !self.is_turned
    }
}

pub struct RemappedFaces<'a> {
    pub input: &'a Polygons,
    pub input_positions: &'a [[f64; 3]],
    pub remap: &'a Remap,
    /// First those that stand where the input's did, in their order.
    pub polygons: Polygons,
    /// Where the faces start that were added after them.
    pub first_added: usize,
    triangles: &'a [Triangle],
    /// For each input triangle, which of the input's corners it joins.
    input_corners: Vec<[u32; 3]>,
    origins: Vec<(u32, bool, bool)>,
    /// For each corner of a whole face the input's corner, and of any other the map's.
    links: Vec<u32>,
}

impl<'a> RemappedFaces<'a> {
    /// `triangles` are those that [`Polygons::triangulate`] cuts, and `remap` must [fit](Remap::fits) them.
    pub fn new(input: &'a Polygons, positions: &'a [[f64; 3]], triangles: &'a [Triangle], remap: &'a Remap) -> Self {
        let mut faces = Self {
            input,
            input_positions: positions,
            remap,
            polygons: Polygons::default(),
            first_added: 0,
            triangles,
            input_corners: input.triangle_corners(positions),
            origins: Vec::new(),
            links: Vec::new(),
        };
        let (sources, survivors) = (&remap.source_faces[..remap.first_added()], remap.survivors(positions.len()));
        let (mut old, mut new, mut becomes) = (0..0, 0..0, vec![NONE; positions.len()]);
        // Most faces of most results, and much quicker to tell than by their places.
        let is_same = |(old, new): (usize, usize)| {
            sources[new] as usize == old && remap.triangles[new] == corners(&survivors, &triangles[old])
        };
        for (face, span) in input.spans().enumerate() {
            let is_own = |corners: &&[u32; 3]| (corners[0] as usize) < span.end;
            old = old.end..old.end + faces.input_corners[old.end..].iter().take_while(is_own).count();
            new = new.end..new.end + sources[new.end..].iter().take_while(|&&it| (it as usize) < old.end).count();
            if old.is_empty() {
                if remap.old_vertices > 0 && input.face(face).iter().all(|&vertex| survivors[vertex as usize] != NONE) {
                    faces.push_whole(face, false, &survivors);
                }
            } else if remap.places.is_empty() && old.len() == new.len() && old.clone().zip(new.clone()).all(is_same) {
                faces.push_whole(face, false, &survivors);
            } else if let Some(is_turned) = remap.as_whole(triangles, old.clone(), new.clone())
                && faces.agree_on_vertices(new.clone(), &mut becomes)
            {
                faces.push_whole(face, is_turned, &becomes);
            } else {
                faces.push_new(new.clone());
            }
        }
        faces.first_added = faces.polygons.len();
        faces.push_new(sources.len()..remap.triangles.len());
        faces
    }

    /// Notes what each vertex of their sources `becomes` in these triangles, and says whether it is one thing.
    fn agree_on_vertices(&self, new: Range<usize>, becomes: &mut [u32]) -> bool {
        let pairs = new.flat_map(|triangle| {
            let places = self.remap.places_of(self.triangles, triangle).expect("it is whole");
            let old = places.map(|place| self.triangles.as_flattened()[place.nearest_corner()] as usize);
            old.into_iter().zip(self.remap.triangles[triangle])
        });
        pairs.clone().for_each(|(old, new)| becomes[old] = new);
        pairs.clone().all(|(old, new)| becomes[old] == new)
    }

    fn push_whole(&mut self, face: usize, is_turned: bool, becomes: &[u32]) {
        let span = self.input.span(face);
        for step in 0..span.len() {
            let corner = span.start + if is_turned { (span.len() - step) % span.len() } else { step };
            self.polygons.corners.push(becomes[self.input.corners[corner] as usize]);
            self.links.push(corner as u32);
        }
        self.polygons.close_face();
        self.origins.push((face as u32, true, is_turned));
    }

    fn push_new(&mut self, mut triangles: Range<usize>) {
        while let Some(triangle) = triangles.next() {
            let (own, quad) = ([0, 1, 2].map(|k| 3 * triangle + k), self.remap.quad(triangle));
            let quad = quad.filter(|_| triangles.next().is_some());
            for &corner in quad.as_ref().map_or(&own[..], |quad| quad) {
                self.polygons.corners.push(self.remap.triangles.as_flattened()[corner]);
                self.links.push(corner as u32);
            }
            self.polygons.close_face();
            let source = self.input_corners.get(self.remap.source_faces[triangle] as usize);
            let face = source.map_or(NONE, |corners| self.input.face_of(corners[0] as usize) as u32);
            self.origins.push((face, false, self.remap.is_turned(triangle)));
        }
    }

    #[inline]
    pub fn origin(&self, face: usize) -> Origin {
        let (face, is_whole, is_turned) = self.origins[face];
        Origin { face: (face != NONE).then_some(face as usize), is_whole, is_turned }
    }

    /// The added faces that are to be in a group, and its name.
    pub fn groups(&self) -> Vec<(Range<usize>, &'a str)> {
        let face = |triangle: usize| {
            let is_before = |face: &usize| (self.links[self.polygons.span(*face).start] as usize) < 3 * triangle;
            self.first_added + (self.first_added..self.polygons.len()).take_while(is_before).count()
        };
        self.remap.groups().into_iter().map(|(span, name)| (face(span.start)..face(span.end), name)).collect()
    }

    /// Of a corner of a face that is not whole.
    fn place(&self, corner: usize) -> Option<Place> {
        let link = self.links[corner] as usize;
        Some(self.remap.places_of(self.triangles, link / 3)?[link % 3])
    }

    /// The input corner that a corner of `face` is, or is nearest to.
    #[inline]
    pub fn source_corner(&self, face: usize, corner: usize) -> Option<usize> {
        match self.origin(face).is_whole {
            true => Some(self.links[corner] as usize),
            false => Some(self.input_corners.as_flattened()[self.place(corner)?.nearest_corner()] as usize),
        }
    }

    /// For the edge that leaves a corner of `face`, the input corner whose edge it is, or is a piece of.
    pub fn source_edge(&self, face: usize, corner: usize) -> Option<usize> {
        let (origin, next) = (self.origin(face), self.polygons.next(face, corner));
        if origin.is_whole {
            return Some(self.links[if origin.is_turned { next } else { corner }] as usize);
        }
        let ends = [self.place(corner).filter(|_| face < self.first_added)?, self.place(next)?];
        let vertices = ends.iter().flat_map(|end| end.parts()).map(|(corner, _)| self.triangles.as_flattened()[corner]);
        let candidates = ends.iter().flat_map(|end| self.input_corners[end.triangle as usize]);
        candidates.map(|start| start as usize).find(|&start| {
            let edge = [start, self.input.next(self.input.face_of(start), start)].map(|end| self.input.corners[end]);
            vertices.clone().all(|vertex| edge.contains(&vertex))
        })
    }

    /// Each corner, after its face.
    pub fn corners(&self) -> impl Iterator<Item = (usize, usize)> {
        self.polygons.spans().enumerate().flat_map(|(face, span)| span.map(move |corner| (face, corner)))
    }

    /// From `channels` values for each of the input's corners, as many for each of the result's.
    /// They are zero on faces that have no source.
    pub fn transfer_to_corners(&self, values: &[f64], channels: usize) -> Vec<f64> {
        let row = |values, corner: u32| <[f64]>::iter(values).skip(corner as usize * channels).take(channels).copied();
        let mut carried = Vec::new();
        if self.origins.iter().any(|&(_, is_whole, _)| !is_whole) {
            let given: Vec<f64> = self.input_corners.as_flattened().iter().flat_map(|&at| row(values, at)).collect();
            carried = self.remap.transfer_to_corners(self.triangles, &given, channels);
        }
        let from = |face: usize| if self.origin(face).is_whole { values } else { &carried[..] };
        let mut result = Vec::with_capacity(channels * self.links.len());
        self.corners().for_each(|(face, corner)| result.extend(row(from(face), self.links[corner])));
        result
    }

    /// The same for indexed values, of which a missing one counts as zero.
    pub fn transfer_indexed<const N: usize>(&self, stored: &Attribute<[f64; N]>) -> Vec<[f64; N]> {
        let value = |corner| stored.index(corner, self.input).map_or([0.0; N], |index| stored.values[index]);
        let given: Vec<[f64; N]> = (0..self.input.corners.len()).map(value).collect();
        self.transfer_to_corners(given.as_flattened(), N).as_chunks().0.to_vec()
    }

    /// `stored` with a `fresh` value for each of the result's corners. Its own keep their places, and
    /// others follow. A corner whose source had none gets none.
    pub fn reindexed<const N: usize>(&self, stored: &Attribute<[f64; N]>, fresh: &[[f64; N]]) -> Attribute<[f64; N]> {
        let (mut values, mut added) = (stored.values.clone(), Map::default());
        let index = |(face, corner): (usize, usize)| {
            let (old, key) = (stored.index(self.source_corner(face, corner)?, self.input)?, exact_key(fresh[corner]));
            if self.origin(face).is_kept() || exact_key(values[old]) == key {
                return Some(old as u32);
            }
            Some(*added.entry(key).or_insert_with(|| {
                values.push(fresh[corner]);
                values.len() as u32 - 1
            }))
        };
        let of_corner = self.corners().map(index).map(|index| index.unwrap_or(NONE)).collect();
        Attribute { values, of_corner: Some(of_corner) }
    }
}
