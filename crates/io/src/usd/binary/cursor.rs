//! Plain and compressed numbers. Whole numbers are compressed as steps of four sizes, then by LZ4.

use foldhash::HashMap;

use crate::{error::Fault, limits};

/// LZ4 makes nothing smaller by more than this.
const BEST_RATIO: usize = 255;
/// Less memory than this is taken without asking.
const TRIFLE: usize = 1 << 20;

#[cold]
pub(super) fn damaged(what: &str) -> Fault {
    Fault(format!("the file is damaged: {what}"))
}

pub(super) fn check_room(count: usize, bytes_each: usize) -> Result<(), Fault> {
    let bytes = count.saturating_mul(bytes_each);
    if bytes < TRIFLE { Ok(()) } else { limits::check_bytes(bytes as u64) }
}

pub(super) struct Cursor<'a> {
    pub file: &'a [u8],
    pub at: usize,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub fn take(&mut self, count: usize, size: usize) -> Result<&'a [u8], Fault> {
        let bytes = self.file.get(self.at..).and_then(|rest| rest.get(..count.checked_mul(size)?));
        let bytes = bytes.ok_or_else(|| Fault("the file is cut short, or declares more than it holds".into()))?;
        self.at += bytes.len();
        Ok(bytes)
    }

    #[inline]
    pub fn bytes<const N: usize>(&mut self) -> Result<[u8; N], Fault> {
        Ok(self.take(N, 1)?.as_chunks().0[0])
    }

    pub fn index(&mut self) -> Result<u32, Fault> {
        self.bytes().map(u32::from_le_bytes)
    }

    pub fn count(&mut self) -> Result<usize, Fault> {
        self.bytes().map(|raw| u64::from_le_bytes(raw) as usize)
    }

    pub fn indices(&mut self, count: usize) -> Result<impl Iterator<Item = u32> + use<'a>, Fault> {
        Ok(self.take(count, 4)?.as_chunks().0.iter().map(|&raw| u32::from_le_bytes(raw)))
    }

    /// A compressed block that unpacks to between `least` and `most` bytes.
    pub fn block(&mut self, least: usize, most: usize) -> Result<Vec<u8>, Fault> {
        let size = self.count()?;
        let mut packed = Cursor { file: self.take(size, 1)?, at: 0 };
        let most = most.min(size * BEST_RATIO);
        check_room(most, 1)?;
        let (mut bytes, mut filled, [chunks]) = (vec![0; most], 0, packed.bytes()?);
        for _ in 0..chunks.max(1) {
            let length = if chunks == 0 { size - 1 } else { packed.index()? as usize };
            filled += lz4_flex::block::decompress_into(packed.take(length, 1)?, &mut bytes[filled..])
                .map_err(|_| damaged("compressed data cannot be unpacked"))?;
        }
        bytes.truncate(filled);
        if filled < least { Err(damaged("compressed data holds less than it declares")) } else { Ok(bytes) }
    }

    /// Compressed whole numbers of `N` bytes each.
    pub fn integers<const N: usize>(&mut self, count: usize) -> Result<Vec<[u8; N]>, Fault> {
        let start = if count == 0 { 0 } else { N + count.div_ceil(4) };
        let coded = self.block(start, start.saturating_add(count.saturating_mul(N)))?;
        check_room(count, N)?;
        let signed = |bytes: &[u8]| {
            let (top, rest) = bytes.split_last().unwrap_or((&0, &[]));
            rest.iter().rfold(i64::from(*top as i8), |sum, &byte| sum << 8 | i64::from(byte))
        };
        let (common, mut steps) = (signed(&coded[..N.min(start)]), Cursor { file: &coded, at: start });
        let (mut integers, mut value) = (Vec::with_capacity(count), 0i64);
        for at in 0..count {
            value = value.wrapping_add(match coded[N + at / 4] >> (at % 4 * 2) & 3 {
                0 => common,
                size => signed(steps.take(N >> (3 - size), 1)?),
            });
            integers.push(value.to_le_bytes().as_chunks().0[0]);
        }
        Ok(integers)
    }

    pub fn compressed_indices(&mut self, count: usize) -> Result<Vec<u32>, Fault> {
        Ok(self.integers(count)?.into_iter().map(u32::from_le_bytes).collect())
    }
}

pub(super) fn put_count(file: &mut Vec<u8>, count: usize) {
    file.extend((count as u64).to_le_bytes());
}

pub(super) fn put_block(file: &mut Vec<u8>, bytes: &[u8]) {
    let packed = lz4_flex::block::compress(bytes);
    put_count(file, packed.len() + 1);
    file.push(0);
    file.extend(packed);
}

pub(super) fn put_integers(file: &mut Vec<u8>, integers: impl ExactSizeIterator<Item = u32> + Clone) {
    let count = integers.len();
    let steps = integers.scan(0, |last, value| Some(value.wrapping_sub(std::mem::replace(last, value)) as i32));
    let mut tally = HashMap::<i32, u32>::default();
    steps.clone().take(4096).for_each(|step| *tally.entry(step).or_default() += 1);
    let Some((common, _)) = tally.into_iter().max_by_key(|&(step, count)| (count, step)) else {
        return put_block(file, &[]);
    };
    let mut coded = common.to_le_bytes().to_vec();
    coded.resize(4 + count.div_ceil(4), 0);
    for (at, step) in steps.enumerate().filter(|&(_, step)| step != common) {
        let size = 1 + u8::from(i8::try_from(step).is_err()) + u8::from(i16::try_from(step).is_err());
        coded[4 + at / 4] |= size << (at % 4 * 2);
        coded.extend_from_slice(&step.to_le_bytes()[..1 << (size - 1)]);
    }
    put_block(file, &coded);
}
