//! The C interface. The doc comments here become `include/scanmend.h`.
//!
//! Every function is unsafe for the one reason that `docs/c.md` gives: a pointer must be null or
//! point to what the function says.
#![expect(clippy::missing_safety_doc)]

mod arrays;
mod batch;
mod faces;
mod job;
mod status;

use std::ffi::{CStr, c_char, c_void};
use std::path::Path;

use scanmend_core::operation::{OPERATIONS, Parameters, Value};
use scanmend_job::Job;

use arrays::HostArray;
pub use job::ScanmendJob;
use job::{Callback, Output, State};
use status::Failure;
pub use status::ScanmendStatus;

/// Rises when a change would break a host built against an earlier header.
pub const SCANMEND_ABI_VERSION: u32 = 1;

/// Gets the share of the work that is done, from 0 to 1, and returns false to cancel. It runs on
/// any thread, never on two at once for one job, and must not throw.
pub type ScanmendProgress = Option<unsafe extern "C" fn(user: *mut c_void, done: f64) -> bool>;

/// The library's `SCANMEND_ABI_VERSION`. Compare it with the header's before any other call.
#[unsafe(no_mangle)]
pub extern "C" fn scanmend_abi_version() -> u32 {
    SCANMEND_ABI_VERSION
}

/// Describes the library's version, its operations and their parameters, as JSON.
///
/// Like every function that gives text, it writes at most `capacity` bytes of UTF-8, ending in a
/// zero byte, and returns the capacity that the whole text needs. `buffer` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scanmend_describe(buffer: *mut c_char, capacity: usize) -> usize {
    let description = serde_json::json!({ "version": env!("CARGO_PKG_VERSION"), "operations": OPERATIONS });
    // SAFETY: the host's promise about `buffer`.
    unsafe { give_text(&description.to_string(), buffer, capacity) }
}

/// Makes a job for the named operation. Unless `job` is null it gets a job even on failure, to
/// read the message from and to free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scanmend_job_new(operation: *const c_char, job: *mut *mut ScanmendJob) -> ScanmendStatus {
    // SAFETY: the host's promise about both pointers.
    unsafe {
        let Some(job) = job.as_mut() else { return ScanmendStatus::BadArgument };
        *job = scanmend_job_new_batch();
        with_state(*job, |state| {
            state.job = Some(Job::new(text(operation)?)?);
            Ok(())
        })
    }
}

/// Makes a job without an operation, for `scanmend_job_run_batch`.
#[unsafe(no_mangle)]
pub extern "C" fn scanmend_job_new_batch() -> *mut ScanmendJob {
    Box::into_raw(Box::new(ScanmendJob::new()))
}

/// Frees a job that no thread is using. Null is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scanmend_job_free(job: *mut ScanmendJob) {
    if !job.is_null() {
        // SAFETY: `scanmend_job_new` boxed it.
        drop(unsafe { Box::from_raw(job) });
    }
}

/// The reason for the job's last failure. After a run that worked, one line on what it found and
/// did, then any notes on the output file, a line each.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scanmend_job_message(job: *const ScanmendJob, buffer: *mut c_char, capacity: usize) -> usize {
    // SAFETY: the host's promise about both pointers.
    unsafe { give_text(&job.as_ref().map_or("the job is null".into(), |job| job.message().clone()), buffer, capacity) }
}

/// Sets a parameter of kind "number".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scanmend_job_set_number(
    job: *mut ScanmendJob,
    name: *const c_char,
    value: f64,
) -> ScanmendStatus {
    // SAFETY: the host's promise about both pointers.
    unsafe { with_state(job, |state| Ok(state.job_mut()?.set(text(name)?, Value::Number(value))?)) }
}

