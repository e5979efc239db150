//! A batch, or one part of it, asked for in JSON. `docs/batch.md` describes the request.

use std::path::{Path, PathBuf};

use scanmend_batch::{Batch, Item, Options};
use scanmend_core::Context;
use scanmend_job::{Recipe, Step};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::status::Failure;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request {
    step: Option<Step>,
    recipe: Option<PathBuf>,
    #[serde(default)]
    options: Options,
    #[serde(default)]
    action: Action,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    /// The whole batch, in this process.
    #[default]
    Run,
    /// For a cluster: list the items, do one, or write the report.
    Plan,
    Work(Item),
    Report {
        skipped: usize,
    },
}

pub fn serve([input, output]: [&Path; 2], request: &str, context: &Context) -> Result<Value, Failure> {
    let Request { step, recipe, options, action } = serde_json::from_str(request).map_err(Failure::argument)?;
    let recipe = match (step, recipe) {
        (Some(step), None) => step.job(Path::new(""))?.into(),
        (None, Some(path)) => Recipe::read(&path)?,
        _ => return Err(Failure::argument("a batch takes either an operation or a recipe")),
    };
    let batch = Batch::new(recipe, input, output, options)?;
    Ok(match action {
        Action::Run => json!(batch.run(context, |_| ())?),
        Action::Plan => {
            let plan = batch.plan()?;
            let entry = |item: &Item| json!({ "name": item.input.to_string_lossy(), "large": batch.is_large(item, 1), "item": item });
            json!({ "to_do": plan.to_do.iter().map(entry).collect::<Vec<_>>(), "skipped": plan.finished.len() })
        }
        Action::Work(item) => json!({ "error": batch.work(&item, context)? }),
        Action::Report { skipped } => json!(batch.report(&batch.plan()?, skipped)?),
    })
}
