//! Draws a scan before and after an operation, without a GPU or a display.

#![forbid(unsafe_code)]

mod canvas;
mod heat;
mod raster;
mod relief;
mod view;

use scanmend_geometry::depth::DepthImage;
use scanmend_geometry::{Context, Error, Point, Triangle, three_digits};

use canvas::Canvas;
pub use canvas::grey_png;
pub use heat::Heat;
use raster::Raster;
use relief::Relief;
use view::View;

const PREVIEW_PANEL: usize = 600;
const THUMBNAIL_PANEL: usize = 96;
const MARGIN: usize = 56;
const CLAY: [f64; 3] = [0.86, 0.84, 0.8];
/// For what fills a hole. The heat scale has no such colour.
const ADDED: [f64; 3] = [0.85, 0.3, 0.85];

type Cancelled<'a> = &'a dyn Fn() -> bool;

#[derive(Clone, Copy)]
pub struct Shape<'a> {
    pub positions: &'a [[f64; 3]],
    /// Empty for a cloud.
    pub triangles: &'a [Triangle],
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

    /// A PNG of before, after and the displacement, with titles and a scale.
    pub fn preview(&self, context: &Context) -> Result<Vec<u8>, Error> {
        let mut canvas = Canvas::new(3 * PREVIEW_PANEL, PREVIEW_PANEL + 2 * MARGIN);
        let (heat, shows_added) = self.draw_panels(&mut canvas, PREVIEW_PANEL, MARGIN, &|| context.is_cancelled());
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

    /// A small PNG of the same three panels.
    pub fn thumbnail(&self) -> Vec<u8> {
        let mut canvas = Canvas::new(3 * THUMBNAIL_PANEL, THUMBNAIL_PANEL);
        self.draw_panels(&mut canvas, THUMBNAIL_PANEL, 0, &|| false);
        canvas.png()
    }

    /// Gives the scale, and whether a filled hole is in sight.
    fn draw_panels(&self, canvas: &mut Canvas, side: usize, top: usize, cancelled: Cancelled) -> (Heat, bool) {
        let displacements = self.displacements();
        let (heat, shows_added) = (Heat::fitting(&displacements), std::cell::Cell::new(false));
        let colour = |element: usize| {
            let is_added = displacements[element].is_nan();
            shows_added.set(shows_added.get() || is_added);
            if is_added { ADDED } else { heat.colour(displacements[element]) }
        };
        match self {
            Self::Geometry { before, after, .. } => {
                // Faces tell which side to look at, and a reconstruction has them only afterwards.
                let guide = if before.triangles.is_empty() && !after.triangles.is_empty() { after } else { before };
                let view = View::of(guide.positions, guide.triangles);
                let [before, after] = [before, after].map(|shape| Raster::new(&view, shape, side, cancelled));
                before.paint(canvas, [0, top], |_| CLAY);
                after.paint(canvas, [side, top], |_| CLAY);
                after.paint(canvas, [2 * side, top], colour);
            }
            Self::Depth { before, after } => {
                let [before, after] = Relief::pair(before, after);
                before.paint(canvas, [0, top], side, |_| CLAY);
                after.paint(canvas, [side, top], side, |_| CLAY);
                after.paint(canvas, [2 * side, top], side, colour);
            }
        }
        (heat, shows_added.get())
    }
}
