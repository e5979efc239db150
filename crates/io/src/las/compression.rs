//! LAZ's packing of the points. The decoder trusts the sizes that it reads, so they are checked first.

use std::io::Cursor;

use laz::{LasZipDecompressor, LazVlr, LazVlrBuilder, laszip::ChunkTable};

use super::container::{Container, POINT_SIZES, Record};
use crate::{
    error::{Fault, printable},
    scalar::{Encoding, Scalar},
};

/// Points unpacked at a time, so that a false count fails before it takes memory.
const BATCH: usize = 4096;
/// The first point format that is packed in layers, and how many each has without extra bytes.
const FIRST_LAYERED: usize = 6;
const LAYERS: [usize; 5] = [9, 10, 11, 10, 12];
/// The oldest compressor, and where a packing's description has the size of a chunk.
const UNCHUNKED: u8 = 1;
const CHUNK_SIZE: std::ops::Range<usize> = 12..16;

fn damaged(cause: impl ToString) -> Fault {
    Fault(format!("the compressed points are cut short or damaged: {}", printable(cause.to_string())))
}

pub(super) fn packing(file: &Container) -> Result<LazVlr, Fault> {
    let extra = file.point_size() - POINT_SIZES[file.point_format()];
    let builder = LazVlrBuilder::default().with_point_format(file.point_format() as u8, extra as u16);
    Ok(builder.map_err(|cause| Fault(cause.to_string()))?.build())
}

pub(super) fn describe(packing: &LazVlr) -> Record {
    let mut data = Vec::new();
    packing.write_to(&mut data).expect("memory takes any write");
    Record::new(LazVlr::USER_ID, LazVlr::RECORD_ID, data)
}

pub(super) fn pack(bytes: &mut Vec<u8>, points: &[u8], packing: LazVlr) -> Result<(), Fault> {
    let mut cursor = Cursor::new(bytes);
    cursor.set_position(cursor.get_ref().len() as u64);
    laz::compress_buffer(&mut cursor, points, packing).map_err(|cause| Fault(cause.to_string()))
}

pub(super) fn unpack(bytes: &[u8], start: usize, count: usize, file: &Container) -> Result<Vec<u8>, Fault> {
    let record = file.records.iter().find(|record| record.is(LazVlr::USER_ID, LazVlr::RECORD_ID));
    let record = record.ok_or_else(|| damaged("no record says how they are packed"))?;
    let mut description = record.data.clone();
    // Where there are no chunks their size may be 0, which makes the decoder look for a table of them.
    if let Some(size) = description.get_mut(CHUNK_SIZE).filter(|_| record.data[0] == UNCHUNKED) {
        size.copy_from_slice(&(u32::MAX - 1).to_le_bytes());
    }
    let found = LazVlr::from_buffer(&description).map_err(damaged)?;
    let items =
        |packing: &LazVlr| packing.items().iter().map(|item| (item.item_type(), item.size())).collect::<Vec<_>>();
    let (compressor, is_layered) = (record.data[0], file.point_format() >= FIRST_LAYERED);
    if items(&found) != items(&packing(file)?) || found.chunk_size() == 0 || is_layered != (compressor == 3) {
        return Err(damaged("their packing does not match the point format"));
    }
    let mut cursor = Cursor::new(bytes);
    cursor.set_position(start as u64);
    if compressor != UNCHUNKED {
        check_chunks(cursor.clone(), count, file, &found)?;
    }
    let unpack = || {
        let (mut decoder, mut points) = (LasZipDecompressor::new(cursor, found).map_err(damaged)?, Vec::new());
        for done in (0..count).step_by(BATCH) {
            points.resize((done + BATCH).min(count) * file.point_size(), 0);
            let fault = |_| damaged(format!("they end or go wrong after point {done} of {count}"));
            decoder.decompress_many(&mut points[done * file.point_size()..]).map_err(fault)?;
        }
        Ok(points)
    };
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(unpack))
        .unwrap_or_else(|_| Err(damaged("they cannot be decoded")))
}

fn check_chunks(cursor: Cursor<&[u8]>, count: usize, file: &Container, packing: &LazVlr) -> Result<(), Fault> {
    let (bytes, start) = (*cursor.get_ref(), cursor.position() as usize);
    let number = |scalar: Scalar, at: usize| {
        let found = bytes.get(at..).and_then(|rest| scalar.decode(rest, Encoding::LittleEndian));
        found.map(|found| found.0 as usize).ok_or_else(|| damaged(format!("byte {at} lies past the file's end")))
    };
    // A program that could not seek back has put the table's place at the very end.
    let table = Some(number(Scalar::I64, start)?).filter(|&table| table > start);
    let table = table.map_or_else(|| number(Scalar::I64, bytes.len() - 8), Ok)?;
    if table <= start || number(Scalar::U32, table.saturating_add(4))? > bytes.len() / file.point_size() {
        return Err(damaged("their table of chunks is missing"));
    }
    let chunks = ChunkTable::read_from(cursor, packing).map_err(damaged)?;
    let (mut at, mut points) = (start + 8, 0);
    for chunk in chunks.as_ref() {
        if points >= count {
            break;
        }
        if chunk.point_count == 0 {
            return Err(damaged("a chunk is empty"));
        }
        points = points.saturating_add(chunk.point_count as usize);
        if let Some(layers) = file.point_format().checked_sub(FIRST_LAYERED).map(|format| LAYERS[format]) {
            // A whole first point and a count, then each layer's size, then the layers.
            let (layers, sizes) =
                (layers + file.point_size() - POINT_SIZES[file.point_format()], at + file.point_size() + 4);
            at = (0..layers)
                .try_fold(sizes + 4 * layers, |end, layer| Ok(end + number(Scalar::U32, sizes + 4 * layer)?))?;
            number(Scalar::U8, at)?;
        }
    }
    if points < count {
        Err(damaged(format!("the header declares {count}, and the chunks hold fewer")))
    } else {
        Ok(())
    }
}
