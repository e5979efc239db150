//! How finely an array was stored, and how finely its replacement must be.

use crate::gltf::accessor::Array;

/// The values at the start of an array, which lie close together, show its step.
const SAMPLE: usize = 1 << 15;
/// Among fewer values, none need be a single step apart.
const FEWEST_FOR_GAP: usize = 4096;
/// Changed values get a step this many times finer, so that rounding does not put back the noise.
const REFINEMENT: f64 = 4.0;
/// They also get this many steps along their range, and this many along a typical edge.
const STEPS_IN_RANGE: f64 = 65536.0;
const STEPS_IN_EDGE: f64 = 256.0;
pub(super) const FEWEST_BITS: i32 = 8;
/// What the 24 bits of a float count exactly, with a sign.
pub(super) const MOST_STEPS: f64 = (1 << 23) as f64;

/// The values that Draco can store: `2^bits - 1` steps from an origin, over the same range in each part.
#[derive(Clone)]
pub(super) struct Lattice {
    pub origin: Vec<f64>,
    pub range: f64,
    pub bits: i32,
}

/// The lowest value of each part, and the longest range of any.
fn bounds(array: &Array) -> (Vec<f64>, f64) {
    let [low, high] = array.bounds();
    let range = low.iter().zip(high).map(|(low, high)| high - low).fold(0.0, f64::max);
    (low, range)
}

/// The nearest whole number, for values below 2^51. On x86, `round` is a call that takes several times as long.
#[inline]
fn nearest(value: f64) -> f64 {
    const SHIFT: f64 = (3u64 << 51) as f64;
    value + SHIFT - SHIFT
}

/// The nearest multiple of `step`, which is a power of two.
#[inline]
pub(super) fn rounded(value: f64, step: f64) -> f64 {
    if value.abs() < step * 1e15 { nearest(value / step) * step } else { value }
}

impl Lattice {
    /// The coarsest over the array's own range that holds it. The decoder does not tell which was used.
    pub fn of(array: &Array) -> Option<Self> {
        let (origin, range) = bounds(array);
        (FEWEST_BITS..=20).map(|bits| Self { origin: origin.clone(), range, bits }).find(|lattice| lattice.holds(array))
    }

    /// One on the multiples of `step`, which is a power of two, unless floats are no finer.
    pub fn covering(array: &Array, step: f64) -> Option<Self> {
        let (low, range) = bounds(array);
        let origin: Vec<f64> = low.iter().map(|low| (low / step).floor() * step).collect();
        let steps = (range / step + 3.0).log2().ceil().exp2() - 1.0;
        let is_exact = origin.iter().all(|origin| origin.abs() / step + steps < MOST_STEPS);
        let is_finite = array.values.iter().all(|value| value.is_finite()) && ((steps * step) as f32).is_normal();
        (is_exact && is_finite).then(|| Self { origin, range: steps * step, bits: steps.log2().ceil() as i32 })
    }

    pub fn step(&self) -> f64 {
        self.range / (f64::from(self.bits).exp2() - 1.0)
    }

    pub fn holds(&self, array: &Array) -> bool {
        let (step, farthest) = (self.step(), self.origin.iter().fold(0.0, |most, it| it.abs().max(most)));
        let rounding = 2.0 * f64::from(f32::EPSILON) * (farthest + self.range);
        let is_held = |(value, origin): (&f64, &f64)| {
            let held = nearest((value - origin) / step) * step;
            (held.clamp(0.0, self.range) + origin - value).abs() <= rounding
        };
        step > 3.0 * rounding && array.values.iter().zip(self.origin.iter().cycle()).all(is_held)
    }
}

/// No more than the step between the values that `array` could have held; 0 if that is not known.
pub(super) fn resolution(array: &Array) -> f64 {
    if !array.scalar.is_float() {
        return 1.0 / array.full();
    }
    let gap = |part: usize| {
        let mut values: Vec<f64> = array.values.iter().skip(part).step_by(array.width).take(SAMPLE).copied().collect();
        values.sort_unstable_by(f64::total_cmp);
        values.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > 0.0).fold(f64::INFINITY, f64::min)
    };
    match Lattice::of(array) {
        Some(lattice) => lattice.step(),
        None if array.len() < FEWEST_FOR_GAP => 0.0,
        None => (0..array.width).map(gap).fold(f64::INFINITY, f64::min),
    }
}

/// The coarsest step that `new` values may get, however coarse the old ones were.
pub(super) fn coarsest(new: &Array) -> f64 {
    bounds(new).1 / STEPS_IN_RANGE.max(STEPS_IN_EDGE * (new.len() as f64).sqrt())
}

/// The step for values in the place of some of that `resolution`. It is a power of two, or 0 for no rounding.
pub(super) fn step(resolution: f64, coarsest: f64) -> f64 {
    (resolution / REFINEMENT).min(coarsest).log2().floor().exp2()
}

/// The fewest bits, from the usual 7 on, of Draco's octahedral code that hold these normals.
pub(super) fn normal_bits(normals: &Array) -> Option<i32> {
    (7..=16).find(|bits| {
        let is_held = |normal: &[f64]| {
            let scale = f64::from((1 << (bits - 1)) - 1) / normal.iter().map(|part| part.abs()).sum::<f64>();
            normal.iter().all(|part| (part * scale - nearest(part * scale)).abs() < 0.02)
        };
        normals.values.chunks_exact(normals.width).all(is_held)
    })
}
