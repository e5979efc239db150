//! Separable filters, for smooth random fields and for making images smaller.

use rand::{Rng, RngExt};
use rand_distr::{Distribution, StandardNormal};
use scanmend_geometry::depth::DepthImage;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kernel {
    Box,
    Triangle,
    /// Keys's, as image editors use it.
    Cubic,
    Bell,
}

impl Kernel {
    /// It is 0 from 2 on.
    fn weight(self, distance: f32) -> f32 {
        match self {
            Self::Box => f32::from(distance < 0.5),
            Self::Triangle => (1.0 - distance).max(0.0),
            Self::Cubic if distance < 1.0 => (1.5 * distance - 2.5) * distance * distance + 1.0,
            Self::Cubic => -0.5 * (distance - 1.0) * (2.0 - distance).max(0.0).powi(2),
            Self::Bell => (2.0 - distance).max(0.0).powi(3) - 4.0 * (1.0 - distance).max(0.0).powi(3),
        }
    }
}

/// A square of `size` pixels whose centres are `spacing` apart in `image`, the first at `first`.
pub fn resampled(image: &DepthImage, size: usize, first: [f32; 2], spacing: f32, kernel: Kernel) -> DepthImage {
    let reach = spacing.max(1.0);
    let down = |image: &DepthImage, first: f32| {
        let mut values = vec![0.0; image.width * size];
        for (index, row) in values.chunks_mut(image.width).enumerate() {
            let centre = first + spacing * index as f32;
            let sources =
                (centre - 2.0 * reach).ceil() as usize..((centre + 2.0 * reach) as usize + 1).min(image.height);
            let weight = |source: usize| kernel.weight((source as f32 - centre).abs() / reach);
            let total: f32 = sources.clone().map(weight).sum();
            for (source, share) in sources.map(|source| (source, weight(source) / total)).filter(|tap| tap.1 != 0.0) {
                row.iter_mut()
                    .zip(&image.values[source * image.width..])
                    .for_each(|(sum, depth)| *sum += share * depth);
            }
        }
        DepthImage { width: image.width, height: size, values }.transposed()
    };
    down(&down(image, first[1]), first[0])
}

pub fn normal(rng: &mut impl Rng) -> f32 {
    StandardNormal.sample(rng)
}

/// Evenly spread in its logarithm.
pub fn between(rng: &mut impl Rng, low: f32, high: f32) -> f32 {
    rng.random_range(low.ln()..high.ln()).exp()
}

/// Smooth noise of RMS size 1 whose bumps are about `grain` pixels wide, which must be at least 1.
pub fn field(rng: &mut impl Rng, size: usize, grain: f32) -> DepthImage {
    let knots = (size as f32 / grain) as usize + 5;
    let values = (0..knots * knots).map(|_| 2.08 * normal(rng)).collect();
    resampled(&DepthImage { width: knots, height: knots, values }, size, [2.0; 2], 1.0 / grain, Kernel::Bell)
}
