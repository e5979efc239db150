//! The noise that was found, apart from how much of it is taken off.

use scanmend_geometry::{Context, Error, Input, InputKind};

use super::{Options, cloud, mesh};
use crate::operation::{Outcome, Task};

/// The result of the passes on a mesh or a cloud. Strength, weights and guards act on it afterwards, quickly and as
/// often as one likes.
pub struct Displacement {
    analysis: Analysis,
    /// The vertices for which it holds, if not all.
    selection: Option<Vec<bool>>,
}

enum Analysis {
    Mesh(Box<mesh::Analysis>),
    Cloud(Box<cloud::Analysis>),
}

impl Displacement {
    /// If the input has weights, only their area is analysed.
    pub fn new(input: &Input, options: &Options, context: &Context) -> Result<Self, Error> {
        options.check()?;
        input.check()?;
        let analysis = context.install(|| match options.case(input.kind()).0 {
            InputKind::Mesh => mesh::Analysis::new(input, options, context).map(Box::new).map(Analysis::Mesh),
            InputKind::Cloud => cloud::Analysis::new(input, options, context).map(Box::new).map(Analysis::Cloud),
            _ => Err(Error::Unsuitable("only the analysis of a mesh or a point cloud can be kept".into())),
        });
        let selection = input.weights.map(|weights| weights.iter().map(|&weight| weight > 0.0).collect());
        Ok(Self { analysis: analysis?, selection })
    }

    /// The input and the options must be those that it was made with, but for the weights and the strength.
    /// Weights beyond the analysed area start a new analysis.
    pub fn apply(&mut self, input: &Input, options: &Options, context: &Context) -> Result<Outcome, Error> {
        options.check()?;
        input.check()?;
        let is_missed = |(vertex, &holds): (usize, &bool)| !holds && input.weights.is_none_or(|new| new[vertex] > 0.0);
        if self.selection.iter().flatten().enumerate().any(is_missed) {
            *self = Self::new(input, options, context)?;
        }
        context.install(|| match &mut self.analysis {
            Analysis::Mesh(analysis) => analysis.apply(input, options, context).map(Outcome::from),
            Analysis::Cloud(analysis) => analysis.apply(input, options, context),
        })
    }

    /// The noise's local RMS size at each input vertex, in the input's units.
    pub fn noise(&self) -> Vec<f64> {
        match &self.analysis {
            Analysis::Mesh(analysis) => analysis.noise(),
            Analysis::Cloud(analysis) => analysis.noise(),
        }
    }
}
