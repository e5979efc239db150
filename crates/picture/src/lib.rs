//! Draws a mesh before and after an operation, without a GPU or a display.

#![forbid(unsafe_code)]

mod canvas;
mod heat;
mod raster;
mod view;

use scanmend_core::geometry::{Point, Triangle};
use scanmend_core::three_digits;

use canvas::Canvas;
pub use heat::Heat;
use raster::Raster;
use view::View;

const PREVIEW_PANEL: usize = 600;
const THUMBNAIL_PANEL: usize = 96;
const MARGIN: usize = 56;
const CLAY: [f64; 3] = [0.86, 0.84, 0.8];

/// The same vertices at two times.
pub struct Change<'a> {
    pub before: &'a [[f64; 3]],
    pub after: &'a [[f64; 3]],
    /// Empty for a cloud.
    pub triangles: &'a [Triangle],
}

impl Change<'_> {
    /// How far each vertex moved; NaN for one that has no place.
    pub fn displacements(&self) -> Vec<f64> {
        self.before.iter().zip(self.after).map(|(&a, &b)| (Point::from(a) - Point::from(b)).norm()).collect()
    }

    /// A PNG of before, after and the displacement, with titles and a scale.
    pub fn preview(&self) -> Vec<u8> {
        let mut canvas = Canvas::new(3 * PREVIEW_PANEL, PREVIEW_PANEL + 2 * MARGIN);
        let heat = self.draw_panels(&mut canvas, PREVIEW_PANEL, MARGIN);
        for (panel, title) in ["before", "after", "displacement"].into_iter().enumerate() {
            canvas.write_centred(title, panel * PREVIEW_PANEL + PREVIEW_PANEL / 2, MARGIN / 3);
        }
        let (left, length, top) = (2 * PREVIEW_PANEL + 100, PREVIEW_PANEL - 200, MARGIN + PREVIEW_PANEL);
        for (x, y) in (0..length).flat_map(|x| (0..16).map(move |y| (x, y))) {
            canvas.set(left + x, top + y, heat.colour(heat.top * x as f64 / length as f64));
        }
        canvas.write_centred("0", left, top + 24);
        canvas.write_centred(&format!("{}+", three_digits(heat.top)), left + length, top + 24);
        canvas.png()
    }

    /// A small PNG of the same three panels.
    pub fn thumbnail(&self) -> Vec<u8> {
        let mut canvas = Canvas::new(3 * THUMBNAIL_PANEL, THUMBNAIL_PANEL);
        self.draw_panels(&mut canvas, THUMBNAIL_PANEL, 0);
        canvas.png()
    }

    fn draw_panels(&self, canvas: &mut Canvas, side: usize, top: usize) -> Heat {
        let (view, displacements) = (View::of(self.before, self.triangles), self.displacements());
        let heat = Heat::fitting(&displacements);
        let [before, after] =
            [self.before, self.after].map(|positions| Raster::new(&view, positions, self.triangles, side));
        before.paint(canvas, [0, top], |_| CLAY);
        after.paint(canvas, [side, top], |_| CLAY);
        after.paint(canvas, [2 * side, top], |vertex| heat.colour(displacements[vertex]));
        heat
    }
}
