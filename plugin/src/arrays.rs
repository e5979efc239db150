//! Copies rows of numbers to and from the host's memory.

use std::ffi::c_void;

use scanmend_geometry::NONE;

use crate::status::{Failure, ScanmendStatus};

/// Element types of the host's arrays.
pub const SCANMEND_FLOAT32: u32 = 1;
pub const SCANMEND_FLOAT64: u32 = 2;
pub const SCANMEND_INT32: u32 = 3;
pub const SCANMEND_UINT32: u32 = 4;
pub const SCANMEND_INT64: u32 = 5;

/// The host's description of an array. Each method's `width` is the number of values in a row.
pub struct HostArray<'a> {
    pub name: &'a str,
    pub data: *mut c_void,
    pub element_type: u32,
    pub rows: usize,
    /// Bytes from one row to the next; 0 means packed.
    pub stride: usize,
}

impl HostArray<'_> {
    pub fn refuse(&self, cause: &str) -> Failure {
        Failure::argument(format!("{}: {cause}", self.name))
    }

    /// How a host takes an optional input away.
    pub fn is_absent(&self) -> bool {
        self.data.is_null() && self.rows == 0
    }

    /// Where each run of adjacent values starts, and how many are in one. A packed array is a single run.
    fn runs<Stored>(&self, width: usize) -> Result<(impl Iterator<Item = *mut Stored>, usize), Failure> {
        let packed = width.saturating_mul(size_of::<Stored>());
        let stride = if self.stride == 0 { packed } else { self.stride };
        if stride < packed {
            return Err(self.refuse("the stride is shorter than a row"));
        }
        if self.rows > 0 && self.data.is_null() {
            return Err(self.refuse("the data pointer is null"));
        }
        if self.rows.max(width) > i32::MAX as usize
            || self.rows.checked_mul(stride).is_none_or(|bytes| bytes > isize::MAX as usize)
        {
            return Err(self.refuse("its size or its stride is impossibly large"));
        }
        let (runs, length) = if stride == packed { (1, self.rows * width) } else { (self.rows, width) };
        Ok(((0..runs).map(move |run| self.data.wrapping_byte_add(run * stride).cast()), length))
    }

    /// # Safety
    /// The array must be readable, and hold values of type `Stored`.
    unsafe fn read<Stored, Value>(
        &self,
        width: usize,
        mut convert: impl FnMut(Stored) -> Value,
    ) -> Result<Vec<Value>, Failure> {
        let ((starts, length), mut values) = (self.runs::<Stored>(width)?, Vec::new());
        values
            .try_reserve_exact(self.rows * width)
            .map_err(|cause| Failure::new(ScanmendStatus::NoResources, cause))?;
        for start in starts {
            // SAFETY: the caller vouches for every row.
            values.extend((0..length).map(|at| convert(unsafe { start.add(at).read_unaligned() })));
        }
        Ok(values)
    }

    /// # Safety
    /// The array must be writable, with room for values of type `Stored`.
    unsafe fn write<Stored, Value: Copy>(
        &self,
        values: &[Value],
        width: usize,
        convert: impl Fn(Value) -> Stored,
    ) -> Result<(), Failure> {
        if self.rows != values.len() / width {
            return Err(self.refuse(&format!("it has {} rows, not {}", values.len() / width, self.rows)));
        }
        let (starts, length) = self.runs::<Stored>(width)?;
        for (start, run) in starts.zip(values.chunks(length.max(1))) {
            // SAFETY: the caller vouches for every row.
            run.iter().enumerate().for_each(|(at, &value)| unsafe { start.add(at).write_unaligned(convert(value)) });
        }
        Ok(())
    }

    /// # Safety
    /// The array must be as described.
    pub unsafe fn read_reals(&self, width: usize) -> Result<Vec<f64>, Failure> {
        // SAFETY: `element_type` names the stored type.
        unsafe {
            match self.element_type {
                SCANMEND_FLOAT32 => self.read(width, <f64 as From<f32>>::from),
                SCANMEND_FLOAT64 => self.read(width, |value: f64| value),
                _ => Err(self.refuse(REAL_TYPES)),
            }
        }
    }

    /// Only if `gaps` may an index be -1, which becomes [`NONE`].
    ///
    /// # Safety
    /// The array must be as described.
    pub unsafe fn read_indices(&self, width: usize, gaps: bool) -> Result<Vec<u32>, Failure> {
        let mut impossible = None;
        let mut narrow = |index: i64| match index {
            -1 if gaps => NONE,
            _ => u32::try_from(index).inspect_err(|_| impossible = Some(index)).unwrap_or(0),
        };
        // SAFETY: `element_type` names the stored type.
        let indices = unsafe {
            match self.element_type {
                SCANMEND_INT32 => self.read(width, |index: i32| narrow(index.into())),
                SCANMEND_UINT32 => self.read(width, |index: u32| index),
                SCANMEND_INT64 => self.read(width, narrow),
                _ => Err(self.refuse(INDEX_TYPES)),
            }
        };
        match impossible {
            Some(index) => {
                Err(Failure::new(ScanmendStatus::BadInput, format!("{}: {index} is negative or too large", self.name)))
            }
            None => indices,
        }
    }

    /// # Safety
    /// The array must be as described, and writable.
    pub unsafe fn write_reals(&self, values: &[f64], width: usize) -> Result<(), Failure> {
        // SAFETY: `element_type` names the stored type.
        unsafe {
            match self.element_type {
                SCANMEND_FLOAT32 => self.write(values, width, |value| value as f32),
                SCANMEND_FLOAT64 => self.write(values, width, |value| value),
                _ => Err(self.refuse(REAL_TYPES)),
            }
        }
    }

    /// [`NONE`] becomes -1.
    ///
    /// # Safety
    /// The array must be as described, and writable.
    pub unsafe fn write_indices(&self, indices: &[u32], width: usize) -> Result<(), Failure> {
        // SAFETY: `element_type` names the stored type. No index exceeds `i32::MAX`, so both
        // 32-bit types store the same bits.
        unsafe {
            match self.element_type {
                SCANMEND_INT32 | SCANMEND_UINT32 => self.write(indices, width, |index| index),
                SCANMEND_INT64 => self.write(indices, width, |index| i64::from(index as i32)),
                _ => Err(self.refuse(INDEX_TYPES)),
            }
        }
    }
}

const REAL_TYPES: &str = "the element type must be SCANMEND_FLOAT32 or SCANMEND_FLOAT64";
const INDEX_TYPES: &str = "the element type must be SCANMEND_INT32, SCANMEND_UINT32 or SCANMEND_INT64";
