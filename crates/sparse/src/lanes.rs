//! Sixteen floats handled as one value.
//!
//! The arithmetic is plain loops, which the compiler turns into whatever vector instructions the
//! calling function may use. [`vectorised`] gives a function the best that the processor has.

use std::ops::{Add, AddAssign, Div, Index, IndexMut, Mul, Sub};

use nalgebra::Vector3;

use crate::processor::instructions;

pub const LANES: usize = 16;

/// Runs `work` compiled for the best instructions that the processor has.
/// Only inlined code gains, so mark the closure and what it calls `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    instructions().dispatch(work)
}

/// Makes the compiler take `value` through memory here, at the cost of a store and a load.
///
/// It finds whole vectors by their stores and loads. Without this it may instead vectorise across
/// the enclosing loop, or carry lanes on as single floats, and either is several times slower.
#[inline(always)]
pub fn barrier<T>(value: T) -> T {
    std::hint::black_box(value)
}

#[derive(Debug, Clone, Copy, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Lanes(pub [f32; LANES]);

impl Lanes {
    pub const ZERO: Self = Self([0.0; LANES]);

    #[inline(always)]
    pub const fn splat(value: f32) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    pub fn from_fn(mut value: impl FnMut(usize) -> f32) -> Self {
        let mut lanes = Self::ZERO;
        for lane in 0..LANES {
            lanes.0[lane] = value(lane);
        }
        lanes
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        Self::from_fn(|lane| self[lane].sqrt())
    }

    /// None may be negative.
    #[inline(always)]
    pub fn highest(self) -> f32 {
        f32::from_bits(barrier(self).0.iter().fold(0, |most, value| value.to_bits().max(most)))
    }

    /// Leaves each rounded value in the low 16 bits of its float. Unlike a cast, this vectorises.
    #[inline(always)]
    pub fn rounded_in_low_bits(self) -> Self {
        const ONE_AND_A_HALF_TIMES_2_TO_THE_23: f32 = 12_582_912.0;
        self + ONE_AND_A_HALF_TIMES_2_TO_THE_23
    }

    /// NaN becomes `floor`.
    #[inline(always)]
    pub fn at_least(self, floor: f32) -> Self {
        Self::from_fn(|lane| if self[lane] > floor { self[lane] } else { floor })
    }

    /// Clamps to ±`limit`.
    #[inline(always)]
    pub fn within(self, limit: f32) -> Self {
        let raised = self.at_least(-limit);
        Self::from_fn(|lane| if raised[lane] < limit { raised[lane] } else { limit })
    }

    /// Zero wherever `gate` is not positive.
    #[inline(always)]
    pub fn gated(self, gate: Self) -> Self {
        Self::from_fn(|lane| if gate[lane] > 0.0 { self[lane] } else { 0.0 })
    }

    /// This wherever `gate` is positive, and elsewhere `other`.
    #[inline(always)]
    pub fn or(self, other: Self, gate: Self) -> Self {
        Self::from_fn(|lane| if gate[lane] > 0.0 { self[lane] } else { other[lane] })
    }

    /// The lane with the least value, or the first of those within a millionth of it. None may be negative.
    #[inline(always)]
    pub fn least_lane(&self) -> usize {
        // The bits of such floats sort as they do, and the lowest four can carry the lane.
        let keys = barrier(self).0.iter().zip(0..).map(|(value, lane)| value.to_bits() & !15 | lane);
        keys.fold(u32::MAX, u32::min) as usize % LANES
    }

    /// Adds halves together, an order that is the same for every vector width.
    #[inline(always)]
    pub fn sum(self) -> f32 {
        let (all, mut half) = (barrier(self), [0.0; 8]);
        for lane in 0..8 {
            half[lane] = all[lane] + all[lane + 8];
        }
        let quarter = [half[0] + half[4], half[1] + half[5], half[2] + half[6], half[3] + half[7]];
        (quarter[0] + quarter[2]) + (quarter[1] + quarter[3])
    }
}

macro_rules! lanewise {
    ($($name:ident $method:ident),*) => {$(
        impl $name for Lanes {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::from_fn(|lane| self[lane].$method(other[lane]))
            }
        }

        impl $name<f32> for Lanes {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: f32) -> Self {
                self.$method(Self::splat(other))
            }
        }
    )*};
}
lanewise!(Add add, Sub sub, Mul mul, Div div);

impl AddAssign for Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Index<usize> for Lanes {
    type Output = f32;
    #[inline(always)]
    fn index(&self, lane: usize) -> &f32 {
        &self.0[lane]
    }
}

impl IndexMut<usize> for Lanes {
    #[inline(always)]
    fn index_mut(&mut self, lane: usize) -> &mut f32 {
        &mut self.0[lane]
    }
}

/// Sixteen 3D vectors, one to a lane.
#[derive(Debug, Clone, Copy, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Vectors {
    pub x: Lanes,
    pub y: Lanes,
    pub z: Lanes,
}

impl Vectors {
    #[inline(always)]
    pub fn get(&self, lane: usize) -> Vector3<f32> {
        Vector3::new(self.x[lane], self.y[lane], self.z[lane])
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, [x, y, z]: [f32; 3]) {
        (self.x[lane], self.y[lane], self.z[lane]) = (x, y, z);
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> Lanes {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        let Self { x, y, z } = self;
        Self { x: y * other.z - z * other.y, y: z * other.x - x * other.z, z: x * other.y - y * other.x }
    }

    /// Each vector's component along one axis.
    #[inline(always)]
    pub fn along(self, [x, y, z]: [f32; 3]) -> Lanes {
        self.x * x + self.y * y + self.z * z
    }

    #[inline(always)]
    pub fn sum(self) -> Vector3<f32> {
        Vector3::new(self.x.sum(), self.y.sum(), self.z.sum())
    }

    #[inline(always)]
    pub fn within(self, limit: f32) -> Self {
        Self { x: self.x.within(limit), y: self.y.within(limit), z: self.z.within(limit) }
    }
}

impl Add for Vectors {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }
}

impl<Factor: Copy> Mul<Factor> for Vectors
where
    Lanes: Mul<Factor, Output = Lanes>,
{
    type Output = Self;
    #[inline(always)]
    fn mul(self, factor: Factor) -> Self {
        Self { x: self.x * factor, y: self.y * factor, z: self.z * factor }
    }
}
