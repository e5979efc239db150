//! The pixels of one page, from its strips or tiles.
//!
//! The `tiff` crate reads the tags. Its own decoder knows neither masks nor chunks that are left out,
//! and needs a C library for ZSTD.

use std::io::Read;

use tiff::{
    decoder::ChunkType,
    tags::{ByteOrder, Tag},
};

use super::{Reader, fault};
use crate::{
    depth::check_size,
    error::Fault,
    limits,
    scalar::{Encoding, Scalar, Scalar::*},
};

const ZSTD: u16 = 50000;
/// Predictors: differences of whole samples, and of the bytes of floats.
const HORIZONTAL: u16 = 2;
const FLOATING: u16 = 3;

pub(super) struct Page {
    pub size: [usize; 2],
    pub channels: usize,
    pub bits: usize,
    /// The type that holds its samples, if they are numbers of whole bytes.
    pub scalar: Option<Scalar>,
    is_planar: bool,
    encoding: Encoding,
    compression: u16,
    predictor: u16,
    chunk_size: [usize; 2],
    /// Each one's offset and byte count: row by row, and then plane by plane.
    chunks: Vec<(u64, u64)>,
}

impl Page {
    /// The page that `reader` is at.
    pub fn new(reader: &mut Reader) -> Result<Self, Fault> {
        let ((width, height), (chunk_width, chunk_height)) =
            (reader.dimensions().map_err(fault)?, reader.chunk_dimensions());
        let [offsets, counts] = match reader.get_chunk_type() {
            ChunkType::Strip => [Tag::StripOffsets, Tag::StripByteCounts],
            ChunkType::Tile => [Tag::TileOffsets, Tag::TileByteCounts],
        }
        .map(|tag| reader.get_tag_u64_vec(tag).map_err(fault));
        let encoding = match reader.byte_order() {
            ByteOrder::LittleEndian => Encoding::LittleEndian,
            ByteOrder::BigEndian => Encoding::BigEndian,
        };
        // All of these are 1 unless the file says otherwise.
        let mut first = |tag: Tag| -> Result<u16, Fault> {
            Ok(reader.find_tag_unsigned_vec(tag).map_err(fault)?.and_then(|all| all.first().copied()).unwrap_or(1))
        };
        let (bits, format) = (usize::from(first(Tag::BitsPerSample)?), first(Tag::SampleFormat)?);
        let types: &[Scalar] = match format {
            1 | 4 => &[U8, U16, U32, U64],
            2 => &[I8, I16, I32, I64],
            3 => &[F32, F64],
            _ => &[],
        };
        let held_bits = if (format, bits) == (3, 16) { 32 } else { bits };
        Ok(Self {
            size: [width as usize, height as usize],
            channels: first(Tag::SamplesPerPixel)?.into(),
            bits,
            scalar: types.iter().copied().find(|scalar| 8 * scalar.size() == held_bits),
            is_planar: first(Tag::PlanarConfiguration)? == 2,
            encoding,
            compression: first(Tag::Compression)?,
            predictor: first(Tag::Predictor)?,
            chunk_size: [chunk_width as usize, chunk_height as usize],
            chunks: offsets?.into_iter().zip(counts?).collect(),
        })
    }

    /// All channels of each pixel, row by row. Chunks that the file leaves out are `missing`.
    pub fn values(&self, bytes: &[u8], missing: f64) -> Result<Vec<f64>, Fault> {
        let ([width, height], [chunk_width, chunk_height]) = (self.size, self.chunk_size);
        let (is_left_out, pixel_bytes) =
            (|chunk: &(u64, u64)| chunk.0 == 0 || chunk.1 == 0, self.channels * self.bits / 8);
        // These can be far smaller than their pixels.
        if self.compression == ZSTD || self.chunks.iter().any(is_left_out) {
            limits::check_pixels(width as u64 * height as u64, pixel_bytes + 8 * self.channels + 4)?;
        } else {
            check_size(bytes, width as u64, height as u64, pixel_bytes, self.channels)?;
        }
        let (across, down) = (width.div_ceil(chunk_width), height.div_ceil(chunk_height));
        let together = if self.is_planar { 1 } else { self.channels };
        let row_bytes = (chunk_width * together * self.bits).div_ceil(8);
        limits::check_bytes((row_bytes as u64).saturating_mul(chunk_height.min(height) as u64))?;

        let (mut values, mut samples) = (vec![missing; width * height * self.channels], Vec::new());
        for (number, &(offset, count)) in self.chunks.iter().enumerate().filter(|(_, chunk)| !is_left_out(chunk)) {
            let (left, top) = (number % across * chunk_width, number / across % down * chunk_height);
            let (plane, size) = (number / (across * down), row_bytes * chunk_height.min(height - top));
            // Some programs give a wrong count for pixels that are not packed.
            let count = if self.compression == 1 { size } else { count as usize };
            let packed = bytes.get(offset as usize..).and_then(|rest| rest.get(..count));
            let packed = packed.ok_or_else(|| fault(std::io::Error::from(std::io::ErrorKind::UnexpectedEof).into()))?;
            for (y, row) in (top..).zip(unpack(self.compression, packed, size)?.chunks_exact_mut(row_bytes)) {
                self.read_row(row, together, &mut samples);
                let pixels = values[y * width * self.channels..].chunks_exact_mut(self.channels).take(width).skip(left);
                for (pixel, samples) in pixels.zip(samples.chunks_exact(together).take(chunk_width)) {
                    pixel[plane..][..together].copy_from_slice(samples);
                }
            }
        }
        Ok(values)
    }

