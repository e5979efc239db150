//! A range scan as a depth image, with the scanner's lens found from its points.

use nalgebra::{Matrix2, Matrix3, SMatrix, SVector, Vector2};
use scanmend_geometry::depth::discontinuities::{bilinear, nearest_pixel, slopes};
use scanmend_geometry::depth::{DepthImage, Lens, noise};
use scanmend_geometry::raster::axes_across;
use scanmend_geometry::{Error, Input, NONE, Point};

use super::holes::nearest_known;

/// The direction in which the points stray most from a lattice is the view, if it is this many
/// times as strong as the next, and at least this steep to the lattice.
const CLEAR_LEAD: f64 = 3.0;
const LEAST_COSINE: f64 = 0.2;
/// A grid with this share of its cells the wrong way round was not seen from one side.
const REVERSED_SHARE: f64 = 0.25;

/// Lengths are in pixel widths, from the middle of the points.
pub struct Scan {
    /// As they would be on a smooth lattice, since scanners interlace their rows.
    pub depths: DepthImage,
    /// For each pixel; [`NONE`] in holes.
    pub vertices: Vec<u32>,
    /// A pixel's width in the input's units.
    pub unit: f64,
    origin: Point,
    /// Across, down and along the view.
    axes: Matrix3<f64>,
    /// From [`terms`] to the place across and down. It holds parallel and perspective lenses exactly.
    lens: SMatrix<f64, 2, 6>,
    /// What the lens leaves of the places, smoothed and spread into the holes.
    warp: [DepthImage; 2],
}

fn terms(image: &DepthImage, [x, y]: [f32; 2], depth: f32) -> SVector<f64, 6> {
    let (x, y, z) =
        (f64::from(x) - image.width as f64 / 2.0, f64::from(y) - image.height as f64 / 2.0, f64::from(depth));
    [1.0, x, y, z, z * x, z * y].into()
}

/// The linear map that best takes each sample's first vector to its second.
fn fitted<const IN: usize, const OUT: usize>(
    samples: impl Iterator<Item = (SVector<f64, IN>, SVector<f64, OUT>)>,
) -> SMatrix<f64, OUT, IN> {
    let (mut squares, mut products) = (SMatrix::<f64, IN, IN>::zeros(), SMatrix::<f64, IN, OUT>::zeros());
    for (from, to) in samples {
        squares += from * from.transpose();
        products += from * to.transpose();
    }
    // On a plane, the depth says nothing that the column and row do not.
    let count = squares[0];
    (0..IN).for_each(|k| squares[(k, k)] += if k < 3 { 1e-12 * count } else { 1e-6 * (squares[(k, k)] + count) });
    squares.cholesky().map_or(SMatrix::zeros(), |factor| factor.solve(&products).transpose())
}

