//! The settings of a conversion between formats, for every front end.

use super::{CameraSettings, choices, parameters};

choices! {
    pub enum UpAxis {
        Auto = "auto",
        Y = "y",
        Z = "z",
    }
}

choices! {
    pub enum Unit {
        Auto = "auto",
        Micrometre = "um",
        Millimetre = "mm",
        Centimetre = "cm",
        Metre = "m",
        Inch = "in",
        Foot = "ft",
    }
}

impl Unit {
    pub fn metres(self) -> Option<f64> {
        [None, Some(1e-6), Some(0.001), Some(0.01), Some(1.0), Some(0.0254), Some(0.3048)][self as usize]
    }
}

parameters! {
    #[derive(Debug, Clone, Copy, PartialEq)]
    pub struct Conversion in Main {
        /// The axis that points up in the input, or in the output if the input declares its own
        up("Up axis"): UpAxis = UpAxis::KIND,
        /// The unit of length in the input, or in the output if the input declares its own
        unit("Unit"): Unit = Unit::KIND,
        ..camera: CameraSettings,
    }
}
