//! How the new positions differ from a file's own, and how finely they must be stored.

use scanmend_geometry::Point;

use crate::{
    blocks,
    error::Fault,
    vector::{Vector, distance, is_finite, length, seen_from, single},
};

/// Text resolves this share of the typical movement, so rounding adds no visible noise.
const MOVEMENT_RESOLUTION: f64 = 1e-2;
/// Text resolves at least this share of the model's size, however far vertices moved.
const SIZE_RESOLUTION: f64 = 1e-5;

/// The same for a file with new vertices, whose movement says nothing of the detail that they hold.
const NEW_RESOLUTION: f64 = 1e-6;
/// Rounding by more than this share of the typical movement is worth a note.
const NOTABLE_ROUNDING: f64 = 0.25;
/// Farther from the origin than this many of its sizes, a model in floats is stored about its own middle.
const NEAR_ORIGIN: f64 = 4.0;
/// Enough for a typical value.
const MOST_SAMPLES: usize = 100_000;

/// The positions before and after an operation; equally long. A new vertex was NaN.
#[derive(Clone, Copy)]
pub(crate) struct Movement<'a> {
    pub old: &'a [Vector],
    pub new: &'a [Vector],
}

/// Whether a value changed. NaN that stays NaN did not.
#[inline]
pub(crate) fn differs(old: f64, new: f64) -> bool {
    old != new && !(old.is_nan() && new.is_nan())
}

impl Movement<'_> {
    #[inline]
    pub fn moved(&self, vertex: usize) -> bool {
        (0..3).any(|axis| differs(self.old[vertex][axis], self.new[vertex][axis]))
    }

    pub fn moved_vertices(&self) -> impl Iterator<Item = usize> {
        (0..self.old.len()).filter(|&vertex| self.moved(vertex))
    }

    /// What `work` makes of the vertices that moved in each block.
    pub fn in_blocks<T: Send>(&self, work: impl Fn(&mut dyn Iterator<Item = usize>) -> T + Sync) -> Vec<T> {
        blocks::map(blocks::of_rows(self.old.len()), |rows| work(&mut rows.filter(|&vertex| self.moved(vertex))))
    }

    pub fn any(&self) -> bool {
        self.moved_vertices().next().is_some()
    }

    /// The median distance among the vertices that moved.
    pub fn typical(&self) -> Option<f64> {
        let step = 1 + self.old.len() / MOST_SAMPLES;
        let length = |vertex: usize| Some(distance(self.new[vertex], self.old[vertex])).filter(|it| it.is_finite());
        let mut distances = self.in_blocks(|moved| Vec::from_iter(moved.filter_map(length).step_by(step))).concat();
        let middle = distances.len() / 2;
        (!distances.is_empty()).then(|| *distances.select_nth_unstable_by(middle, f64::total_cmp).1)
    }

    /// Decimals for moved coordinates, given those of the file. One figure serves the whole
    /// file, so that equal positions print alike.
    pub fn decimals(&self, stored: i32) -> i32 {
        let share = if self.has_new() { NEW_RESOLUTION } else { SIZE_RESOLUTION };
        let steps = [self.typical().unwrap_or(0.0) * MOVEMENT_RESOLUTION, size(self.new) * share];
        let needed = steps.into_iter().filter(|&step| step > 0.0);
        needed.map(|step| -step.log10().floor() as i32).fold(stored, i32::max)
    }

    fn has_new(&self) -> bool {
        self.old.iter().zip(self.new).any(|(&old, &new)| !is_finite(old) && is_finite(new))
    }

    /// A line for the user, if storing the result in the file's `numbers` spoils much of it.
    pub fn rounding_note(&self, numbers: &str, stored: impl Fn(usize) -> Vector + Sync) -> Option<String> {
        let error = |vertex: usize| distance(stored(vertex), self.new[vertex]);
        let worst = self.in_blocks(|moved| moved.map(error).fold(0.0, f64::max)).into_iter().fold(0.0, f64::max);
        // Where vertices were only added there is no movement to judge by.
        let limit = (worst > 0.0)
            .then(|| self.typical())?
            .map_or_else(|| SIZE_RESOLUTION * size(self.new), |typical| NOTABLE_ROUNDING * typical);
        (worst > limit).then(|| {
            format!(
                "the file's {numbers} round the result by up to {worst:.1e}; another format, such as OBJ, keeps it all"
            )
        })
    }
}

/// The lowest and highest corner of the box round the finite positions.
pub(crate) fn bounds(positions: &[Vector]) -> [Vector; 2] {
    let (mut low, mut high) = ([f64::INFINITY; 3], [f64::NEG_INFINITY; 3]);
    for position in positions.iter().filter(|&&position| is_finite(position)) {
        for axis in 0..3 {
            low[axis] = low[axis].min(position[axis]);
            high[axis] = high[axis].max(position[axis]);
        }
    }
    [low, high]
}

/// The longest side of that box.
pub(crate) fn size(positions: &[Vector]) -> f64 {
    let [low, high] = bounds(positions);
    seen_from(high, low).into_iter().fold(0.0, f64::max)
}

/// A line for the user, if a new file's `numbers` change any position.
pub(crate) fn conversion_note(
    numbers: &str,
    positions: &[Vector],
    stored: impl Fn(Vector) -> Vector,
) -> Option<String> {
    // Less than a double's last digits is the arithmetic's doing.
    let error = |&at: &Vector| Some(distance(stored(at), at)).filter(|&error| error > 4.0 * f64::EPSILON * length(at));
    let worst = positions.iter().filter_map(error).reduce(f64::max)?;
    Some(format!("positions were rounded to {numbers}, by up to {worst:.1e}"))
}

/// The point to store positions about in a new file of floats, whose `format` can place a mesh.
pub(crate) fn single_origin(positions: &[Vector], format: &str, notes: &mut Vec<String>) -> Result<Vector, Fault> {
    let [low, high] = bounds(positions);
    let middle = [0, 1, 2].map(|axis| low[axis].midpoint(high[axis]));
    let is_far =
        length(middle) > NEAR_ORIGIN * size(positions) && !positions.as_flattened().iter().all(|&it| fits_single(it));
    let (origin, numbers) = (if is_far { middle } else { [0.0; 3] }, format!("{format}'s 32 bits"));
    if ![low, high].iter().all(|&corner| is_finite(single(seen_from(corner, origin)))) {
        return Err(Fault(format!("the model is too large for {numbers}")));
    }
    notes.extend(conversion_note(&numbers, positions, |at| {
        (Point::from(single(seen_from(at, origin))) + Point::from(origin)).into()
    }));
    Ok(origin)
}

/// Whether a 32-bit float holds `value` exactly.
pub(crate) fn fits_single(value: f64) -> bool {
    !differs(value, f64::from(value as f32))
}
