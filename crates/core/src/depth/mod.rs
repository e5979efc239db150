//! Depth images and range scans.

mod holes;
mod inpainting;
mod outliers;
mod pipeline;
mod quantisation;
mod regrid;
mod relief;
mod report;
mod scan;
pub mod trained;
mod upsampling;
mod waves;

pub use regrid::restore_scan;
pub(crate) use scan::Scan;

use scanmend_geometry::depth::{Camera, DepthImage, Pinhole};
use scanmend_geometry::{Context, Error, InputKind};

use crate::operation::DepthOutcome;
use crate::parameters::{Holes, Kind, Method, choices, parameters};
use crate::published;
use crate::stored::Stored;

choices! {
    pub enum Way {
        Auto = "auto",
        Project = "project",
        Insert = "insert",
    }
}

parameters! {
    #[derive(Debug, Clone)]
    pub struct GridUpsampling in Depth for (Scope::GRIDS) {
        /// auto uses the method; project and insert are the published ways: a fine projection, or inserted rows and columns
        way("Way" for Scope::PUBLISHED): Way = Way::KIND,
        /// Keep the first pixel's centre where it is, and not the image's outline
        align_corners("Align corners"): bool = Kind::Flag,
    }
}

parameters! {
    /// The choice of method, for operations that have it only on depth images and range scans.
    #[derive(Debug, Clone)]
    pub struct ForDepth in Depth for (Scope::GRIDS) {
        /// trained uses a dictionary trained on clean shapes; global learns one from the image itself; auto is trained unless a setting of that method is given
        method("Method"): Method = Method::KIND,
        ..published: published::Options,
    }
}

/// What an operation wants of a depth image or a range scan.
#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    /// 0 leaves known pixels as they are.
    pub strength: f64,
    pub fill: Option<&'a Holes>,
    /// How many times as many rows and columns.
    pub enlarge: Option<(usize, &'a GridUpsampling)>,
    /// What the user has said of straight stripes.
    pub stripes_are_noise: Option<bool>,
    /// Bumps up to this wide are noise. In pixels, or in a range scan's units.
    pub noise_width: Option<f64>,
    pub method: Method,
    pub dictionary: Option<&'a Stored>,
    pub published: &'a published::Options,
    pub camera: Camera,
}

impl Request<'_> {
    fn changes_nothing(&self) -> bool {
        self.strength == 0.0 && self.fill.is_none() && self.enlarge.is_none()
    }

    /// The method that runs. Unless one is named, a published setting or way asks for the published method.
    fn chosen_method(&self) -> Method {
        match self.enlarge {
            Some((_, enlarging)) if self.method == Method::Auto && enlarging.way != Way::Auto => Method::Global,
            _ => self.published.method(self.method, InputKind::DepthImage),
        }
    }

    /// For an operation that has a choice of method only on depth images and range scans.
    pub(crate) fn case(&self, kind: InputKind) -> (InputKind, Method) {
        let is_grid = matches!(kind, InputKind::RangeScan | InputKind::DepthImage);
        (kind, if is_grid { self.chosen_method() } else { Method::Trained })
    }
}

pub fn restore_image(image: &DepthImage, request: &Request, context: &Context) -> Result<DepthOutcome, Error> {
    image.check()?;
    let (width, height) = (image.width as f64, image.height as f64);
    // Only the local method needs a lens, and an ordinary one serves it.
    let lens = request.camera.lens()?.unwrap_or(Pinhole([width, width, width / 2.0, height / 2.0]));
    let (mut camera, mut offset) = (request.camera, 0.0);
    if request.changes_nothing() {
        return Ok(DepthOutcome { image: image.clone(), camera, offset, report: report::untouched() });
    }
    let least = image.range()[0] / 2.0;
    let (mut image, findings) = context.install(|| pipeline::restore(image, &lens, 1.0, request, context))?;
    if least > 0.0 {
        // A slope that is followed into a hole must not reach the camera.
        image.values.iter_mut().filter(|depth| **depth < least).for_each(|depth| *depth = least);
    }
    if let Some((factor, enlarging)) = request.enlarge {
        let (factor, shift) = (factor as f64, f64::from(upsampling::Fine::new(factor, enlarging).shift));
        offset = 0.5 - (shift + 0.5) / factor;
        camera.intrinsics = camera
            .intrinsics
            .map(|[fx, fy, cx, cy]| [fx * factor, fy * factor, cx * factor + shift, cy * factor + shift]);
    }
    context.report(1.0)?;
    Ok(DepthOutcome { report: findings.report(request, 1.0, &image), image, camera, offset })
}
