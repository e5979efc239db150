//! A dictionary in the form that it runs in.

use std::sync::Arc;

use scanmend_geometry::Error;
use scanmend_sparse::{Coder, Precision};

use super::pooling::Filters;
use super::{Dictionary, Pass};
use crate::dictionaries::DictionaryKind;
use crate::patch::Reach;
use crate::stored::Stored;

/// A [`Dictionary`] with its matrices quantised, once for all its runs and threads.
pub struct Model {
    pub passes: Vec<ModelPass>,
    stops: Vec<usize>,
}

pub struct ModelPass {
    pub reach: Reach,
    pub level: usize,
    pub(super) filters: Filters,
    pub(super) coder: Arc<Coder>,
}

impl Model {
    fn new(dictionary: &Dictionary, precision: Precision) -> Self {
        let quantised = |pass: &Pass| ModelPass {
            reach: pass.reach,
            level: pass.level,
            filters: Filters::new(&pass.filters, precision),
            coder: Arc::new(Coder::new(&pass.coder, precision)),
        };
        Self { passes: dictionary.passes.iter().map(quantised).collect(), stops: dictionary.stops.clone() }
    }

    /// With rounding too fine to disturb a gradient.
    pub fn for_training(dictionary: &Dictionary) -> Self {
        Self::new(dictionary, Precision::SixteenBits)
    }

    /// Of the user's dictionary, or without one the built-in.
    pub fn chosen(given: Option<&Stored>, kind: DictionaryKind) -> Result<Self, Error> {
        // Eight bits cost no accuracy that shows, but a dictionary of version 1 owes its very results.
        // Bytes that are summed in sixteen bits round more coarsely still, which adds up over a hole's many rounds.
        let precision = |stored: &Stored| match kind {
            _ if stored.version == 1 => Precision::SixteenBits,
            DictionaryKind::Holes => Precision::EightBits.available(),
            _ => Precision::EightBits,
        };
        kind.load(given, |stored| Ok(Self::new(&Dictionary::from_stored(stored, kind)?, precision(stored))))
    }

    /// The passes up to one of the stops, or all if there are fewer stops.
    pub fn stop(&self, index: usize) -> usize {
        self.stops.get(index).copied().unwrap_or(self.passes.len())
    }

    pub fn has_levels(&self) -> bool {
        self.passes.iter().any(|pass| pass.level > 0)
    }
}
