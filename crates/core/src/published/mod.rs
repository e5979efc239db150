//! The method of Mahmoudi and Sapiro.

use crate::denoise::Method;
use crate::geometry::{Offset, Surface};
use crate::operation::{Kind, parameters};
use crate::stored::Stored;
use crate::{Context, Error};

parameters! {
    #[derive(Debug, Clone)]
    pub struct Options in Method {
        /// The direction that the scanner looked in
        view("View"): Option<[f64; 3]> = Kind::Numbers { parts: &["X", "Y", "Z"] },
    }
}

/// Each vertex's move and the noise's RMS size, both in the surface's unit. `method` is local or global.
pub fn moves(
    _: &Surface,
    _: Method,
    _: Option<&Stored>,
    _: &Options,
    _: &Context,
) -> Result<(Vec<Offset>, f64), Error> {
    todo!()
}
