//! Gives back the stripes that the user has called relief. The passes take faint ones for a scanner's.

use scanmend_geometry::depth::DepthImage;

/// In pixels: how far round a pixel the stripes' height is measured.
const REACH: isize = 10;

/// `denoised`, with as much of the straight stripes of `given` as it has lost at each place.
pub fn with_stripes_of(given: &DepthImage, denoised: &DepthImage) -> DepthImage {
    let taken = DepthImage::from_fn(given.width, given.height, |x, y| given.at(x, y) - denoised.at(x, y));
    let row_means = |image: &DepthImage| -> Vec<f32> {
        let mean = |row: &[f32]| {
            let known = row.iter().filter(|value| !value.is_nan());
            known.clone().sum::<f32>() / known.count().max(1) as f32
        };
        image.values.chunks(image.width).map(mean).collect()
    };
    let (rows, columns) = (row_means(&taken), row_means(&taken.transposed()));
    let stripes = |x: usize, y: usize| if taken.at(x, y).is_nan() { f32::NAN } else { rows[y] + columns[x] };
    let sums = |term: &(dyn Fn(usize, usize) -> f32 + Sync)| {
        [[1, 0], [0, 1]].into_iter().fold(DepthImage::from_fn(given.width, given.height, term), |terms, [dx, dy]| {
            DepthImage::from_fn(given.width, given.height, |x, y| {
                (-REACH..=REACH)
                    .map(|step| terms.near(x, y, [step * dx, step * dy]))
                    .filter(|term| !term.is_nan())
                    .sum()
            })
        })
    };
    let lost = sums(&|x, y| taken.at(x, y) * stripes(x, y));
    let power = sums(&|x, y| stripes(x, y).powi(2));
    DepthImage::from_fn(given.width, given.height, |x, y| {
        let change = stripes(x, y) * (lost.at(x, y) / power.at(x, y)).clamp(0.0, 1.5);
        denoised.at(x, y) + if change.is_finite() { change } else { 0.0 }
    })
}
