//! What stands behind a job's handle.

use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, TryLockError};

use scanmend_geometry::{Context, Error};

use crate::ScanmendProgress;
use crate::state::State;
use crate::status::{Failure, ScanmendStatus, guarded};

/// An operation with its settings, its inputs and, after a run, its outputs.
pub struct ScanmendJob {
    state: Mutex<State>,
    // These stay reachable while a run holds the state.
    message: Mutex<String>,
    cancel: Arc<AtomicBool>,
    /// The bits of an `f64`.
    progress: Arc<AtomicU64>,
}

#[derive(Clone, Copy)]
pub struct Callback {
    pub function: ScanmendProgress,
    pub user: *mut c_void,
}

// SAFETY: the header tells hosts that the callback may run on any thread.
unsafe impl Send for Callback {}

impl Callback {
    fn wants_more(&self, done: f64) -> bool {
        // SAFETY: the host gave this function for this pointer.
        self.function.is_none_or(|function| unsafe { function(self.user, done) })
    }
}

impl ScanmendJob {
    pub(crate) fn new() -> Self {
        Self { state: Mutex::default(), message: Mutex::default(), cancel: Arc::default(), progress: Arc::default() }
    }

    pub(crate) fn message(&self) -> MutexGuard<'_, String> {
        self.message.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn cancel(&self) {
        self.cancel.store(true, Relaxed);
    }

    pub(crate) fn progress(&self) -> f64 {
        f64::from_bits(self.progress.load(Relaxed))
    }

    /// Runs `work` on the state, and keeps the message of any failure or panic.
    pub(crate) fn attempt(&self, work: impl FnOnce(&mut State) -> Result<(), Failure>) -> ScanmendStatus {
        let outcome = guarded(|| match self.state.try_lock() {
            Ok(mut state) => work(&mut state),
            Err(TryLockError::Poisoned(state)) => work(&mut state.into_inner()),
            Err(TryLockError::WouldBlock) => Err(Failure::new(ScanmendStatus::Busy, "the job is running")),
        });
        let Err(Failure { status, message }) = outcome else { return ScanmendStatus::Ok };
        *self.message() = message;
        status
    }

    /// Does `work` under the job's threads, progress and cancel, and keeps the message that it returns.
    pub(crate) fn run(
        &self,
        state: &mut State,
        work: impl FnOnce(&mut State, &Context) -> Result<String, Failure>,
    ) -> Result<(), Failure> {
        state.forget_result();
        self.progress.store(0, Relaxed);
        let message = self.until_cancelled(state, work)?;
        *self.message() = message;
        self.progress.store(1f64.to_bits(), Relaxed);
        Ok(())
    }

    /// The same, but the last result and its message stay.
    pub(crate) fn until_cancelled<T>(
        &self,
        state: &mut State,
        work: impl FnOnce(&mut State, &Context) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let result = guarded(|| {
            let context = self.context(state)?;
            work(state, &context)
        });
        // Cleared after a run, not before, so that a cancel which races with its start counts.
        self.cancel.store(false, Relaxed);
        result
    }

    fn context(&self, state: &State) -> Result<Context, Error> {
        let (cancel, progress, callback) = (self.cancel.clone(), self.progress.clone(), state.callback);
        let report = move |done: f64| {
            progress.store(done.to_bits(), Relaxed);
            if callback.is_some_and(|callback| !callback.wants_more(done)) {
                cancel.store(true, Relaxed);
            }
        };
        Ok(Context::new(state.threads)?.with_cancel(self.cancel.clone()).with_progress(report))
    }
}
