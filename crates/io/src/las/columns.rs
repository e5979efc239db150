//! Where each value stands in a point's bytes.

use bstr::ByteSlice;

use super::container::{Container, POINT_SIZES, Record, at};
use crate::{
    error::{Fault, printable},
    scalar::Scalar::{self, *},
};

/// The record that describes extra bytes, and the size of one description in it.
const EXTRA_BYTES: (&str, u16) = ("LASF_Spec", 4);
const DESCRIPTION: usize = 192;
/// The types of extra bytes, from number 1.
const EXTRA_TYPES: [Scalar; 10] = [U8, I8, U16, I16, U32, I32, U64, I64, F32, F64];

pub(super) const COLOUR: [&str; 3] = ["red", "green", "blue"];
/// As CloudCompare names them.
pub(super) const NORMAL: [&str; 3] = ["NormalX", "NormalY", "NormalZ"];
/// Bits of a point's [`flags`].
const SYNTHETIC: u8 = 1;
const KEY_POINT: u8 = 2;
pub(super) const WITHHELD: u8 = 4;

#[derive(Clone)]
pub(super) struct Column {
    pub name: String,
    pub is_extra: bool,
    at: usize,
    scalar: Scalar,
    /// The lowest bit and the mask, if it shares a byte.
    bits: Option<(u8, u8)>,
    scale: f64,
    offset: f64,
    /// The stored number that stands for no value, which is NaN outside the file.
    no_data: Option<f64>,
}

impl Column {
    fn new(name: &str, at: usize, scalar: Scalar) -> Self {
        Self { name: name.into(), is_extra: false, at, scalar, bits: None, scale: 1.0, offset: 0.0, no_data: None }
    }

    fn bits(name: &str, at: usize, lowest: u8, count: u8) -> Self {
        Self { bits: Some((lowest, (1 << count) - 1)), ..Self::new(name, at, U8) }
    }

    pub fn axis(header: &[u8], axis: usize) -> Self {
        let [scale, offset] = [at::SCALES, at::OFFSETS].map(|at| F64.get(header, at + 8 * axis));
        Self { scale, offset, ..Self::new(["x", "y", "z"][axis], 4 * axis, I32) }
    }

    #[inline]
    pub fn get(&self, point: &[u8]) -> f64 {
        match self.bits {
            Some((lowest, mask)) => (point[self.at] >> lowest & mask).into(),
            None => match self.scalar.get(point, self.at) {
                stored if Some(stored) == self.no_data => f64::NAN,
                stored => stored * self.scale + self.offset,
            },
        }
    }

    #[inline]
    pub fn set(&self, point: &mut [u8], value: f64) {
        match self.bits {
            Some((lowest, mask)) => {
                point[self.at] = point[self.at] & !(mask << lowest) | (value as u8 & mask) << lowest
            }
            None => match (self.scalar.nearest((value - self.offset) / self.scale), self.no_data) {
                (_, Some(no_data)) if value.is_nan() => self.scalar.set(point, self.at, no_data),
                // A mean that falls on the marker would read as missing.
                (stored, Some(no_data)) if stored == no_data => {}
                (stored, _) => self.scalar.set(point, self.at, stored),
            },
        }
    }

    /// What `value` becomes here.
    pub fn stored(&self, value: f64) -> f64 {
        match self.bits {
            Some((_, mask)) => (value as u8 & mask).into(),
            None => self.scalar.nearest((value - self.offset) / self.scale) * self.scale + self.offset,
        }
    }

    pub fn step(&self) -> f64 {
        self.scale.abs()
    }
}

pub(super) fn flags(file: &Container) -> Column {
    let (lowest, count) = if file.point_format() < 6 { (5, 3) } else { (0, 6) };
    Column::bits("classification_flags", 15, lowest, count)
}

/// Marks the points that were not measured.
pub(super) fn mark_synthetic(file: &mut Container, is_new: impl Fn(usize) -> bool) {
    let (flags, size) = (flags(file), file.point_size());
    for (_, point) in file.points.chunks_exact_mut(size).enumerate().filter(|(number, _)| is_new(*number)) {
        flags.set(point, (flags.get(point) as u8 & !KEY_POINT | SYNTHETIC).into());
    }
}

/// All but the position and the waveform.
pub(super) fn columns(file: &Container) -> Vec<Column> {
    let (format, new, bits) = (file.point_format(), Column::new, Column::bits);
    let mut columns = vec![new("intensity", 12, U16), new("user_data", 17, U8)];
    columns.extend(if format < 6 {
        [
            bits("return_number", 14, 0, 3),
            bits("number_of_returns", 14, 3, 3),
            bits("classification", 15, 0, 5),
            flags(file),
            bits("scan_flags", 14, 6, 2),
            new("scan_angle", 16, I8),
            new("point_source_id", 18, U16),
        ]
    } else {
        [
            bits("return_number", 14, 0, 4),
            bits("number_of_returns", 14, 4, 4),
            new("classification", 16, U8),
            flags(file),
            bits("scan_flags", 15, 6, 2),
            Column { scale: 0.006, ..new("scan_angle", 18, I16) },
            new("point_source_id", 20, U16),
        ]
    });
    let (time, colour) = match format {
        0 => (None, None),
        2 => (None, Some(20)),
        1 | 4 => (Some(20), None),
        3 | 5 => (Some(20), Some(28)),
        6 | 9 => (Some(22), None),
        _ => (Some(22), Some(30)),
    };
    columns.extend(time.map(|at| new("gps_time", at, F64)));
    columns.extend(
        colour.into_iter().flat_map(|at| (0..3).map(move |channel| new(COLOUR[channel], at + 2 * channel, U16))),
    );
    columns.extend(matches!(format, 8 | 10).then(|| new("nir", 36, U16)));
    columns.extend(extra_columns(file).0);
    columns
}