/// Sets a parameter of kind "file", and reads the file now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scanmend_job_set_file(
    job: *mut ScanmendJob,
    name: *const c_char,
    path: *const c_char,
) -> ScanmendStatus {
    // SAFETY: the host's promise about all three pointers.
    unsafe {
        with_state(job, |state| {
            let job = state.job_mut()?;
            let parameter = scanmend_job::parameter(job.parameters(), text(name)?)?;
            Ok(scanmend_job::set_file(job, parameter, file_path(path)?)?)
        })
    }
}

/// Sets how many threads a run starts. 0, the default, is one for each core.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scanmend_job_set_threads(job: *mut ScanmendJob, threads: u32) -> ScanmendStatus {
    let set = |state: &mut State| {
        state.threads = (threads > 0).then_some(threads as usize);
        Ok(())
    };
    // SAFETY: the host's promise about `job`.
    unsafe { with_state(job, set) }
}

/// Sets the progress callback, or with null removes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scanmend_job_set_progress(
    job: *mut ScanmendJob,
    callback: ScanmendProgress,
    user: *mut c_void,
) -> ScanmendStatus {
    let set = |state: &mut State| {
        state.callback = Some(Callback { function: callback, user });
        Ok(())
    };
    // SAFETY: the host's promise about `job`.
    unsafe { with_state(job, set) }
}

/// Copies in an input. `stride` is the distance between rows in bytes, or 0 if they are packed.
///
/// - "positions": 3 reals in a row.
/// - "triangles": 3 vertex indices, counted from 0.
/// - "corners" and "face_sizes": 1 integer each. They give polygons, in place of "triangles".
/// - "weights": 1 real from 0 to 1 for each vertex. Null with no rows removes them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scanmend_job_set_array(
    job: *mut ScanmendJob,
    name: *const c_char,
    data: *const c_void,
    element_type: u32,
    rows: usize,
    stride: usize,
) -> ScanmendStatus {
    // SAFETY: the host's promise about all three pointers. `data` is only read.
    unsafe {
        with_state(job, |state| {
            state.set_array(&HostArray { name: text(name)?, data: data.cast_mut(), element_type, rows, stride })
        })
    }
}

/// Runs the operation on the inputs, and returns when it has ended. A job may run many times.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scanmend_job_run(job: *mut ScanmendJob) -> ScanmendStatus {
    // SAFETY: the host's promise about `job`, which `with_state` checks for null.
    unsafe { with_state(job, |state| (*job).run(state, State::run_on_arrays)) }
}

/// Runs the operation from one file to another, as the command does. It ignores the job's inputs
/// and leaves its outputs empty. On failure `output` is as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scanmend_job_run_file(
    job: *mut ScanmendJob,
    input: *const c_char,
    output: *const c_char,
) -> ScanmendStatus {
    // SAFETY: the host's promise about all three pointers; `with_state` checks `job` for null.
    unsafe {
        with_state(job, |state| {
            (*job).run(state, |state, context| state.run_on_file(file_path(input)?, file_path(output)?, context))
        })
    }
}

/// Runs a batch from one folder to another, with the job's threads, progress and cancel. `request`
/// is JSON, and so is the job's message afterwards: see docs/batch.md.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scanmend_job_run_batch(
    job: *mut ScanmendJob,
    input: *const c_char,
    output: *const c_char,
    request: *const c_char,
) -> ScanmendStatus {
    // SAFETY: the host's promise about all four pointers; `with_state` checks `job` for null.
    unsafe {
        let serve = |_: &mut State, context: &_| {
            Ok(batch::serve([file_path(input)?, file_path(output)?], text(request)?, context)?.to_string())
        };
        with_state(job, |state| (*job).run(state, serve))
    }
}

/// The share of the current run that is done, from 0 to 1. Any thread may call it at any time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scanmend_job_progress(job: *const ScanmendJob) -> f64 {
    // SAFETY: the host's promise about `job`.
    unsafe { job.as_ref() }.map_or(0.0, ScanmendJob::progress)
}

