//! Colour spaces. Colours are mixed as sRGB, so that a result has the same ones in every format.

use crate::attributes::Attributes;

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum ColourSpace {
    #[default]
    Srgb,
    Linear,
}

impl Attributes {
    /// Brings the colours of vertices and faces from one space into another.
    pub fn recode_colours(&mut self, from: ColourSpace, to: ColourSpace) {
        let curve = match (from, to) {
            (ColourSpace::Srgb, ColourSpace::Linear) => to_linear,
            (ColourSpace::Linear, ColourSpace::Srgb) => to_srgb,
            _ => return,
        };
        let colours = self.colours.iter_mut().chain(&mut self.face_colours);
        colours.flat_map(|colours| colours.as_flattened_mut()).for_each(|channel| *channel = curve(*channel));
    }
}

pub(crate) fn to_linear(channel: f64) -> f64 {
    if channel <= 0.04045 { channel / 12.92 } else { ((channel + 0.055) / 1.055).powf(2.4) }
}

pub(crate) fn to_srgb(channel: f64) -> f64 {
    match channel {
        ..=0.0031308 => channel * 12.92,
        // The formula misses white by a last digit.
        1.0 => 1.0,
        _ => 1.055 * channel.powf(1.0 / 2.4) - 0.055,
    }
}
