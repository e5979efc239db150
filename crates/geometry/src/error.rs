//! Why an operation gave no result.

use crate::memory::Room;
use crate::three_digits;

/// Vertices and triangles are counted from 0.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("cancelled")]
    Cancelled,
    #[error("{name} must be {range}, not {value}")]
    OutOfRange { name: &'static str, range: String, value: f64 },
    #[error("{name} takes {expected}")]
    WrongKind { name: &'static str, expected: String },
    #[error("there is no {what} called {name:?}; the choices are: {known}")]
    Unknown { what: &'static str, name: String, known: String },
    #[error("triangle {triangle} uses vertex {vertex}, but there are only {count} vertices")]
    BadIndex { triangle: usize, vertex: u32, count: usize },
    #[error("vertex {0} has a coordinate that is NaN, infinite or beyond 1e100")]
    BadPosition(usize),
    #[error("there are {weights} weights for {vertices} vertices")]
    WeightCount { weights: usize, vertices: usize },
    #[error("the weight of vertex {vertex} must be from 0 to 1, not {weight}")]
    BadWeight { vertex: usize, weight: f32 },
    #[error("there are no faces, and this needs a mesh: reconstruct one from the points first")]
    NoFaces,
    /// The input or the settings are sound, but not for this operation. It says why, and what to do.
    #[error("{0}")]
    Unsuitable(String),
    #[error("the result would have {count:.0} {what} and take {} GB; there is room for {most:.0}", three_digits(*gigabytes))]
    NoRoom { count: f64, what: &'static str, gigabytes: f64, most: f64 },
    #[error(
        "it needs about {} GB more memory, and {} leaves {} GB",
        three_digits(bytes / 1e9),
        room.limit,
        three_digits(room.bytes / 1e9)
    )]
    NoMemory { bytes: f64, room: Room },
    #[error("the mesh has more than {0} vertices or triangles")]
    TooLarge(usize),
    #[error("not a usable dictionary: {0}")]
    Dictionary(String),
    #[error("cannot start threads: {0}")]
    Threads(String),
}

impl Error {
    pub fn out_of_range(name: &'static str, range: impl Into<String>, value: f64) -> Self {
        Self::OutOfRange { name, range: range.into(), value }
    }

    pub fn unknown<'a>(what: &'static str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        Self::Unknown { what, name: name.into(), known: known.into_iter().collect::<Vec<_>>().join(", ") }
    }
}
