//! Feeds damaged files to every reader and writer, under caps on memory and time. It needs a Unix shell.
//!
//! `cargo run --release -p scanmend-io --example mutate COUNT [FIRST]` tries the inputs with those
//! numbers, and saves each that fails in the temporary folder.

#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../tests/samples/mod.rs"]
mod samples;

use std::{
    env, fs,
    io::{Seek, Write},
    path::Path,
    process::{Command, ExitCode},
    thread::sleep,
    time::{Duration, Instant},
};

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use samples::{COMPRESSED, IMAGES, SHAPES, Sample};

const MOST_KILOBYTES: u32 = 1_000_000;
const MOST_TIME: Duration = Duration::from_secs(5);
const MOST_FAULTS: usize = 30;

/// Formats that other crates decode are slow to set up, and get fewer inputs.
fn sound_samples() -> Vec<Sample> {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let share = |name| if matches!(name, "a.laz" | "a.e57" | "a.png" | "a.tif") { 8 } else { 100 };
    let names =
        SHAPES.into_iter().chain(IMAGES).chain(COMPRESSED).flat_map(|name| std::iter::repeat_n(name, share(name)));
    names.map(|name| samples::sample(name, &mut random)).collect()
}

fn input(number: u64, sound: &[Sample]) -> (&'static str, Vec<u8>, ChaCha8Rng) {
    let mut random = ChaCha8Rng::seed_from_u64(number);
    let sample = &sound[random.random_range(0..sound.len())];
    (sample.name, samples::damaged(sample, &mut random), random)
}

/// Notes each input's number in `progress` before it tries it.
fn work(first: u64, end: u64, progress: &Path) {
    let (sound, mut progress, mut accepted) = (sound_samples(), fs::File::create(progress).unwrap(), 0);
    for number in first..end {
        progress.rewind().and_then(|()| progress.write_all(&number.to_le_bytes())).unwrap();
        let (name, bytes, mut random) = input(number, &sound);
        accepted += u64::from(samples::exercise(name, &bytes, &mut random));
    }
    println!("inputs {first} to {end}: {accepted} were read, and the rest refused");
}

/// The number of the input on which a worker died or hung.
fn first_fault(first: u64, end: u64) -> Option<u64> {
    let progress = tempfile::NamedTempFile::new().unwrap();
    let mut line = Command::new("sh");
    line.args(["-c", &format!("ulimit -v {MOST_KILOBYTES} && exec \"$0\" \"$@\"")]).arg(env::current_exe().unwrap());
    let mut worker = line.args([(end - first).to_string(), first.to_string()]).arg(progress.path()).spawn().unwrap();
    let current = || fs::read(&progress).unwrap().try_into().map_or(first, u64::from_le_bytes);
    let mut latest = (first, Instant::now());
    loop {
        sleep(Duration::from_millis(100));
        match worker.try_wait().unwrap() {
            Some(status) => return (!status.success()).then(current),
            None if current() != latest.0 => latest = (current(), Instant::now()),
            None if latest.1.elapsed() > MOST_TIME => worker.kill().unwrap(),
            None => {}
        }
    }
}

fn main() -> ExitCode {
    let number = |place: usize, otherwise: u64| env::args().nth(place).map_or(otherwise, |text| text.parse().unwrap());
    let (count, mut first) = (number(1, 1_000_000), number(2, 0));
    let end = first + count;
    if let Some(progress) = env::args_os().nth(3) {
        work(first, end, progress.as_ref());
        return ExitCode::SUCCESS;
    }
    let (sound, mut faults) = (sound_samples(), 0);
    while faults < MOST_FAULTS
        && let Some(number) = first_fault(first, end)
    {
        let (name, bytes, _) = input(number, &sound);
        let path = env::temp_dir().join(format!("scanmend-fault-{number}-{name}"));
        fs::write(&path, bytes).unwrap();
        println!("input {number} failed: {}", path.display());
        (first, faults) = (number + 1, faults + 1);
    }
    println!("{faults} faults");
    ExitCode::from(u8::from(faults > 0))
}
