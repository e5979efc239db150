//! The method of Mahmoudi and Sapiro: a dictionary learned from the scan itself, with which height
//! patches are coded sparsely.
//!
//! Unless the paper's preset is chosen, patches are measured in units of the estimated noise.

pub(crate) mod dictionary;
mod global;
pub(crate) mod image;
mod local;
pub(crate) mod options;
pub(crate) mod tangent;

pub use options::{Learning, Options, Preset};

use scanmend_geometry::depth::noise::RMS_PER_MEDIAN;
use scanmend_geometry::median;
use scanmend_geometry::{Context, Deformed, Error, Offset, Surface};

use crate::parameters::Method;
use crate::stored::Stored;

/// A code with few atoms can miss a clean detail by any amount, but noise is never more than this
/// many times its RMS size.
const FARTHEST_MOVE: f32 = 4.0;

/// Each vertex's move and the noise's RMS size, both in the surface's unit. `method` is local or global.
pub fn moves(
    surface: &Surface,
    method: Method,
    dictionary: Option<&Stored>,
    options: &Options,
    context: &Context,
) -> Result<(Vec<Offset>, f32), Error> {
    let given = dictionary.map(dictionary::Learned::from_stored).transpose()?;
    let (normals, noise) = normals_and_noise(surface);
    let moves = match method {
        _ if noise == 0.0 => vec![Offset::zeros(); normals.len()],
        Method::Global => global::moves(surface, &normals, noise, given, options, context)?,
        _ => local::moves(surface, normals, noise, given, options, context)?,
    };
    Ok((moves, noise))
}

/// Smoothed unit normals, and the RMS size of the noise along them.
pub(crate) fn normals_and_noise(surface: &Surface) -> (Vec<Offset>, f32) {
    /// What the measure below gives for white noise of size 1, where six edges meet.
    const RESPONSE: f32 = 1.165;
    /// Less than this, in edges, is the rounding of coordinates.
    const LEAST_NOISE: f32 = 1e-4;
    let nodes = Deformed::at_rest(surface).nodes;
    let normals = surface.ring_mean(&nodes.iter().map(|node| node.normal).collect::<Vec<_>>());
    let normals: Vec<Offset> = normals.iter().map(|normal| normal.try_normalize(0.0).unwrap_or_default()).collect();
    // Curvature makes a vertex bulge as its neighbours do; noise does not.
    let bulges: Vec<f32> = nodes.iter().zip(&normals).map(|(node, normal)| node.umbrella.dot(normal)).collect();
    let around = surface.ring_mean(&bulges);
    let inner = (0..nodes.len()).filter(|&vertex| !surface.on_border[vertex]);
    let sizes: Vec<f32> = inner.map(|vertex| (bulges[vertex] - around[vertex]).abs()).collect();
    let noise = RMS_PER_MEDIAN * median(sizes) / RESPONSE;
    (normals, if noise > LEAST_NOISE { noise } else { 0.0 })
}
