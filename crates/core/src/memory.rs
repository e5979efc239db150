//! Refuses a result too large to hold, before any memory is taken for it.

use crate::Error;

/// Keeps every count of corners and edge ends within 32 bits.
pub const MOST_ELEMENTS: usize = 500_000_000;

/// Fails if `count` elements (`what`), at `bytes_each` from start to end, cannot be made on this machine.
pub fn check_room(count: f64, what: &'static str, bytes_each: f64) -> Result<(), Error> {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let memory = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory) as f64;
    let most = (memory / bytes_each).min(MOST_ELEMENTS as f64);
    if count <= most {
        return Ok(());
    }
    Err(Error::NoRoom { count, what, gigabytes: count * bytes_each / 1e9, most })
}
