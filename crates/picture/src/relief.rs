//! A depth image as a lit relief, which shows noise that grey levels would hide.

use scanmend_geometry::Point;
use scanmend_geometry::depth::DepthImage;

use crate::canvas::{BACKGROUND, Canvas};
use crate::raster::{OVERSAMPLING, brightness};

/// The slope at which the result's typical step between pixels is drawn.
const TYPICAL_SLOPE: f64 = 0.5;
/// The share of a panel that the image spans.
const SPAN: f64 = 0.94;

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
    pub fn paint(&self, canvas: &mut Canvas, [left, top]: [usize; 2], side: usize, colour: impl Fn(usize) -> [f64; 3]) {
        let DepthImage { width, height, .. } = *self.image;
        let samples = (side * OVERSAMPLING) as f64;
        let pixel = |sample: usize, size: usize| {
            let place = ((sample as f64 + 0.5) / samples - 0.5) * width.max(height) as f64 / SPAN + size as f64 / 2.0;
            if place < 0.0 { size } else { place as usize }
        };
        for (x, y) in (0..side).flat_map(|y| (0..side).map(move |x| (x, y))) {
            let lit = |k: usize| {
                let column = pixel(OVERSAMPLING * x + k % OVERSAMPLING, width);
                let row = pixel(OVERSAMPLING * y + k / OVERSAMPLING, height);
                match depth(self.image, column, row).is_nan() {
                    true => BACKGROUND.into(),
                    false => Point::from(colour(row * width + column)) * self.light(column, row),
                }
            };
            let count = OVERSAMPLING * OVERSAMPLING;
            canvas.set(left + x, top + y, ((0..count).map(lit).sum::<Point>() / count as f64).into());
        }
    }
}
