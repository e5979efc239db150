//! A batch, or one part of it, asked for in JSON. `docs/batch.md` describes the request.

use std::path::{Path, PathBuf};

use scanmend_batch::{Batch, Item, Options};
use scanmend_geometry::Context;
use scanmend_job::{Recipe, Step};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::status::Failure;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request {
    step: Option<Step>,
    recipe: Option<PathBuf>,
    /// The plan's, so that no part runs with other settings.
    fingerprint: Option<String>,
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
        #[serde(default)]
        lost: Vec<(Item, String)>,
    },
}

pub fn serve([input, output]: [&Path; 2], request: &str, context: &Context) -> Result<Value, Failure> {
    let Request { step, recipe, fingerprint, options, action } =
        serde_json::from_str(request).map_err(Failure::argument)?;
    let recipe = match (step, recipe) {
        (Some(step), None) => step.job(Path::new(""))?.into(),
        (None, Some(path)) => Recipe::read(&path)?,
        _ => return Err(Failure::argument("a batch takes either an operation or a recipe")),
    };
    let batch = Batch::new(recipe, input, output, options)?;
    if fingerprint.is_some_and(|planned| planned != batch.fingerprint()) {
        return Err(Failure::argument(
            "the recipe, a dictionary or scanmend's version is not what the batch began with",
        ));
    }
    Ok(match action {
        Action::Run => json!(batch.run(context, |_| ())?),
        Action::Plan => {
            let plan = batch.plan_with_files()?;
            let entry = |item: &Item| json!({ "name": item.input.to_string_lossy(), "large": batch.is_large(item, 1), "item": item });
            json!({ "to_do": plan.to_do.iter().map(entry).collect::<Vec<_>>(), "skipped": plan.finished.len(), "fingerprint": batch.fingerprint() })
        }
        Action::Work(item) => json!({ "error": batch.work(&item, context)? }),
        Action::Report { skipped, lost } => json!(batch.report(&batch.plan()?, skipped, &lost)?),
    })
}
