//! How much memory a file of a batch will need.

use scanmend_core::three_digits;
use scanmend_io::Format;
use scanmend_job::Job;

use crate::{Batch, Item};

/// For reading and writing.
const COPIES_OF_FILE: f64 = 3.0;

/// The bytes that a vertex or a pixel takes.
pub(crate) struct Cost {
    in_result: f64,
    /// On top of that, for as many as are worked on `at_once`.
    in_work: f64,
    at_once: f64,
}

pub(crate) const VERTEX: Cost = Cost { in_result: 400.0, in_work: 600.0, at_once: 1e6 };
pub(crate) const PIXEL: Cost = Cost { in_result: 80.0, in_work: 120.0, at_once: f64::INFINITY };

impl Batch {
    /// About the most that a file of this size and format can need. `None` if nothing bounds the result's size.
    pub(crate) fn memory_bound(&self, item: &Item) -> Option<f64> {
        let least_bytes_per_vertex = match Format::of(&item.input) {
            Ok(format) if format.extension() == "laz" => 2,
            _ => 12,
        };
        let is_bounded = self.recipe.jobs().iter().all(|job| job.growth().is_some());
        is_bounded.then(|| memory_needed(self.recipe.jobs(), item.bytes, item.bytes / least_bytes_per_vertex, &VERTEX))
    }

    pub(crate) fn check_budget(&self, item: &Item, count: usize, cost: &Cost) -> Result<(), String> {
        let needed = memory_needed(self.recipe.jobs(), item.bytes, count as u64, cost);
        if needed <= self.budget {
            return Ok(());
        }
        let [needed, budget] = [needed, self.budget].map(|bytes| three_digits(bytes / 1e9));
        let input = self.input.join(&item.input);
        Err(format!("{}: it needs at least {needed} GB of memory, and the budget is {budget} GB", input.display()))
    }
}

/// The last job has the most elements, both to work on and to give.
fn memory_needed(jobs: &[Job], file_bytes: u64, count: u64, cost: &Cost) -> f64 {
    let grown = |jobs: &[Job]| count as f64 * jobs.iter().filter_map(Job::growth).product::<f64>();
    let (given, result) = (grown(&jobs[..jobs.len() - 1]), grown(jobs));
    COPIES_OF_FILE * file_bytes as f64 + cost.in_work * given.min(cost.at_once) + cost.in_result * result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ten_million_vertices_fit_the_budget_of_a_machine_with_eight_gigabytes() {
        let needed = memory_needed(&[Job::new("denoise").unwrap()], 380_000_000, 10_000_000, &VERTEX);
        assert!((3.5e9..crate::DEFAULT_MEMORY_SHARE * 8e9).contains(&needed), "{needed}");
    }
}
