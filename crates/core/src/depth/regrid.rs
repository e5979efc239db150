//! Mends a range scan as a depth image, and turns the result back into points, a grid and a mesh.

use scanmend_geometry::depth::discontinuities::{bilinear, is_discontinuity, nearest_pixel};
use scanmend_geometry::depth::{DepthImage, Grid, Lens, mesh, noise};
use scanmend_geometry::raster::{Fragment, rasterise};
use scanmend_geometry::{Blend, Context, Error, Input, NONE, Point, Remap, Triangle, corners, median};

use super::holes::nearest_known;
use super::pipeline::restore;
use super::upsampling::{Fine, fill_between};
use super::{Request, Scan, Way, report};
use crate::memory;
use crate::operation::Outcome;
use crate::parameters::Method;
use crate::published::image::Picture;

/// The input must have a grid.
pub fn restore_scan(input: &Input, request: &Request, context: &Context) -> Result<Outcome, Error> {
    if request.changes_nothing() {
        return Ok(Outcome { positions: input.positions.to_vec(), report: report::untouched(), ..Outcome::default() });
    }
    if let Some((factor, _)) = request.enlarge {
        if input.weights.is_some() {
            return Err(Error::Unsuitable("a range scan is upsampled as a whole, without weights".into()));
        }
        memory::check_room(
            input.positions.len() as f64 * (factor as f64).powi(2),
            "vertices",
            memory::costs::NEW_GRID_VERTEX,
        )?;
    }
    let outcome = context.install(|| {
        let scan = Scan::new(input, request.published.direction()?)?;
        let projecting = request
            .enlarge
            .filter(|(_, enlarging)| enlarging.way == Way::Project && request.chosen_method() != Method::Trained);
        let (image, findings) = match projecting {
            None => restore(&scan.depths, &scan, scan.unit, request, context)?,
            Some(_) => {
                let denoising = Request { enlarge: None, method: request.chosen_method(), ..*request };
                restore(&scan.depths, &scan, scan.unit, &denoising, &context.span(0.0, 0.2))?
            }
        };
        let (outcome, image) = match request.enlarge {
            None => (in_place(input, &scan, &image, request), image),
            Some((factor, _)) if projecting.is_some() => {
                projected(&scan, &image, factor, request, &context.span(0.2, 1.0))?
            }
            Some((factor, enlarging)) => (enlarged(&scan, &image, Fine::new(factor, enlarging)), image),
        };
        Ok(Outcome { report: findings.report(request, scan.unit, &image), ..outcome })
    })?;
    context.report(1.0)?;
    Ok(outcome)
}

fn place(image: &DepthImage, pixel: usize) -> [f32; 2] {
    [pixel % image.width, pixel / image.width].map(|k| k as f32)
}

fn copy_of(vertex: u32) -> Blend {
    Blend { vertices: [vertex; 3], weights: [1.0, 0.0, 0.0] }
}

/// Old vertices slide along their rays, and filled pixels become new ones.
fn in_place(input: &Input, scan: &Scan, image: &DepthImage, request: &Request) -> Outcome {
    let (mut positions, mut vertices, mut blends) = (input.positions.to_vec(), scan.vertices.clone(), Vec::new());
    for (pixel, [source, steps]) in nearest_known(&scan.depths).into_iter().enumerate() {
        let (before, after, source) = (scan.depths.values[pixel], image.values[pixel], scan.vertices[source as usize]);
        let weight = input.weights.map_or(1.0, |weights| f64::from(weights[source as usize]));
        let lift = |depth| scan.lift(place(image, pixel), depth);
        if weight == 0.0 || after.is_nan() || after == before {
            continue;
        } else if steps == 0 {
            let position = &mut positions[source as usize];
            *position = (Point::from(*position) + scan.offset_in_world(lift(after) - lift(before)) * weight).into();
        } else {
            vertices[pixel] = positions.len() as u32;
            positions.push(scan.in_world(lift(after)).into());
            blends.push(copy_of(source));
        }
    }
    let remap = request.fill.map(|holes| {
        let image = image.with(
            image
                .values
                .iter()
                .zip(&vertices)
                .map(|(&depth, &vertex)| if vertex == NONE { f32::NAN } else { depth })
                .collect(),
        );
        let triangles = mesh::triangles(&image, |depth| scan.pixel_width(depth));
        Remap {
            group: holes.group.clone(),
            ..remap(&image, vertices, triangles, scan.is_mirrored(), input.positions.len(), blends)
        }
    });
    Outcome { positions, remap, ..Outcome::default() }
}

/// `triangles` are of pixels, and `vertices` gives each pixel's.
fn remap(
    image: &DepthImage,
    vertices: Vec<u32>,
    triangles: Vec<Triangle>,
    is_mirrored: bool,
    old_vertices: usize,
    blends: Vec<Blend>,
) -> Remap {
    let facing = |[a, b, c]: Triangle| corners(&vertices, &if is_mirrored { [a, c, b] } else { [a, b, c] });
    Remap {
        source_faces: vec![NONE; triangles.len()],
        triangles: triangles.into_iter().map(facing).collect(),
        old_vertices,
        source_vertices: (0..old_vertices as u32).chain(blends.iter().map(|blend| blend.vertices[0])).collect(),
        blends,
        grid: Some(Grid { columns: image.width, rows: image.height, vertices }),
        ..Remap::default()
    }
}

