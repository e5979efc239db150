//! Removes noise from a mesh, a point cloud, a range scan or a depth image.

mod cloud;
mod cloud_normals;
mod cloud_smoothing;
mod crossings;
mod displacement;
mod guards;
mod mesh;
mod modelled;
mod report;
mod samples;
mod spikes;
mod station;
mod stripes;
mod trained;
mod unstriping;
mod wide_noise;

pub use crate::parameters::Quality;
pub use cloud::CloudOptions;
pub use displacement::Displacement;
pub use mesh::{Denoised, denoise};
pub use modelled::is_modelled;
pub use report::{DenoiseReport, StripesFound};

use scanmend_geometry::depth::{Camera, DepthImage};
use scanmend_geometry::{Context, Error, Input, InputKind};

use crate::depth::{self, Request};
use crate::memory::{Size, Work};
use crate::operation::{DepthOutcome, Operation, Outcome, Task};
use crate::parameters::{CameraSettings, Kind, Method, Scope, choices, parameters};
use crate::published;
use crate::stored::Stored;

pub static OPERATION: Operation = Operation {
    name: "denoise",
    label: "Denoise",
    help: "Remove noise from a mesh, a point cloud or a depth image, and keep its edges",
    parameters: Options::PARAMETERS,
    steps: Scope::DENOISING,
    new_task: || Box::new(Options::default()),
};

choices! {
    pub enum SurfaceKind {
        Auto = "auto",
        Organic = "organic",
        Hard = "hard",
    }
}

choices! {
    pub enum StripeHandling {
        Auto = "auto",
        Remove = "remove",
        Keep = "keep",
    }
}

impl StripeHandling {
    fn are_noise(self) -> Option<bool> {
        (self != Self::Auto).then_some(self == Self::Remove)
    }
}

const TRAINED_MESHES: Scope = Scope::MESHES.and(Scope::TRAINED);

parameters! {
    #[derive(Debug, Clone)]
    pub struct Options in Main {
        /// 0 changes nothing, 1 removes the noise that was found, and more smooths more
        strength("Strength"): f64 = Kind::Number { default: 1.0, least: 0.0, most: 10.0, usual_most: 3.0, whole: false },
        /// For meshes and clouds: fast suits a redo panel, and best the final asset
        quality("Quality" for TRAINED_MESHES.or(Scope::CLOUDS)): Quality = Quality::KIND,
        /// Bumps up to this wide are noise, even where they would pass for shape; on a depth image, in pixels
        noise_width("Noise width" for Scope::MESHES.or(Scope::GRIDS).and(Scope::TRAINED)): Option<f64> = Kind::Length,
        /// For meshes: organic never sharpens, and hard flattens faces and sharpens creases
        surface("Surface" for TRAINED_MESHES): SurfaceKind = SurfaceKind::KIND,
        /// Whether straight stripes are the scanner's; auto removes them only where they cannot be relief
        stripes("Stripes" for Scope::MESHES.or(Scope::GRIDS)): StripeHandling = StripeHandling::KIND,
        /// trained uses a dictionary trained on clean shapes; local and global learn one from the scan itself; auto is trained unless a setting of theirs is given
        method("Method" for Scope::MESHES.or(Scope::GRIDS)): Method = Method::KIND,
        /// A dictionary from the train command, or for the local and global methods from the learn command
        dictionary("Dictionary"): Option<Stored> = Kind::File,
        ..cloud: CloudOptions,
        ..published: published::Options,
        ..camera: CameraSettings,
    }
}

impl Options {
    pub(crate) fn request(&self) -> Request<'_> {
        Request {
            strength: self.strength,
            fill: None,
            enlarge: None,
            stripes_are_noise: self.stripes.are_noise(),
            noise_width: self.noise_width,
            method: self.method,
            dictionary: self.dictionary.as_ref(),
            published: &self.published,
            camera: self.camera.into(),
        }
    }
}

impl Task for Options {
    fn run(&self, input: &Input, context: &Context) -> Result<Outcome, Error> {
        self.check()?;
        input.check()?;
        if self.case(input.kind()).0 == InputKind::RangeScan {
            depth::restore_scan(input, &self.request(), context)
        } else if input.triangles.is_empty() {
            cloud::denoise(input, self, context)
        } else {
            denoise(input, self, context).map(Outcome::from)
        }
    }

    fn run_on_depth(&self, image: &DepthImage, context: &Context) -> Result<DepthOutcome, Error> {
        self.check()?;
        depth::restore_image(image, &self.request(), context)
    }

    fn case(&self, kind: InputKind) -> (InputKind, Method) {
        let kind = if kind == InputKind::RangeScan && self.cloud.is_wanted() { InputKind::Cloud } else { kind };
        (kind, self.published.method(self.method, kind))
    }

    fn memory(&self, size: Size) -> f64 {
        let work = match self.case(size.kind) {
            (InputKind::Mesh | InputKind::Cloud | InputKind::RangeScan, _)
                if self.strength == 0.0 && !self.cloud.is_wanted() =>
            {
                Work::Copy
            }
            (_, Method::Local | Method::Global) => Work::Published,
            (InputKind::Mesh, _) if self.quality == Quality::Best => Work::DenoiseBest,
            _ => Work::Denoise,
        };
        work.bytes(size)
    }

    fn uses_normals(&self) -> bool {
        self.cloud.normals
    }

    fn camera(&self) -> Camera {
        self.camera.into()
    }
}