/// Stops the current run soon, or if there is none the next. Any thread may call it at any time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scanmend_job_cancel(job: *const ScanmendJob) {
    // SAFETY: the host's promise about `job`.
    if let Some(job) = unsafe { job.as_ref() } {
        job.cancel();
    }
}

/// Counts the rows of an output: "positions" (3 reals in a row), "triangles" (3 indices),
/// "source_vertices" or "source_faces" (1 index). The last two give, for each output vertex or
/// triangle, the input vertex or face to take attributes from.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scanmend_job_output_rows(
    job: *const ScanmendJob,
    name: *const c_char,
    rows: *mut usize,
) -> ScanmendStatus {
    // SAFETY: the host's promise about all three pointers.
    unsafe {
        with_state(job, |state| match state.output(text(name)?)? {
            Output::Points(all) => give(all.len(), rows),
            Output::Triangles(all) => give(all.len(), rows),
            Output::Indices(all) => give(all.len(), rows),
        })
    }
}

/// Copies out an output. `rows` must be what `scanmend_job_output_rows` gives.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scanmend_job_read_output(
    job: *const ScanmendJob,
    name: *const c_char,
    data: *mut c_void,
    element_type: u32,
    rows: usize,
    stride: usize,
) -> ScanmendStatus {
    // SAFETY: the host's promise about all three pointers.
    unsafe {
        with_state(job, |state| {
            let array = HostArray { name: text(name)?, data, element_type, rows, stride };
            match state.output(array.name)? {
                Output::Points(all) => array.write_reals(all),
                Output::Triangles(all) => array.write_indices(all),
                Output::Indices(all) => array.write_indices(all.as_chunks::<1>().0),
            }
        })
    }
}

/// Reads a figure of the last run, such as "noise" or "mean_move".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scanmend_job_figure(
    job: *const ScanmendJob,
    name: *const c_char,
    value: *mut f64,
) -> ScanmendStatus {
    // SAFETY: the host's promise about all three pointers.
    unsafe { with_state(job, |state| give(state.figure(text(name)?)?, value)) }
}

unsafe fn with_state(job: *const ScanmendJob, work: impl FnOnce(&mut State) -> Result<(), Failure>) -> ScanmendStatus {
    // SAFETY: `job` is null or alive.
    unsafe { job.as_ref() }.map_or(ScanmendStatus::BadArgument, |job| job.attempt(work))
}

unsafe fn c_string<'a>(pointer: *const c_char) -> Result<&'a CStr, Failure> {
    // SAFETY: `pointer` is null or a string that ends in a zero byte.
    (!pointer.is_null())
        .then(|| unsafe { CStr::from_ptr(pointer) })
        .ok_or_else(|| Failure::argument("a name or path is null"))
}

unsafe fn text<'a>(pointer: *const c_char) -> Result<&'a str, Failure> {
    // SAFETY: as for `c_string`.
    unsafe { c_string(pointer) }?.to_str().map_err(|_| Failure::argument("a name or path is not UTF-8"))
}

/// Any bytes on Unix, and UTF-8 elsewhere.
unsafe fn file_path<'a>(pointer: *const c_char) -> Result<&'a Path, Failure> {
    // SAFETY: as for `c_string`.
    #[cfg(unix)]
    let path: &std::ffi::OsStr = std::os::unix::ffi::OsStrExt::from_bytes(unsafe { c_string(pointer) }?.to_bytes());
    // SAFETY: as for `c_string`.
    #[cfg(not(unix))]
    let path = unsafe { text(pointer) }?;
    Ok(Path::new(path))
}

unsafe fn give<T>(value: T, target: *mut T) -> Result<(), Failure> {
    if target.is_null() {
        return Err(Failure::argument("the pointer for the answer is null"));
    }
    // SAFETY: `target` is writable.
    unsafe { target.write_unaligned(value) };
    Ok(())
}

unsafe fn give_text(text: &str, buffer: *mut c_char, capacity: usize) -> usize {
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
