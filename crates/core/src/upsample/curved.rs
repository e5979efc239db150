//! The curved surface that a coarse mesh stands for.

use crate::geometry::Point;
use crate::operation::Input;
use crate::stored::Stored;
use crate::{Context, Error};

pub struct Curved;

impl Curved {
    /// `fineness` is the most pieces that any edge is cut into.
    pub fn new(_: &Input, _fineness: usize, _: Option<&Stored>, _: &Context) -> Result<Self, Error> {
        Ok(Self)
    }

    /// From a place in a flat input triangle to the surface.
    pub fn offset(&self, _face: usize, _barycentric: [f64; 3]) -> Point {
        Point::zeros()
    }
}
