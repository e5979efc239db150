//! The C interface. The doc comments here become `include/scanmend.h`.
//!
//! Every function is unsafe for the one reason that `docs/c.md` gives: a pointer must be null or
//! point to what the function says.
#![expect(clippy::missing_safety_doc)]

mod added;
mod arrays;
mod batch;
mod describe;
mod faces;
mod inputs;
mod inspecting;
mod job;
mod outputs;
mod painting;
mod pointers;
mod state;
mod status;
mod teaching;

use std::ffi::{c_char, c_void};

use scanmend_core::parameters::Value;

use arrays::{HostArray, SCANMEND_FLOAT64};
use job::Callback;
pub use job::ScanmendJob;
pub use painting::{ScanmendImage, scanmend_job_paint};
use pointers::{file_path, give, give_text, optional_path, text};
use state::State;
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
    // SAFETY: the host's promise about `buffer`.
    unsafe { give_text(&describe::description().to_string(), buffer, capacity) }
}

/// Makes a job for the named operation, or for "learn", "teach", "convert", "info" or "compare".
/// Unless `job` is null it gets a job even on failure, to read the message from and to free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scanmend_job_new(operation: *const c_char, job: *mut *mut ScanmendJob) -> ScanmendStatus {
    // SAFETY: the host's promise about both pointers.
    unsafe {
        let Some(job) = job.as_mut() else { return ScanmendStatus::BadArgument };
        *job = scanmend_job_new_batch();
        with_state(*job, |state| state.choose(text(operation)?))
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
/// did, then any notes, a line each.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scanmend_job_message(job: *const ScanmendJob, buffer: *mut c_char, capacity: usize) -> usize {
    // SAFETY: the host's promise about both pointers.
    unsafe { give_text(&job.as_ref().map_or("the job is null".into(), |job| job.message().clone()), buffer, capacity) }
}

/// Sets a parameter of kind "number", "automatic" or "length", or with 0 or 1 a "flag".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scanmend_job_set_number(
    job: *mut ScanmendJob,
    name: *const c_char,
    value: f64,
) -> ScanmendStatus {
    // SAFETY: the host's promise about both pointers.
    unsafe { with_state(job, |state| state.set(text(name)?, Value::Number(value))) }
}

/// Sets a parameter of kind "numbers".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scanmend_job_set_numbers(
    job: *mut ScanmendJob,
    name: *const c_char,
    values: *const f64,
    count: usize,
) -> ScanmendStatus {
    // SAFETY: the host's promise about all three pointers. `values` is only read.
    unsafe {
        with_state(job, |state| {
            let array = HostArray {
                name: text(name)?,
                data: values.cast_mut().cast(),
                element_type: SCANMEND_FLOAT64,
                rows: count,
                stride: 0,
            };
            state.set(array.name, Value::Numbers(&array.read_reals(1)?))
        })
    }
}

/// Sets a parameter of kind "choice" or "name".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scanmend_job_set_text(
    job: *mut ScanmendJob,
    name: *const c_char,
    value: *const c_char,
) -> ScanmendStatus {
    // SAFETY: the host's promise about all three pointers.
    unsafe { with_state(job, |state| state.set(text(name)?, Value::Text(text(value)?))) }
}

/// Sets a parameter of kind "file", and reads the file now. Or names a file for runs to write: an
/// operation's "preview", or the "heatmap" of "compare".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scanmend_job_set_file(
    job: *mut ScanmendJob,
    name: *const c_char,
    path: *const c_char,
) -> ScanmendStatus {
    // SAFETY: the host's promise about all three pointers.
    unsafe { with_state(job, |state| state.set_file(text(name)?, file_path(path)?)) }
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
/// - "positions": 3 reals in a row. Without faces they are a point cloud.
/// - "triangles": 3 vertex indices, counted from 0.
/// - "corners" and "face_sizes": 1 integer each. They give polygons, in place of "triangles".
/// - "weights": 1 real from 0 to 1 for each vertex. Null with no rows removes them.
/// - "normals": 3 reals for each point of a cloud, which tell its front side. Likewise removed.
/// - "corner_normals": 3 reals for each corner of each face. Hard edges are then seams, which
///   operations that merge vertices keep. Null with no rows removes them.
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
            let name = text(name)?;
            state.analysis.take_if(|_| name != "weights");
            state.inputs.set_array(&HostArray { name, data: data.cast_mut(), element_type, rows, stride })
        })
    }
}

/// Copies in an image, row by row from the top. `stride` is as for `scanmend_job_set_array`.
///
/// - "depth": reals, in place of all other inputs until "positions" is set again. Zero, NaN and
///   infinity are holes.
/// - "grid": for each sample of a range scan, its vertex or -1. Null with no rows removes it.
/// - "seams": a row of reals for each corner of each face, such as its UVs and its face's material.
///   Where they differ at a point there is a seam. Null with no rows removes them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scanmend_job_set_image(
    job: *mut ScanmendJob,
    name: *const c_char,
    data: *const c_void,
    element_type: u32,
    rows: usize,
    columns: usize,
    stride: usize,
) -> ScanmendStatus {
    // SAFETY: the host's promise about all three pointers. `data` is only read.
    unsafe {
        with_state(job, |state| {
            let array = HostArray { name: text(name)?, data: data.cast_mut(), element_type, rows, stride };
            state.analysis = None;
            state.inputs.set_image(&array, columns)
        })
    }
}

