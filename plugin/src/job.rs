//! What stands behind a job's handle.

use std::ffi::c_void;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, TryLockError};

use scanmend_core::operation::{Input, Outcome, Topology};
use scanmend_core::{Context, Error};
use scanmend_job::{FileRun, Job};

use crate::ScanmendProgress;
use crate::arrays::HostArray;
use crate::faces::Faces;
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

#[derive(Default)]
pub struct State {
    pub job: Option<Job>,
    pub threads: Option<usize>,
    pub callback: Option<Callback>,
    positions: Option<Vec<[f64; 3]>>,
    faces: Faces,
    weights: Option<Vec<f32>>,
    outcome: Option<Outcome>,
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

/// An output's rows.
pub enum Output<'a> {
    Points(&'a [[f64; 3]]),
    Triangles(&'a [[u32; 3]]),
    Indices(&'a [u32]),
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
        state.outcome = None;
        self.progress.store(0, Relaxed);
        let message = guarded(|| {
            let context = self.context(state)?;
            work(state, &context)
        });
        // Cleared after a run, not before, so that a cancel which races with its start counts.
        self.cancel.store(false, Relaxed);
        let message = message?;
        *self.message() = message;
        self.progress.store(1f64.to_bits(), Relaxed);
        Ok(())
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

impl State {
    fn job(&self) -> Result<&Job, Failure> {
        self.job.as_ref().ok_or_else(no_operation)
    }

    pub fn job_mut(&mut self) -> Result<&mut Job, Failure> {
        self.job.as_mut().ok_or_else(no_operation)
    }

    /// # Safety
    /// The array must be as described, with as many values in a row as its name calls for.
    pub unsafe fn set_array(&mut self, array: &HostArray) -> Result<(), Failure> {
        // SAFETY: passed on from the caller.
        unsafe {
            match array.name {
                "positions" => self.positions = Some(array.read_reals()?),
                "triangles" => self.faces = Faces { corners: array.read_indices::<3>()?.into_flattened(), sizes: None },
                "corners" => self.faces.corners = array.read_indices::<1>()?.into_flattened(),
                "face_sizes" => self.faces.sizes = Some(array.read_indices::<1>()?.into_flattened()),
                "weights" if array.data.is_null() && array.rows == 0 => self.weights = None,
                "weights" => self.weights = Some(array.read_reals()?.iter().map(|&[weight]| weight as f32).collect()),
                name => {
                    return Err(Error::unknown(
                        "input",
                        name,
                        ["positions", "triangles", "corners", "face_sizes", "weights"],
                    )
                    .into());
                }
            }
        }
        Ok(())
    }

    pub fn run_on_arrays(&mut self, context: &Context) -> Result<String, Failure> {
        let job = self.job()?;
        let positions = self.positions.as_deref().ok_or_else(|| Failure::argument("positions were not set"))?;
        let cut = self.faces.triangulate(positions)?;
        let mut outcome = job.run(
            &Input { positions, triangles: &cut.triangles, weights: self.weights.as_deref(), grid: None },
            context,
        )?;
        let topology = outcome.topology.get_or_insert_with(|| Topology::unchanged(positions.len(), &cut.triangles));
        cut.name_faces(&mut topology.source_faces);
        Ok(self.outcome.insert(outcome).account.summary.clone())
    }

    pub fn run_on_file(&mut self, input: &Path, output: &Path, context: &Context) -> Result<String, Failure> {
        let jobs = std::slice::from_ref(self.job()?);
        let account = FileRun::open(input, output, context)?.finish(jobs, context)?.account;
        let message = [std::slice::from_ref(&account.summary), &account.notes].concat().join("\n");
        self.outcome = Some(Outcome { topology: Some(Topology::unchanged(0, &[])), account, ..Outcome::default() });
        Ok(message)
    }

    fn outcome(&self) -> Result<&Outcome, Failure> {
        self.outcome
            .as_ref()
            .ok_or_else(|| Failure::argument("there is no result: the job has not run, or its last run failed"))
    }

    pub fn output(&self, name: &str) -> Result<Output<'_>, Failure> {
        let Outcome { positions, topology, .. } = self.outcome()?;
        let topology = topology.as_ref().expect("a run fills it in");
        let outputs = [
            ("positions", Output::Points(positions)),
            ("triangles", Output::Triangles(&topology.triangles)),
            ("source_vertices", Output::Indices(&topology.source_vertices)),
            ("source_faces", Output::Indices(&topology.source_faces)),
        ];
        look_up("output", name, outputs.into())
    }

    pub fn figure(&self, name: &str) -> Result<f64, Failure> {
        look_up("figure", name, self.outcome()?.account.figures.clone())
    }
}

fn look_up<T>(what: &'static str, name: &str, mut table: Vec<(&str, T)>) -> Result<T, Failure> {
    match table.iter().position(|(known, _)| *known == name) {
        Some(row) => Ok(table.swap_remove(row).1),
        None => Err(Error::unknown(what, name, table.iter().map(|(known, _)| *known)).into()),
    }
}

fn no_operation() -> Failure {
    Failure::argument("the job was made without a known operation")
}