impl Scan {
    /// The input must have a grid.
    pub fn new(input: &Input, view: Option<Point>) -> Result<Self, Error> {
        let grid = input.grid.expect("a range scan has a grid");
        let (width, height) = (grid.columns, grid.rows);
        let mut is_free: Vec<bool> =
            input.positions.iter().map(|point| point.iter().all(|x| x.abs() < 1e100)).collect();
        let claim =
            |&vertex: &u32| if vertex != NONE && std::mem::take(&mut is_free[vertex as usize]) { vertex } else { NONE };
        let vertices: Vec<u32> = grid.vertices.iter().map(claim).collect();
        let pixels: Vec<usize> = (0..vertices.len()).filter(|&pixel| vertices[pixel] != NONE).collect();
        let position = |pixel: usize| Point::from(input.positions[vertices[pixel] as usize]);
        let origin = pixels.iter().map(|&pixel| position(pixel)).sum::<Point>() / pixels.len() as f64;
        let place = |pixel: usize| [pixel % width, pixel / width].map(|k| k as f32);
        let flat = |pixel: usize| Point::new(1.0, (pixel % width) as f64, (pixel / width) as f64);

        let lattice = fitted(pixels.iter().map(|&pixel| (flat(pixel), position(pixel) - origin)));
        let cell = lattice.column(1).cross(&lattice.column(2));
        let spans_an_area = cell.norm() > 1e-6 * (lattice.column(1).norm_squared() + lattice.column(2).norm_squared());
        if !spans_an_area {
            return Err(Error::Unsuitable(
                "the range grid has too few rows or columns of points to be a surface".into(),
            ));
        }
        let stray = |pixel: usize| (position(pixel) - origin - lattice * flat(pixel)) / cell.norm().sqrt();
        let view = view.unwrap_or_else(|| {
            let strays = pixels.iter().map(|&pixel| stray(pixel) * stray(pixel).transpose()).sum::<Matrix3<f64>>();
            let eigen = strays.symmetric_eigen();
            let (most, strength) = eigen.eigenvalues.argmax();
            let way: Point = eigen.eigenvectors.column(most).into();
            let is_clear = strength > CLEAR_LEAD * (strays.trace() - strength) + 1e-9 * pixels.len() as f64
                && way.dot(&cell.normalize()).abs() > LEAST_COSINE;
            let way = if is_clear { way } else { cell.normalize() };
            // An object's outline is farther off than its middle.
            let is_outline = |pixel: &&usize| {
                [1, -1, width as isize, -(width as isize)]
                    .iter()
                    .any(|&step| vertices.get(pixel.wrapping_add_signed(step)).is_none_or(|&vertex| vertex == NONE))
            };
            way * pixels.iter().filter(is_outline).map(|&pixel| stray(pixel).dot(&way)).sum::<f64>().signum()
        });
        let ([across, down], unit) = (axes_across(view), cell.dot(&view).abs().max(0.01 * cell.norm()).sqrt());
        let axes = Matrix3::from_columns(&[across, down, view]);
        let local = |pixel: usize| axes.tr_mul(&(position(pixel) - origin)) / unit;
        let image = |value: &(dyn Fn(usize) -> f64 + Sync)| {
            DepthImage::from_fn(width, height, |x, y| {
                if vertices[y * width + x] == NONE { f32::NAN } else { value(y * width + x) as f32 }
            })
        };
        let depths = image(&|pixel| local(pixel).z);
        let terms_of = |pixel: usize| terms(&depths, place(pixel), depths.values[pixel]);
        let lens = fitted(pixels.iter().map(|&pixel| (terms_of(pixel), local(pixel).xy())));
        let steps: Matrix2<f64> = lens.fixed_columns::<2>(1).into();

        let has_cell = |&&pixel: &&usize| {
            pixel % width + 1 < width
                && [1, width].iter().all(|step| vertices.get(pixel + step).is_some_and(|&vertex| vertex != NONE))
        };
        let turn =
            |&pixel: &usize| (local(pixel + 1) - local(pixel)).xy().perp(&(local(pixel + width) - local(pixel)).xy());
        let reversed = pixels.iter().filter(has_cell).filter(|pixel| turn(pixel) * steps.determinant() <= 0.0).count();
        let Some(to_pixels) = steps.try_inverse().filter(|_| (reversed as f64) < REVERSED_SHARE * pixels.len() as f64)
        else {
            return Err(Error::Unsuitable(
                "the range grid is not a surface seen from one side: check the view, or treat the scan as a point cloud".into(),
            ));
        };

        let left = [0, 1].map(|axis| image(&|pixel| (local(pixel).xy() - lens * terms_of(pixel))[axis]));
        let (smooth, levels) = (left.each_ref().map(blurred), noise::levels(&depths));
        let evened = image(&|pixel| {
            let off = to_pixels
                * Vector2::from_fn(|axis, _| f64::from(left[axis].values[pixel] - smooth[axis].values[pixel]));
            let slopes = Vector2::from(slopes(&depths, &levels, pixel % width, pixel / width)).cast();
            f64::from(depths.values[pixel]) - off.cap_magnitude(0.5).dot(&slopes)
        });
        let nearest = nearest_known(&depths);
        let warp =
            smooth.map(|warp| warp.with(nearest.iter().map(|&[pixel, _]| warp.values[pixel as usize]).collect()));
        Ok(Self { depths: evened, vertices, unit, origin, axes, lens, warp })
    }

    /// Whether triangles that face a camera face away from this scanner.
    pub fn is_mirrored(&self) -> bool {
        self.lens.column(1).perp(&self.lens.column(2)) < 0.0
    }

    /// A point from [`Lens::lift`] in the input's frame.
    pub fn in_world(&self, point: Point) -> Point {
        self.origin + self.offset_in_world(point)
    }

    pub fn offset_in_world(&self, offset: Point) -> Point {
        self.axes * offset * self.unit
    }
}

impl Lens for Scan {
    fn lift(&self, place: [f32; 2], depth: f32) -> Point {
        let ([x, y], offset) = nearest_pixel(&self.depths, place);
        let warp = |warp: &DepthImage| {
            let rises = bilinear(offset).map(|(way, weight)| weight * (warp.near(x, y, way) - warp.at(x, y)));
            f64::from(warp.at(x, y) + rises.iter().filter(|rise| !rise.is_nan()).sum::<f32>())
        };
        (self.lens * terms(&self.depths, place, depth) + Vector2::from(self.warp.each_ref().map(warp)))
            .push(depth.into())
    }

    fn pixel_width(&self, depth: f32) -> f32 {
        let step = |axis: usize| (self.lens.column(1 + axis) + self.lens.column(4 + axis) * f64::from(depth)).norm();
        step(0).max(step(1)) as f32
    }
}

/// The binomial mean of each known pixel and its known neighbours.
fn blurred(image: &DepthImage) -> DepthImage {
    DepthImage::from_fn(image.width, image.height, |x, y| {
        let taps = (0..9).map(|tap: isize| [tap % 3 - 1, tap / 3 - 1]);
        let taps = taps.map(|[dx, dy]| (image.near(x, y, [dx, dy]), ((2 - dx.abs()) * (2 - dy.abs())) as f32));
        let (sum, total) = taps
            .filter(|tap| !tap.0.is_nan())
            .fold((0.0, 0.0), |(sum, total), (value, weight)| (sum + value * weight, total + weight));
        if image.at(x, y).is_nan() { f32::NAN } else { sum / total }
    })
}
