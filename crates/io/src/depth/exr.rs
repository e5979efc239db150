//! OpenEXR: a renderer's depth pass, alone or among the other passes, which are kept.

use std::io::Cursor;

use ::exr::{
    meta::header::Header,
    prelude::{
        AnyChannel, AnyChannels, Compression, Encoding, FlatImage, FlatSamples, Image, IntegerBounds, Layer,
        LayerAttributes, MetaData, ReadChannels, ReadLayers, SampleType, Vec2, WritableImage, read as reader,
    },
};

use super::{Decoded, Holes, Samples, check_size};
use crate::{
    error::{Fault, printable},
    movement::differs,
    output::Output,
    scalar::Scalar,
};

/// Where the depth is: a part of the file, and its one channel or three equal ones.
struct Pass {
    part: usize,
    channels: Vec<usize>,
    /// It masks only depth that is saved as a grey picture.
    alpha: Option<usize>,
}

fn fault(cause: ::exr::error::Error) -> Fault {
    Fault(format!("the EXR is damaged, cut short or of an unsupported kind: {}", printable(cause.to_string())))
}

/// Each channel's layer and its own name, in lower case.
fn names(header: &Header) -> Vec<(String, String)> {
    let part = header.own_attributes.layer_name.as_ref().map(ToString::to_string).unwrap_or_default();
    let split = |channel: String| match channel.rsplit_once('.') {
        Some((layer, name)) => (format!("{part}.{layer}").to_lowercase(), name.to_lowercase()),
        None => (part.to_lowercase(), channel.to_lowercase()),
    };
    header.channels.list.iter().map(|channel| split(channel.name.to_string())).collect()
}

/// A channel named for depth, or else the picture of a layer that is, or else the only picture.
fn find(headers: &[Header]) -> Option<Pass> {
    let all: Vec<_> = headers.iter().map(names).collect();
    let mut found = Vec::new();
    for (part, names) in all.iter().enumerate() {
        let mut layers: Vec<&String> = names.iter().map(|name| &name.0).collect();
        layers.sort();
        layers.dedup();
        for &layer in &layers {
            let at = |name: &str| names.iter().position(|it| it.0 == *layer && it.1 == name);
            // The z of a normal or a position has an x beside it.
            if let Some(depth) = at("z").filter(|_| at("x").is_none()).or(at("depth")) {
                found.push((0, Pass { part, channels: vec![depth], alpha: None }));
            }
            let alpha = at("a");
            let own = (0..names.len()).filter(|&channel| names[channel].0 == *layer && Some(channel) != alpha);
            let channels: Vec<usize> = own.collect();
            let is_picture = channels.len() == 1 || channels.len() == 3 && at("r").is_some();
            let is_named = layer.contains("depth") || layer.rsplit('.').next() == Some("z");
            if is_picture && (is_named || all.len() + layers.len() == 2) {
                found.push((1, Pass { part, channels, alpha }));
            }
        }
    }
    found.into_iter().min_by_key(|entry| entry.0).map(|entry| entry.1)
}

fn decode(bytes: &[u8]) -> Result<Option<(FlatImage, Pass)>, Fault> {
    let headers = MetaData::read_from_buffered(bytes, false).map_err(fault)?.headers;
    if headers.iter().any(|header| header.deep) {
        return Err(Fault("this EXR is deep, with many samples in a pixel; flatten it first".into()));
    }
    let Some(pass) = find(&headers) else { return Ok(None) };
    let pixel_bytes = headers.iter().map(|header| header.channels.bytes_per_pixel).sum();
    for Vec2(width, height) in headers.iter().map(|header| header.layer_size) {
        check_size(bytes, width as u64, height as u64, pixel_bytes, 4)?;
    }
    let layers = reader().no_deep_data().largest_resolution_level().all_channels().all_layers();
    Ok(Some((layers.all_attributes().non_parallel().from_buffered(Cursor::new(bytes)).map_err(fault)?, pass)))
}

fn value(samples: &FlatSamples, pixel: usize) -> f64 {
    match samples {
        FlatSamples::F16(values) => values[pixel].into(),
        FlatSamples::F32(values) => values[pixel].into(),
        FlatSamples::U32(values) => values[pixel].into(),
    }
}

fn sample_type(samples: &FlatSamples) -> SampleType {
    match samples {
        FlatSamples::F16(_) => SampleType::F16,
        FlatSamples::F32(_) => SampleType::F32,
        FlatSamples::U32(_) => SampleType::U32,
    }
}

