//! Arithmetic on plain coordinate triples.

pub(crate) use scanmend_geometry::exact_key as key;

pub(crate) type Vector = [f64; 3];

pub(crate) fn add(a: Vector, b: Vector) -> Vector {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2]]
}

pub(crate) fn sub(a: Vector, b: Vector) -> Vector {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

pub(crate) fn scale(a: Vector, factor: f64) -> Vector {
    a.map(|value| value * factor)
}

pub(crate) fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

pub(crate) fn length(a: Vector) -> f64 {
    dot(a, a).sqrt()
}

/// Zero stays zero.
pub(crate) fn unit(a: Vector) -> Vector {
    let factor = length(a).recip();
    if factor.is_normal() { scale(a, factor) } else { [0.0; 3] }
}

/// Rounded to 32 bits.
pub(crate) fn single(a: Vector) -> Vector {
    a.map(|value| f64::from(value as f32))
}

pub(crate) fn is_finite(a: Vector) -> bool {
    a.iter().all(|value| value.is_finite())
}
