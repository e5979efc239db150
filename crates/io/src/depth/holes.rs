//! Which stored values mean that a pixel has none.

/// What elevation models hold for a hole, often without saying so.
const USUAL_MARKERS: [f64; 4] = [-9999.0, -32767.0, -32768.0, -99999.0];
/// Beyond this lie only markers, such as the largest float, which programs print with too few digits.
const VAST: f64 = 1e30;

/// Besides NaN and infinity, which always do.
#[derive(Clone, Copy)]
pub(super) enum Holes {
    /// Zero, the usual markers, and a PNG's transparent value.
    Usual(Option<f64>),
    /// Only the value that the file declares.
    Declared(f64),
    /// The usual ones, and from this depth on: where a renderer's ray hit nothing.
    Rendered(f64),
}

impl Holes {
    /// Blender's is ten times as far, and others' farther still.
    pub const BACKGROUND: f64 = 1e9;

    pub fn include(self, value: f64) -> bool {
        !(value as f32).is_finite()
            || match self {
                Self::Usual(also) => {
                    value as f32 == 0.0 || value < -VAST || USUAL_MARKERS.contains(&value) || Some(value) == also
                }
                Self::Rendered(background) => value >= background || Self::Usual(None).include(value),
                Self::Declared(marker) => value == marker || marker.abs() > VAST && value * marker.signum() > VAST,
            }
    }

    /// What to store for a pixel that is masked or left out.
    pub fn marker(self) -> f64 {
        match self {
            Self::Usual(also) => also.unwrap_or(0.0),
            Self::Declared(marker) => marker,
            Self::Rendered(_) => 0.0,
        }
    }
}
