//! The box round some points.

use nalgebra::SVector;

/// Its lowest and its highest corner. Without points they are infinite, and the wrong way round.
#[inline]
pub fn bounds<const AXES: usize>(
    points: impl IntoIterator<Item = SVector<f64, AXES>>,
) -> (SVector<f64, AXES>, SVector<f64, AXES>) {
    let far = SVector::repeat(f64::INFINITY);
    points.into_iter().fold((far, -far), |(low, high), point| (low.inf(&point), high.sup(&point)))
}
