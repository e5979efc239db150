//! Measures of the plain coordinate triples that files hold.

use scanmend_geometry::Point;
pub(crate) use scanmend_geometry::exact_key as key;

pub(crate) type Vector = [f64; 3];

pub(crate) fn length(a: Vector) -> f64 {
    Point::from(a).norm()
}

pub(crate) fn distance(a: Vector, b: Vector) -> f64 {
    length(seen_from(a, b))
}

pub(crate) fn seen_from(position: Vector, origin: Vector) -> Vector {
    (Point::from(position) - Point::from(origin)).into()
}

/// Zero stays zero.
pub(crate) fn unit(a: Vector) -> Vector {
    let factor = length(a).recip();
    if factor.is_normal() { (Point::from(a) * factor).into() } else { [0.0; 3] }
}

/// The unit `tangent` at right angles to a unit `normal`. `None` if it lies along that.
pub(crate) fn across(tangent: Vector, normal: Vector) -> Option<Vector> {
    let [tangent, normal] = [tangent, normal].map(Point::from);
    Some(unit((tangent - normal * tangent.dot(&normal)).into())).filter(|&new| new != [0.0; 3])
}

/// Rounded to 32 bits.
pub(crate) fn single(a: Vector) -> Vector {
    a.map(|value| f64::from(value as f32))
}

pub(crate) fn is_finite(a: Vector) -> bool {
    a.iter().all(|value| value.is_finite())
}
