//! The progress bar, messages and Ctrl-C. Everything goes to standard error.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::{ProgressBar, ProgressStyle};
use scanmend_core::Context;

const BAR_STEPS: u64 = 1_000_000;

pub struct Terminal {
    /// Draws only if standard error is a terminal.
    bar: ProgressBar,
    interrupted: Arc<AtomicBool>,
}

/// Prints one line. Control characters, which a file's name may hold, are shown as escapes.
pub fn say(message: &str) {
    let visible = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.to_string() };
    // A closed pipe is no reason to fail work that is done.
    let _ = writeln!(std::io::stderr(), "{}", message.chars().map(visible).collect::<String>());
}

impl Terminal {
    /// `activity` stands beside the bar.
    pub fn new(activity: &str) -> Self {
        let style =
            ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%, {eta} left").expect("the template is sound");
        Self {
            bar: ProgressBar::new(BAR_STEPS).with_style(style).with_message(activity.to_owned()),
            interrupted: Arc::default(),
        }
    }

    /// A context that moves the bar, and that Ctrl-C or a termination signal cancels.
    pub fn context(&self, threads: Option<usize>) -> anyhow::Result<Context> {
        let interrupted = self.interrupted.clone();
        ctrlc::set_handler(move || interrupted.store(true, Ordering::Relaxed))?;
        let bar = self.bar.clone();
        let show = move |done: f64| bar.set_position((done * BAR_STEPS as f64) as u64);
        Ok(Context::new(threads)?.with_cancel(self.interrupted.clone()).with_progress(show))
    }

    /// Prints a line above the bar.
    pub fn note(&self, message: &str) {
        self.bar.suspend(|| say(message));
    }

    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }

    pub fn was_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }
}