/// A new vertex for each known pixel, with the point and blend that `vertex` gives it.
fn all_new(
    image: &DepthImage,
    triangles: Vec<Triangle>,
    is_mirrored: bool,
    vertex: impl Fn(usize) -> (Point, Blend),
) -> Outcome {
    let (mut positions, mut vertices, mut blends) = (Vec::new(), vec![NONE; image.values.len()], Vec::new());
    for pixel in (0..vertices.len()).filter(|&pixel| !image.values[pixel].is_nan()) {
        let (point, blend) = vertex(pixel);
        vertices[pixel] = positions.len() as u32;
        positions.push(point.into());
        blends.push(blend);
    }
    Outcome { positions, remap: Some(remap(image, vertices, triangles, is_mirrored, 0, blends)), ..Outcome::default() }
}

fn enlarged(scan: &Scan, image: &DepthImage, fine: Fine) -> Outcome {
    let (old, noise, nearest) = (&scan.depths, noise::levels(&scan.depths), nearest_known(&scan.depths));
    let triangles = mesh::triangles(image, |depth| scan.pixel_width(depth) / fine.factor as f32);
    all_new(image, triangles, scan.is_mirrored(), |pixel| {
        let place = [pixel % image.width, pixel / image.width].map(|new| fine.place(new));
        let ([x, y], offset) = nearest_pixel(old, place);
        let mut blend = copy_of(scan.vertices[nearest[y * old.width + x][0] as usize]);
        // The plane through the nearest pixel and its two neighbours on this side.
        for (corner, ([dx, dy], _)) in bilinear(offset).into_iter().enumerate().take(3).skip(1) {
            if !old.near(x, y, [dx, dy]).is_nan() && !is_discontinuity(old, &noise, x, y, [dx, dy]) {
                blend.vertices[corner] =
                    scan.vertices[(y * old.width + x).wrapping_add_signed(dy * old.width as isize + dx)];
                blend.weights[corner] = offset[corner - 1].abs().min(0.5);
                blend.weights[0] -= blend.weights[corner];
            }
        }
        (scan.in_world(scan.lift(place, image.values[pixel])), blend)
    })
}

/// Section V's first way: the points fall on a fine, even lattice, whose empty pixels are then filled.
fn projected(
    scan: &Scan,
    image: &DepthImage,
    factor: usize,
    request: &Request,
    context: &Context,
) -> Result<(Outcome, DepthImage), Error> {
    let known: Vec<usize> = (0..image.values.len()).filter(|&pixel| !image.values[pixel].is_nan()).collect();
    let mut points: Vec<Point> =
        (0..image.values.len()).map(|pixel| scan.lift(place(image, pixel), image.values[pixel])).collect();
    let (low, high) = scanmend_geometry::bounds(known.iter().map(|&pixel| points[pixel]));
    let (low, scale) = (low.xy().push(0.0), Point::new(factor as f64, factor as f64, 1.0));
    let extent = (high - low).component_mul(&scale).add_scalar(2.0);
    memory::check_room(extent.x * extent.y, "pixels", memory::costs::NEW_GRID_VERTEX)?;
    points.iter_mut().for_each(|point| *point = (*point - low).component_mul(&scale));

    let mut guide = DepthImage::from_fn(extent.x as usize, extent.y as usize, |_, _| f32::NAN);
    let mut sources = vec![NONE; guide.values.len()];
    let mut is_known = vec![false; guide.values.len()];
    let fine_pixel = |point: Point| (point.y + 0.5) as usize * guide.width + (point.x + 0.5) as usize;
    known.iter().for_each(|&pixel| is_known[fine_pixel(points[pixel])] = true);
    for triangle in mesh::triangles(image, |depth| scan.pixel_width(depth)) {
        rasterise(corners(&points, &triangle), [guide.width, guide.height], |Fragment { pixel, depth, .. }| {
            let depth = depth as f32;
            if depth.min(guide.values[pixel]) == depth {
                let here = Point::new((pixel % guide.width) as f64, (pixel / guide.width) as f64, 0.0);
                let distance = |&corner: &u32| (points[corner as usize] - here).xy().norm();
                let nearest =
                    triangle.into_iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(triangle[0]);
                (guide.values[pixel], sources[pixel]) = (depth, scan.vertices[nearest as usize]);
            }
        });
    }
    let coarse_noise = noise::levels(&scan.depths);
    let level = median(known.iter().map(|&pixel| coarse_noise.values[pixel]).collect::<Vec<_>>());
    let levels = guide.with(vec![level; guide.values.len()]);
    let filled = fill_between(&guide, &levels, &is_known, &Picture::new(image, &coarse_noise), request, context)?;
    let outcome = all_new(&filled, mesh::triangles(&filled, |_| 1.0 / factor as f32), false, |pixel| {
        let [x, y] = place(&filled, pixel);
        let point = Point::new(x.into(), y.into(), filled.values[pixel].into()).component_div(&scale) + low;
        (scan.in_world(point), copy_of(sources[pixel]))
    });
    Ok((outcome, filled))
}
