//! The command's allocator.
//!
//! It is mimalloc, which reuses freed pages and asks for large ones, and so takes a tenth off a long
//! run. But that reserves address space by the gigabyte and never gives it back, so under a cap on
//! address space or data nobody could tell how much is left. There, the system's stands in.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use mimalloc::MiMalloc;

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

/// Settled by the first allocation, so that each block goes back to where it came from.
static IS_CAPPED: LazyLock<bool> = LazyLock::new(system::adapt_to_cap);
static HAS_FAILED: AtomicBool = AtomicBool::new(false);

unsafe extern "C" {
    /// From mimalloc: hands freed pages back to the system.
    safe fn mi_collect(force: bool);
}

/// `subject` is the file to name, should memory run out in spite of the estimates.
pub fn prepare(subject: &str) {
    if !*IS_CAPPED {
        scanmend_core::memory::on_shortage(|| mi_collect(true));
    }
    system::report_exhaustion(subject);
}

fn noted(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        HAS_FAILED.store(true, Relaxed);
    }
    block
}

// SAFETY: every call goes on, unchanged, to the same one of two sound allocators.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: passed on from the caller.
        noted(unsafe { if *IS_CAPPED { System.alloc(layout) } else { MiMalloc.alloc(layout) } })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: passed on from the caller.
        noted(unsafe { if *IS_CAPPED { System.alloc_zeroed(layout) } else { MiMalloc.alloc_zeroed(layout) } })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: passed on from the caller.
        noted(unsafe {
            if *IS_CAPPED { System.realloc(block, layout, size) } else { MiMalloc.realloc(block, layout, size) }
        })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: passed on from the caller.
        unsafe { if *IS_CAPPED { System.dealloc(block, layout) } else { MiMalloc.dealloc(block, layout) } }
    }
}

#[cfg(target_os = "linux")]
mod system {
    use std::sync::OnceLock;
    use std::sync::atomic::Ordering::Relaxed;

    static LAST_WORDS: OnceLock<String> = OnceLock::new();

    /// Says whether there is a cap. It must not allocate.
    pub fn adapt_to_cap() -> bool {
        let [space, data] = [libc::RLIMIT_AS, libc::RLIMIT_DATA].map(|resource| {
            let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
            // SAFETY: `limit` is writable.
            unsafe { libc::getrlimit(resource, &raw mut limit) };
            limit.rlim_cur
        });
        let cap = space.min(data);
        #[cfg(target_env = "gnu")]
        if cap != libc::RLIM_INFINITY {
            // SAFETY: both only set a number.
            unsafe {
                // Each arena reserves 64 MB, which this keeps to a thirtieth of the cap.
                libc::mallopt(libc::M_ARENA_MAX, 1 + (cap >> 31).min(255) as libc::c_int);
                // Larger blocks go back to the system as they are freed.
                libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
            }
        }
        cap != libc::RLIM_INFINITY
    }

    /// Turns the abort that follows a failed allocation into a failure like any other. The allocator
    /// cannot do that itself, as some callers cope with getting nothing.
    pub fn report_exhaustion(subject: &str) {
        extern "C" fn on_abort(_: libc::c_int) {
            if let Some(words) = LAST_WORDS.get().filter(|_| super::HAS_FAILED.load(Relaxed)) {
                // SAFETY: `words` is readable, and a signal handler may make both calls.
                unsafe {
                    libc::write(libc::STDERR_FILENO, words.as_ptr().cast(), words.len());
                    libc::_exit(crate::FAILED.into());
                }
            }
        }
        LAST_WORDS.get_or_init(|| format!("scanmend: {}: the memory ran out\n", crate::terminal::printable(subject)));
        // SAFETY: the handler neither locks nor allocates.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = on_abort as *const () as libc::sighandler_t;
            action.sa_flags = libc::SA_RESETHAND;
            libc::sigaction(libc::SIGABRT, &raw const action, std::ptr::null_mut());
        }
    }
}

/// Other systems have no such caps, or do not enforce them.
#[cfg(not(target_os = "linux"))]
mod system {
    pub fn adapt_to_cap() -> bool {
        false
    }

    pub fn report_exhaustion(_: &str) {}
}