/// `None` if it has no depth.
pub(super) fn read(bytes: &[u8]) -> Result<Option<Decoded>, Fault> {
    let Some((image, pass)) = decode(bytes)? else { return Ok(None) };
    let layer = &image.layer_data[pass.part];
    let own: Vec<_> = pass.channels.iter().chain(&pass.alpha).map(|&at| &layer.channel_data.list[at]).collect();
    let pixels = (0..layer.size.area()).flat_map(|pixel| own.iter().map(move |it| value(&it.sample_data, pixel)));
    let kind = sample_type(&own[0].sample_data);
    // Half floats would put back the steps that were removed.
    let scalar = if kind == SampleType::U32 { Scalar::U32 } else { Scalar::F32 };
    let samples = Samples { width: layer.size.0, height: layer.size.1, scalar, values: pixels.collect() };
    let others = image.layer_data.iter().map(|layer| layer.channel_data.list.len()).sum::<usize>() - own.len();
    let metadata = Vec::from_iter((others > 0).then(|| format!("{others} other channels")));
    let background = if kind == SampleType::F16 { half::f16::MAX.into() } else { Holes::BACKGROUND };
    Ok(Some(Decoded { samples, channels: own.len(), holes: Holes::Rendered(background), metadata }))
}

/// `old` is what was read from the `original` file.
pub(super) fn write(new: &Samples, original: Option<(&[u8], &Samples)>, output: &mut Output) -> Result<Vec<u8>, Fault> {
    let depths = |background: f64| match new.scalar {
        Scalar::U32 => FlatSamples::U32(new.values.iter().map(|&value| value as u32).collect()),
        _ => FlatSamples::F32(
            new.values.iter().map(|&it| if it == background { f32::INFINITY } else { it as f32 }).collect(),
        ),
    };
    let size = Vec2(new.width, new.height);
    let mut image =
        match original.map(|(bytes, old)| decode(bytes).map(|found| found.zip(Some(old)))).transpose()?.flatten() {
            None => {
                let channels = AnyChannels::sort(vec![AnyChannel::new("Z", depths(f64::INFINITY))].into());
                let layer = Layer::new(size, LayerAttributes::default(), Encoding::SMALL_LOSSLESS, channels);
                let Image { attributes, layer_data } = Image::from_layer(layer);
                Image { attributes, layer_data: vec![layer_data].into() }
            }
            Some(((mut image, pass), old)) => {
                let channels = &mut image.layer_data[pass.part].channel_data.list;
                // The largest half would be an ordinary depth among floats.
                let was_half = sample_type(&channels[pass.channels[0]].sample_data) == SampleType::F16;
                let background = if was_half { half::f16::MAX.into() } else { f64::INFINITY };
                pass.channels.iter().for_each(|&channel| channels[channel].sample_data = depths(background));
                if (old.width, old.height) != (new.width, new.height) {
                    resize(&mut image, &pass, size, output);
                } else if let Some(alpha) = pass.alpha.map(|alpha| &mut channels[alpha].sample_data) {
                    // A pixel that was masked and has been filled must show.
                    let shown = |pixel: usize| match value(alpha, pixel) {
                        0.0 if differs(old.values[pixel], new.values[pixel]) => 1.0,
                        other => other as f32,
                    };
                    *alpha = FlatSamples::F32((0..size.area()).map(shown).collect());
                }
                image
            }
        };
    for layer in &mut image.layer_data {
        let compression = &mut layer.encoding.compression;
        if !layer.channel_data.list.iter().all(|it| compression.is_lossless_for(sample_type(&it.sample_data))) {
            *compression = Compression::ZIP16;
        }
    }
    let mut file = Cursor::new(Vec::new());
    image.write().skip_compatibility_checks().non_parallel().to_buffered(&mut file).map_err(fault)?;
    Ok(file.into_inner())
}

/// Leaves only the depth, which has the new `size`, and scales the windows with it.
fn resize(image: &mut FlatImage, pass: &Pass, size: Vec2<usize>, output: &mut Output) {
    let mut layer = image.layer_data.remove(pass.part);
    if !image.layer_data.is_empty() || layer.channel_data.list.len() > pass.channels.len() {
        output.notes.push("left out, as they have another size: the channels besides the depth".into());
    }
    layer.channel_data.list = pass.channels.iter().map(|&at| layer.channel_data.list[at].clone()).collect();
    let factors = [size.0 as f64 / layer.size.0 as f64, size.1 as f64 / layer.size.1 as f64];
    let scaled = |Vec2(x, y): Vec2<i32>| Vec2((f64::from(x) * factors[0]) as i32, (f64::from(y) * factors[1]) as i32);
    let window = image.attributes.display_window;
    let Vec2(width, height) = window.size;
    let shown = [(width, 0), (height, 1)].map(|(side, axis)| (side as f64 * factors[axis]).round().max(1.0) as usize);
    image.attributes.display_window = IntegerBounds::new(scaled(window.position), (shown[0], shown[1]));
    (layer.attributes.layer_position, layer.size) = (scaled(layer.attributes.layer_position), size);
    image.layer_data = vec![layer].into();
}
