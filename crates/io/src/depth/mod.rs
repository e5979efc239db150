//! Depth images: PNG, TIFF, PFM and EXR.

mod exr;
mod holes;
mod pfm;
mod png;
mod tiff;

use scanmend_geometry::depth::DepthImage;

use crate::{error::Fault, format::Format, limits, movement::differs, output::Output, scalar::Scalar};
use holes::Holes;

/// No compression that we read but ZSTD packs more bytes into one.
const BEST_COMPRESSION: u64 = 4096;
/// With typical depths of this many units, whole numbers keep the shape.
const LEAST_WHOLE_DEPTH: f64 = 200.0;

/// An image as a file holds it, row by row from the top.
struct Samples {
    width: usize,
    height: usize,
    scalar: Scalar,
    values: Vec<f64>,
}

/// What a decoder found.
struct Decoded {
    /// `channels` values for each pixel.
    samples: Samples,
    channels: usize,
    holes: Holes,
    metadata: Vec<String>,
}

pub(crate) struct Picture {
    pub image: DepthImage,
    /// The names of what the file holds besides its pixels.
    pub metadata: Vec<String>,
    stored: Samples,
    holes: Holes,
    channels: usize,
}

/// Refuses a size that is beyond the limits, or that `bytes` cannot hold.
fn check_size(bytes: &[u8], width: u64, height: u64, pixel_bytes: usize, channels: usize) -> Result<(), Fault> {
    let pixels = width.saturating_mul(height);
    limits::check_pixels(pixels, pixel_bytes + 8 * channels + 4)?;
    if pixels == 0 {
        return Err(Fault("the image has no pixels".into()));
    }
    if pixels * pixel_bytes as u64 > BEST_COMPRESSION * bytes.len() as u64 {
        let size = bytes.len();
        return Err(Fault(format!("the header declares {width} × {height} pixels, which {size} bytes cannot hold")));
    }
    Ok(())
}

/// `None` for a picture in colour.
pub(crate) fn read(bytes: &[u8], format: Format) -> Result<Option<Picture>, Fault> {
    let decoded = match format {
        Format::Png => png::read(bytes)?,
        Format::Tiff => tiff::read(bytes)?,
        Format::Exr => exr::read(bytes)?,
        _ => Some(pfm::read(bytes)?),
    };
    let Some(Decoded { samples: mut stored, channels, holes, metadata }) = decoded else { return Ok(None) };
    if channels > 1 {
        // Renderers save depth as three equal channels, and may mask the background with a fourth.
        let depth = |pixel: &[f64]| match *pixel {
            [red, green, blue, ..] if differs(red, green) || differs(red, blue) => None,
            [_, 0.0] | [_, _, _, 0.0] => Some(holes.marker()),
            _ => Some(pixel[0]),
        };
        let Some(values) = stored.values.chunks_exact(channels).map(depth).collect() else { return Ok(None) };
        stored.values = values;
    }
    let values = stored.values.iter().map(|&value| if holes.include(value) { f32::NAN } else { value as f32 });
    let image = DepthImage { width: stored.width, height: stored.height, values: values.collect() };
    Ok(Some(Picture { image, metadata, stored, holes, channels }))
}

impl Picture {
    /// Refuses to write as PNG what whole numbers from 1 to 65,535 would spoil.
    pub fn check_fit(&self, source: Format, target: Format) -> Result<(), Fault> {
        if target != Format::Png || source == Format::Png {
            return Ok(());
        }
        let known = || self.image.values.iter().map(|&value| f64::from(value)).filter(|value| !value.is_nan());
        let is_coarse = 2 * known().filter(|&value| value < LEAST_WHOLE_DEPTH).count() > known().count();
        if known().all(|value| (0.5..65535.5).contains(&value) && !(is_coarse && value.fract() != 0.0)) {
            return Ok(());
        }
        Err(Fault(
            "PNG holds whole numbers from 1 to 65535, which would spoil these depths; write a .tif or .pfm".into(),
        ))
    }

