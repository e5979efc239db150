//! One subcommand for each operation, with flags made from its declared parameters.

use std::path::PathBuf;

use clap::{Arg, ArgMatches, Command, value_parser};
use scanmend_core::Context;
use scanmend_core::operation::{Kind, Operation, Parameter};
use scanmend_io::{check_target, replace_file};
use scanmend_job::{FileRun, Job, Written};
use scanmend_picture::Change;
use serde_json::json;

use crate::terminal::{Closing, Terminal};

pub fn command(operation: &Operation) -> Command {
    let path = |name| Arg::new(name).required(true).value_parser(value_parser!(PathBuf));
    Command::new(operation.name)
        .about(operation.help)
        .after_help(format!("Example:\n  scanmend {} scan.ply -o scan.clean.ply", operation.name))
        .arg(path("input").value_name("IN").help("An OBJ or PLY file"))
        .arg(
            path("output")
                .short('o')
                .long("output")
                .value_name("OUT")
                .help("Where to write the result; its extension picks the format"),
        )
        .args(operation.parameters.iter().map(flag))
        .arg(
            path("preview")
                .required(false)
                .long("preview")
                .value_name("FILE.png")
                .help("Also draw before, after and the displacement"),
        )
}

pub fn flag(parameter: &Parameter) -> Arg {
    let flag = Arg::new(parameter.name).long(parameter.name.replace('_', "-"));
    match parameter.kind {
        Kind::Number { default, least, most, .. } => flag
            .value_name("NUMBER")
            .value_parser(value_parser!(f64))
            .allow_negative_numbers(true)
            .help(format!("{} [{least} to {most}; default: {default}]", parameter.help)),
        Kind::File => flag.value_name("FILE").value_parser(value_parser!(PathBuf)).help(parameter.help),
        _ => flag.hide(true),
    }
}

/// The operation, with the values of its flags.
pub fn job(operation: &Operation, flags: &ArgMatches) -> anyhow::Result<Job> {
    let mut job = Job::new(operation.name)?;
    for &Parameter { name, kind, .. } in operation.parameters {
        let set = match kind {
            Kind::Number { .. } => flags.get_one(name).map(|&number| job.set_number(name, number)),
            Kind::File => flags.get_one::<PathBuf>(name).map(|path| job.set_file(name, path)),
            _ => None,
        };
        set.transpose()?;
    }
    Ok(job)
}

pub fn run(
    operation: &Operation,
    flags: &ArgMatches,
    context: &Context,
    terminal: &Terminal,
) -> anyhow::Result<Closing> {
    let (job, preview) = (job(operation, flags)?, flags.get_one::<PathBuf>("preview"));
    if let Some(preview) = preview {
        let is_png = preview.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"));
        anyhow::ensure!(is_png, "{}: a preview's name must end in .png", preview.display());
        check_target(preview)?;
    }
    let [input, output] = ["input", "output"].map(|name| flags.get_one::<PathBuf>(name).expect("clap requires it"));
    let run = FileRun::open(input, output, context)?;
    let Written { outcome, notes } = run.finish(&[job], context)?;
    notes.iter().for_each(|note| terminal.note(note));
    if let Some(preview) = preview {
        let change =
            Change { before: run.document.positions(), after: &outcome.positions, triangles: run.document.triangles() };
        replace_file(preview, &change.preview(), &|| false)?;
    }
    let mut json = json!({ "output": output.to_string_lossy(), "summary": outcome.account.summary, "notes": notes });
    outcome.account.figures.iter().for_each(|&(name, value)| json[name] = value.into());
    Ok(Closing { line: Some(format!("{}: {}", output.display(), outcome.account.summary)), json, ..Closing::default() })
}