    /// `together` is how many channels a pixel has in this row.
    fn read_row(&self, row: &mut [u8], together: usize, samples: &mut Vec<f64>) {
        samples.clear();
        let Some(scalar) = self.scalar else {
            return samples.extend(row.iter().flat_map(|byte| (0..8).rev().map(move |bit| f64::from(byte >> bit & 1))));
        };
        let (size, count) = (self.bits / 8, row.len() * 8 / self.bits);
        if self.predictor == FLOATING {
            (together..row.len()).for_each(|at| row[at] = row[at].wrapping_add(row[at - together]));
        }
        let mut before = [0u64; 4];
        samples.extend((0..count).map(|sample| {
            // From the most significant on.
            let byte = |k: usize| match self.encoding {
                _ if self.predictor == FLOATING => row[k * count + sample],
                Encoding::BigEndian => row[sample * size + k],
                _ => row[sample * size + size - 1 - k],
            };
            let mut raw = (0..size).fold(0, |raw, k| raw << 8 | u64::from(byte(k)));
            if self.predictor == HORIZONTAL {
                raw = raw.wrapping_add(before[sample % together]);
                before[sample % together] = raw;
            }
            if size < scalar.size() {
                half::f16::from_bits(raw as u16).to_f64()
            } else {
                scalar.get(&raw.to_le_bytes(), 0)
            }
        }));
    }
}

/// The first `size` bytes of a chunk.
fn unpack(compression: u16, packed: &[u8], size: usize) -> Result<Vec<u8>, Fault> {
    // Damage shows as too few bytes.
    let read = |decoder: &mut dyn Read| {
        let mut data = Vec::new();
        decoder.take(size as u64).read_to_end(&mut data).map(|_| data).unwrap_or_default()
    };
    let mut data = match compression {
        1 => packed.to_vec(),
        5 => lzw(packed, size),
        8 | 32946 => read(&mut flate2::bufread::ZlibDecoder::new(packed)),
        32773 => pack_bits(packed),
        ZSTD => ruzstd::decoding::StreamingDecoder::new(packed).map(|mut it| read(&mut it)).unwrap_or_default(),
        _ => {
            return Err(Fault(format!(
                "compression {compression} is unsupported; save the TIFF uncompressed, or with LZW, Deflate or ZSTD"
            )));
        }
    };
    if data.len() < size {
        return Err(Fault("the TIFF is damaged or cut short: a strip or tile lacks some of its pixels".into()));
    }
    data.truncate(size);
    Ok(data)
}

fn lzw(mut packed: &[u8], size: usize) -> Vec<u8> {
    let mut decoder = weezl::decode::Decoder::with_tiff_size_switch(weezl::BitOrder::Msb, 8);
    let (mut data, mut buffer) = (Vec::new(), [0; 1 << 14]);
    while data.len() < size {
        let step = decoder.decode_bytes(packed, &mut buffer);
        packed = &packed[step.consumed_in..];
        data.extend_from_slice(&buffer[..step.consumed_out]);
        if step.status.is_err() || step.consumed_in + step.consumed_out == 0 {
            break;
        }
    }
    data
}

fn pack_bits(mut packed: &[u8]) -> Vec<u8> {
    let mut data = Vec::new();
    while let Some(&code) = packed.split_off_first() {
        match usize::from(code) {
            code @ 0..128 => data.extend_from_slice(packed.split_off(..=code).unwrap_or_default()),
            128 => {}
            code => data
                .extend(packed.split_off_first().into_iter().flat_map(|&byte| std::iter::repeat_n(byte, 257 - code))),
        }
    }
    data
}
