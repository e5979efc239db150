//! The progress bar, messages and Ctrl-C.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::{ProgressBar, ProgressStyle};
use scanmend_core::Context;

const BAR_STEPS: u64 = 1_000_000;

pub struct Terminal {
    /// Draws only if standard error is a terminal.
    bar: ProgressBar,
    quiet: bool,
    interrupted: Arc<AtomicBool>,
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

impl Terminal {
    /// `activity` stands beside the bar.
    pub fn new(activity: &str, quiet: bool) -> Self {
        let style =
            ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%, {eta} left").expect("the template is sound");
        let bar = if quiet { ProgressBar::hidden() } else { ProgressBar::new(BAR_STEPS) };
        Self { bar: bar.with_style(style).with_message(activity.to_owned()), quiet, interrupted: Arc::default() }
    }

    /// A context that moves the bar, and that Ctrl-C or a termination signal cancels.
    pub fn context(&self, threads: Option<usize>) -> anyhow::Result<Context> {
        let interrupted = self.interrupted.clone();
        ctrlc::set_handler(move || {
            // A second signal ends even a read that never returns.
            if interrupted.swap(true, Ordering::Relaxed) {
                std::process::exit(crate::INTERRUPTED.into());
            }
        })?;
        let bar = self.bar.clone();
        let show = move |done: f64| bar.set_position((done * BAR_STEPS as f64) as u64);
        Ok(Context::new(threads)?.with_cancel(self.interrupted.clone()).with_progress(show))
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
