//! A host in miniature: it loads the built library at run time and knows it only by its header.

use std::ffi::{CStr, CString, c_char, c_void};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

pub const ABI_VERSION: u32 = 1;

pub const OK: i32 = 0;
pub const BAD_ARGUMENT: i32 = 1;
pub const BAD_INPUT: i32 = 2;
pub const FILE_ERROR: i32 = 3;
pub const CANCELLED: i32 = 4;
pub const BUSY: i32 = 5;

/// A status other than [`OK`], and the job's message.
pub type Refusal = (i32, String);
pub type Progress = unsafe extern "C" fn(*mut c_void, f64) -> bool;
type Handle = *mut c_void;
type Text = *const c_char;

/// A type that the library takes in arrays.
pub trait Element: Copy + Default {
    const CODE: u32;
}

macro_rules! elements {
    ($($type:ty = $code:literal),*) => {$(impl Element for $type { const CODE: u32 = $code; })*};
}
elements!(f32 = 1, f64 = 2, i32 = 3, u32 = 4, i64 = 5);

macro_rules! functions {
    ($($name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        /// The library's functions, less their `scanmend_` prefix.
        pub struct Library {
            $(pub $name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
            _loaded: libloading::Library,
        }

        impl Library {
            pub fn load(path: &Path) -> Result<Self, libloading::Error> {
                // SAFETY: the library runs no code when loaded, and the signatures are the header's.
                unsafe {
                    let loaded = libloading::Library::new(path)?;
                    Ok(Self { $($name: *loaded.get(concat!("scanmend_", stringify!($name)))?,)* _loaded: loaded })
                }
            }
        }
    };
}

functions! {
    abi_version() -> u32;
    describe(*mut c_char, usize) -> usize;
    job_new(Text, *mut Handle) -> i32;
    job_free(Handle);
    job_message(Handle, *mut c_char, usize) -> usize;
    job_set_number(Handle, Text, f64) -> i32;
    job_set_numbers(Handle, Text, *const f64, usize) -> i32;
    job_set_text(Handle, Text, Text) -> i32;
    job_set_file(Handle, Text, Text) -> i32;
    job_set_threads(Handle, u32) -> i32;
    job_set_progress(Handle, Option<Progress>, *mut c_void) -> i32;
    job_set_array(Handle, Text, *const c_void, u32, usize, usize) -> i32;
    job_set_image(Handle, Text, *const c_void, u32, usize, usize, usize) -> i32;
    job_add_scan(Handle, Text) -> i32;
    job_run_learn(Handle, Text, Text) -> i32;
    job_run(Handle) -> i32;
    job_run_file(Handle, Text, Text) -> i32;
    job_progress(Handle) -> f64;
    job_cancel(Handle);
    job_output_rows(Handle, Text, *mut usize) -> i32;
    job_read_output(Handle, Text, *mut c_void, u32, usize, usize) -> i32;
    job_output_size(Handle, *mut usize, *mut usize) -> i32;
    job_carry(Handle, Text, *const c_void, u32, usize, usize, *mut c_void, usize) -> i32;
    job_figure(Handle, Text, *mut f64) -> i32;
}

/// Where cargo puts the library, seen from a test or an example of the same profile.
pub fn built_library() -> PathBuf {
    let program = std::env::current_exe().expect("a program has a path");
    let profile = program.ancestors().nth(2).expect("cargo builds two folders below the profile's");
    profile.join(libloading::library_filename("scanmend_plugin"))
}

fn c(text: impl AsRef<std::ffi::OsStr>) -> CString {
    CString::new(text.as_ref().as_encoded_bytes()).expect("the text holds no zero byte")
}

fn read_text(fill: impl Fn(*mut c_char, usize) -> usize) -> String {
    let mut buffer = vec![0u8; fill(null_mut(), 0)];
    fill(buffer.as_mut_ptr().cast(), buffer.len());
    CStr::from_bytes_until_nul(&buffer).expect("the text is ended").to_string_lossy().into()
}

impl Library {
    pub fn description(&self) -> serde_json::Value {
        // SAFETY: `read_text` passes a buffer with its true size.
        serde_json::from_str(&read_text(|buffer, size| unsafe { (self.describe)(buffer, size) })).expect("it is JSON")
    }

    pub fn job(&self, operation: &str) -> Result<Job<'_>, Refusal> {
        let mut job = Job { library: self, handle: null_mut() };
        // SAFETY: both pointers are alive.
        let status = unsafe { (self.job_new)(c(operation).as_ptr(), &mut job.handle) };
        job.check(status).map(|()| job)
    }
}

pub struct Job<'a> {
    pub library: &'a Library,
    pub handle: Handle,
}

// SAFETY: the library locks each job.
unsafe impl Send for Job<'_> {}
// SAFETY: as above.
unsafe impl Sync for Job<'_> {}

