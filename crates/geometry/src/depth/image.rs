//! Depth images, the cameras that take them, and the grids of range scans.

use rayon::prelude::*;

use crate::{Error, Point};

/// Sums of depths must not overflow.
const LARGEST_DEPTH: f32 = 1e30;

#[derive(Debug, Clone, PartialEq)]
pub struct DepthImage {
    pub width: usize,
    pub height: usize,
    /// Row by row from the top, in the file's own units. Every hole is NaN.
    pub values: Vec<f32>,
}

impl DepthImage {
    /// `value` takes a column and a row.
    pub fn from_fn(width: usize, height: usize, value: impl Fn(usize, usize) -> f32 + Sync) -> Self {
        let mut values = vec![0.0; width * height];
        values.par_chunks_mut(width.max(1)).enumerate().with_min_len(16).for_each(|(y, row)| {
            row.iter_mut().enumerate().for_each(|(x, pixel)| *pixel = value(x, y));
        });
        Self { width, height, values }
    }

    pub fn check(&self) -> Result<(), Error> {
        if self.values.is_empty() || self.width.checked_mul(self.height) != Some(self.values.len()) {
            return Err(Error::Unsuitable("the depth image is empty, or its size does not match its values".into()));
        }
        match self.values.iter().position(|depth| depth.abs() > LARGEST_DEPTH) {
            Some(pixel) => Err(Error::Unsuitable(format!(
                "the depth in column {}, row {} is beyond 1e30; a hole is 0, NaN or infinity",
                pixel % self.width,
                pixel / self.width
            ))),
            None => Ok(()),
        }
    }

    /// An image of the same size.
    pub fn with(&self, values: Vec<f32>) -> Self {
        Self { values, ..*self }
    }

    /// The pixel at an offset from (`x`, `y`); NaN beyond the border.
    #[inline(always)]
    pub fn near(&self, x: usize, y: usize, [dx, dy]: [isize; 2]) -> f32 {
        let (x, y) = (x.wrapping_add_signed(dx), y.wrapping_add_signed(dy));
        if x < self.width && y < self.height { self.values[y * self.width + x] } else { f32::NAN }
    }

    #[inline(always)]
    pub fn at(&self, x: usize, y: usize) -> f32 {
        self.values[y * self.width + x]
    }

    pub fn transposed(&self) -> Self {
        Self::from_fn(self.height, self.width, |x, y| self.at(y, x))
    }

    /// The least and the greatest known value; infinite, and the wrong way round, if there is none.
    pub fn range(&self) -> [f32; 2] {
        self.values.iter().fold([f32::INFINITY, f32::NEG_INFINITY], |[low, high], &z| [low.min(z), high.max(z)])
    }
}

/// Which vertex of a range scan each of the scanner's samples gave.
#[derive(Debug, Clone, PartialEq)]
pub struct Grid {
    pub columns: usize,
    pub rows: usize,
    /// Row by row; [`NONE`](crate::NONE) where there is no sample.
    pub vertices: Vec<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Camera {
    /// The focal lengths and the centre, in pixels.
    pub intrinsics: Option<[f64; 4]>,
    /// The length of one unit of depth in a mesh.
    pub depth_unit: f64,
}

impl Default for Camera {
    fn default() -> Self {
        Self { intrinsics: None, depth_unit: 1.0 }
    }
}

/// Where a depth image's pixels lie in space. Lengths are in the depth's units.
pub trait Lens: Sync {
    /// The point at a column, a row and a depth.
    fn lift(&self, place: [f32; 2], depth: f32) -> Point;
    fn pixel_width(&self, depth: f32) -> f32;
}

/// Focal lengths, then the centre, in pixels.
pub struct Pinhole(pub [f64; 4]);

impl Lens for Pinhole {
    fn lift(&self, [x, y]: [f32; 2], depth: f32) -> Point {
        let [fx, fy, cx, cy] = self.0;
        Point::new((f64::from(x) - cx) / fx, (f64::from(y) - cy) / fy, 1.0) * f64::from(depth)
    }

    fn pixel_width(&self, depth: f32) -> f32 {
        depth.abs() / self.0[0].min(self.0[1]) as f32
    }
}

impl Camera {
    pub fn lens(&self) -> Result<Option<Pinhole>, Error> {
        match self.intrinsics {
            Some([fx, fy, ..]) if fx.min(fy) <= 0.0 => {
                Err(Error::out_of_range("a focal length", "above 0", fx.min(fy)))
            }
            Some(numbers) if !numbers.iter().all(|number| number.is_finite()) => {
                Err(Error::WrongKind { name: "intrinsics", expected: "4 finite numbers: FX,FY,CX,CY".into() })
            }
            intrinsics => Ok(intrinsics.map(Pinhole)),
        }
    }
}
