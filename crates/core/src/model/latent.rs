//! What each vertex remembers between passes.
//!
//! A patch reads its members' latents and rewrites its centre's, so knowledge of a crease or of the
//! noise travels farther than one patch reaches. What the numbers mean is learned.

use std::ops::{Add, Mul};

use scanmend_sparse::lanes::{LANES, Lanes, Vectors, barrier};

use crate::patch::Frame;

/// Sixteen vectors, which turn with the frame, and sixteen plain numbers.
#[derive(Debug, Clone, Copy, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Latent {
    pub vectors: Vectors,
    pub scalars: Lanes,
}

/// A latent in fixed point, which halves the largest arrays of a run.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct PackedLatent([[i16; LANES]; 4]);

const STEPS_PER_UNIT: f32 = 1024.0;

impl Latent {
    /// Values in a latent.
    pub const WIDTH: usize = 4 * LANES;
    /// After the last pass, the scalar that holds the log odds that the surface is noisy.
    pub const NOISY_ODDS: usize = 0;
    /// After the last pass, the scalar that holds the noise's RMS size, in [`Latent::LEVEL_UNIT`]s.
    pub const NOISE_LEVEL: usize = 1;
    /// After the last pass of a dictionary with levels, the log odds that the surface was modelled.
    pub const MODELLED_ODDS: usize = 2;
    /// After the last pass on a cloud, if the dictionary has stops, the log odds that a point is on no surface.
    pub const CLUTTER_ODDS: usize = 3;
    /// After the last pass on a cloud, the vector that holds the normal.
    pub const NORMAL: usize = LANES - 1;
    /// In local edge lengths.
    pub const LEVEL_UNIT: f32 = 0.2;

    #[inline(always)]
    pub fn rows(&self) -> &[Lanes; 4] {
        bytemuck::must_cast_ref(self)
    }

    #[inline(always)]
    pub fn rows_mut(&mut self) -> &mut [Lanes; 4] {
        bytemuck::must_cast_mut(self)
    }

    #[inline(always)]
    pub fn to_local(self, frame: &Frame) -> Self {
        Self { vectors: frame.to_local(self.vectors), ..self }
    }

    #[inline(always)]
    pub fn to_world(self, frame: &Frame) -> Self {
        Self { vectors: frame.to_world(self.vectors), ..self }
    }

    #[inline(always)]
    pub fn pack(self) -> PackedLatent {
        let mut packed = PackedLatent::default();
        for (row, lanes) in packed.0.iter_mut().zip(self.rows()) {
            let rounded = barrier((*lanes * STEPS_PER_UNIT).within(i16::MAX.into()).rounded_in_low_bits());
            for lane in 0..LANES {
                row[lane] = rounded[lane].to_bits() as i16;
            }
        }
        packed
    }
}

impl PackedLatent {
    /// What one unit of its [`PackedLatent::rows`] is worth.
    pub const STEP: f32 = STEPS_PER_UNIT.recip();

    #[inline(always)]
    pub fn rows(&self) -> &[[i16; LANES]; 4] {
        &self.0
    }

    #[inline(always)]
    pub fn unpack(&self) -> Latent {
        Latent { vectors: Vectors { x: self.row(0), y: self.row(1), z: self.row(2) }, scalars: self.row(3) }
    }

    #[inline(always)]
    fn row(&self, row: usize) -> Lanes {
        Lanes::from_fn(|lane| self.0[row][lane].into()) * Self::STEP
    }
}

impl Add for Latent {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { vectors: self.vectors + other.vectors, scalars: self.scalars + other.scalars }
    }
}

impl Mul<f32> for Latent {
    type Output = Self;
    #[inline(always)]
    fn mul(self, factor: f32) -> Self {
        Self { vectors: self.vectors * factor, scalars: self.scalars * factor }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packing_rounds_to_the_nearest_step_and_saturates() {
        let mut latent = Latent::default();
        latent.scalars.0[..4].copy_from_slice(&[-1.2345, 7.0003, 1e9, -1e9]);
        let back = latent.pack().unpack().scalars * STEPS_PER_UNIT;
        assert_eq!(back.0[..5], [-1264.0, 7168.0, 32767.0, -32767.0, 0.0]);
    }
}
