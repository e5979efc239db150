//! Height patches over the tangent planes of a mesh (section VI).

use rayon::prelude::*;
use scanmend_geometry::raster::{Fragment, rasterise};
use scanmend_geometry::{KdTree, Offset, Point, Surface};
use scanmend_sparse::lanes::{LANES, Lanes, Vectors};

use super::dictionary::Samples;
use crate::patch::Frame;

/// Bounds the work where the mesh is much finer than its patch, and beside the hub of a huge fan.
const MEMBERS_PER_PIXEL: usize = 3;
const LONGEST_RING: usize = 32;
/// A vertex is on another sheet if it is this many edges off the centre's, and this share of its distance.
const LAYER_GAP: f32 = 1.5;
const STEEPEST: f32 = 0.5;
/// A sample may cross a crease, so that creases are learned, as long as it stays a height field.
const SAMPLE_COSINE: f32 = 0.2;

/// The surface as the last round left it.
pub struct Guide<'a> {
    pub surface: &'a Surface,
    pub points: Vec<Point>,
    pub normals: Vec<Offset>,
    /// Pixels along a patch.
    pub size: usize,
    pub resolution: f32,
    tree: KdTree,
}

/// A patch's plane, turned to its principal direction, and its vertices.
#[derive(Default)]
pub struct Tangent {
    /// The centre comes first.
    pub members: Vec<u32>,
    /// Two tangents, each as long as there are pixels in a unit, then the unit normal.
    pub axes: [Offset; 3],
}

impl Guide<'_> {
    pub fn new(surface: &Surface, normals: Vec<Offset>, size: usize, resolution: f32) -> Guide<'_> {
        let tree = KdTree::new(surface.points.iter().copied());
        Guide { surface, points: surface.points.clone(), normals, size, resolution, tree }
    }

    /// Takes the vertices within `radius` pixels whose normals are within the angle of `cosine` of the centre's,
    /// and which lie on its sheet. So both sides of a thin wall stay apart, and so do two layers that face alike.
    pub fn cut(&self, centre: usize, radius: f32, cosine: f32, patch: &mut Tangent) {
        let pixel = self.surface.spacing[centre] / self.resolution;
        let offset = |vertex: u32| (self.points[vertex as usize] - self.points[centre]).cast::<f32>();
        let Tangent { members, axes } = patch;
        members.clear();
        members.push(centre as u32);
        let most = (MEMBERS_PER_PIXEL as f32 * (radius * 2.0 / self.resolution).powi(2)) as usize + LANES;
        let (spacing, normal) = (self.surface.spacing[centre], self.normals[centre]);
        let belongs = |&other: &u32| {
            let (offset, theirs) = (offset(other), self.normals[other as usize]);
            // On one smooth sheet, the chord between two points is square to their mean normal.
            let apart = offset.dot(&(normal + theirs)).abs() / 2.0;
            other as usize != centre
                && offset.norm_squared() <= (radius * pixel).powi(2)
                && theirs.dot(&normal) >= cosine
                && apart <= (LAYER_GAP * spacing).max(STEEPEST * offset.norm())
        };
        // The tree holds the vertices as they were given.
        let (place, reach) = (&self.surface.points[centre], radius * pixel + 0.25 * spacing);
        members.extend(self.tree.within(place, most + 1, reach.into()).filter(belongs));
        let (mut offsets, mut normals, mut weights) = (Vectors::default(), Vectors::default(), Lanes::ZERO);
        for (lane, &member) in members.iter().take(LANES).enumerate() {
            offsets.set(lane, (offset(member) / pixel).into());
            normals.set(lane, self.normals[member as usize].into());
            weights[lane] = 1.0;
        }
        let mut local = Vectors::default();
        (local.x[0], local.y[1], local.z[2]) = (1.0 / pixel, 1.0 / pixel, 1.0);
        let world = Frame::fit(offsets, normals, weights).to_world(local);
        *axes = [0, 1, 2].map(|axis| world.get(axis));
    }

    /// Across and down from the patch's centre in pixels, and the height above it.
    #[inline]
    pub fn place(&self, patch: &Tangent, vertex: u32) -> [f32; 3] {
        let offset = (self.points[vertex as usize] - self.points[patch.members[0] as usize]).cast::<f32>();
        patch.axes.map(|axis| axis.dot(&offset))
    }

    /// Up to `most` patches, evenly spread, drawn from the faces. Those with an empty pixel are left out.
    pub fn samples(&self, noise: f32, most: usize) -> Samples {
        let (size, middle) = (self.size, (self.size - 1) as f32 / 2.0);

        let whole = |patch: &mut Tangent, centre: usize| {
            self.cut(centre, 1.5 * middle + 0.5 * self.resolution, SAMPLE_COSINE, patch);
            let mut heights = vec![f32::NAN; size * size];
            let vertex_faces = patch
                .members
                .iter()
                .flat_map(|&member| self.surface.vertex_faces[member as usize].iter().take(LONGEST_RING));
            let mut faces: Vec<u32> = vertex_faces.copied().collect();
            faces.sort_unstable();
            faces.dedup();
            for face in faces {
                let corners = self.surface.triangles[face as usize].map(|vertex| {
                    let [x, y, height] = self.place(patch, vertex);
                    Offset::new(x + middle, y + middle, height / noise).cast()
                });
                rasterise(corners, [size; 2], |Fragment { pixel, depth, .. }| heights[pixel] = depth as f32);
            }
            heights.iter().all(|height| height.is_finite()).then_some(heights)
        };
        let centres = (0..self.points.len()).into_par_iter().step_by(self.points.len().div_ceil(most).max(1));
        centres.map_init(Tangent::default, whole).flatten().collect()
    }
}
