//! How much memory a file of a batch will need.

use scanmend_core::memory::{Limit, Size, costs};
use scanmend_geometry::memory::Room;
use scanmend_geometry::{InputKind, three_digits};
use scanmend_io::{Format, Holds};
use scanmend_job::Job;

use crate::side_files::head;
use crate::{Batch, Item};

/// A glTF's JSON names its extensions within so many bytes.
const GLTF_HEAD: u64 = 1 << 20;
/// For reading and writing.
const COPIES_OF_FILE: f64 = 3.0;
/// The address space that the C library reserves for the two threads of a lane, with their stacks.
const LANE_ADDRESS_SPACE: f64 = 140e6;

pub(crate) const VERTEX: InputKind = InputKind::Mesh;
pub(crate) const PIXEL: InputKind = InputKind::DepthImage;

impl Batch {
    /// About the most of the budget that a file of this size and format can need. Where the system
    /// leaves less room than the budget, it is the same share of it. `None` if nothing bounds the
    /// result's size.
    pub(crate) fn memory_bound(&self, item: &Item) -> Option<f64> {
        if self.recipe.jobs().iter().any(|job| job.growth().is_none()) {
            return None;
        }
        let (needed, room) = (memory_needed(self.recipe.jobs(), item.bytes, self.size_bound(item)), Room::now());
        let lane = costs::overhead(1)
            + costs::PREVIEW
            + if room.limit == Limit::AddressSpace { LANE_ADDRESS_SPACE } else { 0.0 };
        Some(needed.max((needed + lane) / room.bytes * self.budget))
    }

    fn size_bound(&self, item: &Item) -> Size {
        let bytes = item.bytes as usize;
        match Format::of(&item.input) {
            // It may pack a thousand pixels into a byte, but its header ends with its width and height.
            Ok(Format::Png) => {
                let header = head(&self.input.join(&item.input), 24);
                let sides = header.as_chunks().0.iter().skip(4).map(|&side| u32::from_be_bytes(side) as usize);
                Size::new(PIXEL, sides.product())
            }
            Ok(format) if format.holds() == Holds::Depth => Size::new(PIXEL, 4 * bytes),
            Ok(Format::Laz | Format::ThreeMf) => Size::new(VERTEX, bytes / 2),
            Ok(Format::Pcd) => Size::new(VERTEX, bytes / 4),
            Ok(Format::Gltf | Format::Glb) if is_compressed(&head(&self.input.join(&item.input), GLTF_HEAD)) => {
                Size::new(VERTEX, bytes / 2)
            }
            _ => Size::new(VERTEX, bytes / 12),
        }
    }

    /// The system's own limits are checked as the file is read and worked on.
    pub(crate) fn check_budget(&self, item: &Item, count: usize, kind: &InputKind) -> Result<(), String> {
        let needed = memory_needed(self.recipe.jobs(), item.bytes, Size::new(*kind, count));
        if needed <= self.budget {
            return Ok(());
        }
        let [needed, budget] = [needed, self.budget].map(|bytes| three_digits(bytes / 1e9));
        let input = self.input.join(&item.input);
        Err(format!("{}: it needs at least {needed} GB of memory, and the budget is {budget} GB", input.display()))
    }
}

/// The names of Draco's and meshopt's extensions end alike.
fn is_compressed(gltf: &[u8]) -> bool {
    String::from_utf8_lossy(gltf).contains("_compression\"")
}

fn memory_needed(jobs: &[Job], file_bytes: u64, size: Size) -> f64 {
    COPIES_OF_FILE * file_bytes as f64 + scanmend_job::memory_needed(jobs, size)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ten_million_vertices_fit_the_budget_of_a_machine_with_eight_gigabytes() {
        let needed = memory_needed(&[Job::new("denoise").unwrap()], 380_000_000, Size::new(VERTEX, 10_000_000));
        assert!((3.5e9..crate::DEFAULT_MEMORY_SHARE * 8e9).contains(&needed), "{needed}");
    }
}
