//! How much more memory the process can take, and what limits it.

use std::fmt;
use std::path::Path;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Limit {
    AddressSpace,
    Data,
    Container,
    Machine,
}

impl fmt::Display for Limit {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::AddressSpace => "the limit on address space (ulimit -v)",
            Self::Data => "the limit on data (ulimit -d)",
            Self::Container => "the container",
            Self::Machine => "this machine",
        })
    }
}

/// What the tightest limit leaves.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Room {
    pub bytes: f64,
    pub limit: Limit,
}

/// Gives a file of the system's, or nothing if there is none.
type Reader<'a> = &'a dyn Fn(&Path) -> String;

/// How one version of control groups tells of memory.
struct Hierarchy {
    controller: &'static str,
    mount: &'static str,
    limit_file: &'static str,
    /// What cannot be reclaimed, as opposed to cached files.
    held: [&'static str; 2],
}

const HIERARCHIES: [Hierarchy; 2] = [
    Hierarchy { controller: "", mount: "/sys/fs/cgroup", limit_file: "memory.max", held: ["anon ", "shmem "] },
    Hierarchy {
        controller: "memory",
        mount: "/sys/fs/cgroup/memory",
        limit_file: "memory.limit_in_bytes",
        held: ["total_rss ", "total_shmem "],
    },
];

impl Room {
    /// Only Linux tells of limits and of what is in use. Elsewhere it is the machine's memory.
    pub fn now() -> Self {
        let read = |path: &Path| std::fs::read_to_string(path).unwrap_or_default();
        cfg!(target_os = "linux").then(|| Self::on_linux(&read)).flatten().unwrap_or_else(|| {
            let mut system = sysinfo::System::new();
            system.refresh_memory();
            let known = Some(system.total_memory()).filter(|&bytes| bytes > 0);
            Self { bytes: known.map_or(f64::INFINITY, |bytes| bytes as f64), limit: Limit::Machine }
        })
    }

    fn on_linux(read: Reader) -> Option<Self> {
        let [limits, status, machine] =
            ["/proc/self/limits", "/proc/self/status", "/proc/meminfo"].map(|path| read(Path::new(path)));
        let kibibytes = |text: &str, key: &str| 1024.0 * number(text, key).unwrap_or(0.0);
        let under = |limit: &str, used: &str| Some(number(&limits, limit)? - kibibytes(&status, used));
        let held = kibibytes(&machine, "AnonPages:") + kibibytes(&machine, "Shmem:");
        let total = number(&machine, "MemTotal:").map(|total| 1024.0 * total + kibibytes(&machine, "SwapFree:"));
        let rooms = [
            (under("Max address space", "VmSize:"), Limit::AddressSpace),
            (under("Max data size", "VmData:"), Limit::Data),
            (in_control_groups(read), Limit::Container),
            (total.map(|total| total - held), Limit::Machine),
        ];
        let known = rooms.into_iter().filter_map(|(bytes, limit)| Some(Self { bytes: bytes?.max(0.0), limit }));
        known.min_by(|a, b| a.bytes.total_cmp(&b.bytes))
    }
}

/// The least room in the process's own group and those above it. A container sees its own at the
/// mount, under whatever name the host gives it.
fn in_control_groups(read: Reader) -> Option<f64> {
    let (groups, mut rooms) = (read(Path::new("/proc/self/cgroup")), Vec::new());
    for (controllers, group) in groups.lines().filter_map(|line| line.split_once(':')?.1.split_once(':')) {
        let is_listed = |hierarchy: &&Hierarchy| controllers.split(',').any(|name| name == hierarchy.controller);
        let Some(Hierarchy { mount, limit_file, held, .. }) = HIERARCHIES.iter().find(is_listed) else { continue };
        for folder in Path::new(group.trim_start_matches('/')).ancestors().map(|group| Path::new(mount).join(group)) {
            // The first version writes no limit as the largest that it can.
            if let Some(limit) = number(&read(&folder.join(limit_file)), "").filter(|&limit| limit < 1e18) {
                let usage = read(&folder.join("memory.stat"));
                rooms.push(limit - held.iter().filter_map(|key| number(&usage, key)).sum::<f64>());
            }
        }
    }
    rooms.into_iter().reduce(f64::min)
}

/// The word after `key` at the start of a line, unless it is one such as "unlimited" or "max".
fn number(text: &str, key: &str) -> Option<f64> {
    text.lines().find_map(|line| line.strip_prefix(key))?.split_whitespace().next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn room(files: &[(&str, &str)]) -> (f64, Limit) {
        let usual = [
            ("/proc/self/status", "VmPeak:\t9 kB\nVmSize:\t3 kB\nVmData:\t2 kB\n"),
            ("/proc/meminfo", "MemTotal: 100 kB\nCached: 70 kB\nSwapFree: 5 kB\nAnonPages: 20 kB\nShmem: 1 kB\n"),
        ];
        let read = |path: &Path| {
            let file = files.iter().chain(&usual).find(|file| path == Path::new(file.0));
            file.map_or("", |file| file.1).to_owned()
        };
        Room::on_linux(&read).map(|room| (room.bytes, room.limit)).unwrap()
    }

    #[test]
    fn the_tightest_limit_counts_less_what_is_in_use() {
        let limits = |data: &str, space: &str| {
            let text = format!("Max data size  {data}  unlimited  bytes\nMax address space  {space}  unlimited  bytes");
            room(&[("/proc/self/limits", &text)])
        };
        assert_eq!(limits("unlimited", "unlimited"), (84.0 * 1024.0, Limit::Machine));
        assert_eq!(limits("9000", "9000"), (9000.0 - 3072.0, Limit::AddressSpace));
        assert_eq!(limits("5000", "9000"), (5000.0 - 2048.0, Limit::Data));
    }

    #[test]
    fn a_group_above_the_process_s_own_limits_it_and_cached_files_do_not() {
        let nested = [
            ("/proc/self/cgroup", "0::/job/step\n"),
            ("/sys/fs/cgroup/job/step/memory.max", "max\n"),
            ("/sys/fs/cgroup/job/memory.max", "8000\n"),
            ("/sys/fs/cgroup/job/memory.stat", "anon_thp 7\nanon 1000\nfile 6000\nshmem 500\n"),
        ];
        assert_eq!(room(&nested), (6500.0, Limit::Container));
        let first_version = [
            ("/proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/docker/abc\n0::/\n"),
            ("/sys/fs/cgroup/memory/memory.limit_in_bytes", "8000\n"),
            ("/sys/fs/cgroup/memory/memory.stat", "rss 1\ntotal_cache 5000\ntotal_rss 2000\n"),
        ];
        assert_eq!(room(&first_version), (6000.0, Limit::Container));
    }
}
