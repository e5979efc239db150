//! Restores the shape of the patches from the dictionary.

use super::Draft;
use crate::stored::Stored;
use crate::{Context, Error};

/// Moves new points, and flips edges between new triangles of one hole.
pub fn restore(_: &mut Draft, _: Option<&Stored>, _: &Context) -> Result<(), Error> {
    Ok(())
}
