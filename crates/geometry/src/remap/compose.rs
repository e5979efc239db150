//! Two maps as one.

use super::{Blend, Place, Remap};
use crate::{NONE, Triangle};

/// Barycentric coordinates this close are one place, rounded twice.
const SAME_WEIGHT: f32 = 1e-4;

impl Remap {
    /// The map from the result of `next`, which ran on this one's result, to this one's `input`.
    pub fn then(self, input: &[Triangle], next: Self) -> Self {
        let old_vertices =
            next.source_vertices[..next.old_vertices].partition_point(|&v| (v as usize) < self.old_vertices);
        let source = |&middle: &u32| *self.source_faces.get(middle as usize).unwrap_or(&NONE);
        let standing = next.source_faces[..next.first_added()].partition_point(|&t| (t as usize) < self.first_added());
        let triangles = 0..next.triangles.len();
        let is_turned = |&t: &usize| next.is_turned(t) != self.is_turned(next.source_faces[t] as usize);
        let mut both = Self {
            triangles: next.triangles.clone(),
            old_vertices,
            added_triangles: triangles.len() - standing,
            source_vertices: next.source_vertices.iter().map(|&v| self.source_vertices[v as usize]).collect(),
            source_faces: next.source_faces.iter().map(source).collect(),
            blends: (old_vertices..next.source_vertices.len())
                .map(|v| self.blend_at(next.blend_of(v as u32)))
                .collect(),
            turned: triangles.filter(is_turned).map(|triangle| triangle as u32).collect(),
            quads: self.quads_after(&next),
            grid: next.grid_after(self.grid.as_ref()),
            group: next.group.clone().or(self.group.clone()),
            ..Self::default()
        };
        let is_untouched = |triangle: usize| {
            next.is_copy(&self.triangles, triangle) && self.is_copy(input, next.source_faces[triangle] as usize)
        };
        for triangle in (0..standing).filter(|&triangle| !is_untouched(triangle)) {
            let implied = both.implied_places(input, triangle).expect("it stands for a triangle");
            let middle = next.places_of(&self.triangles, triangle).expect("it stands for a triangle");
            let places = middle.map(|place| self.place_at(input, place));
            if !places.iter().zip(&implied).all(|(a, b)| is_same(a, b)) {
                both.places.push((triangle as u32, places));
            }
        }
        both.steps =
            [self, next].into_iter().flat_map(|it| if it.steps.is_empty() { vec![it] } else { it.steps }).collect();
        both
    }

    /// A quick test that a triangle which has a source is that one, corner for corner.
    fn is_copy(&self, input: &[Triangle], triangle: usize) -> bool {
        let (own, old) = (self.triangles[triangle], &self.source_vertices[..self.old_vertices]);
        own.iter()
            .zip(&input[self.source_faces[triangle] as usize])
            .all(|(&new, source)| old.get(new as usize) == Some(source))
            && self.places.binary_search_by_key(&(triangle as u32), |entry| entry.0).is_err()
    }

    /// A blend of the result's vertices, by the three of the input's that have most share in it.
    fn blend_at(&self, blend: Blend) -> Blend {
        let (mut parts, mut count) = ([(self.source_vertices[blend.vertices[0] as usize], 0.0); 9], 0);
        for (middle, share) in blend.parts() {
            for (vertex, weight) in self.blend_of(middle).parts() {
                let slot = parts[..count].iter().position(|part| part.0 == vertex).unwrap_or(count);
                (parts[slot], count) = ((vertex, parts[slot].1 + share * weight), count.max(slot + 1));
            }
        }
        parts.sort_by(|a, b| f32::total_cmp(&b.1, &a.1));
        let sum = parts[0].1 + parts[1].1 + parts[2].1;
        Blend { vertices: [0, 1, 2].map(|k| parts[k].0), weights: [0, 1, 2].map(|k| parts[k].1 / sum) }
    }

    /// A place on the result as one on the input: on the triangle that its nearest corner lies in.
    fn place_at(&self, input: &[Triangle], place: Place) -> Place {
        let corners = self.places_of(input, place.triangle as usize).expect("the result has sources");
        let triangle = corners[place.nearest_corner() % 3].triangle;
        let on_it = || corners.iter().zip(place.weights).filter(|(corner, _)| corner.triangle == triangle);
        let weights = [0, 1, 2].map(|k| on_it().map(|(corner, share)| share * corner.weights[k]).sum());
        Place { triangle, weights }.normalised()
    }

    /// The quads of `next`, and those of this map that it leaves whole.
    fn quads_after(&self, next: &Self) -> Vec<u32> {
        let sources = &next.source_faces[..next.first_added()];
        let whole = self.quads.iter().filter_map(|&quad| {
            let [start, end] = [quad, quad + 2].map(|end| sources.partition_point(|&source| source < end));
            next.as_whole(&self.triangles, quad as usize..quad as usize + 2, start..end).map(|_| start as u32)
        });
        let mut quads: Vec<u32> = whole.chain(next.quads.iter().copied()).collect();
        quads.sort_unstable();
        quads.dedup();
        quads
    }
}

fn is_same(a: &Place, b: &Place) -> bool {
    let is_close = |(a, b): (&f32, f32)| (*a > 0.0) == (b > 0.0) && (a - b).abs() <= SAME_WEIGHT;
    a.triangle == b.triangle && a.weights.iter().zip(b.weights).all(is_close)
}
