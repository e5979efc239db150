//! The depth anywhere within a pixel, as a blend of its neighbours' tangent planes.
//!
//! The blend's log weights are linear in the position, so an edge can cross the pixel at any place
//! and angle, and one dictionary serves every factor.

use scanmend_geometry::depth::DepthImage;
use scanmend_sparse::lanes::{LANES, Lanes, barrier};

/// Runs of log weights for each pixel: at its centre, and their slopes across and down.
pub const CHOICES: usize = 3;
/// What turns a decoded run into those.
pub const GAINS: [f32; CHOICES] = [2.0, 8.0, 8.0];
/// The neighbours whose planes are blended. The lanes after them hold the pixel's own depth:
/// level, and sharpened across and down for what is thinner than a pixel.
pub const TAPS: [[isize; 2]; 13] =
    [[0, 0], [-1, 0], [1, 0], [0, -1], [0, 1], [-1, -1], [1, -1], [-1, 1], [1, 1], [-2, 0], [2, 0], [0, -2], [0, 2]];
pub const AXES: [[isize; 2]; 2] = [[1, 0], [0, 1]];
const NEVER: f32 = -1e30;

/// The neighbour that gives a pixel its slope along an axis, as 1 or -1: the one nearer in depth.
/// It is 0 on a ridge, where the slope is nothing.
pub fn slope_side(image: &DepthImage, x: usize, y: usize, [dx, dy]: [isize; 2]) -> isize {
    let own = image.at(x, y);
    let (ahead, behind) = (image.near(x, y, [dx, dy]) - own, own - image.near(x, y, [-dx, -dy]));
    if ahead.is_nan() || behind.is_nan() || (ahead > 0.0) != (behind > 0.0) {
        0
    } else if ahead.abs() < behind.abs() {
        1
    } else {
        -1
    }
}

/// An image with its slopes across and down.
pub struct Planes {
    pub depths: DepthImage,
    slopes: [DepthImage; 2],
}

/// One pixel's candidates.
pub struct Candidates {
    /// At the pixel's centre, less the pixel's own depth.
    depths: Lanes,
    slopes: [Lanes; 2],
    odds: [Lanes; CHOICES],
}

impl Planes {
    pub fn new(depths: DepthImage) -> Self {
        let slopes = AXES.map(|[dx, dy]| {
            DepthImage::from_fn(depths.width, depths.height, |x, y| {
                let side = slope_side(&depths, x, y, [dx, dy]);
                side as f32 * (depths.near(x, y, [side * dx, side * dy]) - depths.at(x, y))
            })
        });
        Self { depths, slopes }
    }

    /// For a known pixel, with the runs that were decoded for it.
    #[inline(always)]
    pub fn candidates(&self, x: usize, y: usize, choices: &[Lanes]) -> Candidates {
        let (mut depths, mut slopes) = (Lanes::ZERO, [Lanes::ZERO; 2]);
        let mut odds: [Lanes; CHOICES] = std::array::from_fn(|k| choices[k] * GAINS[k]);
        let own = self.depths.at(x, y);
        let mut rises = [0.0; TAPS.len()];
        for (lane, tap) in TAPS.into_iter().enumerate() {
            rises[lane] = self.depths.near(x, y, tap) - own;
            let [dx, dy] = tap.map(|offset| offset as f32);
            if rises[lane].is_nan() {
                odds[0][lane] = NEVER;
                continue;
            }
            let (across, down) = (self.slopes[0].near(x, y, tap), self.slopes[1].near(x, y, tap));
            (depths[lane], slopes[0][lane], slopes[1][lane]) = (rises[lane] - across * dx - down * dy, across, down);
            // With choices of 0 the weights are a bell round the position.
            odds[0][lane] -= dx * dx + dy * dy;
            odds[1][lane] += 2.0 * dx;
            odds[2][lane] += 2.0 * dy;
        }
        for (lane, bend) in [(LANES - 2, rises[1] + rises[2]), (LANES - 1, rises[3] + rises[4])] {
            (depths[lane], odds[0][lane]) = if bend.is_nan() { (0.0, NEVER) } else { (-bend, odds[0][lane] - 2.0) };
        }
        barrier(Candidates { depths, slopes, odds })
    }
}

impl Candidates {
    /// The rise from the pixel's own depth at an offset. Where the blend is in doubt between two
    /// surfaces, and more than `reach` from both, it takes the nearer.
    #[inline(always)]
    pub fn rise(&self, offset: [f32; 2], reach: f32) -> f32 {
        let (rises, weights) = self.at(offset);
        let rise = (rises * weights).sum();
        if rise.abs() <= reach {
            return rise;
        }
        let gap = |&lane: &usize| (rises[lane] - rise).abs();
        let planes = (0..TAPS.len()).filter(|&lane| self.odds[0][lane] > NEVER);
        let nearest = planes.min_by(|a, b| gap(a).total_cmp(&gap(b))).unwrap_or(0);
        let slope = self.slopes[0][nearest].abs() + self.slopes[1][nearest].abs();
        if gap(&nearest) > reach + slope { rises[nearest] } else { rise }
    }

    /// Their depths and their weights at an offset, in pixels, from the centre.
    #[inline(always)]
    pub fn at(&self, [u, v]: [f32; 2]) -> (Lanes, Lanes) {
        let odds = barrier(self.odds[0] + self.odds[1] * u + self.odds[2] * v);
        let best = odds.0.iter().fold(NEVER, |best, &odds| if odds > best { odds } else { best });
        // The exponential as a 256th power, cut off before it becomes subnormal and slow.
        let root = (odds - best) * (1.0 / 256.0) + 1.0;
        let mut weights = root.gated(root - 0.92);
        for _ in 0..8 {
            weights = weights * weights;
        }
        let weights = barrier(weights);
        (self.depths + self.slopes[0] * u + self.slopes[1] * v, weights * (1.0 / weights.sum()))
    }
}
