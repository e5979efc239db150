//! glTF's vertex colours are linear. Those of scans, and so of all other formats, are sRGB.

pub(super) fn to_linear(channel: f64) -> f64 {
    if channel <= 0.04045 { channel / 12.92 } else { ((channel + 0.055) / 1.055).powf(2.4) }
}

pub(super) fn to_srgb(channel: f64) -> f64 {
    match channel {
        ..=0.0031308 => channel * 12.92,
        // The formula misses white by a last digit.
        1.0 => 1.0,
        _ => 1.055 * channel.powf(1.0 / 2.4) - 0.055,
    }
}
