//! Estimates the memory that an operation takes, and refuses one that would not fit.

pub mod costs;

pub use costs::{Size, Work};
pub use scanmend_geometry::memory::{Limit, Room, check, check_room, on_shortage};

use scanmend_geometry::{Context, Error, Input, InputKind, weld};

/// Fails unless there is room for a run on `input`, which takes the `bytes` that its size gives.
pub fn check_run(input: &Input, context: &Context, bytes: impl Fn(Size) -> f64) -> Result<(), Error> {
    let (size, overhead) = (Size::of(input), costs::overhead(context.threads()));
    let verdict = check(overhead + bytes(size));
    // A triangle soup has six vertices for each that is worked on, and only welding tells.
    let may_be_soup = size.kind == InputKind::Mesh && input.positions.len() > input.triangles.len();
    if verdict.is_ok() || !may_be_soup || check(costs::WELDED_VERTEX * size.elements).is_err() {
        return verdict;
    }
    let representatives = context.install(|| weld(input.positions, &[]).representatives);
    let distinct =
        representatives.into_iter().zip(0..).filter(|(representative, vertex)| representative == vertex).count();
    let elements = distinct.max(input.triangles.len() / 2) as f64;
    check(overhead + bytes(Size { elements, spares: (size.elements - elements).max(0.0), ..size }))
}
