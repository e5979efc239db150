//! What a file's numbers mean: which axis is up, how long a unit is, and how colours are coded.

use crate::{attributes::Attributes, colour::ColourSpace, format::Format, vector::Vector};

/// The axis that points up. Both frames are right-handed, and share their x.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Up {
    Y,
    Z,
}

/// How coordinates stand to the world. What is `None` is left open.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Frame {
    pub up: Option<Up>,
    /// In metres.
    pub unit: Option<f64>,
}

impl Frame {
    fn or(self, other: Self) -> Self {
        Self { up: self.up.or(other.up), unit: self.unit.or(other.unit) }
    }
}

/// The default is that of OBJ, PLY and tables: nothing declared, and colours as a camera gives them.
#[derive(Clone, Copy, Default)]
pub(crate) struct Conventions {
    pub frame: Frame,
    /// Of vertex and face colours. Those of materials are always linear.
    pub colours: ColourSpace,
}

impl Conventions {
    pub const fn new(up: Option<Up>, unit: Option<f64>, colours: ColourSpace) -> Self {
        Self { frame: Frame { up, unit }, colours }
    }

    /// What every new file of this format has. One that [records its frame](records_frame) is free in the rest.
    pub fn of(format: Format) -> Self {
        use ColourSpace::{Linear, Srgb};
        match format {
            Format::Gltf | Format::Glb => Self::new(Some(Up::Y), Some(1.0), Linear),
            Format::Las | Format::Laz | Format::Ptx => Self::new(Some(Up::Z), None, Srgb),
            Format::E57 => Self::new(Some(Up::Z), Some(1.0), Srgb),
            // Phones show only that way up.
            Format::Usdz => Self::new(Some(Up::Y), None, Linear),
            Format::Usd | Format::Usda | Format::Usdc => Self::new(None, None, Linear),
            Format::ThreeMf => Self::new(Some(Up::Z), Some(0.001), Srgb),
            _ => Self::default(),
        }
    }
}

/// Whether a file of this format says which frame it is in.
fn records_frame(format: Format) -> bool {
    format.is_usd() || format == Format::Fbx
}

/// Takes coordinates from one frame to another, as far as both are known.
#[derive(Clone, Copy)]
pub(crate) struct Reframing {
    /// The axis that becomes up, if that is another.
    turn: Option<Up>,
    factor: f64,
}

impl Reframing {
    pub fn new(from: Frame, to: Frame) -> Self {
        let factor = from.unit.zip(to.unit).map_or(1.0, |(from, to)| from / to);
        // Files hold their unit as a float.
        let factor = if (factor - 1.0).abs() < 1e-6 { 1.0 } else { factor };
        Self { turn: to.up.filter(|&up| from.up.is_some_and(|from| from != up)), factor }
    }

    /// The way into a new file of `format`, and that file's conventions. The user's `stated` frame is
    /// the input's where that is open, and else the new file's where its format leaves a choice.
    pub fn to_new_file(source: Frame, stated: Frame, format: Format) -> (Self, Conventions) {
        let (from, fixed) = (source.or(stated), Conventions::of(format));
        let frame = fixed.frame.or(stated).or(from);
        (Self::new(from, frame), Conventions { frame, ..fixed })
    }

    pub fn is_nothing(self) -> bool {
        self.turn.is_none() && self.factor == 1.0
    }

    fn direction(self, [x, y, z]: Vector) -> Vector {
        match self.turn {
            Some(Up::Y) => [x, z, 0.0 - y],
            Some(Up::Z) => [x, 0.0 - z, y],
            None => [x, y, z],
        }
    }

    pub fn positions(self, positions: &[Vector]) -> Vec<Vector> {
        positions.iter().map(|&position| self.direction(position).map(|value| value * self.factor)).collect()
    }

    /// Turns the normals. A map projection would no longer be true.
    pub fn adapt(self, attributes: &mut Attributes) {
        attributes.normals.iter_mut().flat_map(|it| &mut it.values).for_each(|it| *it = self.direction(*it));
        if attributes.projection.take().is_some() {
            attributes.leave_out("the map projection");
        }
    }

    pub fn note(self) -> String {
        let turned = self.turn.map(|up| format!("turned so that {up:?} is up"));
        let scaled = (self.factor != 1.0).then(|| format!("scaled by {} to the new unit", self.factor as f32));
        format!("the model was {}", Vec::from_iter(turned.into_iter().chain(scaled)).join(", and "))
    }
}

/// A line for each part of the `stated` frame that changes nothing, on the way to a file that is
/// new in `format`, or else rewritten.
pub(crate) fn idle_notes(source: Frame, stated: Frame, format: Option<Format>) -> impl Iterator<Item = String> {
    let (fixed, records) = (format.map(|format| Conventions::of(format).frame), format.is_some_and(records_frame));
    let parts = |frame: Frame| [frame.up.is_some(), frame.unit.is_some()];
    (0..2).filter(move |&part| parts(stated)[part]).filter_map(move |part| {
        let reason = match (parts(source)[part], fixed.map(|fixed| parts(fixed)[part])) {
            (_, None) => "the file stays in its own format",
            (true, Some(true)) => "both files declare their own",
            (false, Some(false)) if !records => "neither format declares one",
            _ => return None,
        };
        Some(format!("the {} that was given has no effect, as {reason}", ["up axis", "unit"][part]))
    })
}
