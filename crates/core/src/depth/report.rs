//! What was found in a depth image or range scan, and done to it.

use scanmend_geometry::depth::DepthImage;
use scanmend_geometry::three_digits;

use super::Request;
use super::holes::Choice;
use crate::report::{Figure, Report, counted};

pub struct Findings {
    /// The mean, over the known pixels, of the noise's RMS size.
    pub noise: f32,
    pub holes: Option<Choice>,
}

pub fn untouched() -> Report {
    Report { summary: "did not look for noise; nothing changed".into(), ..Report::default() }
}

impl Findings {
    /// `unit` is the length of one unit of depth in the input.
    pub fn report(&self, request: &Request, unit: f64, result: &DepthImage) -> Report {
        let (mut report, mut parts) = (Report::default(), Vec::new());
        if let Some(Choice { ref pixels, filled, too_wide, windows }) = self.holes {
            parts.push(format!("filled {} ({} pixels)", counted(filled, "hole"), pixels.len()));
            report
                .figures
                .extend([(Figure::HolesFilled, filled as f64), (Figure::HolesLeft, (too_wide + windows) as f64)]);
            if too_wide > 0 {
                report.undone.push(format!("left {} wider than the largest size", counted(too_wide, "hole")));
            }
            if windows > 0 {
                let reason = "where the background seems to show through; give a largest size to fill such holes";
                report.undone.push(format!("left {} {reason}", counted(windows, "hole")));
            }
        }
        if request.strength > 0.0 {
            let noise = f64::from(self.noise) * unit;
            parts.push(format!("found noise of {}", three_digits(noise)));
            report.figures.push((Figure::Noise, noise));
        }
        if request.enlarge.is_some() {
            parts.push(format!("enlarged to {} by {} pixels", result.width, result.height));
        }
        Report { summary: parts.join("; "), ..report }
    }
}
