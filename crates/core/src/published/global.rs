//! Denoising by global projections (section III): the mesh as depth images, from one view or from all round.

use scanmend_geometry::depth::DepthImage;
use scanmend_geometry::depth::discontinuities::interpolated;
use scanmend_geometry::depth::stripes::without_stripes;
use scanmend_geometry::raster::{Fragment, axes_across, rasterise};
use scanmend_geometry::{Context, Error, Offset, Point, Surface, corners};

use super::dictionary::Learned;
use super::{FARTHEST_MOVE, Options, image};

/// A vertex seen more edgewise than this cannot be placed from the image.
const LEAST_COSINE: f32 = 0.2;
/// One view is enough if this share of the vertices faces it.
const FACING_SHARE: f32 = 0.85;
/// A vertex is hidden if it lies more than this many edges behind what is seen.
const HIDDEN_DEPTH: f32 = 1.5;
/// Parts that lie far apart must not make the image huge.
const MOST_PIXELS_PER_VERTEX: f64 = 64.0;
/// A pixel between vertices has this share of their noise.
const INTERPOLATED_NOISE: f32 = 0.9;

pub fn moves(
    surface: &Surface,
    normals: &[Offset],
    noise: f32,
    given: Option<Learned>,
    options: &Options,
    context: &Context,
) -> Result<Vec<Offset>, Error> {
    let (views, given) = (views(normals, options)?, given.map(|given| given.to_stored()));
    let mut sums = vec![(Offset::zeros(), 0.0); normals.len()];
    for (index, &view) in views.iter().enumerate() {
        let (places, depths) = projected(surface, view, options.recipe().resolution.into());
        let levels = depths.with(vec![INTERPOLATED_NOISE * noise; depths.values.len()]);
        let context = context.span(index as f64 / views.len() as f64, (index + 1) as f64 / views.len() as f64);
        let restored = image::denoise(&without_stripes(&depths, &levels), &levels, given.as_ref(), options, &context)?;
        for (vertex, (sum, total)) in sums.iter_mut().enumerate() {
            let (place, cosine) = (places[vertex].cast::<f32>(), normals[vertex].dot(&view.cast()).abs());
            let rise = interpolated(&restored, &levels, [place.x, place.y]) - place.z;
            if cosine > LEAST_COSINE
                && rise.abs() * cosine < FARTHEST_MOVE * noise
                && rise.abs() < HIDDEN_DEPTH * surface.spacing[vertex]
            {
                let weight = cosine.powi(6);
                *sum += view.cast() * (weight * rise);
                *total += weight;
            }
        }
    }
    Ok(sums.into_iter().map(|(sum, total)| if total > 0.0 { sum / total } else { sum }).collect())
}

/// The user's view, or the one that an open scan faces, or those from a cube's faces and corners.
fn views(normals: &[Offset], options: &Options) -> Result<Vec<Point>, Error> {
    if let Some(view) = options.direction()? {
        return Ok(vec![view]);
    }
    let facing = normals.iter().map(|normal| normal.cast::<f64>()).sum::<Point>().normalize();
    let count = normals.iter().filter(|normal| normal.dot(&facing.cast()) > LEAST_COSINE).count();
    if count as f32 >= FACING_SHARE * normals.len() as f32 {
        return Ok(vec![-facing]);
    }
    let lattice = (0..27).map(|index| Point::from([index % 3, index / 3 % 3, index / 9].map(|k| f64::from(k - 1))));
    Ok(lattice.filter(|way| [1.0, 3.0].contains(&way.norm_squared())).map(|way| way.normalize()).collect())
}

/// Each vertex's column, row and depth, and the nearest depth at each pixel.
fn projected(surface: &Surface, view: Point, resolution: f64) -> (Vec<Point>, DepthImage) {
    let [across, down] = axes_across(view);
    let mut places: Vec<Point> =
        surface.points.iter().map(|point| [across, down, view].map(|axis| axis.dot(point)).into()).collect();
    let (low, high) = scanmend_geometry::bounds(places.iter().copied());
    let extent = high - low;
    let scale = resolution.min((MOST_PIXELS_PER_VERTEX * places.len() as f64 / (extent.x * extent.y)).sqrt());
    places.iter_mut().for_each(|place| *place = (*place - low).component_mul(&Point::new(scale, scale, 1.0)));
    let [width, height] = [extent.x, extent.y].map(|length| (length * scale) as usize + 2);
    let mut values = vec![f32::NAN; width * height];
    for triangle in &surface.triangles {
        rasterise(corners(&places, triangle), [width, height], |Fragment { pixel, depth, .. }| {
            values[pixel] = values[pixel].min(depth as f32)
        });
    }
    (places, DepthImage { width, height, values })
}
