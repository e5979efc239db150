//! A LAS or LAZ file taken apart: header, records of metadata, and the points unpacked.

use super::compression;
use crate::{error::Fault, limits, scalar::Scalar};

/// Places in the header.
pub(super) mod at {
    pub const ENCODING: usize = 6;
    pub const MINOR_VERSION: usize = 25;
    pub const CREATION_DAY: usize = 90;
    pub const CREATION_YEAR: usize = 92;
    pub const HEADER_SIZE: usize = 94;
    pub const POINTS_START: usize = 96;
    pub const RECORD_COUNT: usize = 100;
    pub const POINT_FORMAT: usize = 104;
    pub const POINT_SIZE: usize = 105;
    pub const SHORT_COUNTS: usize = 107;
    pub const SCALES: usize = 131;
    pub const OFFSETS: usize = 155;
    pub const BOUNDS: usize = 179;
    pub const WAVEFORM_START: usize = 227;
    pub const LATE_START: usize = 235;
    pub const LATE_COUNT: usize = 243;
    pub const LONG_COUNTS: usize = 247;
}

/// The size of the header from version 1.4 on, and before 1.3.
pub(super) const LONG_HEADER: usize = 375;
const SHORT_HEADER: usize = 227;
/// The size of a point in each format, without extra bytes.
pub(super) const POINT_SIZES: [usize; 11] = [20, 28, 26, 34, 57, 63, 30, 36, 38, 59, 67];
const COMPRESSED: u8 = 0x80;
/// What stands before the data of a record that comes before the points.
const RECORD_HEAD: usize = 54;

/// A variable-length record.
#[derive(Clone)]
pub(super) struct Record {
    head: Vec<u8>,
    pub data: Vec<u8>,
}

impl Record {
    pub fn new(user: &str, number: u16, data: Vec<u8>) -> Self {
        let mut head = vec![0; RECORD_HEAD];
        head[2..][..user.len()].copy_from_slice(user.as_bytes());
        Scalar::U16.set(&mut head, 18, number.into());
        Self { head, data }
    }

    pub fn is_from(&self, user: &str) -> bool {
        self.head[2..18].split(|&byte| byte == 0).next() == Some(user.as_bytes())
    }

    pub fn is(&self, user: &str, number: u16) -> bool {
        self.is_from(user) && Scalar::U16.get(&self.head, 18) == f64::from(number)
    }

    /// `length` is the type of its size: short before the points, and long after them.
    fn read(rest: &mut &[u8], length: Scalar) -> Result<Self, Fault> {
        let mut read = || {
            let head = rest.split_off(..52 + length.size())?.to_vec();
            Some(Self { data: rest.split_off(..length.get(&head, 20) as usize)?.to_vec(), head })
        };
        read().ok_or_else(|| Fault("the file is cut short or damaged: a record of metadata does not fit".into()))
    }

    fn write(&self, bytes: &mut Vec<u8>, length: Scalar) -> Result<(), Fault> {
        let (start, size) = (bytes.len(), self.data.len() as f64);
        bytes.extend(self.head.iter().chain(&self.data));
        length.set(bytes, start + 20, size);
        (length.narrow(size) == size).then_some(()).ok_or_else(|| Fault("LAS has no room for so much metadata".into()))
    }
}

#[derive(Clone, Default)]
pub(super) struct Container {
    pub header: Vec<u8>,
    pub records: Vec<Record>,
    /// What stands between the records and the points.
    pub gap: Vec<u8>,
    pub points: Vec<u8>,
    pub late_records: Vec<Record>,
}

impl Container {
    pub fn point_format(&self) -> usize {
        usize::from(self.header[at::POINT_FORMAT] & 0x3f)
    }

    pub fn point_size(&self) -> usize {
        Scalar::U16.get(&self.header, at::POINT_SIZE) as usize
    }

    pub fn is_compressed(&self) -> bool {
        self.header[at::POINT_FORMAT] & COMPRESSED != 0
    }

    pub fn is_long(&self) -> bool {
        self.header[at::MINOR_VERSION] >= 4 && self.header.len() >= LONG_HEADER
    }

    fn waveform_start(&self) -> usize {
        let has_place = self.header[at::MINOR_VERSION] >= 3 && self.header.len() >= at::LATE_START;
        if has_place { Scalar::U64.get(&self.header, at::WAVEFORM_START) as usize } else { 0 }
    }

