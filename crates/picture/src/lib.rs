//! Draws a scan before and after an operation, without a GPU or a display.

#![forbid(unsafe_code)]

mod canvas;
mod heat;
mod raster;
mod relief;
mod samples;
mod upright;
mod view;

use scanmend_geometry::depth::DepthImage;
use scanmend_geometry::{Context, Error, Point, Triangle, three_digits};

pub use canvas::grey_png;
use canvas::{Canvas, Panel};
pub use heat::Heat;
use raster::Raster;
use relief::Relief;

const PREVIEW_PANEL: usize = 600;
const THUMBNAIL_PANEL: usize = 96;
/// The panels of a sheet: each is a multiple of a thumbnail's. Large faces need neither the size nor oversampling.
const COARSE_PANEL: Panel = Panel { left: 0, top: 0, side: 576, oversampling: 1 };
const FINE_PANEL: Panel = Panel { left: 0, top: 0, side: 672, oversampling: 2 };
const MOST_COARSE_VERTICES: usize = 10_000;
/// How much a filled hole draws the view, where a move at the top of the heat scale does by 1.
const ADDED_WEIGHT: f64 = 2.0;
const MARGIN: usize = 56;
const CLAY: [f64; 3] = [0.86, 0.84, 0.8];
/// For what fills a hole. The heat scale has no such colour.
const ADDED: [f64; 3] = [0.85, 0.3, 0.85];

#[derive(Clone, Copy)]
pub struct Shape<'a> {
    pub positions: &'a [[f64; 3]],
    /// Empty for a cloud.
    pub triangles: &'a [Triangle],
}

impl Shape<'_> {
    /// A vertex that no face uses is not seen, and may lie anywhere.
    fn seen_points(&self) -> impl Iterator<Item = Point> {
        let of_cloud = if self.triangles.is_empty() { self.positions } else { &[] };
        let of_faces = self.triangles.as_flattened().iter().map(|&vertex| &self.positions[vertex as usize]);
        of_cloud.iter().chain(of_faces).map(|&position| Point::from(position)).filter(|point| point.sum().is_finite())
    }
}

/// The pictures of one scan in a report, as PNG.
pub struct Pictures {
    /// Before, after and the displacement; and below them the same in close-up.
    pub sheet: Vec<u8>,
    /// The sheet's first row, small.
    pub thumbnail: Vec<u8>,
    /// The displacement at which the colours end.
    pub heat_top: f64,
}

pub enum Change<'a> {
    /// `origins` has, for each vertex of `after`, where it was, or NaN if it fills a hole.
    Geometry {
        before: Shape<'a>,
        after: Shape<'a>,
        origins: &'a [[f64; 3]],
    },
    Depth {
        before: &'a DepthImage,
        after: &'a DepthImage,
    },
}

