//! Shares the threads and the memory budget among the files.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use scanmend_geometry::Context;

use crate::{Batch, Error, Item};

/// From about 100,000 vertices on, one file keeps every core busy.
const LARGE_FILE_BYTES: u64 = 4_000_000;

impl Batch {
    /// Whether an item should have `threads` threads, and the whole budget, to itself.
    pub fn is_large(&self, item: &Item, threads: usize) -> bool {
        item.bytes >= LARGE_FILE_BYTES
            || self.memory_bound(item).is_none_or(|bytes| bytes > self.budget / threads as f64)
    }

    /// Runs small files side by side, then large ones in turn. It ends early, without an error,
    /// when cancelled.
    pub(crate) fn work_through(
        &self,
        items: &[Item],
        context: &Context,
        on_failure: impl Fn(&Item, &str) + Sync,
    ) -> Result<(), Error> {
        let threads = context.threads();
        let (large, mut small): (Vec<&Item>, Vec<&Item>) = items.iter().partition(|item| self.is_large(item, threads));
        // The longest first, so that the lanes end together.
        small.sort_by_key(|item| std::cmp::Reverse(item.bytes));
        let total = items.iter().map(|item| item.bytes).sum::<u64>().max(1) as f64;
        let bytes_done = Arc::new(AtomicU64::new(0));

        let lane = |queue: &[&Item], next: &AtomicUsize, threads: usize| -> Result<(), Error> {
            while let Some(item) = queue.get(next.fetch_add(1, Relaxed)).filter(|_| !context.is_cancelled()) {
                let (size, counted, bytes_done) = (item.bytes as f64, AtomicU64::new(0), bytes_done.clone());
                let overall = move |share: f64| {
                    let now = (share * size) as u64;
                    let more = now.saturating_sub(counted.fetch_max(now, Relaxed));
                    (bytes_done.fetch_add(more, Relaxed) + more) as f64 / total
                };
                let part = context.part(threads, overall)?;
                match self.work(item, &part) {
                    Err(_) if context.is_cancelled() => break,
                    outcome => outcome?.inspect(|failure| on_failure(item, failure)),
                };
                // A cancel ends the loop, so its error is not needed.
                let _ = part.report(1.0);
            }
            Ok(())
        };
        let (lanes, next) = (threads.min(small.len()), AtomicUsize::new(0));
        std::thread::scope(|scope| {
            let running: Vec<_> = (0..lanes).map(|_| scope.spawn(|| lane(&small, &next, threads / lanes))).collect();
            running
                .into_iter()
                .try_for_each(|lane| lane.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })?;
        lane(&large, &AtomicUsize::new(0), threads)
    }
}
