//! Refuses work that would not fit in memory, before any is taken for it.
//!
//! A failed allocation ends the process, and inside a host that would take the scene with it.

mod room;

use std::sync::OnceLock;

pub use room::{Limit, Room};

use crate::Error;

/// Keeps every count of corners and edge ends within 32 bits.
pub const MOST_ELEMENTS: usize = 500_000_000;
/// Less than this is not worth asking the system about.
const TRIFLE: f64 = 1e6;

static RELEASE: OnceLock<fn()> = OnceLock::new();

/// For a program whose allocator keeps freed pages, which would count as in use. `release` hands them back. It is
/// called before any refusal, and by [`release_freed`].
pub fn on_shortage(release: fn()) {
    RELEASE.get_or_init(|| release);
}

/// For the end of a stage whose blocks the next one cannot use.
pub fn release_freed() {
    RELEASE.get().inspect(|release| release());
}

/// The room that there is, if `bytes` exceed it.
fn shortage(bytes: f64) -> Option<Room> {
    let measure = || Some(Room::now()).filter(|room| bytes > room.bytes);
    let room = (bytes >= TRIFLE).then(measure)??;
    let Some(release) = RELEASE.get() else { return Some(room) };
    release();
    measure()
}

/// Fails unless the process can take `bytes` more.
pub fn check(bytes: f64) -> Result<(), Error> {
    shortage(bytes).map_or(Ok(()), |room| Err(Error::NoMemory { bytes, room }))
}

/// Fails if `count` new elements (`what`), at `bytes_each` from start to end, cannot be made.
pub fn check_room(count: f64, what: &'static str, bytes_each: f64) -> Result<(), Error> {
    let most = shortage(count * bytes_each).map_or(f64::INFINITY, |room| room.bytes / bytes_each);
    let most = most.min(MOST_ELEMENTS as f64);
    if count <= most {
        return Ok(());
    }
    Err(Error::NoRoom { count, what, gigabytes: count * bytes_each / 1e9, most })
}
