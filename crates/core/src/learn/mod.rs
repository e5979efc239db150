//! Learns a dictionary from a set of scans, for the local and global methods.

mod atlas;

pub use crate::published::Learning as Options;
pub use atlas::{Atlas, atlas};

use scanmend_geometry::depth::stripes::without_stripes;
use scanmend_geometry::depth::{DepthImage, noise};
use scanmend_geometry::{Context, Error, Input, Surface};

use crate::depth::Scan;
use crate::published::dictionary::{Learned, Samples};
use crate::published::image::Picture;
use crate::published::normals_and_noise;
use crate::published::options::Recipe;
use crate::published::tangent::Guide;
use crate::stored::Stored;

/// Patches from all scans together, and the fewest from one.
const SAMPLES: usize = 30_000;
const LEAST_SAMPLES: usize = 50;
/// A clean mesh's patches are measured as if it had this much noise, in edges.
const LEAST_NOISE: f32 = 0.01;

/// Patches from scans, which need not stay in memory.
pub struct Collection {
    recipe: Recipe,
    share: usize,
    samples: Samples,
}

impl Collection {
    /// For so many scans, each of which gets an equal share.
    pub fn new(options: &Options, scans: usize) -> Result<Self, Error> {
        options.check()?;
        Ok(Self { recipe: options.recipe(), share: (SAMPLES / scans.max(1)).max(LEAST_SAMPLES), samples: Vec::new() })
    }

    pub fn patches(&self) -> usize {
        self.samples.len()
    }

    /// A mesh or a range scan.
    pub fn add(&mut self, input: &Input, context: &Context) -> Result<(), Error> {
        input.check()?;
        if input.is_range_scan() {
            return self.add_depth(&context.install(|| Scan::new(input, None))?.depths, context);
        }
        if input.triangles.is_empty() {
            return Err(Error::NoFaces);
        }
        context.install(|| {
            let surface = &Surface::new(input.positions, input.triangles)?;
            context.report(0.3)?;
            let (normals, noise) = normals_and_noise(surface);
            context.report(0.6)?;
            let Recipe { size, resolution, .. } = self.recipe;
            let guide = Guide::new(surface, normals, size, resolution);
            self.samples.extend(guide.samples(noise.max(LEAST_NOISE), self.share));
            context.report(1.0)
        })
    }

    pub fn add_depth(&mut self, image: &DepthImage, context: &Context) -> Result<(), Error> {
        image.check()?;
        context.install(|| {
            let noise = noise::levels(image);
            self.samples
                .extend(Picture::new(&without_stripes(image, &noise), &noise).samples(self.recipe.size, self.share));
        });
        context.report(1.0)
    }

    /// `observe` gets each iteration's objective: the mean of ‖Dα − x‖² + λ‖α‖₁ over the patches.
    pub fn learn(&self, context: &Context, observe: impl FnMut(f64) + Send) -> Result<Stored, Error> {
        let Self { recipe, samples, .. } = self;
        if samples.len() < recipe.atoms {
            return Err(Error::Unsuitable(format!(
                "the scans have {} whole patches of {size} by {size} pixels, too few for {} atoms: give more scans, or a smaller patch size",
                samples.len(),
                recipe.atoms,
                size = recipe.size,
            )));
        }
        let learned = context.install(|| Learned::initial(samples, recipe).learn(samples, recipe, context, observe))?;
        context.report(1.0)?;
        Ok(learned.to_stored())
    }
}
