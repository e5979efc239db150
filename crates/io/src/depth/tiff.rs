//! TIFF of one page, in whole numbers or floats.

use std::io::Cursor;

use tiff::{
    ColorType, TiffError, TiffResult,
    decoder::{Decoder, DecodingResult, Limits},
    encoder::{Compression, DeflateLevel, TiffEncoder, TiffValue, colortype},
    tags::{ByteOrder, Tag, Type, ValueBuffer},
};

use super::{Decoded, Samples, check_size};
use crate::{
    error::{Fault, printable},
    numbers,
    output::Output,
    scalar::Scalar,
};

/// Tags that say how the pixels are stored, or that point into the file.
const STORAGE_TAGS: &[u16] = &[
    254, 255, 256, 257, 258, 259, 262, 266, 273, 277, 278, 279, 280, 281, 284, 288, 289, 317, 320, 322, 323, 324, 325,
    330, 338, 339, 340, 341, 347,
];
const RESOLUTION_TAGS: &[u16] = &[282, 283, 296];
/// Exif, GPS and interoperability data, which are directories of their own.
const DIRECTORY_TAGS: &[u16] = &[34665, 34853, 40965];
/// Enough to pass a pyramid of previews, and to end a chain of pages that is a loop.
const MOST_PAGES: usize = 64;

type Reader<'a> = Decoder<Cursor<&'a [u8]>>;

fn fault(cause: TiffError) -> Fault {
    Fault(match cause {
        TiffError::IoError(cause) if cause.kind() == std::io::ErrorKind::UnexpectedEof => {
            "the file is cut short: it ends before the data that it declares".into()
        }
        TiffError::UnsupportedError(cause) => {
            format!("{}; save the TIFF uncompressed, or with LZW or Deflate", printable(cause.to_string()))
        }
        _ => format!("the TIFF is damaged: {}", printable(cause.to_string())),
    })
}

pub(super) fn read(bytes: &[u8]) -> Result<Option<Decoded>, Fault> {
    let mut reader = Decoder::new(Cursor::new(bytes)).map_err(fault)?;
    let (width, height) = reader.dimensions().map_err(fault)?;
    let (bits, channels) = match reader.colortype() {
        Ok(ColorType::Gray(bits)) => (bits, 1),
        Ok(ColorType::GrayA(bits)) => (bits, 2),
        Ok(ColorType::RGB(bits)) => (bits, 3),
        Ok(ColorType::RGBA(bits)) => (bits, 4),
        Ok(_) => return Ok(None),
        Err(cause) => return Err(fault(cause)),
    };
    if !matches!(bits, 8 | 16 | 32 | 64) {
        return Err(Fault(format!("its pixels have {bits} bits; save the TIFF with 16 or 32")));
    }
    // The decoder would turn such values over.
    if reader.find_tag_unsigned::<u16>(Tag::PhotometricInterpretation).map_err(fault)? == Some(0) {
        return Err(Fault("its values are marked as inverted (white is zero); save it with black as zero".into()));
    }
    check_size(bytes, width.into(), height.into(), channels * usize::from(bits / 8), channels)?;
    let no_data =
        reader.get_tag_ascii_string(Tag::GdalNodata).ok().and_then(|text| numbers::parse(text.trim().as_bytes()));
    let is_metadata = |tag: u16| !STORAGE_TAGS.contains(&tag) && !RESOLUTION_TAGS.contains(&tag);
    let has_metadata = reader.image_ifd().directory().iter().any(|(tag, _)| is_metadata(tag.to_u16()));

    let (count, mut limits) = (width as usize * height as usize * channels, Limits::default());
    limits.decoding_buffer_size = limits.decoding_buffer_size.max(8 * count);
    limits.intermediate_buffer_size = limits.intermediate_buffer_size.max(bytes.len());
    reader = reader.with_limits(limits);
    let (scalar, values) = widened(reader.read_image().map_err(fault)?);
    if values.len() != count {
        return Ok(None);
    }
    check_one_page(&mut reader)?;
    let samples = Samples { width: width as usize, height: height as usize, scalar, values };
    let metadata = Vec::from_iter(has_metadata.then(|| "TIFF tags".into()));
    Ok(Some(Decoded { samples, channels, no_data: no_data.map(|value| scalar.narrow(value)), metadata }))
}

fn widened(data: DecodingResult) -> (Scalar, Vec<f64>) {
    macro_rules! widen {
        ($($variant:ident),*) => {
            match data {
                $(DecodingResult::$variant(data) => (Scalar::$variant, data.iter().map(|&value| value as f64).collect()),)*
                DecodingResult::F16(data) => (Scalar::F32, data.iter().map(|value| value.to_f64()).collect()),
                DecodingResult::F64(data) => (Scalar::F64, data),
            }
        };
    }
    widen!(U8, U16, U32, U64, I8, I16, I32, I64, F32)
}

