//! Numbers as text.

use bstr::ByteSlice;

use crate::{
    error::quoted,
    movement::{Movement, differs, fits_single, size},
};

/// Decimals of a unit normal: a millionth of a radian, and what most exporters print.
const NORMAL_DECIMALS: i32 = 6;
/// Enough to give back a 16-bit channel.
pub(crate) const COLOUR_DECIMALS: i32 = 6;
/// Significant digits of the model's size that moved coordinates keep: as many as a float has.
const SIZE_DIGITS: f64 = 7.0;
/// Up to this many model sizes from the origin, a float's shortest digits are within a quarter of
/// a millionth of that size even when read as a double.
const NEAR_ORIGIN: f64 = 4.0;

/// Parses a decimal number, `nan` or `inf`.
#[inline]
pub(crate) fn parse(word: &[u8]) -> Option<f64> {
    fast_float2::parse(word).ok().or_else(|| {
        // Microsoft's C library prints 1.#QNAN, -1.#IND and -nan(ind).
        (word.contains_str("1.#") || word.contains_str("nan(")).then_some(f64::NAN)
    })
}

/// Why `word` did not parse.
#[cold]
pub(crate) fn complaint(word: &[u8]) -> String {
    let hint = match parse(&word.replace(",", ".")) {
        Some(_) => "; export with decimal points and blanks, not commas",
        None => "",
    };
    format!("{} is not a number{hint}", quoted(word))
}

/// The decimal place of the last digit of `word`: 2 for `1.25`, 5 for `1.25e-3`.
pub(crate) fn decimals(word: &[u8]) -> i32 {
    let mut parts = word.splitn(2, |byte| byte.eq_ignore_ascii_case(&b'e'));
    let mantissa = parts.next().unwrap_or_default();
    let fraction = mantissa.find_byte(b'.').map_or(0, |point| mantissa.len() - point - 1);
    let exponent = parts.next().and_then(parse).unwrap_or(0.0);
    (fraction as f64 - exponent) as i32
}

/// Estimates how many decimals a file gives its coordinates.
#[derive(Default)]
pub(crate) struct DecimalsSample(Vec<i32>);

impl DecimalsSample {
    /// It looks at the first vertices and then a thin sample, to stay off the reader's hot path.
    #[inline]
    pub fn wants(vertex: usize) -> bool {
        vertex < 256 || vertex.is_multiple_of(251)
    }

    #[inline]
    pub fn observe(&mut self, vertex: usize, word: &[u8]) {
        if Self::wants(vertex) {
            self.0.push(decimals(word));
        }
    }

    pub fn join(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// The upper quartile: `%g` drops trailing zeros, and gives values near zero extra decimals.
    pub fn typical(mut self) -> i32 {
        self.0.sort_unstable();
        self.0.get(self.0.len() * 3 / 4).copied().unwrap_or(0)
    }
}

pub(crate) fn print_integer(output: &mut Vec<u8>, value: impl itoa::Integer) {
    output.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

/// Prints the shortest text that reads back as `value` in its own type.
pub(crate) fn print_shortest(output: &mut Vec<u8>, value: impl zmij::Float) {
    output.extend_from_slice(zmij::Buffer::new().format(value).as_bytes());
}

/// Prints `value` rounded to `decimals` places, or in full where a double has no more than that.
pub(crate) fn print_rounded(output: &mut Vec<u8>, value: f64, decimals: i32) {
    let decimals = decimals.max(0);
    let units = (value.abs() * 10f64.powi(decimals)).round();
    if units.is_nan() || units >= 1e15 {
        return print_shortest(output, value);
    }
    if value < 0.0 && units > 0.0 {
        output.push(b'-');
    }
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(units as u64).as_bytes();
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(decimals as usize));
    output.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    if decimals > 0 {
        output.push(b'.');
        output.resize(output.len() + decimals as usize - fraction.len(), b'0');
        output.extend_from_slice(fraction);
    }
}

/// Prints one component of a normal of the given length, which need not be 1.
pub(crate) fn print_normal(output: &mut Vec<u8>, component: f64, length: f64) {
    let magnitude = length.log10().round().clamp(-300.0, 0.0) as i32;
    print_rounded(output, component, NORMAL_DECIMALS - magnitude);
}

/// Prints a value in full, but a whole one with no point, and a float without the nine further
/// digits that it has as a double.
pub(crate) fn print_plain(output: &mut Vec<u8>, value: f64) {
    match value {
        _ if value.fract() == 0.0 && value.abs() < 1e15 => print_integer(output, value as i64),
        _ if fits_single(value) && value.abs() < 1e3 => print_shortest(output, value as f32),
        _ => print_shortest(output, value),
    }
}

/// Prints the positions of a new text file: those that did not move in full.
pub(crate) struct Coordinates<'a> {
    movement: Movement<'a>,
    decimals: i32,
    single: bool,
}

impl<'a> Coordinates<'a> {
    pub fn new(movement: Movement<'a>) -> Self {
        let size = size(movement.new);
        let mut finite = movement.old.as_flattened().iter().filter(|value| value.is_finite());
        let single = finite.all(|&value| fits_single(value) && value.abs() <= NEAR_ORIGIN * size);
        Self { movement, decimals: movement.decimals((SIZE_DIGITS - size.log10().floor()) as i32), single }
    }

    pub fn print(&self, output: &mut Vec<u8>, vertex: usize, separator: u8) {
        for axis in 0..3 {
            output.extend((axis > 0).then_some(separator));
            self.print_one(output, vertex, axis);
        }
    }

    #[inline]
    pub fn print_one(&self, output: &mut Vec<u8>, vertex: usize, axis: usize) {
        match self.movement.new[vertex][axis] {
            new if differs(self.movement.old[vertex][axis], new) => print_rounded(output, new, self.decimals),
            old if self.single => print_shortest(output, old as f32),
            old => print_shortest(output, old),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_matches_the_standard_library() {
        for (value, places) in [(1.23456, 3), (-0.00042, 6), (0.9999996, 6), (5612345.1114, 3), (7.4, 0)] {
            let mut text = Vec::new();
            print_rounded(&mut text, value, places as i32);
            assert_eq!(text.as_bstr(), format!("{value:.places$}"));
        }
    }

    #[test]
    fn decimals_count_the_exponent() {
        assert_eq!(["1.25", "+1.25E-003", "12", "1e3"].map(|w| decimals(w.as_bytes())), [2, 5, 0, -3]);
    }
}
