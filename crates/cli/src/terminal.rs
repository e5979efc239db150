//! The progress bar, messages and Ctrl-C.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use scanmend_geometry::Context;

const BAR_STEPS: u64 = 1_000_000;
/// How long work may take to notice Ctrl-C, before it is abandoned.
const GRACE: Duration = Duration::from_millis(300);
pub const INTERRUPTION: &str = "interrupted; no unfinished output was written";

#[derive(Clone)]
pub struct Terminal {
    /// Draws only if standard error is a terminal.
    bar: ProgressBar,
    quiet: bool,
    as_json: bool,
    interrupted: Arc<AtomicBool>,
    is_writing: Arc<Mutex<bool>>,
}

/// What a command has to say when it ends.
#[derive(Default)]
pub struct Closing {
    /// For standard error.
    pub line: Option<String>,
    /// What was asked for, for standard output; `--json` prints `json` instead.
    pub text: String,
    pub json: serde_json::Value,
    pub some_failed: bool,
}

/// Control characters, which a file's name may hold, as escapes.
pub fn printable(line: &str) -> String {
    line.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// Prints one line on standard error. A closed pipe is no reason to fail work that is done.
pub fn say(message: &str) {
    let _ = writeln!(std::io::stderr(), "{}", printable(message));
}

/// Prints on standard output, likewise.
pub fn answer(text: &str) {
    let _ = std::io::stdout().write_all(text.as_bytes());
}

pub fn report_failure(error: &str, as_json: bool) {
    say(&format!("scanmend: {error}"));
    if as_json {
        answer(&format!("{:#}\n", serde_json::json!({ "error": error })));
    }
}

impl Terminal {
    /// `activity` stands beside the bar.
    pub fn new(activity: &str, quiet: bool, as_json: bool) -> Self {
        let style =
            ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%, {eta} left").expect("the template is sound");
        let bar = if quiet { ProgressBar::hidden() } else { ProgressBar::new(BAR_STEPS) };
        let bar = bar.with_style(style).with_message(activity.to_owned());
        Self { bar, quiet, as_json, interrupted: Arc::default(), is_writing: Arc::default() }
    }

    /// A context that moves the bar, and that Ctrl-C or a termination signal cancels.
    pub fn context(&self, threads: Option<usize>) -> anyhow::Result<Context> {
        let terminal = self.clone();
        ctrlc::set_handler(move || {
            // A second signal ends even a read that never returns.
            if terminal.interrupted.swap(true, Ordering::Relaxed) {
                std::process::exit(crate::INTERRUPTED.into());
            }
            // On a thread of its own, so that this one is free for that signal.
            let terminal = terminal.clone();
            drop(std::thread::Builder::new().spawn(move || terminal.abandon_work()));
        })?;
        let bar = self.bar.clone();
        let show = move |done: f64| bar.set_position((done * BAR_STEPS as f64) as u64);
        Ok(Context::new(threads)?.with_cancel(self.interrupted.clone()).with_progress(show))
    }

    /// A sort or a parser cannot look at the cancel flag. Until a file is being written, nothing is
    /// lost by not waiting for it.
    fn abandon_work(&self) {
        std::thread::sleep(GRACE);
        // Held to the end, so that no writing begins meanwhile.
        let is_writing = self.is_writing.lock().unwrap_or_else(PoisonError::into_inner);
        if !*is_writing {
            self.clear();
            report_failure(INTERRUPTION, self.as_json);
            std::process::exit(crate::INTERRUPTED.into());
        }
    }

    /// From now on, Ctrl-C waits for the work to end itself and tidy up. Returns whether it did already.
    pub fn begin_writing(&self) -> bool {
        std::mem::replace(&mut self.is_writing.lock().unwrap_or_else(PoisonError::into_inner), true)
    }

    /// Prints a line above the bar, unless asked to be quiet.
    pub fn note(&self, message: &str) {
        if !self.quiet {
            self.error(message);
        }
    }

    pub fn error(&self, message: &str) {
        self.bar.suspend(|| say(message));
    }

    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }

    pub fn was_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }
}
