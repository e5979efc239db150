//! What long work needs from its caller: threads, somewhere to report, and a way to be stopped.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;

use crate::Error;

const MOST_THREADS: usize = 1024;

/// Owns its thread pool, because rayon's global one hangs in a forked child.
pub struct Context {
    threads: Arc<Threads>,
    progress: Arc<dyn Fn(f64) + Send + Sync>,
    cancel: Arc<AtomicBool>,
}

struct Threads {
    pool: rayon::ThreadPool,
    /// Dropped after the pool, which tells the threads to end.
    _workers: Workers,
}

/// Waits for its threads when dropped, so that a host may then unload the library or fork.
struct Workers(Vec<JoinHandle<()>>);

impl Drop for Workers {
    fn drop(&mut self) {
        self.0.drain(..).for_each(|worker| drop(worker.join()));
    }
}

impl Context {
    /// `None` uses every core.
    pub fn new(threads: Option<usize>) -> Result<Self, Error> {
        if let Some(count) = threads.filter(|count| !(1..=MOST_THREADS).contains(count)) {
            return Err(Error::out_of_range("threads", format!("from 1 to {MOST_THREADS}"), count as f64));
        }
        let mut workers = Workers(Vec::new());
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads.unwrap_or(0))
            .spawn_handler(|worker| {
                workers.0.push(std::thread::Builder::new().name("scanmend".into()).spawn(|| worker.run())?);
                Ok(())
            })
            .build()
            .map_err(|error| Error::Threads(error.to_string()))?;
        // A thread reserves address space as it starts, which a check of the memory must see.
        pool.broadcast(|_| ());
        let threads = Arc::new(Threads { pool, _workers: workers });
        Ok(Self { threads, progress: Arc::new(|_| ()), cancel: Arc::default() })
    }

    /// `progress` gets the share of the work that is done, from 0 to 1, on any thread. Calls never
    /// overlap, and the share never falls.
    pub fn with_progress(self, progress: impl Fn(f64) + Send + 'static) -> Self {
        let progress = Mutex::new((progress, 0.0));
        // Parts report from several threads, and not always in order.
        let in_turn = move |done: f64| {
            let (progress, highest) = &mut *progress.lock().unwrap_or_else(PoisonError::into_inner);
            *highest = done.max(*highest);
            progress(*highest);
        };
        Self { progress: Arc::new(in_turn), ..self }
    }

    /// Work ends with [`Error::Cancelled`] soon after `cancel` is set.
    pub fn with_cancel(self, cancel: Arc<AtomicBool>) -> Self {
        Self { cancel, ..self }
    }

    /// A context with its own threads for one part of the work, which is cancelled with the whole.
    /// `overall` turns the part's progress into that of the whole.
    pub fn part(&self, threads: usize, overall: impl Fn(f64) -> f64 + Send + 'static) -> Result<Self, Error> {
        let whole = self.progress.clone();
        Ok(Self::new(Some(threads))?.with_cancel(self.cancel.clone()).with_progress(move |done| whole(overall(done))))
    }

    /// The same threads, for the stage that takes the whole from the share `from` to the share `to`.
    pub fn span(&self, from: f64, to: f64) -> Self {
        let whole = self.progress.clone();
        let progress = Arc::new(move |done: f64| whole(from * (1.0 - done) + to * done));
        Self { threads: self.threads.clone(), progress, cancel: self.cancel.clone() }
    }

    /// The same threads, for a short step that is neither reported nor cut short.
    pub fn quiet(&self) -> Self {
        Self { threads: self.threads.clone(), progress: Arc::new(|_| ()), cancel: Arc::default() }
    }

    pub fn threads(&self) -> usize {
        self.threads.pool.current_num_threads()
    }

    /// Runs `work` so that its parallel loops use this context's threads.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.threads.pool.install(work)
    }

    /// For work that has no use for the rest.
    pub fn cancel_flag(&self) -> Arc<AtomicBool> {
        self.cancel.clone()
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancel.load(Ordering::Relaxed)
    }

    /// Reports progress, and fails if the work is to stop.
    pub fn report(&self, done: f64) -> Result<(), Error> {
        (self.progress)(done);
        if self.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }
}
