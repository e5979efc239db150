//! A depth image as a lit relief, which shows noise that grey levels would hide.

use scanmend_geometry::Point;
use scanmend_geometry::depth::DepthImage;

use crate::canvas::{Canvas, Panel};
use crate::raster::brightness;
use crate::view::ZOOMS;

/// The slope at which the result's typical step between pixels is drawn.
const TYPICAL_SLOPE: f64 = 0.5;
/// The share of a panel that the image spans.
const SPAN: f64 = 0.94;
/// The place that changed most is sought among this many along each side.
const CELLS: usize = 12;
/// A close-up is about this many pixels wide.
const CLOSE_UP_PIXELS: f64 = 120.0;

/// The part of an image that a panel shows.
pub struct Window {
    /// In shares of the image's width and height.
    centre: [f64; 2],
    zoom: f64,
}

/// The whole image, and a close-up of where `change`, which weighs each pixel, is largest.
pub fn windows(&DepthImage { width, height, .. }: &DepthImage, change: impl Fn(usize) -> f64) -> [Window; 2] {
    let mut sums = [0.0; CELLS * CELLS];
    for pixel in 0..width * height {
        sums[pixel / width * CELLS / height * CELLS + pixel % width * CELLS / width] += change(pixel);
    }
    let peak = (0..sums.len()).max_by(|&a, &b| sums[a].total_cmp(&sums[b])).expect("there are cells");
    let zoom = (width.max(height) as f64 / CLOSE_UP_PIXELS).clamp(ZOOMS[0], ZOOMS[1]);
    let centre = [peak % CELLS, peak / CELLS]
        .map(|cell| ((cell as f64 + 0.5) / CELLS as f64).clamp(0.5 / zoom, 1.0 - 0.5 / zoom));
    [Window { centre: [0.5; 2], zoom: SPAN }, Window { centre, zoom }]
}

pub struct Relief<'a> {
    image: &'a DepthImage,
    /// Turns a step between neighbouring pixels into a slope.
    gain: f64,
}

/// NaN in a hole and outside.
fn depth(image: &DepthImage, x: usize, y: usize) -> f64 {
    if x < image.width && y < image.height { image.values[y * image.width + x].into() } else { f64::NAN }
}

/// For each pixel of `after`, how far it lies from `before`, which may be smaller.
pub fn differences(before: &DepthImage, after: &DepthImage) -> Vec<f64> {
    let place = |index: usize, old: usize, new: usize| {
        ((index as f64 + 0.5) * old as f64 / new as f64 - 0.5).clamp(0.0, old as f64 - 1.0)
    };
    let difference = |pixel: usize| {
        let x = place(pixel % after.width, before.width, after.width);
        let y = place(pixel / after.width, before.height, after.height);
        let along = |row: f64| {
            let [left, right] = [x.floor(), x.ceil()].map(|column| depth(before, column as usize, row as usize));
            left + x.fract() * (right - left)
        };
        let blended = along(y.floor()) + y.fract() * (along(y.ceil()) - along(y.floor()));
        let nearest = depth(before, x.round() as usize, y.round() as usize);
        // At a jump or a hole's rim only the nearest pixel is a fair match.
        let [to_blended, to_nearest] = [blended, nearest].map(|old| (f64::from(after.values[pixel]) - old).abs());
        to_blended.min(to_nearest)
    };
    (0..after.values.len()).map(difference).collect()
}

impl<'a> Relief<'a> {
    /// Both at one scale.
    pub fn pair(before: &'a DepthImage, after: &'a DepthImage) -> [Self; 2] {
        let step = |pixel: usize| {
            let (x, y) = (pixel % after.width, pixel / after.width);
            (depth(after, x + 1, y) - depth(after, x, y)).hypot(depth(after, x, y + 1) - depth(after, x, y))
        };
        let mut steps: Vec<f64> = (0..after.values.len()).map(step).filter(|&step| step > 0.0).collect();
        let middle = steps.len() / 2;
        let gain = if steps.is_empty() {
            1.0
        } else {
            TYPICAL_SLOPE / *steps.select_nth_unstable_by(middle, f64::total_cmp).1
        };
        [before, after].map(|image| Self { image, gain: gain * image.width as f64 / after.width as f64 })
    }

    fn light(&self, x: usize, y: usize) -> f64 {
        let here = depth(self.image, x, y);
        let slope = |ahead: f64, behind: f64| {
            [ahead - here, here - behind].into_iter().find(|step| step.is_finite()).unwrap_or(0.0) * self.gain
        };
        let across = slope(depth(self.image, x + 1, y), depth(self.image, x.wrapping_sub(1), y));
        let down = slope(depth(self.image, x, y + 1), depth(self.image, x, y.wrapping_sub(1)));
        brightness(Point::new(across, -down, 1.0))
    }

    /// `colour` gives each pixel's.
    pub fn paint(&self, canvas: &mut Canvas, panel: Panel, window: &Window, colour: impl Fn(usize) -> [f64; 3]) {
        let DepthImage { width, height, .. } = *self.image;
        let pixel = |sample: usize, size: usize, centre: f64| {
            let offset = (sample as f64 + 0.5) / panel.samples() as f64 - 0.5;
            let place = offset * width.max(height) as f64 / window.zoom + centre * size as f64;
            if place < 0.0 { size } else { place as usize }
        };
        canvas.paint(panel, |x, y| {
            let (column, row) = (pixel(x, width, window.centre[0]), pixel(y, height, window.centre[1]));
            let is_known = !depth(self.image, column, row).is_nan();
            is_known.then(|| Point::from(colour(row * width + column)) * self.light(column, row))
        });
    }
}
