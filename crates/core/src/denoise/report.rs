//! What a run found and did.

use std::fmt;

use scanmend_geometry::three_digits;

use crate::report::{Figure, Report};

/// Lengths are in the input's units.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct DenoiseReport {
    /// The mean, over the surface, of the noise's local RMS size; 0 for a clean mesh. `None` if
    /// there was no need to look.
    pub noise: Option<f64>,
    pub mean_edge: f64,
    pub mean_move: f64,
    pub largest_move: f64,
    pub stripes: StripesFound,
}

/// What became of straight stripes across a scan.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum StripesFound {
    #[default]
    None,
    Removed,
    /// They could be relief, and the user has not said what they are.
    Kept,
}

impl From<DenoiseReport> for Report {
    fn from(own: DenoiseReport) -> Self {
        let found = own.noise.into_iter().flat_map(|noise| [(Figure::Noise, noise), (Figure::MeanEdge, own.mean_edge)]);
        let moves = [(Figure::MeanMove, own.mean_move), (Figure::LargestMove, own.largest_move)];
        Self::new(own.to_string(), found.chain(moves))
    }
}

impl fmt::Display for DenoiseReport {
    fn fmt(&self, line: &mut fmt::Formatter) -> fmt::Result {
        let length =
            |length: f64| format!("{} ({:.1}% of an edge)", three_digits(length), 100.0 * length / self.mean_edge);
        match self.noise {
            None => write!(line, "did not look for noise"),
            Some(0.0) => write!(line, "found no noise"),
            Some(noise) => write!(line, "found noise of {}", length(noise)),
        }?;
        match self.stripes {
            StripesFound::None => Ok(()),
            StripesFound::Removed => write!(line, "; removed stripes"),
            StripesFound::Kept => {
                write!(line, "; kept stripes that could be relief (set stripes to remove if they are not)")
            }
        }?;
        if self.largest_move == 0.0 {
            return write!(line, "; no vertex moved");
        }
        write!(
            line,
            "; vertices moved {} on average and {} at most",
            length(self.mean_move),
            three_digits(self.largest_move)
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lengths_of_any_size_get_three_digits() {
        let report = DenoiseReport {
            noise: Some(0.012345),
            mean_edge: 0.1,
            mean_move: 1.234e-7,
            largest_move: 123.4,
            ..DenoiseReport::default()
        };
        let line = "found noise of 0.0123 (12.3% of an edge); vertices moved 1.23e-7 (0.0% of an edge) on average and 123 at most";
        assert_eq!(report.to_string(), line);
    }
}
