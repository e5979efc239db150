//! Portable float maps: three words of text after the signature, then rows from the bottom up.

use super::{Decoded, Holes, Samples, check_size};
use crate::{
    error::Fault,
    numbers,
    scalar::{Encoding, Scalar},
    text::span_in,
};

struct Header<'a> {
    channels: usize,
    size: [u64; 2],
    /// Its sign gives the byte order.
    scale: &'a [u8],
    encoding: Encoding,
    end: usize,
}

fn header(bytes: &[u8]) -> Option<Header<'_>> {
    let mut words = bytes.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let channels = match words.next()? {
        b"Pf" => 1,
        b"PF" => 3,
        _ => return None,
    };
    let mut side = || str::from_utf8(words.next()?).ok()?.parse().ok();
    let (size, scale) = ([side()?, side()?], words.next()?);
    let encoding = if numbers::parse(scale)? < 0.0 { Encoding::LittleEndian } else { Encoding::BigEndian };
    Some(Header { channels, size, scale, encoding, end: span_in(bytes, scale).end })
}

pub(super) fn read(bytes: &[u8]) -> Result<Decoded, Fault> {
    let Header { channels, size: [width, height], encoding, end, .. } = header(bytes).ok_or_else(|| {
        Fault("line 1: not a PFM file, or cut short: expected Pf, a width, a height and a scale".into())
    })?;
    let (needed, left) = (width.saturating_mul(height).saturating_mul(4 * channels as u64), bytes.len() - end);
    if needed >= left as u64 {
        return Err(Fault(format!(
            "byte {end}: the header declares {width} × {height} pixels, but only {left} bytes follow; the file is cut short"
        )));
    }
    check_size(bytes, width, height, 4 * channels, channels)?;
    // One blank should end the header, but some programs write more, such as both of Windows's.
    let spare = &bytes[end..bytes.len() - needed as usize];
    let data = &bytes[end + if spare.trim_ascii().is_empty() { spare.len() } else { 1 }..][..needed as usize];
    let rows = data.chunks_exact(needed as usize / height as usize).rev();
    let values = rows.flat_map(|row| row.chunks_exact(4)).filter_map(|raw| Some(Scalar::F32.decode(raw, encoding)?.0));
    let samples =
        Samples { width: width as usize, height: height as usize, scalar: Scalar::F32, values: values.collect() };
    Ok(Decoded { samples, channels, holes: Holes::Usual(None), metadata: Vec::new() })
}

pub(super) fn write(samples: &Samples, original: Option<&[u8]>) -> Vec<u8> {
    let (scale, encoding) =
        original.and_then(header).map_or((&b"-1.0"[..], Encoding::LittleEndian), |old| (old.scale, old.encoding));
    let mut bytes = [format!("Pf\n{} {}\n", samples.width, samples.height).as_bytes(), scale, b"\n"].concat();
    for &value in samples.values.chunks_exact(samples.width).rev().flatten() {
        Scalar::F32.encode(&mut bytes, value, encoding);
    }
    bytes
}
