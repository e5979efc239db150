//! A row-major matrix whose rows are whole vectors.

use crate::Factor;
use crate::lanes::{LANES, Lanes};

#[derive(Debug, Clone, PartialEq)]
pub struct Matrix {
    columns: usize,
    lanes: Vec<Lanes>,
}

impl Matrix {
    /// `columns` must be a positive multiple of [`LANES`].
    pub fn zeros(rows: usize, columns: usize) -> Self {
        assert!(columns > 0 && columns.is_multiple_of(LANES), "{columns} columns are not whole vectors");
        Self { columns, lanes: vec![Lanes::ZERO; rows * columns / LANES] }
    }

    pub fn from_fn(rows: usize, columns: usize, mut value: impl FnMut(usize, usize) -> f32) -> Self {
        let mut matrix = Self::zeros(rows, columns);
        for (row, cells) in matrix.values_mut().chunks_mut(columns).enumerate() {
            cells.iter_mut().enumerate().for_each(|(column, cell)| *cell = value(row, column));
        }
        matrix
    }

    #[inline]
    pub fn rows(&self) -> usize {
        self.lanes.len() * LANES / self.columns
    }

    #[inline]
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// Keeps the allocation when it shrinks. New rows are zero.
    pub fn set_rows(&mut self, rows: usize) {
        self.lanes.resize(rows * self.columns / LANES, Lanes::ZERO);
    }

    #[inline]
    pub fn lanes(&self) -> &[Lanes] {
        &self.lanes
    }

    #[inline]
    pub fn lanes_mut(&mut self) -> &mut [Lanes] {
        &mut self.lanes
    }

    #[inline]
    pub fn values(&self) -> &[f32] {
        bytemuck::cast_slice(&self.lanes)
    }

    #[inline]
    pub fn values_mut(&mut self) -> &mut [f32] {
        bytemuck::cast_slice_mut(&mut self.lanes)
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[Lanes] {
        let width = self.columns / LANES;
        &self.lanes[row * width..][..width]
    }

    #[inline]
    pub fn row_mut(&mut self, row: usize) -> &mut [Lanes] {
        let width = self.columns / LANES;
        &mut self.lanes[row * width..][..width]
    }

    /// This matrix as the left side of a product.
    #[inline]
    pub fn factor(&self) -> Factor<'_> {
        Factor::new(&self.lanes, self.columns)
    }

    /// Padded with zero columns to whole vectors.
    pub fn transposed(&self) -> Self {
        let (rows, values) = (self.rows(), self.values());
        Self::from_fn(self.columns, rows.next_multiple_of(LANES), |column, row| {
            if row < rows { values[row * self.columns + column] } else { 0.0 }
        })
    }
}