    pub fn read(bytes: &[u8]) -> Result<Self, Fault> {
        if !bytes.starts_with(b"LASF") {
            return Err(Fault("byte 0: not a LAS or LAZ file, as it does not start with \"LASF\"".into()));
        }
        let cut_short = || Fault("the file is cut short or damaged: it ends within its header".into());
        let number = |scalar: Scalar, at: usize| scalar.get(bytes, at) as usize;
        bytes.get(..SHORT_HEADER).ok_or_else(cut_short)?;
        let (size, start) = (number(Scalar::U16, at::HEADER_SIZE), number(Scalar::U32, at::POINTS_START));
        let mut rest = bytes.get(size..start).filter(|_| size >= SHORT_HEADER).ok_or_else(cut_short)?;
        let mut file = Self { header: bytes[..size].to_vec(), ..Self::default() };
        for _ in 0..number(Scalar::U32, at::RECORD_COUNT) {
            // Some programs count a record that they then do not write.
            if rest.len() < RECORD_HEAD {
                break;
            }
            file.records.push(Record::read(&mut rest, Scalar::U16)?);
        }
        file.gap = rest.to_vec();
        let (format, point_size) = (file.point_format(), file.point_size());
        if POINT_SIZES.get(format).is_none_or(|&least| point_size < least) {
            return Err(Fault(format!(
                "byte {}: there is no point format {format} of {point_size} bytes",
                at::POINT_FORMAT
            )));
        }
        let long_count = if file.is_long() { number(Scalar::U64, at::LONG_COUNTS) } else { 0 };
        let count = if long_count > 0 { long_count } else { number(Scalar::U32, at::SHORT_COUNTS) };
        let (late_start, late_count) = match file.is_long() {
            true => (number(Scalar::U64, at::LATE_START), number(Scalar::U32, at::LATE_COUNT)),
            false => (file.waveform_start(), usize::from(file.waveform_start() > 0)),
        };
        if !file.is_compressed() && count.saturating_mul(point_size) > bytes.len() - start {
            let room = (bytes.len() - start) / point_size;
            return Err(Fault(format!(
                "byte {start}: the header declares {count} points, but there is room for {room}; the file is cut short"
            )));
        }
        let end =
            [late_start, file.waveform_start()].into_iter().filter(|&at| at > start).fold(bytes.len(), usize::min);
        let spare = (end - start).saturating_sub(count.saturating_mul(point_size));
        if !file.is_compressed() && spare >= point_size && bytes[end - spare..end].iter().any(|&byte| byte != 0) {
            let found = (end - start) / point_size;
            return Err(Fault(format!(
                "byte {start}: the header declares {count} points, but {found} follow; its count is wrong"
            )));
        }
        limits::check_vertices(count as u64, point_size + 24)?;
        file.points = match file.is_compressed() {
            true => compression::unpack(bytes, start, count, &file)?,
            false => bytes[start..][..count * point_size].to_vec(),
        };
        let mut rest = bytes.get(late_start..).filter(|_| late_start >= start).unwrap_or_default();
        for _ in 0..late_count {
            if rest.is_empty() && file.is_long() && late_start <= bytes.len() {
                break;
            }
            file.late_records.push(Record::read(&mut rest, Scalar::U64)?);
        }
        Ok(file)
    }

    pub fn write(mut self, compresses: bool) -> Result<Vec<u8>, Fault> {
        self.records.retain(|record| !record.is(laz::LazVlr::USER_ID, laz::LazVlr::RECORD_ID));
        let packing = compresses.then(|| compression::packing(&self)).transpose()?;
        self.records.extend(packing.as_ref().map(compression::describe));
        let mut bytes = self.header.clone();
        bytes[at::POINT_FORMAT] = self.point_format() as u8 | if compresses { COMPRESSED } else { 0 };
        self.records.iter().try_for_each(|record| record.write(&mut bytes, Scalar::U16))?;
        bytes.extend(&self.gap);
        let points_start = bytes.len() as f64;
        Scalar::U32.set(&mut bytes, at::POINTS_START, points_start);
        Scalar::U32.set(&mut bytes, at::RECORD_COUNT, self.records.len() as f64);
        match packing {
            Some(packing) => compression::pack(&mut bytes, &self.points, packing)?,
            None => bytes.extend(&self.points),
        }
        if self.is_long() {
            let start = if self.late_records.is_empty() { 0.0 } else { bytes.len() as f64 };
            Scalar::U64.set(&mut bytes, at::LATE_START, start);
            Scalar::U32.set(&mut bytes, at::LATE_COUNT, self.late_records.len() as f64);
        }
        for record in &self.late_records {
            let start = bytes.len() as f64;
            if self.waveform_start() > 0 && (!self.is_long() || record.is("LASF_Spec", u16::MAX)) {
                Scalar::U64.set(&mut bytes, at::WAVEFORM_START, start);
            }
            record.write(&mut bytes, Scalar::U64)?;
        }
        Ok(bytes)
    }
}
