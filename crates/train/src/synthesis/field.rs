//! Smooth random functions of position.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use super::Vector;
use super::pose::rotation;

/// Lattice noise, turned and shifted at random.
pub struct Field {
    to_lattice: nalgebra::Matrix3<f64>,
    shift: Vector,
    seed: u64,
}

/// Brings gradient noise to a standard deviation of 1.
const GAIN: f64 = 5.25;

impl Field {
    /// `width` is that of one bump, about half a wavelength.
    pub fn new(width: f64, rng: &mut ChaCha8Rng) -> Self {
        Self { to_lattice: rotation(rng) / width, shift: Vector::from_fn(|_, _| rng.random()), seed: rng.random() }
    }

    /// A vector in [-1, 1]³ for each lattice node, from the SplitMix64 mixer.
    fn hash(&self, node: Vector) -> Vector {
        let mut h = self.seed;
        for (x, odd) in node.iter().zip([0x9e37_79b9_7f4a_7c15, 0xc2b2_ae3d_27d4_eb4f, 0x1656_67b1_9e37_79f9]) {
            h = h.wrapping_add((*x as i64 as u64).wrapping_mul(odd));
        }
        h = (h ^ (h >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        h = (h ^ (h >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        Vector::from([16, 32, 48].map(|bits| f64::from((h >> bits) as i16) / 32768.0))
    }

    /// Perlin's gradient noise, with mean 0 and standard deviation 1.
    pub fn at(&self, position: Vector) -> f64 {
        let p = self.to_lattice * position + self.shift;
        let cell = p.map(f64::floor);
        let fade = (p - cell).map(|t| t * t * t * (t * (6.0 * t - 15.0) + 10.0));
        let corner = |c: usize| {
            let node = cell + Vector::new((c & 1) as f64, (c >> 1 & 1) as f64, (c >> 2) as f64);
            let weight = |axis: usize| {
                if c >> axis & 1 == 1 { fade[axis] } else { 1.0 - fade[axis] }
            };
            weight(0) * weight(1) * weight(2) * self.hash(node).dot(&(p - node))
        };
        GAIN * (0..8).map(corner).sum::<f64>()
    }

    /// Worley's noise: the distances, in widths, to the two nearest of scattered points.
    pub fn cell_distances(&self, position: Vector) -> (f64, f64) {
        let p = self.to_lattice * position + self.shift;
        let middle = p.map(f64::round);
        let (mut first, mut second) = (f64::INFINITY, f64::INFINITY);
        for c in 0..27 {
            let node = middle + Vector::from([c % 3, c / 3 % 3, c / 9].map(|i| f64::from(i - 1)));
            let distance = (node + 0.35 * self.hash(node) - p).norm_squared();
            second = second.min(first.max(distance));
            first = first.min(distance);
        }
        (first.sqrt(), second.sqrt())
    }
}

/// Lumps of four widths, each twice the last, with standard deviation 1.
pub struct Lumps(Vec<(Field, f64)>);

impl Lumps {
    /// The narrowest are `width` wide. Their heights grow with their widths to the power `slope`.
    pub fn new(width: f64, slope: f64, rng: &mut ChaCha8Rng) -> Self {
        let octave = |times: f64| (Field::new(width * times * rng.random_range(0.8..1.25), rng), times.powf(slope));
        Self([1.0, 2.0, 4.0, 8.0].map(octave).into()).up_to(4)
    }

    /// Only so many of the narrowest widths.
    pub fn up_to(mut self, octaves: usize) -> Self {
        self.0.truncate(octaves);
        let total = self.0.iter().map(|(_, height)| height * height).sum::<f64>().sqrt();
        self.0.iter_mut().for_each(|(_, height)| *height /= total);
        self
    }

    pub fn at(&self, position: Vector) -> f64 {
        self.0.iter().map(|(field, height)| height * field.at(position)).sum()
    }
}

/// A number in `low..high` whose logarithm is uniform.
pub fn log_uniform(low: f64, high: f64, rng: &mut ChaCha8Rng) -> f64 {
    low * (high / low).powf(rng.random())
}

#[cfg(test)]
mod tests {
    use super::super::test_rng;
    use super::*;

    #[test]
    fn gradient_noise_is_continuous_with_unit_variance() {
        let mut rng = test_rng(0);
        let field = Field::new(2.0, &mut rng);
        let mut power = 0.0;
        for _ in 0..20_000 {
            let p = Vector::from_fn(|_, _| rng.random_range(-99.0..99.0));
            assert!((field.at(p) - field.at(p.add_scalar(0.01))).abs() < 0.2);
            power += field.at(p).powi(2) / 20_000.0;
        }
        assert!((power - 1.0).abs() < 0.1, "{power}");
    }
}
