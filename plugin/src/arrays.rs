//! Copies rows of numbers to and from the host's memory.

use std::ffi::c_void;

use crate::status::{Failure, ScanmendStatus};

/// Element types of the host's arrays.
pub const SCANMEND_FLOAT32: u32 = 1;
pub const SCANMEND_FLOAT64: u32 = 2;
pub const SCANMEND_INT32: u32 = 3;
pub const SCANMEND_UINT32: u32 = 4;
pub const SCANMEND_INT64: u32 = 5;

/// The host's description of an array.
pub struct HostArray<'a> {
    pub name: &'a str,
    pub data: *mut c_void,
    pub element_type: u32,
    pub rows: usize,
    /// Bytes from one row to the next; 0 means packed.
    pub stride: usize,
}

impl HostArray<'_> {
    fn refuse(&self, cause: &str) -> Failure {
        Failure::argument(format!("{}: {cause}", self.name))
    }

    /// The address of each row.
    fn addresses<Row>(&self) -> Result<impl Iterator<Item = *mut Row>, Failure> {
        let stride = if self.stride == 0 { size_of::<Row>() } else { self.stride };
        if stride < size_of::<Row>() {
            return Err(self.refuse("the stride is shorter than a row"));
        }
        if self.rows > 0 && self.data.is_null() {
            return Err(self.refuse("the data pointer is null"));
        }
        if self.rows > i32::MAX as usize
            || self.rows.checked_mul(stride).is_none_or(|bytes| bytes > isize::MAX as usize)
        {
            return Err(self.refuse("the row count or the stride is impossibly large"));
        }
        Ok((0..self.rows).map(move |row| self.data.wrapping_byte_add(row * stride).cast()))
    }

    /// # Safety
    /// The array must be readable, and hold rows of `N` values of type `Stored`.
    unsafe fn read<Stored, Value, const N: usize>(
        &self,
        mut convert: impl FnMut(Stored) -> Value,
    ) -> Result<Vec<[Value; N]>, Failure> {
        let (addresses, mut rows) = (self.addresses::<[Stored; N]>()?, Vec::new());
        rows.try_reserve_exact(self.rows).map_err(|cause| Failure::new(ScanmendStatus::NoResources, cause))?;
        // SAFETY: the caller vouches for every row.
        rows.extend(addresses.map(|row| unsafe { row.read_unaligned() }.map(&mut convert)));
        Ok(rows)
    }

    /// # Safety
    /// The array must be writable, with room for rows of `N` values of type `Stored`.
    unsafe fn write<Stored, Value: Copy, const N: usize>(
        &self,
        rows: &[[Value; N]],
        convert: impl Fn(Value) -> Stored,
    ) -> Result<(), Failure> {
        if self.rows != rows.len() {
            return Err(self.refuse(&format!("it has {} rows, not {}", rows.len(), self.rows)));
        }
        for (address, row) in self.addresses::<[Stored; N]>()?.zip(rows) {
            // SAFETY: the caller vouches for every row.
            unsafe { address.write_unaligned(row.map(&convert)) };
        }
        Ok(())
    }

    /// # Safety
    /// The array must be as described, with `N` values in a row.
    pub unsafe fn read_reals<const N: usize>(&self) -> Result<Vec<[f64; N]>, Failure> {
        // SAFETY: `element_type` names the stored type.
        unsafe {
            match self.element_type {
                SCANMEND_FLOAT32 => self.read(<f64 as From<f32>>::from),
                SCANMEND_FLOAT64 => self.read(|value: f64| value),
                _ => Err(self.refuse(REAL_TYPES)),
            }
        }
    }

    /// # Safety
    /// As for [`HostArray::read_reals`].
    pub unsafe fn read_indices<const N: usize>(&self) -> Result<Vec<[u32; N]>, Failure> {
        let mut impossible = None;
        let mut narrow = |index: i64| u32::try_from(index).inspect_err(|_| impossible = Some(index)).unwrap_or(0);
        // SAFETY: `element_type` names the stored type.
        let rows = unsafe {
            match self.element_type {
                SCANMEND_INT32 => self.read(|index: i32| narrow(index.into())),
                SCANMEND_UINT32 => self.read(|index: u32| index),
                SCANMEND_INT64 => self.read(narrow),
                _ => Err(self.refuse(INDEX_TYPES)),
            }
        };
        match impossible {
            Some(index) => {
                Err(Failure::new(ScanmendStatus::BadInput, format!("{}: {index} is negative or too large", self.name)))
            }
            None => rows,
        }
    }

    /// # Safety
    /// The array must be as described and writable, with `N` values in a row.
    pub unsafe fn write_reals<const N: usize>(&self, rows: &[[f64; N]]) -> Result<(), Failure> {
        // SAFETY: `element_type` names the stored type.
        unsafe {
            match self.element_type {
                SCANMEND_FLOAT32 => self.write(rows, |value| value as f32),
                SCANMEND_FLOAT64 => self.write(rows, |value| value),
                _ => Err(self.refuse(REAL_TYPES)),
            }
        }
    }

    /// # Safety
    /// As for [`HostArray::write_reals`].
    pub unsafe fn write_indices<const N: usize>(&self, rows: &[[u32; N]]) -> Result<(), Failure> {
        // SAFETY: `element_type` names the stored type. No index exceeds `i32::MAX`, so both
        // 32-bit types store the same bits.
        unsafe {
            match self.element_type {
                SCANMEND_INT32 | SCANMEND_UINT32 => self.write(rows, |index| index),
                SCANMEND_INT64 => self.write(rows, i64::from),
                _ => Err(self.refuse(INDEX_TYPES)),
            }
        }
    }
}

const REAL_TYPES: &str = "the element type must be SCANMEND_FLOAT32 or SCANMEND_FLOAT64";
const INDEX_TYPES: &str = "the element type must be SCANMEND_INT32, SCANMEND_UINT32 or SCANMEND_INT64";
