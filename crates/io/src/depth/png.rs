//! PNG in 8 or 16 bits of grey.

use std::io::Cursor;

use png::{BitDepth, ColorType, DecodingError};

use super::{Decoded, Holes, Samples, check_size};
use crate::{
    error::{Fault, printable},
    scalar::{Encoding, Scalar},
};

const SIGNATURE_BYTES: usize = 8;
/// Chunks that hold the pixels, or that an encoder makes anew.
const PIXEL_CHUNKS: &[&[u8]] = &[b"IHDR", b"IDAT", b"IEND"];
/// Chunks that mean something only with the channels that they were written for.
const CHANNEL_CHUNKS: &[&[u8]] = &[b"PLTE", b"tRNS", b"sBIT", b"bKGD", b"iCCP", b"hIST"];

fn fault(cause: DecodingError) -> Fault {
    Fault(match cause {
        DecodingError::IoError(_) => "the file is cut short: it ends before its last pixel".into(),
        _ => format!("the PNG is damaged: {}", printable(cause.to_string())),
    })
}

/// Each whole chunk: its length, type, data and checksum.
fn chunks(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = &bytes[SIGNATURE_BYTES..];
    std::iter::from_fn(move || rest.split_off(..12 + u32::from_be_bytes(*rest.first_chunk()?) as usize))
}

pub(super) fn read(bytes: &[u8]) -> Result<Option<Decoded>, Fault> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let info = decoder.read_header_info().map_err(fault)?;
    let (width, height, channels) = (info.width, info.height, info.color_type.samples());
    let scalar = match (info.color_type, info.bit_depth) {
        (ColorType::Indexed, _) => return Ok(None),
        (_, BitDepth::Eight) => Scalar::U8,
        (_, BitDepth::Sixteen) => Scalar::U16,
        _ => return Err(Fault("with fewer than 8 bits a pixel this is a mask, not a depth image".into())),
    };
    check_size(bytes, width.into(), height.into(), channels * scalar.size(), channels)?;
    let mut reader = decoder.read_info().map_err(fault)?;
    if reader.info().animation_control.is_some() {
        return Err(Fault("this is an animated PNG; save each frame as a file of its own".into()));
    }
    let mut data = vec![0; width as usize * height as usize * channels * scalar.size()];
    reader.next_frame(&mut data).map_err(fault)?;
    let values = data.chunks_exact(scalar.size()).filter_map(|raw| Some(scalar.decode(raw, Encoding::BigEndian)?.0));
    let samples = Samples { width: width as usize, height: height as usize, scalar, values: values.collect() };
    let transparent = reader.info().trns.as_deref().filter(|_| channels == 1);
    let no_data = transparent.map(|raw| raw.iter().fold(0.0, |sum, &byte| sum * 256.0 + f64::from(byte)));
    let has_metadata = chunks(bytes).any(|chunk| !PIXEL_CHUNKS.contains(&&chunk[4..8]));
    Ok(Some(Decoded {
        samples,
        channels,
        holes: Holes::Usual(no_data),
        metadata: Vec::from_iter(has_metadata.then(|| "PNG metadata".into())),
    }))
}

/// The other chunks of an `original` with so many `channels` stay where they were.
pub(super) fn write(samples: &Samples, original: Option<&[u8]>, channels: usize) -> Result<Vec<u8>, Fault> {
    let (mut data, mut fresh) = (Vec::new(), Vec::new());
    samples.values.iter().for_each(|&value| samples.scalar.encode(&mut data, value, Encoding::BigEndian));
    let mut encoder = png::Encoder::new(&mut fresh, samples.width as u32, samples.height as u32);
    encoder.set_color(ColorType::Grayscale);
    encoder.set_depth(if samples.scalar == Scalar::U8 { BitDepth::Eight } else { BitDepth::Sixteen });
    let written =
        encoder.write_header().and_then(|mut writer| writer.write_image_data(&data).and_then(|()| writer.finish()));
    written.map_err(|cause| Fault(cause.to_string()))?;
    let Some(original) = original else { return Ok(fresh) };

    let mut bytes = fresh[..SIGNATURE_BYTES].to_vec();
    let mut pending: Vec<&[u8]> = chunks(&fresh).collect();
    let end = pending.pop().expect("the last chunk ends the file");
    for chunk in chunks(original).take_while(|chunk| &chunk[4..8] != b"IEND") {
        let kind = &chunk[4..8];
        if PIXEL_CHUNKS.contains(&kind) {
            bytes.extend(pending.extract_if(.., |new| &new[4..8] == kind).flatten());
        } else if channels == 1 || !CHANNEL_CHUNKS.contains(&kind) {
            bytes.extend_from_slice(chunk);
        }
    }
    // An original that is cut short just after its last pixel has no whole chunk of pixels.
    bytes.extend(pending.into_iter().chain([end]).flatten());
    Ok(bytes)
}
