//! TIFF of one page, in whole numbers or floats.

mod georeference;
mod page;

use std::io::Cursor;

use tiff::{
    TiffError, TiffResult,
    decoder::Decoder,
    encoder::{Compression, DeflateLevel, TiffEncoder, TiffValue, colortype},
    tags::{ByteOrder, Tag, Type, ValueBuffer},
};

use super::{Decoded, Holes, Samples};
use crate::{
    error::{Fault, printable},
    numbers,
    output::Output,
    scalar::Scalar,
};
use georeference::Georeference;
pub(super) use georeference::Resizing;
use page::Page;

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
/// Bits of a page's `NewSubfileType`.
const PREVIEW: u32 = 1;
const MASK: u32 = 4;

type Reader<'a> = Decoder<Cursor<&'a [u8]>>;

fn fault(cause: TiffError) -> Fault {
    Fault(match cause {
        TiffError::IoError(cause) if cause.kind() == std::io::ErrorKind::UnexpectedEof => {
            "the file is cut short: it ends before the data that it declares".into()
        }
        TiffError::UnsupportedError(cause) => {
            format!("{}; save the TIFF uncompressed, or with LZW, Deflate or ZSTD", printable(cause.to_string()))
        }
        _ => format!("the TIFF is damaged: {}", printable(cause.to_string())),
    })
}

pub(super) fn read(bytes: &[u8]) -> Result<Option<Decoded>, Fault> {
    let mut reader = Decoder::new(Cursor::new(bytes)).map_err(fault)?;
    let page = Page::new(&mut reader)?;
    match reader.find_tag_unsigned::<u16>(Tag::PhotometricInterpretation).map_err(fault)? {
        Some(0) => {
            return Err(Fault("its values are marked as inverted (white is zero); save it with black as zero".into()));
        }
        Some(1 | 2) if page.channels <= 4 => {}
        _ => return Ok(None),
    }
    let extra = reader.find_tag_unsigned_vec::<u16>(Tag::ExtraSamples).map_err(fault)?.unwrap_or_default();
    // A second band holds something else, which would be lost. A fourth beside colours is padding.
    let has_other = extra.last() == Some(&0);
    if page.channels == 2 && has_other {
        return Ok(None);
    }
    let scalar = page.scalar.ok_or_else(|| {
        Fault(format!("its pixels have {} bits or an unusual type; save the TIFF with 16 or 32", page.bits))
    })?;
    let no_data = reader.get_tag_ascii_string(Tag::GdalNodata).ok();
    let no_data = no_data.and_then(|text| numbers::parse(text.trim().as_bytes()));
    let no_data = no_data.filter(|&value| scalar.is_float() || scalar.narrow(value) == value);
    let mut holes = no_data.map_or(Holes::Usual(None), |value| Holes::Declared(scalar.narrow(value)));
    let is_metadata = |tag: u16| !STORAGE_TAGS.contains(&tag) && !RESOLUTION_TAGS.contains(&tag);
    let has_metadata = reader.image_ifd().directory().iter().any(|(tag, _)| is_metadata(tag.to_u16()));

    let mut values = page.values(bytes, holes.marker())?;
    if page.channels == 4 && has_other {
        values.chunks_exact_mut(4).for_each(|pixel| pixel[3] = 1.0);
    }
    if let Some(mask) = find_mask(&mut reader, &page)? {
        let mask = mask.values(bytes, 0.0)?;
        if no_data.is_none() {
            // The mask alone says where the holes are, so they need a marker that no other pixel has.
            let is_spare = |marker: &f64| {
                values.chunks_exact(page.channels).zip(&mask).all(|(pixel, &shown)| shown == 0.0 || pixel[0] != *marker)
            };
            let markers =
                if scalar.is_float() { [f64::NAN; 2] } else { [f64::MIN, f64::MAX].map(|end| scalar.narrow(end)) };
            holes = markers.into_iter().find(is_spare).map_or(holes, Holes::Declared);
        }
        let masked = values.chunks_exact_mut(page.channels).zip(mask).filter(|(_, shown)| *shown == 0.0);
        masked.for_each(|(pixel, _)| pixel.fill(holes.marker()));
    }
    let samples = Samples { width: page.size[0], height: page.size[1], scalar, values };
    let metadata = Vec::from_iter(has_metadata.then(|| "TIFF tags".into()));
    Ok(Some(Decoded { samples, channels: page.channels, holes, metadata }))
}

