//! Text and answers through the host's pointers, any of which may be null.

use std::ffi::{CStr, c_char};
use std::path::Path;

use crate::status::Failure;

unsafe fn c_string<'a>(pointer: *const c_char) -> Result<&'a CStr, Failure> {
    // SAFETY: `pointer` is null or a string that ends in a zero byte.
    (!pointer.is_null())
        .then(|| unsafe { CStr::from_ptr(pointer) })
        .ok_or_else(|| Failure::argument("a name or path is null"))
}

pub unsafe fn text<'a>(pointer: *const c_char) -> Result<&'a str, Failure> {
    // SAFETY: as for `c_string`.
    unsafe { c_string(pointer) }?.to_str().map_err(|_| Failure::argument("a name or path is not UTF-8"))
}

/// Any bytes on Unix, and UTF-8 elsewhere.
pub unsafe fn file_path<'a>(pointer: *const c_char) -> Result<&'a Path, Failure> {
    // SAFETY: as for `c_string`.
    #[cfg(unix)]
    let path: &std::ffi::OsStr = std::os::unix::ffi::OsStrExt::from_bytes(unsafe { c_string(pointer) }?.to_bytes());
    // SAFETY: as for `c_string`.
    #[cfg(not(unix))]
    let path = unsafe { text(pointer) }?;
    Ok(Path::new(path))
}

pub unsafe fn optional_path<'a>(pointer: *const c_char) -> Result<Option<&'a Path>, Failure> {
    // SAFETY: as for `c_string`.
    (!pointer.is_null()).then(|| unsafe { file_path(pointer) }).transpose()
}

pub unsafe fn give<T>(value: T, target: *mut T) -> Result<(), Failure> {
    if target.is_null() {
        return Err(Failure::argument("the pointer for the answer is null"));
    }
    // SAFETY: `target` is writable.
    unsafe { target.write_unaligned(value) };
    Ok(())
}

pub unsafe fn give_text(text: &str, buffer: *mut c_char, capacity: usize) -> usize {
    if !buffer.is_null() && capacity > 0 {
        let length = text.floor_char_boundary(capacity - 1);
        // SAFETY: `buffer` has room for `capacity` bytes.
        unsafe {
            buffer.copy_from_nonoverlapping(text.as_ptr().cast(), length);
            buffer.add(length).write(0);
        }
    }
    text.len() + 1
}
