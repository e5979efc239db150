//! Colours for distances.

/// Blue, through yellow, to red.
const STOPS: [[f64; 3]; 4] = [[0.2, 0.35, 0.85], [0.3, 0.8, 0.8], [0.98, 0.85, 0.2], [0.85, 0.1, 0.1]];
const UNKNOWN: [f64; 3] = [0.5; 3];

pub struct Heat {
    /// The distance from which on the colour is full red.
    pub top: f64,
}

impl Heat {
    /// Ends at the 99th percentile of the distances above zero, so that one spike hides nothing else.
    pub fn fitting(distances: &[f64]) -> Self {
        let mut positive: Vec<f64> = distances.iter().copied().filter(|&distance| distance > 0.0).collect();
        let rank = positive.len() * 99 / 100;
        Self { top: if positive.is_empty() { 0.0 } else { *positive.select_nth_unstable_by(rank, f64::total_cmp).1 } }
    }

    /// Red, green and blue from 0 to 1. NaN is grey.
    pub fn colour(&self, distance: f64) -> [f64; 3] {
        if distance.is_nan() {
            return UNKNOWN;
        }
        let place = (distance / self.top.max(f64::MIN_POSITIVE)).min(1.0) * (STOPS.len() - 1) as f64;
        let stop = (place as usize).min(STOPS.len() - 2);
        std::array::from_fn(|k| STOPS[stop][k] + (place - stop as f64) * (STOPS[stop + 1][k] - STOPS[stop][k]))
    }
}
