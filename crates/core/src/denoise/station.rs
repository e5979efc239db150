//! Denoises a scan from one station as the mesh that its scanner saw, so that patches span its rings.

use rayon::prelude::*;
use scanmend_geometry::{Context, Error, Input, NONE, Point, area_normal, corners};

use super::{Options, Quality, mesh};
use crate::cloud::passes::Restored;
use crate::cloud::prepared::PreparedCloud;
use crate::station::StationScan;

/// The mean size of a normal variable is this much less than its RMS size.
const RMS_PER_MEAN: f64 = 1.253;

/// Points that are in no face, such as foliage and mixed pixels, are the outliers.
pub fn prepared(input: &Input, scan: &StationScan) -> PreparedCloud {
    PreparedCloud::of_inliers(input.positions, |point| scan.site_of_input[point] != NONE, scan.viewpoint)
}

/// Each point is put on the tangent plane of its site. The normals face the scanner.
pub fn restore(
    scan: &StationScan,
    cloud: &PreparedCloud,
    weights: Option<&[f32]>,
    quality: Quality,
    context: &Context,
) -> Result<Restored, Error> {
    let selection = weights.map(|weights| {
        let mut selection = vec![0.0; scan.sites.len()];
        let selected = cloud.sources.iter().filter(|&&source| weights[source as usize] > 0.0);
        selected.for_each(|&source| selection[scan.site_of_input[source as usize] as usize] = 1.0);
        selection
    });
    let (input, options) =
        (Input { weights: selection.as_deref(), ..scan.mesh() }, Options { quality, ..Options::default() });
    let mut analysis = mesh::Analysis::new(&input, &options, &context.span(0.0, 0.9))?;
    let sites = analysis.apply(&input, &options, &context.span(0.9, 1.0))?.positions;
    let (noise, mut sums) = (analysis.noise(), vec![Point::zeros(); sites.len()]);
    for face in &scan.triangles {
        let normal = area_normal(corners(&sites, face).map(|site| (Point::from(site) - cloud.origin) / cloud.unit));
        face.iter().for_each(|&site| sums[site as usize] += normal);
    }
    let restored = |(point, &source): (&Point, &u32)| {
        let site = scan.site_of_input[source as usize] as usize;
        let normal = sums[site].try_normalize(0.0).unwrap_or_else(|| -point.normalize());
        // Frames that differ are noise, even where their mean is clean.
        let is_noisy = sites[site] != scan.sites[site] || scan.has_repeats();
        let rise = normal.dot(&((Point::from(sites[site]) - cloud.origin) / cloud.unit - point)) * f64::from(is_noisy);
        let noise = if scan.has_repeats() { rise.abs() * RMS_PER_MEAN } else { noise[site] / cloud.unit };
        ((point + normal * rise, normal.cast()), ((sums[site].norm() / 6.0).sqrt() as f32, noise as f32))
    };
    let ((points, normals), (spacing, noise)) = cloud.points.par_iter().zip(&cloud.sources).map(restored).unzip();
    Ok(Restored { points, normals, spacing, noise })
}
