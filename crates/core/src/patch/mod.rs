//! Cuts a tangent-plane patch round each vertex, and merges what the patches say about it.

mod cut;
mod frame;
mod frontier;
mod merge;
mod neighbourhoods;

pub use cut::{FARTHEST, FEATURES, Gathered, Patch, feature};
pub use frame::Frame;
pub use merge::{Estimates, Merge, Terms};
pub use neighbourhoods::{Faces, JOB, MEMBERS, Members, Neighbourhoods, Reach};
