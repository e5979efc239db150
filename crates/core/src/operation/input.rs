//! What every operation works on.

use crate::Error;
use crate::geometry::{Surface, Triangle};

#[derive(Debug, Clone, Copy, Default)]
pub struct Input<'a> {
    pub positions: &'a [[f64; 3]],
    pub triangles: &'a [Triangle],
    /// For each vertex, the share of its move that it makes, from 0 (pinned exactly) to 1.
    /// Vertices at one position move together, by the least of their weights.
    pub weights: Option<&'a [f32]>,
}

impl Input<'_> {
    pub fn check(&self) -> Result<(), Error> {
        Surface::check(self.positions, self.triangles)?;
        let Some(weights) = self.weights else { return Ok(()) };
        if weights.len() != self.positions.len() {
            return Err(Error::WeightCount { weights: weights.len(), vertices: self.positions.len() });
        }
        match weights.iter().position(|weight| !(0.0..=1.0).contains(weight)) {
            Some(vertex) => Err(Error::BadWeight { vertex, weight: weights[vertex] }),
            None => Ok(()),
        }
    }
}
