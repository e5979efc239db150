//! Lengths for people to read.

/// Three significant digits, in at most ten characters.
pub fn three_digits(value: f64) -> String {
    if value == 0.0 {
        return "0".into();
    }
    match value.log10().floor() as i32 {
        magnitude @ -4..=5 => format!("{value:.*}", (2 - magnitude).max(0) as usize),
        _ => format!("{value:.2e}"),
    }
}
