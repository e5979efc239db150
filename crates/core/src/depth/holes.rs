//! Tells a depth image's holes from its background.

use scanmend_geometry::NONE;
use scanmend_geometry::depth::DepthImage;
use scanmend_geometry::depth::discontinuities::NEIGHBOURS;
use scanmend_geometry::median;

/// A gap at the image's border is open background, unless it is a notch: no longer along the
/// border than this share of the border, and no larger than this share of the image.
const NOTCH_LENGTH: f64 = 0.06;
const NOTCH_AREA: f64 = 0.01;
/// An image with this share of open background shows an object, through which background may be seen.
const OBJECT_SHARE: f64 = 0.1;
/// It is seen through a gap that has this share of the object's area, or else is this many pixels
/// deep and has a rim that falls away nearly as steeply as the object's outline.
const WINDOW_AREA: f64 = 0.1;
const WINDOW_DEPTH: u32 = 4;
const WINDOW_STEEPNESS: f32 = 0.6;

/// The pixels to fill.
pub struct Choice {
    pub pixels: Vec<usize>,
    pub filled: usize,
    pub too_wide: usize,
    /// Enclosed gaps that were taken for background.
    pub windows: usize,
}

#[derive(Default)]
struct Gap {
    pixels: Vec<usize>,
    /// Pixel sides on the image's border.
    contact: usize,
    /// The rise towards the gap at each pixel of its rim.
    rim: Vec<f32>,
}

fn beside(image: &DepthImage, pixel: usize) -> impl Iterator<Item = (Option<usize>, [isize; 2])> {
    NEIGHBOURS.into_iter().map(move |[dx, dy]| {
        let (x, y) = ((pixel % image.width).wrapping_add_signed(dx), (pixel / image.width).wrapping_add_signed(dy));
        ((x < image.width && y < image.height).then(|| y * image.width + x), [dx, dy])
    })
}

/// For each pixel, the nearest known one and the steps to it; [`NONE`] if none is known.
pub fn nearest_known(image: &DepthImage) -> Vec<[u32; 2]> {
    let mut queue: Vec<usize> = (0..image.values.len()).filter(|&pixel| !image.values[pixel].is_nan()).collect();
    let mut nearest = vec![[NONE; 2]; image.values.len()];
    queue.iter().for_each(|&pixel| nearest[pixel] = [pixel as u32, 0]);
    let mut next = 0;
    while queue.len() < nearest.len()
        && let Some(&pixel) = queue.get(next)
    {
        let [source, steps] = nearest[pixel];
        for other in beside(image, pixel).filter_map(|(other, _)| other) {
            if nearest[other][0] == NONE {
                nearest[other] = [source, steps + 1];
                queue.push(other);
            }
        }
        next += 1;
    }
    nearest
}

fn gaps(image: &DepthImage) -> Vec<Gap> {
    let mut is_free: Vec<bool> = image.values.iter().map(|depth| depth.is_nan()).collect();
    let mut gaps = Vec::new();
    for seed in 0..is_free.len() {
        if !std::mem::take(&mut is_free[seed]) {
            continue;
        }
        let (mut gap, mut next) = (Gap { pixels: vec![seed], ..Gap::default() }, 0);
        while let Some(&pixel) = gap.pixels.get(next) {
            for (other, [dx, dy]) in beside(image, pixel) {
                let along =
                    |steps: isize| image.near(pixel % image.width, pixel / image.width, [steps * dx, steps * dy]);
                match other {
                    None => gap.contact += 1,
                    Some(other) if std::mem::take(&mut is_free[other]) => gap.pixels.push(other),
                    Some(_) => gap.rim.extend(Some((along(1) - along(2)).abs()).filter(|rise| !rise.is_nan())),
                }
            }
            next += 1;
        }
        gaps.push(gap);
    }
    gaps
}

/// `widest` is in pixels; with it, or with `all`, enclosed gaps are not taken for background.
pub fn choose(image: &DepthImage, nearest: &[[u32; 2]], widest: Option<f64>, all: bool) -> Choice {
    let (area, border) = (image.values.len() as f64, 2.0 * (image.width + image.height) as f64);
    let is_open = |gap: &Gap| {
        gap.contact > 0 && (gap.contact as f64 > NOTCH_LENGTH * border || gap.pixels.len() as f64 > NOTCH_AREA * area)
    };
    let (open, enclosed): (Vec<Gap>, Vec<Gap>) = gaps(image).into_iter().partition(|gap| !all && is_open(gap));
    let known = image.values.iter().filter(|depth| !depth.is_nan()).count() as f64;
    let shows_object = open.iter().map(|gap| gap.pixels.len()).sum::<usize>() as f64 > OBJECT_SHARE * area;
    let outline = median(open.into_iter().flat_map(|gap| gap.rim).collect::<Vec<_>>());
    let has_outline = shows_object && {
        let rises = image.values.windows(2).map(|pair| (pair[1] - pair[0]).abs());
        outline > 2.0 * median(rises.filter(|rise| !rise.is_nan()).collect::<Vec<_>>())
    };
    let mut choice = Choice { pixels: Vec::new(), filled: 0, too_wide: 0, windows: 0 };
    for mut gap in enclosed.into_iter().filter(|_| known > 0.0) {
        let extent = |place: &dyn Fn(usize) -> usize| {
            let (low, high) =
                gap.pixels.iter().fold((usize::MAX, 0), |(low, high), &p| (low.min(place(p)), high.max(place(p))));
            (high - low + 1) as f64
        };
        let width = extent(&|pixel| pixel % image.width).max(extent(&|pixel| pixel / image.width));
        let is_deep = gap.pixels.iter().any(|&pixel| nearest[pixel][1] >= WINDOW_DEPTH);
        let is_window = shows_object && gap.pixels.len() as f64 > WINDOW_AREA * known
            || has_outline && is_deep && median(gap.rim) > WINDOW_STEEPNESS * outline;
        if widest.is_some_and(|widest| width > widest) {
            choice.too_wide += 1;
        } else if widest.is_none() && is_window {
            choice.windows += 1;
        } else {
            choice.filled += 1;
            choice.pixels.append(&mut gap.pixels);
        }
    }
    choice
}
