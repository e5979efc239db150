//! What a call returns, and the guard that keeps a panic from reaching the host.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// How a call went. After anything but OK, `scanmend_job_message` has the reason.
#[repr(C)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ScanmendStatus {
    Ok = 0,
    /// A null pointer, an unknown name, a value out of range, or a call out of order.
    BadArgument = 1,
    /// The geometry, or a file's contents, cannot be used.
    BadInput = 2,
    /// A file cannot be read or written.
    FileError = 3,
    Cancelled = 4,
    /// The job is running, in another thread or round this callback.
    Busy = 5,
    /// Memory or threads cannot be had.
    NoResources = 6,
    /// A fault in scanmend.
    InternalError = 7,
}

#[derive(Debug)]
pub struct Failure {
    pub status: ScanmendStatus,
    pub message: String,
}

impl Failure {
    pub fn new(status: ScanmendStatus, message: impl ToString) -> Self {
        Self { status, message: message.to_string() }
    }

    pub fn argument(message: impl ToString) -> Self {
        Self::new(ScanmendStatus::BadArgument, message)
    }
}

fn status_of(error: &scanmend_geometry::Error) -> ScanmendStatus {
    use scanmend_geometry::Error::*;
    match error {
        Cancelled => ScanmendStatus::Cancelled,
        OutOfRange { .. } | WrongKind { .. } | Unknown { .. } => ScanmendStatus::BadArgument,
        Threads(_) | NoMemory { .. } => ScanmendStatus::NoResources,
        BadIndex { .. }
        | BadPosition(_)
        | WeightCount { .. }
        | BadWeight { .. }
        | NoFaces
        | TooLarge(_)
        | Unsuitable(_)
        | NoRoom { .. }
        | Dictionary(_) => ScanmendStatus::BadInput,
    }
}

impl From<scanmend_geometry::Error> for Failure {
    fn from(error: scanmend_geometry::Error) -> Self {
        Self::new(status_of(&error), error)
    }
}

fn status_of_file(error: &scanmend_io::Error) -> ScanmendStatus {
    use scanmend_io::Error::*;
    match error {
        Read { .. } | Write { .. } => ScanmendStatus::FileError,
        Cancelled { .. } => ScanmendStatus::Cancelled,
        _ => ScanmendStatus::BadInput,
    }
}

impl From<scanmend_job::Error> for Failure {
    fn from(error: scanmend_job::Error) -> Self {
        use scanmend_job::Error::*;
        let status = match &error {
            Operation(cause) | Content { cause, .. } => status_of(cause),
            File(cause) => status_of_file(cause),
            Overwrites { .. } => ScanmendStatus::BadArgument,
            Unreadable { .. } => ScanmendStatus::FileError,
            Recipe { .. } | NoOperation { .. } => ScanmendStatus::BadInput,
        };
        Self::new(status, error)
    }
}

impl From<scanmend_batch::Error> for Failure {
    fn from(error: scanmend_batch::Error) -> Self {
        use scanmend_batch::Error::*;
        let status = match &error {
            Core(cause) => status_of(cause),
            File(cause) => status_of_file(cause),
            Folder { .. } => ScanmendStatus::FileError,
            Refused(_) => ScanmendStatus::BadArgument,
        };
        Self::new(status, error)
    }
}

impl From<scanmend_train::Error> for Failure {
    fn from(error: scanmend_train::Error) -> Self {
        use scanmend_train::Error::*;
        let status = match &error {
            Core(cause) => status_of(cause),
            File(cause) => status_of_file(cause),
            Unreadable { .. } | Checkpoint { .. } | Diverged { .. } | NoShapes => ScanmendStatus::BadInput,
        };
        Self::new(status, error)
    }
}

/// Turns a panic, on this thread or on one of a pool's, into a failure.
pub fn guarded<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let said = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Failure::new(ScanmendStatus::InternalError, format!("a fault in scanmend: {}", said.unwrap_or("a panic"))))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_on_a_worker_thread_becomes_a_status_with_its_message() {
        let context = scanmend_geometry::Context::new(Some(2)).unwrap();
        let failure = guarded::<()>(|| context.install(|| panic!("lost {}", 3))).unwrap_err();
        assert_eq!(failure.status, ScanmendStatus::InternalError);
        assert_eq!(failure.message, "a fault in scanmend: lost 3");
    }
}