    /// `image` in `scalar`. Holes stay as they were written, unless they are markers that another format's
    /// readers would not know.
    fn samples(&self, image: &DepthImage, scalar: Scalar, is_same_format: bool) -> Samples {
        let holes = if is_same_format { self.holes } else { Holes::Usual(None) };
        let as_hole = |value: f64| match value {
            _ if (is_same_format || value == 0.0 || !value.is_finite()) && !differs(value, scalar.narrow(value)) => {
                value
            }
            _ if scalar.is_float() => f64::NAN,
            _ => 0.0,
        };
        let first_hole = self.image.values.iter().position(|value| value.is_nan());
        let hole = as_hole(first_hole.map_or(holes.marker(), |pixel| self.stored.values[pixel]));
        let same_size = (image.width, image.height) == (self.image.width, self.image.height);
        let sample = |(pixel, &value): (usize, &f32)| {
            let is_unchanged = same_size && !differs(value.into(), self.image.values[pixel].into());
            // The file may have more digits than the image.
            let exact = if is_unchanged { self.stored.values[pixel] } else { value.into() };
            match value.is_finite() {
                true => known_sample(exact, scalar, holes),
                false if is_unchanged => as_hole(exact),
                false => hole,
            }
        };
        Samples {
            width: image.width,
            height: image.height,
            scalar,
            values: image.values.iter().enumerate().map(sample).collect(),
        }
    }
}

/// The nearest value of the type that is not a hole.
fn known_sample(value: f64, scalar: Scalar, holes: Holes) -> f64 {
    let nearest = scalar.nearest(value);
    if !holes.include(nearest) {
        return nearest;
    }
    let step = if scalar.is_float() { (value.abs() * 1e-6).max(f32::MIN_POSITIVE.into()) } else { 1.0 };
    let near = [1.0, -1.0, 2.0, -2.0].map(|steps| scalar.nearest(nearest + steps * step));
    let known = near.into_iter().filter(|&near| !holes.include(near));
    known.min_by(|a, b| (a - value).abs().total_cmp(&(b - value).abs())).unwrap_or(nearest)
}

/// `image` in the output's format. `picture` was read from `bytes`, in the format `source`.
/// `offset` is how far the outline moved to the right and down, in the picture's pixels.
pub(crate) fn write(
    picture: &Picture,
    bytes: &[u8],
    source: Format,
    image: &DepthImage,
    offset: f64,
    output: &mut Output,
) -> Result<Vec<u8>, Fault> {
    if image.values.is_empty() || image.width.checked_mul(image.height) != Some(image.values.len()) {
        return Err(Fault("the result's pixels do not match its size".into()));
    }
    let (own, is_same) = (picture.stored.scalar, source == output.format);
    let is_whole = || !own.is_float() && image.values.iter().all(|value| value.is_nan() || value.fract() == 0.0);
    let scalar = match output.format {
        _ if is_same => own,
        Format::Png => Scalar::U16,
        Format::Tiff if is_whole() => own,
        _ => Scalar::F32,
    };
    let samples = picture.samples(image, scalar, is_same);
    let (old, new) = (&picture.stored, &samples);
    let is_resized = (old.width, old.height) != (new.width, new.height);
    if is_same && !is_resized && !old.values.iter().zip(&new.values).any(|(&old, &new)| differs(old, new)) {
        return Ok(bytes.to_vec());
    }
    if picture.channels > 1 && !(is_same && source == Format::Exr) {
        output.notes.push(format!("the input's {} channels were written as one", picture.channels));
    }
    if !is_same && !picture.metadata.is_empty() {
        output.notes.push(format!("left out in the conversion: {}", picture.metadata.join(", ")));
    }
    if !is_same && Scalar::fitting(&old.values, &[scalar]) != scalar {
        let kind = if scalar.is_float() { "32-bit floats" } else { "whole numbers" };
        output.notes.push(format!("depths were rounded to {kind}, which is all that {} holds", output.format.name()));
    }
    let original = is_same.then_some(bytes);
    match output.format {
        Format::Png => png::write(new, original, picture.channels),
        Format::Tiff => {
            let pixel = [old.width as f64 / new.width as f64, old.height as f64 / new.height as f64];
            tiff::write(new, original, picture.holes, tiff::Resizing { pixel, offset }, output)
        }
        Format::Exr => exr::write(new, original.map(|bytes| (bytes, old)), output),
        _ => Ok(pfm::write(new, original)),
    }
}
