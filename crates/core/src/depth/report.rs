//! What was found in a depth image or range scan, and done to it.

use super::holes::Choice;
use super::{DepthImage, Request};
use crate::operation::Account;
use crate::three_digits;

pub struct Findings {
    /// The mean, over the known pixels, of the noise's RMS size.
    pub noise: f32,
    pub holes: Option<Choice>,
}

pub fn untouched() -> Account {
    Account { summary: "did not look for noise; nothing changed".into(), ..Account::default() }
}

fn holes(count: usize) -> String {
    format!("{count} hole{}", if count == 1 { "" } else { "s" })
}

impl Findings {
    /// `unit` is the length of one unit of depth in the input.
    pub fn account(&self, request: &Request, unit: f64, result: &DepthImage) -> Account {
        let (mut account, mut parts) = (Account::default(), Vec::new());
        if let Some(Choice { ref pixels, filled, too_wide, windows }) = self.holes {
            parts.push(format!("filled {} ({} pixels)", holes(filled), pixels.len()));
            account.figures.extend([("holes_filled", filled as f64), ("holes_left", (too_wide + windows) as f64)]);
            if too_wide > 0 {
                account.notes.push(format!("left {} wider than the largest size", holes(too_wide)));
            }
            if windows > 0 {
                let reason = "where the background seems to show through; give a largest size to fill such holes";
                account.notes.push(format!("left {} {reason}", holes(windows)));
            }
        }
        if request.strength > 0.0 {
            let noise = f64::from(self.noise) * unit;
            parts.push(format!("found noise of {}", three_digits(noise)));
            account.figures.push(("noise", noise));
        }
        if request.enlarge.is_some() {
            parts.push(format!("enlarged to {} by {} pixels", result.width, result.height));
        }
        Account { summary: parts.join("; "), ..account }
    }
}
