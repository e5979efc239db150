//! Values that are numbers, in their own type.

use std::sync::Arc;

use half::f16;

use crate::scalar::{Encoding, Scalar};

/// One or more numbers, vectors, matrices or quaternions, as a binary file holds them.
#[derive(Clone)]
pub(super) struct Numbers {
    pub code: u8,
    pub is_array: bool,
    /// `U16` stands for a half.
    pub scalar: Scalar,
    /// The numbers in each element. A quaternion's real part comes last.
    pub width: usize,
    pub bytes: Arc<Vec<u8>>,
}

impl Numbers {
    /// `None` if `code` is not that of numbers.
    pub fn empty(code: u8, is_array: bool) -> Option<Self> {
        use Scalar::{F32, F64, I32, I64, U8, U16, U32, U64};
        let (scalar, width) = match usize::from(code) {
            at @ 1..=9 => ([U8, U8, I32, U32, I64, U64, U16, F32, F64][at - 1], 1),
            at @ 13..=15 => (F64, (at - 11).pow(2)),
            at @ 16..=18 => ([F64, F32, U16][at - 16], 4),
            at @ 19..=30 => ([F64, F32, U16, I32][(at - 19) % 4], 2 + (at - 19) / 4),
            42..=44 => (I32, 1),
            48 | 56 => (F64, 1),
            49 => (F64, 2),
            _ => return None,
        };
        Some(Self { code, is_array, scalar, width, bytes: Arc::default() })
    }

    pub fn with(&self, bytes: Vec<u8>) -> Self {
        Self { bytes: Arc::new(bytes), ..*self }
    }

    /// Of the same type, with these numbers.
    pub fn of(&self, numbers: impl IntoIterator<Item = f64>) -> Self {
        let mut bytes = Vec::new();
        numbers.into_iter().for_each(|number| self.put(&mut bytes, number));
        self.with(bytes)
    }

    pub fn element_size(&self) -> usize {
        self.width * self.scalar.size()
    }

    pub fn len(&self) -> usize {
        self.bytes.len() / self.element_size()
    }

    pub fn is_float(&self) -> bool {
        self.scalar.is_float() || self.scalar == Scalar::U16
    }

    pub fn is_quaternion(&self) -> bool {
        (16..=18).contains(&self.code)
    }

    pub fn is_matrix(&self) -> bool {
        (13..=15).contains(&self.code)
    }

    /// Counted through all elements.
    #[inline]
    pub fn number(&self, at: usize) -> f64 {
        match self.scalar.get(&self.bytes, at * self.scalar.size()) {
            bits if self.scalar == Scalar::U16 => f16::from_bits(bits as u16).into(),
            number => number,
        }
    }

    pub fn all(&self) -> impl ExactSizeIterator<Item = f64> {
        (0..self.bytes.len() / self.scalar.size()).map(|at| self.number(at))
    }

    /// The start of an element, which must be that wide.
    #[inline]
    pub fn element<const N: usize>(&self, at: usize) -> [f64; N] {
        std::array::from_fn(|part| self.number(at * self.width + part))
    }

    #[inline]
    pub fn put(&self, bytes: &mut Vec<u8>, number: f64) {
        let number = if self.scalar == Scalar::U16 { f16::from_f64(number).to_bits().into() } else { number };
        self.scalar.encode(bytes, number, Encoding::LittleEndian);
    }
}
