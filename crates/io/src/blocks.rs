//! Reading and writing a block of rows on each thread.
//!
//! Outside a [`Context`](scanmend_geometry::Context) it all runs on the caller's thread, since rayon's global pool
//! would hang a forked child.

use std::ops::Range;

use rayon::prelude::*;

use crate::text::next_line;

/// About what a block has, of rows or of a text's bytes.
pub(crate) const ROWS: usize = 1 << 13;
pub(crate) const BYTES: usize = 32 * ROWS;
const BLOCKS_PER_THREAD: usize = 8;

fn is_in_pool() -> bool {
    rayon::current_thread_index().is_some()
}

/// How many blocks are worked on before their results are joined. It bounds the memory that those take.
pub(crate) fn at_once() -> usize {
    BLOCKS_PER_THREAD * if is_in_pool() { rayon::current_num_threads() } else { 1 }
}

pub(crate) fn map<T: Send, R: Send>(items: impl IntoIterator<Item = T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let items = Vec::from_iter(items);
    match is_in_pool() {
        true => items.into_par_iter().with_max_len(1).map(&work).collect(),
        false => items.into_iter().map(work).collect(),
    }
}

pub(crate) fn of_rows(count: usize) -> Vec<Range<usize>> {
    (0..count).step_by(ROWS).map(|first| first..count.min(first + ROWS)).collect()
}

/// The text from `start` on. Each block but the last ends with a line that has no backslash, and so does not go on.
pub(crate) fn of_lines(text: &[u8], mut start: usize) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let mut line = next_line(text, text.len().min(start + BYTES));
        let mut end = next_line(text, line);
        while text[line..end].contains(&b'\\') {
            (line, end) = (end, next_line(text, end));
        }
        (start < end).then(|| std::mem::replace(&mut start, end)..end)
    })
}

/// Appends the `parts`, one after another.
pub(crate) fn append<'a, T: Copy + Default + Send + Sync + 'a>(
    all: &mut Vec<T>,
    parts: impl IntoIterator<Item = &'a (impl AsRef<[T]> + ?Sized + 'a)>,
) {
    let parts: Vec<&[T]> = parts.into_iter().map(AsRef::as_ref).collect();
    if parts.len() < 2 || !is_in_pool() {
        return parts.into_iter().for_each(|part| all.extend_from_slice(part));
    }
    // Most of the time goes on the first touch of fresh pages.
    let start = all.len();
    all.par_extend(rayon::iter::repeat_n(T::default(), parts.iter().map(|part| part.len()).sum()));
    let mut room = &mut all[start..];
    let placed = parts.into_iter().map(|part| (room.split_off_mut(..part.len()).expect("the sizes add up"), part));
    map(placed, |(room, part)| room.copy_from_slice(part));
}

/// Appends what `write` gives for each of the `blocks`.
pub(crate) fn write<T: Sync>(output: &mut Vec<u8>, blocks: &[T], write: impl Fn(&T) -> Vec<u8> + Sync) {
    blocks.chunks(at_once()).for_each(|blocks| append(output, &map(blocks, &write)));
}

/// Appends what `write` does for each of so many rows.
pub(crate) fn write_rows(output: &mut Vec<u8>, count: usize, row: impl Fn(&mut Vec<u8>, usize) + Sync) {
    write(output, &of_rows(count), |rows| {
        let mut output = Vec::with_capacity(BYTES);
        rows.clone().for_each(|index| row(&mut output, index));
        output
    });
}
