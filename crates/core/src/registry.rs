//! The one list of the operations.
//!
//! To add one: declare its options with `parameters!`, implement [`Task`](crate::operation::Task), and list it here.

use scanmend_geometry::Error;

use crate::operation::Operation;
use crate::{clean, denoise, fill, reconstruct, restore, simplify, upsample};

pub static OPERATIONS: &[Operation] = &[
    denoise::OPERATION,
    fill::OPERATION,
    restore::OPERATION,
    upsample::OPERATION,
    reconstruct::OPERATION,
    clean::repairing::OPERATION,
    clean::OPERATION,
    simplify::OPERATION,
];

pub fn operation(name: &str) -> Result<&'static Operation, Error> {
    let known = OPERATIONS.iter().map(|operation| operation.name);
    OPERATIONS.iter().find(|operation| operation.name == name).ok_or_else(|| Error::unknown("operation", name, known))
}
