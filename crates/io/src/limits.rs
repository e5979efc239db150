//! How much a file may hold. A declared size is checked before memory is taken for it.

use scanmend_geometry::memory::{self, MOST_ELEMENTS};

use crate::error::Fault;

/// What a signed 32-bit index can count.
pub(crate) const MOST_CORNERS: usize = i32::MAX as usize;
const MOST_PIXELS: u64 = 1 << 28;
/// For a file, and for what it decompresses to.
const MOST_BYTES: u64 = 64 << 30;

pub(crate) fn check_vertices(count: u64, bytes_each: usize) -> Result<(), Fault> {
    check(count, "vertices", MOST_ELEMENTS as u64, bytes_each)
}

pub(crate) fn check_corners(count: u64, bytes_each: usize) -> Result<(), Fault> {
    check(count, "face corners", MOST_CORNERS as u64, bytes_each)
}

pub(crate) fn check_pixels(count: u64, bytes_each: usize) -> Result<(), Fault> {
    check(count, "pixels", MOST_PIXELS, bytes_each)
}

pub(crate) fn check_bytes(count: u64) -> Result<(), Fault> {
    check(count, "bytes", MOST_BYTES, 1)
}

fn check(count: u64, what: &'static str, most: u64, bytes_each: usize) -> Result<(), Fault> {
    if count > most {
        return Err(Fault(format!("too large: it has {count} {what}, and the limit is {most}")));
    }
    let bytes = count.saturating_mul(bytes_each as u64);
    let gigabytes = bytes as f64 / 1e9;
    if bytes > MOST_BYTES {
        return Err(Fault(format!("too large: it unpacks to {gigabytes:.1} GB, and the limit is 64 GiB")));
    }
    memory::check(bytes as f64).map_err(|cause| Fault(format!("too large: with {count} {what}, {cause}")))
}