/// Gives a "learn", "teach", "info" or "compare" job a file. With a null `path` it takes the inputs that were set,
/// and leaves them empty for the next scan.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scanmend_job_add_scan(job: *mut ScanmendJob, path: *const c_char) -> ScanmendStatus {
    // SAFETY: the host's promise about both pointers.
    unsafe { with_state(job, |state| state.add_scan(optional_path(path)?)) }
}

/// Gives a "teach" job a clean mesh, in the same way. The first belongs to the first scan, and so on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scanmend_job_add_model(job: *mut ScanmendJob, path: *const c_char) -> ScanmendStatus {
    // SAFETY: the host's promise about both pointers.
    unsafe { with_state(job, |state| state.add_model(optional_path(path)?)) }
}

/// Runs the operation on the inputs, and returns when it has ended. A job may run many times.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scanmend_job_run(job: *mut ScanmendJob) -> ScanmendStatus {
    // SAFETY: the host's promise about `job`, which `with_state` checks for null.
    unsafe { with_state(job, |state| (*job).run(state, State::run_on_arrays)) }
}

/// Finds the noise of a "denoise" job's mesh or cloud, and keeps it, with the output "noise". Later
/// runs only apply it, for as long as nothing but "strength" and "weights" is set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scanmend_job_analyse(job: *mut ScanmendJob) -> ScanmendStatus {
    // SAFETY: the host's promise about `job`, which `with_state` checks for null.
    unsafe { with_state(job, |state| (*job).run(state, State::analyse)) }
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

/// Learns from the scans that were added, writes `dictionary`, and unless `atlas` is null draws the
/// atoms in that PNG file. With no scans it only draws `dictionary`, or for null the built-in one.
/// A "teach" job needs scans and `dictionary`, and draws no atlas.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scanmend_job_run_learn(
    job: *mut ScanmendJob,
    dictionary: *const c_char,
    atlas: *const c_char,
) -> ScanmendStatus {
    // SAFETY: the host's promise about all three pointers; `with_state` checks `job` for null.
    unsafe {
        let learn =
            |state: &mut State, context: &_| state.learn(optional_path(dictionary)?, optional_path(atlas)?, context);
        with_state(job, |state| (*job).run(state, learn))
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

/// Counts the rows of an output, such as "positions" (3 reals in a row), "triangles" (3 indices) or
/// "source_vertices" (1 index). docs/c.md lists them all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scanmend_job_output_rows(
    job: *const ScanmendJob,
    name: *const c_char,
    rows: *mut usize,
) -> ScanmendStatus {
    // SAFETY: the host's promise about all three pointers.
    unsafe { with_state(job, |state| give(state.output(text(name)?)?.rows(), rows)) }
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
            state.output(array.name)?.copy_to(&array)
        })
    }
}

/// The size of the output "depth" or "grid", whose rows follow one another; 0 if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scanmend_job_output_size(
    job: *const ScanmendJob,
    rows: *mut usize,
    columns: *mut usize,
) -> ScanmendStatus {
    // SAFETY: the host's promise about all three pointers.
    unsafe {
        with_state(job, |state| {
            let [width, height] = state.made()?.size();
            give(height, rows).and(give(width, columns))
        })
    }
}

/// Gives the result its share of values that vary smoothly, such as colours or UVs, and keeps
/// their seams. `domain` is "vertices" or "corners". `values` has a packed row of `channels` reals
/// for each of the input's, and `result`, of the same type, gets one for each of the result's.
///
/// The domains "vertex_normals", "corner_normals" and "face_normals" take 3 channels, and make the
/// normals fit the new shape. Hard edges stay hard, and each normal keeps its side and its length.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scanmend_job_carry(
    job: *const ScanmendJob,
    domain: *const c_char,
    values: *const c_void,
    element_type: u32,
    rows: usize,
    channels: usize,
    result: *mut c_void,
    result_rows: usize,
) -> ScanmendStatus {
    // SAFETY: the host's promise about all four pointers. `values` is only read.
    unsafe {
        with_state(job, |state| {
            let values = HostArray { name: text(domain)?, data: values.cast_mut(), element_type, rows, stride: 0 };
            state.made()?.carry(&values, channels, &HostArray { data: result, rows: result_rows, ..values })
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

/// Gives all figures of the last run, as a JSON object. It is empty if there was none, or while the job runs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scanmend_job_figures(job: *const ScanmendJob, buffer: *mut c_char, capacity: usize) -> usize {
    let mut figures = String::from("{}");
    let read = |state: &mut State| {
        figures = state.figures().to_string();
        Ok(())
    };
    // SAFETY: the host's promise about both pointers.
    unsafe {
        with_state(job, read);
        give_text(&figures, buffer, capacity)
    }
}

unsafe fn with_state(job: *const ScanmendJob, work: impl FnOnce(&mut State) -> Result<(), Failure>) -> ScanmendStatus {
    // SAFETY: `job` is null or alive.
    unsafe { job.as_ref() }.map_or(ScanmendStatus::BadArgument, |job| job.attempt(work))
}
