//! Lays the faces round a chart out in its plane, each hinged on the one before.

use std::collections::{HashSet, VecDeque};
use std::sync::atomic::AtomicBool;

use super::charts::{Chart, Look, Piece, TexturedMesh};
use super::{Flat, check};
use crate::raster::rasterise;
use crate::{Error, Map, Point};

/// Texels round a chart that go into the image with it, for filtering.
pub(super) const PADDING: usize = 4;
/// The widest band of surroundings that is drawn, in texels.
const WIDEST_BAND: f64 = 64.0;

#[derive(Clone, Copy)]
pub(super) enum Texel {
    Unknown,
    Wanted,
    /// A material, and UVs in its image.
    Image(u32, [f32; 2]),
    /// An earlier canvas of the piece, and a texel of it.
    Chart(u32, u32),
}

/// A chart and its surroundings, in texels.
pub(super) struct Canvas {
    pub size: [usize; 2],
    /// So many texels along each side are only surroundings, and do not go into the image.
    pub margin: usize,
    pub texels: Vec<Texel>,
    /// The chart's polygons, with their corners' columns and rows.
    pub faces: Vec<(usize, [Flat; 3])>,
    /// Those that the texels name.
    pub materials: Vec<u32>,
}

/// An edge that has been laid out, to be crossed away from `behind`.
struct Hinge {
    ends: [u32; 2],
    at: [Flat; 2],
    behind: Flat,
    /// From the chart, in texels.
    distance: f64,
}

impl Canvas {
    /// The size of a chart's canvas, and the width of its band of surroundings.
    pub fn layout(chart: &Chart, density: f64) -> ([usize; 2], usize) {
        let band = (0.6 * chart.area.sqrt() * density).clamp(PADDING as f64, WIDEST_BAND) as usize;
        (chart.extent.map(|length| (length * density).ceil() as usize + 1 + 2 * band).into(), band)
    }

    pub fn inner_size(&self) -> [usize; 2] {
        self.size.map(|length| length - 2 * self.margin)
    }

    fn draw(&mut self, corners: [Flat; 3], texel: impl Fn(Point) -> Texel) {
        rasterise(corners.map(|at| at.push(0.0)), self.size, |fragment| {
            if matches!(self.texels[fragment.pixel], Texel::Unknown) {
                self.texels[fragment.pixel] = texel(fragment.barycentric);
            }
        });
    }

    /// The texels beside the chart lie at the edge of their own chart, where an image may have no colour.
    fn widen(&mut self) {
        let wanted = (0..self.texels.len()).filter(|&pixel| matches!(self.texels[pixel], Texel::Wanted));
        let beside: Vec<usize> = wanted.flat_map(|at| [at - 1, at + 1, at - self.size[0], at + self.size[0]]).collect();
        beside.into_iter().for_each(|pixel| self.texels[pixel] = Texel::Wanted);
    }
}

impl TexturedMesh<'_> {
    pub fn unfold(&self, piece: &Piece, cancel: &AtomicBool) -> Result<Vec<Canvas>, Error> {
        let (mut canvases, mut placed) = (Vec::new(), Map::default());
        for chart in &piece.charts {
            check(cancel)?;
            let (size, band) = Canvas::layout(chart, piece.density);
            let mut canvas =
                Canvas { size, margin: band - PADDING, texels: Vec::new(), faces: Vec::new(), materials: Vec::new() };
            canvas.texels.resize(size[0] * size[1], Texel::Unknown);
            for &(triangle, corners) in &chart.triangles {
                let corners = corners.map(|at| (at * piece.density).add_scalar(band as f64));
                canvas.draw(corners, |_| Texel::Wanted);
                placed.insert(triangle, (canvases.len(), corners));
                if let Look::Blank(face) = self.looks[triangle as usize] {
                    canvas.faces.push((face as usize, corners));
                }
            }
            canvas.widen();
            for (triangle, corners) in self.surroundings(chart, &canvas, piece.density) {
                if let Look::Mapped(material, uvs, _) = self.looks[triangle as usize] {
                    let uvs = uvs.map(|uv| Flat::from(uv.map(f64::from)));
                    canvas.draw(corners, |shares| Texel::Image(material, mixed(uvs, shares).cast().into()));
                    canvas.materials.push(material);
                } else if let Some(&(earlier, there)) = placed.get(&triangle) {
                    let Canvas { size: [width, _], .. } = canvases[earlier];
                    let pixel = |at: Flat| (at.y.round() as usize * width + at.x.round() as usize) as u32;
                    canvas.draw(corners, |shares| Texel::Chart(earlier as u32, pixel(mixed(there, shares))));
                }
            }
            canvas.materials.sort_unstable();
            canvas.materials.dedup();
            canvases.push(canvas);
        }
        Ok(canvases)
    }

    /// The triangles near a chart, the nearest first, with their corners on its canvas.
    fn surroundings(&self, chart: &Chart, canvas: &Canvas, density: f64) -> Vec<(u32, [Flat; 3])> {
        let (mut seen, mut laid, mut hinges, mut found) = (HashSet::new(), Map::default(), VecDeque::new(), Vec::new());
        let hinge = |triangle: u32, at: [Flat; 3], side: usize, distance: f64| {
            let [from, to, far] = [0, 1, 2].map(|step| (side + step) % 3);
            let vertices = self.triangles[triangle as usize];
            Hinge { ends: [vertices[from], vertices[to]], at: [at[from], at[to]], behind: at[far], distance }
        };
        for (&(triangle, _), &(_, at)) in chart.triangles.iter().zip(&canvas.faces) {
            seen.insert(triangle);
            hinges.extend((0..3).map(|side| hinge(triangle, at, side, 0.0)));
        }
        // A path from edge to edge zigzags.
        let reach = 1.6 * (canvas.margin + PADDING) as f64;
        while let Some(Hinge { ends, at: [a, b], behind, distance }) = hinges.pop_front() {
            for triangle in self.on_edge(ends).filter(|&triangle| seen.insert(triangle)) {
                let vertices = self.triangles[triangle as usize];
                let far = vertices.into_iter().find(|vertex| !ends.contains(vertex)).unwrap_or(ends[0]);
                let [from, to, tip] =
                    [ends[0], ends[1], far].map(|vertex| Point::from(self.positions[vertex as usize]));
                let (along, flat_along) = ((to - from).try_normalize(0.0), (b - a).try_normalize(0.0));
                let (Some(along), Some(flat_along)) = (along, flat_along) else { continue };
                let across = Flat::new(-flat_along.y, flat_along.x);
                let height = ((tip - from).cross(&along).norm() * density).copysign(across.dot(&(a - behind)));
                let own =
                    (a + b) / 2.0 + flat_along * (tip - (from + to) / 2.0).dot(&along) * density + across * height;
                // A curved surface would crack, so a vertex stays where it was first laid if that is near.
                let first: Flat = *laid.entry(far).or_insert(own);
                let tip = if (first - own).norm() < 0.7 * height.abs() { first } else { own };
                let at =
                    vertices.map(|vertex| ends.iter().position(|&end| end == vertex).map_or(tip, |end| [a, b][end]));
                found.push((triangle, at));
                for side in 0..3 {
                    let distance = distance + (at[side] + at[(side + 1) % 3] - a - b).norm() / 2.0;
                    hinges.extend((distance < reach).then(|| hinge(triangle, at, side, distance)));
                }
            }
        }
        found
    }
}

fn mixed([a, b, c]: [Flat; 3], shares: Point) -> Flat {
    a * shares.x + b * shares.y + c * shares.z
}
