//! Notices when training has blown up, so that its weights are not taken for a dictionary.

/// Enough that chance moves their mean loss far less than [`RUINOUS_RISE`].
const LESSONS_COMPARED: usize = 200;
/// A loss is a sum of logarithms of errors, so this is errors several times as large.
const RUINOUS_RISE: f32 = 3.0;

/// `losses` are those of every sample so far, in order.
pub fn has_diverged(losses: &[f32]) -> bool {
    let mut means = losses.rchunks_exact(LESSONS_COMPARED).map(|some| some.iter().sum::<f32>() / some.len() as f32);
    means.next().is_some_and(|latest| means.any(|earlier| latest > earlier + RUINOUS_RISE))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lasting_rise_is_divergence_but_a_hard_lesson_or_a_recovery_is_not() {
        let mut losses: Vec<f32> = (0..1000).map(|sample| 4.0 - sample as f32 / 1000.0).collect();
        losses.push(30.0);
        assert!(!has_diverged(&losses[..10]) && !has_diverged(&losses));
        losses.extend([13.0; 200]);
        assert!(has_diverged(&losses));
        losses.extend([3.5; 200]);
        assert!(!has_diverged(&losses));
    }
}