/// Smaller previews may follow the image, but not other images, which would be lost.
fn check_one_page(reader: &mut Reader) -> Result<(), Fault> {
    for _ in 0..MOST_PAGES {
        if !reader.more_images() || reader.next_image().is_err() {
            break;
        }
        if reader.find_tag_unsigned::<u32>(Tag::NewSubfileType).ok().flatten().is_none_or(|kind| kind & 1 == 0) {
            return Err(Fault("the TIFF has several pages; save each as a file of its own".into()));
        }
    }
    Ok(())
}

/// The tags and the compression are those of the `original`, which was `old_size` pixels.
pub(super) fn write(
    samples: &Samples,
    original: Option<&[u8]>,
    old_size: [usize; 2],
    output: &mut Output,
) -> Result<Vec<u8>, Fault> {
    let shrink = [old_size[0] as f64 / samples.width as f64, old_size[1] as f64 / samples.height as f64];
    let kept = original.map(|bytes| Kept::read(bytes, shrink, output)).transpose().map_err(fault)?.unwrap_or_default();
    macro_rules! encode {
        ($($variant:ident $colour:ident),*) => {
            match samples.scalar {
                $(Scalar::$variant => kept.encode::<colortype::$colour>(samples, |value| value as _),)*
                Scalar::F64 => kept.encode::<colortype::Gray64Float>(samples, |value| value),
            }
        };
    }
    encode!(U8 Gray8, U16 Gray16, U32 Gray32, U64 Gray64, I8 GrayI8, I16 GrayI16, I32 GrayI32, I64 GrayI64, F32 Gray32Float)
        .map_err(|cause| Fault(cause.to_string()))
}

#[derive(Default)]
struct Kept {
    compression: Compression,
    tags: Vec<(Tag, ValueBuffer)>,
}

impl Kept {
    /// `shrink` is how wide and high a new pixel is, in old ones.
    fn read(bytes: &[u8], shrink: [f64; 2], output: &mut Output) -> TiffResult<Self> {
        let mut reader = Decoder::new(Cursor::new(bytes))?;
        let compression = match reader.find_tag_unsigned::<u16>(Tag::Compression)? {
            None | Some(1) => Compression::Uncompressed,
            Some(5) => Compression::Lzw,
            Some(_) => Compression::Deflate(DeflateLevel::Balanced),
        };
        let (mut tags, mut is_whole) = (Vec::new(), !reader.more_images());
        let listed: Vec<Tag> = reader.image_ifd().directory().iter().map(|entry| entry.0).collect();
        for tag in listed.into_iter().filter(|tag| !STORAGE_TAGS.contains(&tag.to_u16())) {
            let mut value = ValueBuffer::empty(Type::BYTE);
            if DIRECTORY_TAGS.contains(&tag.to_u16()) || reader.image_ifd().find_tag_buf(tag, &mut value).is_err() {
                is_whole = false;
                continue;
            }
            // Python's tifffile puts the size there, and believes it.
            if shrink != [1.0; 2] && tag == Tag::ImageDescription && value.as_bytes().starts_with(b"{\"shape\"") {
                continue;
            }
            value.set_byte_order(ByteOrder::native());
            if value.data_type() == Type::DOUBLE {
                for (index, raw) in value.as_bytes_mut().as_chunks_mut::<8>().0.iter_mut().enumerate() {
                    *raw = (f64::from_ne_bytes(*raw) * map_factor(tag, index, shrink)).to_ne_bytes();
                }
            }
            tags.push((tag, value));
        }
        output.notes.extend((!is_whole).then(|| "left out: the TIFF's previews, Exif data or unreadable tags".into()));
        Ok(Self { compression, tags })
    }

    fn encode<C: colortype::ColorType>(&self, samples: &Samples, narrow: fn(f64) -> C::Inner) -> TiffResult<Vec<u8>>
    where
        [C::Inner]: TiffValue,
    {
        let mut bytes = Cursor::new(Vec::new());
        let mut encoder = TiffEncoder::new(&mut bytes)?.with_compression(self.compression);
        let mut image = encoder.new_image::<C>(samples.width as u32, samples.height as u32)?;
        for (tag, value) in &self.tags {
            image.encoder().write_tag_buf(*tag, value)?;
        }
        image.write_data(&samples.values.iter().map(|&value| narrow(value)).collect::<Vec<_>>())?;
        Ok(bytes.into_inner())
    }
}

/// What keeps a resized GeoTIFF in its place on the map, for value `index` of a tag.
fn map_factor(tag: Tag, index: usize, shrink: [f64; 2]) -> f64 {
    match tag {
        Tag::ModelPixelScaleTag if index < 2 => shrink[index],
        Tag::ModelTiepointTag if index % 6 < 2 => shrink[index % 6].recip(),
        Tag::ModelTransformationTag if index % 4 < 2 => shrink[index % 4],
        _ => 1.0,
    }
}