/// Calls a function on the job's handle, and checks its status.
macro_rules! call {
    ($job:ident.$function:ident($($argument:expr),*)) => {
        // SAFETY: the handle is alive, and each caller passes borrowed data with its true size.
        $job.check(unsafe { ($job.library.$function)($job.handle, $($argument),*) })
    };
}

impl Job<'_> {
    pub fn check(&self, status: i32) -> Result<(), Refusal> {
        if status == OK { Ok(()) } else { Err((status, self.message())) }
    }

    pub fn message(&self) -> String {
        // SAFETY: the handle is alive, and `read_text` passes a buffer with its true size.
        read_text(|buffer, size| unsafe { (self.library.job_message)(self.handle, buffer, size) })
    }

    pub fn set_number(&self, name: &str, value: f64) -> Result<(), Refusal> {
        call!(self.job_set_number(c(name).as_ptr(), value))
    }

    pub fn set_numbers(&self, name: &str, values: &[f64]) -> Result<(), Refusal> {
        call!(self.job_set_numbers(c(name).as_ptr(), values.as_ptr(), values.len()))
    }

    pub fn set_text(&self, name: &str, text: &str) -> Result<(), Refusal> {
        call!(self.job_set_text(c(name).as_ptr(), c(text).as_ptr()))
    }

    pub fn set_file(&self, name: &str, path: &Path) -> Result<(), Refusal> {
        call!(self.job_set_file(c(name).as_ptr(), c(path).as_ptr()))
    }

    pub fn set_threads(&self, threads: u32) -> Result<(), Refusal> {
        call!(self.job_set_threads(threads))
    }

    /// Rows longer than the input needs are passed by their stride.
    pub fn set_array<T: Element, const N: usize>(&self, name: &str, rows: &[[T; N]]) -> Result<(), Refusal> {
        call!(self.job_set_array(c(name).as_ptr(), rows.as_ptr().cast(), T::CODE, rows.len(), size_of::<[T; N]>()))
    }

    pub fn set_image<T: Element>(&self, name: &str, values: &[T], columns: usize) -> Result<(), Refusal> {
        call!(self.job_set_image(c(name).as_ptr(), values.as_ptr().cast(), T::CODE, values.len() / columns, columns, 0))
    }

    pub fn run(&self) -> Result<(), Refusal> {
        call!(self.job_run())
    }

    pub fn run_file(&self, input: &Path, output: &Path) -> Result<(), Refusal> {
        call!(self.job_run_file(c(input).as_ptr(), c(output).as_ptr()))
    }

    /// Runs with `callback` as the progress callback.
    pub fn run_watched<F: FnMut(f64) -> bool + Send>(&self, mut callback: F) -> Result<(), Refusal> {
        unsafe extern "C" fn forward<F: FnMut(f64) -> bool>(user: *mut c_void, done: f64) -> bool {
            // SAFETY: `user` is the closure below, and calls never overlap.
            unsafe { (*user.cast::<F>())(done) }
        }
        call!(self.job_set_progress(Some(forward::<F>), (&raw mut callback).cast()))?;
        let outcome = self.run();
        call!(self.job_set_progress(None, null_mut())).and(outcome)
    }

    pub fn progress(&self) -> f64 {
        // SAFETY: the handle is alive.
        unsafe { (self.library.job_progress)(self.handle) }
    }

    pub fn cancel(&self) {
        // SAFETY: the handle is alive.
        unsafe { (self.library.job_cancel)(self.handle) }
    }

    pub fn output<T: Element, const N: usize>(&self, name: &str) -> Result<Vec<[T; N]>, Refusal> {
        let mut count = 0;
        call!(self.job_output_rows(c(name).as_ptr(), &mut count))?;
        let mut rows = vec![[T::default(); N]; count];
        call!(self.job_read_output(c(name).as_ptr(), rows.as_mut_ptr().cast(), T::CODE, count, size_of::<[T; N]>()))?;
        Ok(rows)
    }

    /// Rows and columns.
    pub fn output_size(&self) -> Result<[usize; 2], Refusal> {
        let (mut rows, mut columns) = (0, 0);
        call!(self.job_output_size(&mut rows, &mut columns)).map(|()| [rows, columns])
    }

    pub fn carry<const N: usize>(
        &self,
        domain: &str,
        values: &[[f64; N]],
        rows: usize,
    ) -> Result<Vec<[f64; N]>, Refusal> {
        let mut result = vec![[0.0; N]; rows];
        let (given, room) = (values.as_ptr().cast(), result.as_mut_ptr().cast());
        call!(self.job_carry(c(domain).as_ptr(), given, f64::CODE, values.len(), N, room, rows)).map(|()| result)
    }

    pub fn figure(&self, name: &str) -> Result<f64, Refusal> {
        let mut value = 0.0;
        call!(self.job_figure(c(name).as_ptr(), &mut value)).map(|()| value)
    }
}

impl Drop for Job<'_> {
    fn drop(&mut self) {
        // SAFETY: the handle is alive, and nothing borrows it.
        unsafe { (self.library.job_free)(self.handle) }
    }
}