fn is_description(record: &Record) -> bool {
    record.is(EXTRA_BYTES.0, EXTRA_BYTES.1)
}

/// The descriptions of extra bytes. TerraScan spreads them over several records; others repeat a record.
fn descriptions(file: &Container) -> Vec<&[u8; DESCRIPTION]> {
    let mut entries = Vec::new();
    for record in file.records.iter().chain(&file.late_records).filter(|record| is_description(record)) {
        let more = record.data.as_chunks::<DESCRIPTION>().0;
        if entries.is_empty() || lay_out(file, &entries).1 < file.point_size() && more.first() != Some(entries[0]) {
            entries.extend(more);
        }
    }
    entries
}

/// The extra bytes that are described, and where the description ends.
pub(super) fn extra_columns(file: &Container) -> (Vec<Column>, usize) {
    lay_out(file, &descriptions(file))
}

fn lay_out(file: &Container, entries: &[&[u8; DESCRIPTION]]) -> (Vec<Column>, usize) {
    let (mut columns, mut at) = (Vec::new(), POINT_SIZES[file.point_format()]);
    for &entry in entries {
        let (name, options) = (printable(entry[4..36].split_str("\0").next().unwrap_or_default()), entry[3]);
        let Some(kind) = usize::from(entry[2]).checked_sub(1) else {
            at += usize::from(options);
            continue;
        };
        // Types past the tenth are pairs and triples.
        let (scalar, count) = (EXTRA_TYPES[kind % 10], (kind / 10).min(2) + 1);
        for part in 0..count {
            let option = |bit: u8, at: usize, unset: f64| {
                if options >> bit & 1 == 1 { F64.get(entry, at + 8 * part) } else { unset }
            };
            let name = if count > 1 { format!("{name}{part}") } else { name.clone() };
            // The marker is stored in the widest type of its kind.
            let widest = match scalar {
                F32 | F64 => F64,
                U8 | U16 | U32 | U64 => U64,
                _ => I64,
            };
            let column = Column {
                no_data: (options & 1 == 1).then(|| scalar.narrow(widest.get(entry, 40 + 8 * part))),
                is_extra: true,
                scale: option(3, 112, 1.0),
                offset: option(4, 136, 0.0),
                ..Column::new(&name, at, scalar)
            };
            at += scalar.size();
            columns.extend((at <= file.point_size()).then_some(column));
        }
    }
    (columns, at)
}

/// Makes room at the end of each point for more values, which start as zero.
pub(super) fn add_columns(file: &mut Container, added: &[(&str, Scalar)]) -> Result<Vec<Column>, Fault> {
    let (old_size, described) = (file.point_size(), extra_columns(file).1);
    let size = old_size + added.iter().map(|column| column.1.size()).sum::<usize>();
    if added.is_empty() {
        return Ok(Vec::new());
    }
    if described > old_size || size > u16::MAX.into() {
        return Err(Fault(
            "its points have no room for more values, or their extra bytes are described wrongly".into(),
        ));
    }
    let describe = |name: &str, kind: usize, options: usize| {
        let (mut entry, name) = ([0; DESCRIPTION], &name[..name.floor_char_boundary(32)]);
        entry[2..4].copy_from_slice(&[kind as u8, options as u8]);
        entry[4..][..name.len()].copy_from_slice(name.as_bytes());
        entry
    };
    let unknown =
        (described..old_size).step_by(255).map(|at| describe(&format!("unknown{at}"), 0, (old_size - at).min(255)));
    let kind = |scalar: Scalar| 1 + EXTRA_TYPES.iter().take_while(|&&other| other != scalar).count();
    let new = unknown.chain(added.iter().map(|&(name, scalar)| describe(name, kind(scalar), 0)));
    let mut entries = Some(descriptions(file).into_iter().copied().chain(new).flatten().collect::<Vec<u8>>());
    // All go into the first record, which is the only one that most programs read.
    for records in [&mut file.records, &mut file.late_records] {
        records.retain_mut(|record| !is_description(record) || entries.take().map(|all| record.data = all).is_some());
    }
    file.records.extend(entries.map(|all| Record::new(EXTRA_BYTES.0, EXTRA_BYTES.1, all)));
    let mut points = vec![0; file.points.len() / old_size * size];
    for (new, old) in points.chunks_exact_mut(size).zip(file.points.chunks_exact(old_size)) {
        new[..old_size].copy_from_slice(old);
    }
    file.points = points;
    U16.set(&mut file.header, at::POINT_SIZE, size as f64);
    let mut columns = extra_columns(file).0;
    Ok(columns.split_off(columns.len() - added.len()))
}