impl Change<'_> {
    /// How far each of the result's vertices or pixels moved; NaN for one that had or has no place.
    pub fn displacements(&self) -> Vec<f64> {
        match self {
            Self::Geometry { after, origins, .. } => {
                origins.iter().zip(after.positions).map(|(&a, &b)| (Point::from(a) - Point::from(b)).norm()).collect()
            }
            Self::Depth { before, after } => relief::differences(before, after),
        }
    }

    /// A PNG of before, after and the displacement, with titles and a scale. Without `up`, that is guessed.
    pub fn preview(&self, up: Option<Point>, context: &Context) -> Result<Vec<u8>, Error> {
        let mut canvas = Canvas::new(3 * PREVIEW_PANEL, PREVIEW_PANEL + 2 * MARGIN);
        let panel = Panel { top: MARGIN, side: PREVIEW_PANEL, ..FINE_PANEL };
        let (heat, shows_added) = self.draw(&mut canvas, &[panel], up, context);
        context.report(1.0)?;
        for (panel, title) in ["before", "after", "displacement"].into_iter().enumerate() {
            canvas.write_centred(title, panel * PREVIEW_PANEL + PREVIEW_PANEL / 2, MARGIN / 3);
        }
        let (left, length, top) = (2 * PREVIEW_PANEL + 100, PREVIEW_PANEL - 200, MARGIN + PREVIEW_PANEL);
        let block = |width: usize| (0..width).flat_map(move |x| (top..top + 16).map(move |y| (x, y)));
        block(length).for_each(|(x, y)| canvas.set(left + x, y, heat.colour(heat.top * x as f64 / length as f64)));
        canvas.write_centred("0", left, top + 24);
        canvas.write_centred(&format!("{}+", three_digits(heat.top)), left + length, top + 24);
        if shows_added {
            block(32).for_each(|(x, y)| canvas.set(left - 96 + x, y, ADDED));
            canvas.write_centred("filled", left - 80, top + 24);
        }
        Ok(canvas.png())
    }

    /// Unfinished if the run is cancelled.
    pub fn pictures(&self, up: Option<Point>, context: &Context) -> Pictures {
        let is_coarse = matches!(self, Self::Geometry { after, .. } if after.positions.len() <= MOST_COARSE_VERTICES);
        let first = if is_coarse { COARSE_PANEL } else { FINE_PANEL };
        let mut sheet = Canvas::new(3 * first.side, 2 * first.side);
        let (heat, _) = self.draw(&mut sheet, &[first, Panel { top: first.side, ..first }], up, context);
        let mut thumbnail = Canvas::new(3 * THUMBNAIL_PANEL, THUMBNAIL_PANEL);
        let small = Panel { side: THUMBNAIL_PANEL, oversampling: first.side / THUMBNAIL_PANEL, ..first };
        for (small, large) in small.row().into_iter().zip(first.row()) {
            thumbnail.paint(small, |x, y| Some(sheet.get(large.left + x, y)));
        }
        Pictures { sheet: sheet.png(), thumbnail: thumbnail.png(), heat_top: heat.top }
    }

    /// The first of the `rows` gets the whole, and any second the close-up. Gives the scale, and whether a filled hole
    /// is in sight.
    fn draw(&self, canvas: &mut Canvas, rows: &[Panel], up: Option<Point>, context: &Context) -> (Heat, bool) {
        let displacements = self.displacements();
        let (heat, shows_added) = (Heat::fitting(&displacements), std::cell::Cell::new(false));
        let colour = |element: usize| {
            let is_added = displacements[element].is_nan();
            shows_added.set(shows_added.get() || is_added);
            if is_added { ADDED } else { heat.colour(displacements[element]) }
        };
        // Squared, so that a few large moves outweigh many small ones.
        let change = |element: usize| match displacements[element] {
            distance if distance.is_nan() => ADDED_WEIGHT,
            distance => (distance / heat.top.max(f64::MIN_POSITIVE)).min(ADDED_WEIGHT).powi(2),
        };
        match self {
            Self::Geometry { before, after, .. } => {
                for (first, view) in rows.iter().zip(view::views(before, after, change, up)) {
                    let raster = |shape| Raster::new(&view, shape, first.samples(), context);
                    let (before, after) = context.install(|| rayon::join(|| raster(before), || raster(after)));
                    let panels = first.row();
                    before.paint(canvas, panels[0], |_| CLAY);
                    after.paint(canvas, panels[1], |_| CLAY);
                    after.paint(canvas, panels[2], colour);
                }
            }
            Self::Depth { before, after } => {
                let windows =
                    relief::windows(after, |pixel| if after.values[pixel].is_nan() { 0.0 } else { change(pixel) });
                let [before, after] = Relief::pair(before, after);
                for (panels, window) in rows.iter().map(|first| first.row()).zip(&windows) {
                    before.paint(canvas, panels[0], window, |_| CLAY);
                    after.paint(canvas, panels[1], window, |_| CLAY);
                    after.paint(canvas, panels[2], window, colour);
                }
            }
        }
        (heat, shows_added.get())
    }
}
