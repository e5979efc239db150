//! Whether the first three columns of numbers are the position, where no names say so.

use foldhash::HashSet;

/// Fewer rows may be in order by chance.
const FEWEST_IN_ORDER: usize = 12;
/// No map has coordinates this large, and clocks count far beyond it.
const LARGEST_COORDINATE: f64 = 1e8;

pub(super) const REMEDY: &str = "add a first line that names the columns, with x, y and z among them";

/// Why the first column may be something else. `columns` are the first rows' numbers, up to any normal.
pub(super) fn doubt(columns: &[Vec<f64>]) -> Option<&'static str> {
    let [first, second, _, _, ..] = columns else { return None };
    let is_fractional = |column: &Vec<f64>| column.iter().any(|value| value.is_finite() && value.fract() != 0.0);
    let distinct = |column: &[f64]| column.iter().map(|value| value.to_bits()).collect::<HashSet<_>>().len();
    let has_other_position = columns[1..].windows(3).any(|triple| triple.iter().all(is_fractional));
    // A grid is in order too: along its first line, or line by line.
    let is_grid =
        distinct(second) == 1 || 4 * distinct(first) <= first.len() && 10 * distinct(second) < 9 * first.len();
    let rises = first.len() >= FEWEST_IN_ORDER && first.is_sorted() && distinct(first) > 1 && !is_grid;
    let is_vast = |column: &[f64]| column.iter().all(|value| value.abs() > LARGEST_COORDINATE);
    if !is_fractional(first) && has_other_position {
        Some("holds whole numbers, as an id or a row does")
    } else if rises
        && (columns[1..4].iter().all(is_fractional) || first.windows(2).all(|pair| pair[1] == pair[0] + 1.0))
    {
        Some("only rises, as a time or an id does")
    } else if is_vast(first) && !is_vast(second) && has_other_position {
        Some("is as large as a time")
    } else {
        None
    }
}

/// Whether names differ only in an x, a y and a z, as `px`, `py` and `pz` do.
pub(super) fn are_axes([x, y, z]: [&str; 3]) -> bool {
    x.match_indices('x').any(|(at, _)| {
        [(y, 'y'), (z, 'z')].iter().all(|(name, axis)| *name == format!("{}{axis}{}", &x[..at], &x[at + 1..]))
    })
}
