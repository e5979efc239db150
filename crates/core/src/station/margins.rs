//! Carries each surface on to half way across the jumps beside it.
//!
//! An outline lies somewhere between the last ray that hit an object and the first that missed it. A mesh that ends at
//! the rays makes every object too small and every shadow too wide. Each margin keeps to its own share of the
//! scanner's view, so the mesh still has one layer.

use foldhash::{HashMap, HashSet};
use scanmend_geometry::intersections::crossing_pairs;
use scanmend_geometry::{Context, Error, Point, Triangle, area_normal, corners, sides};

use super::StationScan;
use super::faces::unpinched;
use super::outlines::straighten;

/// Of the way to the next ray. A little is left open, so that two margins never touch.
const WIDTH: f64 = 0.48;
/// The most that a margin's range may change, over its width.
const STEEPEST: f64 = 4.0;

impl StationScan {
    /// The mesh with its margins, when its sites are at `positions`. The margins' vertices come after those.
    pub fn with_margins(
        &self,
        mut positions: Vec<[f64; 3]>,
        context: &Context,
    ) -> Result<(Vec<[f64; 3]>, Vec<Triangle>), Error> {
        let mut offsets: Vec<Point> = positions.iter().map(|&site| Point::from(site) - self.viewpoint).collect();
        let mut normals = vec![Point::zeros(); offsets.len()];
        let mut cut: HashSet<[u32; 2]> = self.across_jumps.iter().copied().flat_map(sides).collect();
        let mut borders = HashSet::default();
        for face in &self.triangles {
            let normal = area_normal(corners(&offsets, face));
            for [from, to] in sides(*face) {
                normals[from as usize] += normal;
                borders.extend(cut.take(&[to, from]));
            }
        }

        let (mut ends, mut triangles) = (HashMap::default(), self.triangles.clone());
        for face in &self.across_jumps {
            let is_border = sides(*face).map(|side| borders.contains(&side));
            let is_notch = is_border.iter().filter(|&&is_border| is_border).count() > 1;
            if is_notch || area_normal(corners(&offsets, face)).dot(&offsets[face[0] as usize]) >= 0.0 {
                continue;
            }
            let mut end = |from: u32, to: u32| {
                *ends.entry([from, to]).or_insert_with(|| {
                    let (own, normal) = (offsets[from as usize], normals[from as usize]);
                    let (range, ahead) = (own.norm(), own.normalize());
                    let ray = ahead.lerp(&offsets[to as usize].normalize(), WIDTH).normalize();
                    let most = STEEPEST * (ray - ahead).norm() * range;
                    let change = normal.dot(&own) / normal.dot(&ray) - range;
                    offsets.push(ray * (range + change.max(-most).min(most)));
                    offsets.len() as u32 - 1
                })
            };
            for corner in 0..3 {
                let [a, b, c] = [0, 1, 2].map(|step| face[(corner + step) % 3]);
                if is_border[corner] {
                    let (beyond_a, beyond_b) = (end(a, c), end(b, c));
                    triangles.extend([[a, b, beyond_b], [a, beyond_b, beyond_a]]);
                } else if !is_border[(corner + 2) % 3] && normals[a as usize] != Point::zeros() {
                    triangles.push([a, end(a, b), end(a, c)]);
                }
            }
        }

        let given = positions.len();
        straighten(&mut offsets, given, &triangles);
        // Denoising may have moved a site into another's share of the view.
        let triangles = uncrossed(&offsets, triangles, context)?;
        positions.extend(offsets[given..].iter().map(|offset| <[f64; 3]>::from(self.viewpoint + offset)));
        Ok((positions, triangles))
    }
}

/// An open manifold without the later of each two faces that cross.
pub fn uncrossed(points: &[Point], mut triangles: Vec<Triangle>, context: &Context) -> Result<Vec<Triangle>, Error> {
    let mut is_sound = vec![true; triangles.len()];
    for [_, later] in crossing_pairs(points, &triangles, context)?.into_iter().flatten() {
        is_sound[later as usize] = false;
    }
    let mut is_sound = is_sound.into_iter();
    triangles.retain(|_| is_sound.next() == Some(true));
    Ok(unpinched(points.len(), triangles))
}
