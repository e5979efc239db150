//! `scanmend batch`.

use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches, value_parser};
use scanmend_batch::{Batch, Item, Options, Plan};
use scanmend_core::operation::Operation;
use scanmend_core::registry;
use scanmend_core::registry::OPERATIONS;
use scanmend_geometry::Context;
use scanmend_job::Recipe;
use serde_json::json;

use crate::operation::{flag, job};
use crate::terminal::{Closing, Terminal, printable};

const USAGE: &str = "\
scanmend batch <OPERATION> <IN_DIR> -o <OUT_DIR> [OPTIONS]
       scanmend batch --recipe <FILE.toml> <IN_DIR> -o <OUT_DIR> [OPTIONS]";
const EXAMPLES: &str = "\
Examples:
  scanmend batch denoise scans -o clean
  scanmend batch denoise scans -o clean --include '*.ply' --exclude drafts --dry-run
  scanmend batch --recipe steps.toml scans -o clean

The same command goes on after Ctrl-C or a crash. Open OUT_DIR/report.html afterwards.";

#[derive(clap::Args)]
struct Arguments {
    /// The folder of scans, subfolders included
    #[arg(value_name = "IN_DIR")]
    input: PathBuf,
    /// Where to mirror it, with the report
    #[arg(short, long, value_name = "OUT_DIR")]
    output: PathBuf,
    /// Take only files or folders that match; may be repeated
    #[arg(long, value_name = "PATTERN")]
    include: Vec<String>,
    /// Leave out files or folders that match; may be repeated
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,
    /// Write every result in this format, such as ply [default: each input's format]
    #[arg(long, value_name = "EXTENSION")]
    format: Option<String>,
    /// The memory budget in gigabytes [default: three quarters of the machine's]
    #[arg(long, value_name = "GB")]
    memory: Option<f64>,
    /// Replace files in OUT_DIR even if they were edited, or come from elsewhere
    #[arg(long)]
    overwrite: bool,
    /// List what would be done, and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn command() -> Command {
    let with_arguments = |name| Arguments::augment_args(Command::new(name)).after_help(EXAMPLES);
    let of_operation = |operation: &Operation| {
        with_arguments(operation.name).about(operation.help).args(operation.parameters.iter().map(flag))
    };
    let recipe = Arg::new("recipe").long("recipe").value_name("FILE.toml").value_parser(value_parser!(PathBuf));
    with_arguments("batch")
        .about("Run an operation or a recipe on every scan in a folder, and write a report")
        .arg(recipe.required(true).help("Steps to run in a row, in place of one operation"))
        .subcommands(OPERATIONS.iter().map(of_operation))
        .override_usage(USAGE)
        .subcommand_value_name("OPERATION")
        .subcommand_help_heading("Operations")
        .subcommand_negates_reqs(true)
        .disable_help_subcommand(true)
}

pub fn run(flags: &ArgMatches, context: &Context, terminal: &Terminal) -> anyhow::Result<Closing> {
    let (recipe, flags) = match flags.subcommand() {
        Some((name, inner)) => {
            let given_early = |id: &str| flags.value_source(id) == Some(ValueSource::CommandLine);
            let misplaced = command().get_arguments().any(|argument| given_early(argument.get_id().as_str()));
            anyhow::ensure!(!misplaced, "give either --recipe or an operation, and its flags after it");
            (job(registry::operation(name)?, inner)?.into(), inner)
        }
        None => (Recipe::read(flags.get_one::<PathBuf>("recipe").expect("clap requires it"))?, flags),
    };
    let Arguments { input, output, include, exclude, format, memory, overwrite, dry_run } =
        Arguments::from_arg_matches(flags)?;
    let batch = Batch::new(recipe, &input, &output, Options { include, exclude, format, memory, overwrite })?;
    if dry_run {
        return Ok(listing(&batch.plan()?, &input, &output));
    }
    let tally = batch.run(context, |failure| terminal.error(failure))?;
    let line = match tally.has_report {
        true => format!("{}: {tally}", output.join("report.html").display()),
        false => format!("{}: nothing was written; {tally}", output.display()),
    };
    Ok(Closing { line: Some(line), json: json!(tally), some_failed: !tally.failures.is_empty(), ..Closing::default() })
}

fn listing(plan: &Plan, input: &Path, output: &Path) -> Closing {
    let paths =
        |item: &Item| [input.join(&item.input), output.join(&item.output)].map(|path| path.display().to_string());
    let entries = (plan.to_do.iter().map(|item| ("do", item, None)))
        .chain(plan.finished.iter().map(|item| ("skip", item, None)))
        .chain(plan.refused.iter().map(|(item, why)| ("fail", item, Some(why))));
    let (mut text, mut files) = (String::new(), Vec::new());
    for (action, item, error) in entries {
        let [input, output] = paths(item);
        let rest = error.map_or(format!(" -> {output}"), |error| format!(": {error}"));
        text += &(printable(&format!("{action:4} {input}{rest}")) + "\n");
        files.push(json!({ "action": action, "input": input, "output": output, "error": error }));
    }
    for passed in plan.passed_over.iter().filter(|passed| !passed.is_unchosen) {
        text += &(printable(&format!("pass {}: {}", input.join(&passed.file).display(), passed.reason)) + "\n");
    }
    let line = format!(
        "{} to do, {} up to date, {} cannot be done",
        plan.to_do.len(),
        plan.finished.len(),
        plan.refused.len()
    );
    Closing {
        line: Some(line),
        text,
        json: json!({ "files": files, "passed_over": plan.passed_over }),
        some_failed: false,
    }
}
