//! A job's analysis of one input, kept so that another strength or other weights cost little.

use scanmend_core::denoise::{self, Displacement};
use scanmend_core::memory;
use scanmend_core::operation::{Outcome, Task};
use scanmend_geometry::{Context, Error, Input};

use crate::Job;

impl Job {
    /// Only denoising has one.
    pub fn analyse(&self, input: &Input, context: &Context) -> Result<Displacement, Error> {
        let options = self.denoising()?;
        let most = denoise::Options { strength: 1.0, ..options.clone() };
        memory::check_run(input, context, |size| most.memory(size))?;
        Displacement::new(input, &options, context)
    }

    /// What [`Job::run`] would give, if only the strength and the weights have changed since [`Job::analyse`].
    pub fn apply(&self, kept: &mut Displacement, input: &Input, context: &Context) -> Result<Outcome, Error> {
        kept.apply(input, &self.denoising()?, context)
    }

    fn denoising(&self) -> Result<denoise::Options, Error> {
        if self.operation().name != denoise::OPERATION.name {
            return Err(Error::Unsuitable("only denoise has an analysis to keep".into()));
        }
        let mut options = denoise::Options::default();
        self.copy_settings(&mut options).map(|()| options)
    }
}