/// A mask and smaller previews may follow the image, but not other images, which would be lost.
fn find_mask(reader: &mut Reader, image: &Page) -> Result<Option<Page>, Fault> {
    let mut mask = None;
    for _ in 0..MOST_PAGES {
        if !reader.more_images() || reader.next_image().is_err() {
            break;
        }
        match reader.find_tag_unsigned::<u32>(Tag::NewSubfileType).ok().flatten().unwrap_or(0) & (PREVIEW | MASK) {
            0 => return Err(Fault("the TIFF has several pages; save each as a file of its own".into())),
            MASK => mask = Some(Page::new(reader)?),
            _ => {}
        }
    }
    if mask.as_ref().is_some_and(|mask| mask.size != image.size || mask.channels != 1 || !matches!(mask.bits, 1 | 8)) {
        return Err(Fault("the TIFF is damaged: its mask does not match its image".into()));
    }
    Ok(mask)
}

/// The tags and the compression are those of the `original`, which has these `holes`.
pub(super) fn write(
    samples: &Samples,
    original: Option<&[u8]>,
    holes: Holes,
    resizing: Resizing,
    output: &mut Output,
) -> Result<Vec<u8>, Fault> {
    let kept = original.map(|bytes| Kept::read(bytes, holes, resizing, output));
    let kept = kept.transpose().map_err(fault)?.unwrap_or_default();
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
    /// The marker that takes the place of a mask.
    no_data: Option<f64>,
}

impl Kept {
    fn read(bytes: &[u8], holes: Holes, resizing: Resizing, output: &mut Output) -> TiffResult<Self> {
        let mut reader = Decoder::new(Cursor::new(bytes))?;
        let compression = match reader.find_tag_unsigned::<u16>(Tag::Compression)? {
            None | Some(1) => Compression::Uncompressed,
            Some(5) => Compression::Lzw,
            Some(_) => Compression::Deflate(DeflateLevel::Balanced),
        };
        let georeference = Georeference::read(&mut reader);
        let no_data = match holes {
            Holes::Declared(marker) if reader.image_ifd().find_entry(Tag::GdalNodata).is_none() => Some(marker),
            _ => None,
        };
        let (mut tags, mut is_whole) = (Vec::new(), !reader.more_images());
        let is_reshaped =
            resizing.pixel != [1.0; 2] || reader.find_tag_unsigned(Tag::SamplesPerPixel)?.unwrap_or(1u16) > 1;
        let listed: Vec<Tag> = reader.image_ifd().directory().iter().map(|entry| entry.0).collect();
        for tag in listed.into_iter().filter(|tag| !STORAGE_TAGS.contains(&tag.to_u16())) {
            let mut value = ValueBuffer::empty(Type::BYTE);
            if DIRECTORY_TAGS.contains(&tag.to_u16()) || reader.image_ifd().find_tag_buf(tag, &mut value).is_err() {
                is_whole = false;
                continue;
            }
            // Python's tifffile puts the size there, and believes it.
            if is_reshaped && tag == Tag::ImageDescription && value.as_bytes().starts_with(b"{\"shape\"") {
                continue;
            }
            value.set_byte_order(ByteOrder::native());
            if value.data_type() == Type::DOUBLE {
                let raw = value.as_bytes_mut().as_chunks_mut::<8>().0;
                let mut numbers: Vec<f64> = raw.iter().map(|&raw| f64::from_ne_bytes(raw)).collect();
                georeference.adjust(tag, &mut numbers, resizing);
                raw.iter_mut().zip(numbers).for_each(|(raw, number)| *raw = number.to_ne_bytes());
            }
            tags.push((tag, value));
        }
        output.notes.extend(
            (!is_whole).then(|| {
                "left out: the TIFF's previews, Exif data, unreadable tags or mask, whose holes remain".into()
            }),
        );
        Ok(Self { compression, tags, no_data })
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
        if let Some(marker) = self.no_data {
            image.encoder().write_tag(Tag::GdalNodata, marker.to_string().to_lowercase().as_str())?;
        }
        image.write_data(&samples.values.iter().map(|&value| narrow(value)).collect::<Vec<_>>())?;
        Ok(bytes.into_inner())
    }
}
