//! One subcommand for each operation, with flags made from its declared parameters.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use scanmend_core::operation::Operation;
use scanmend_core::parameters::{Kind, Parameter, Parameters, Section, Value};
use scanmend_core::report::Report;
use scanmend_geometry::Context;
use scanmend_job::{FileRun, Job, set_file};
use serde_json::json;

use crate::terminal::{Closing, Terminal};

pub fn command(operation: &Operation) -> Command {
    let path = |name| Arg::new(name).required(true).value_parser(value_parser!(PathBuf));
    Command::new(operation.name)
        .about(operation.help)
        .after_help(format!("Example:\n  scanmend {} scan.ply -o scan.clean.ply", operation.name))
        .arg(path("input").value_name("IN").help("A mesh, a point cloud or a depth image"))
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
    let Parameter { name, help, section, kind, .. } = *parameter;
    let flag = Arg::new(name).long(name.replace('_', "-")).help(help).help_heading(match section {
        Section::Main => None,
        Section::Cloud => Some("Point clouds"),
        Section::Method => Some("Settings of the method"),
        Section::Depth => Some("Depth images and range scans"),
    });
    let number = |flag: Arg, unit| flag.value_name(unit).value_parser(value_parser!(f64)).allow_negative_numbers(true);
    let ranged = |flag: Arg, whole, [least, most]: [f64; 2], default: &str| {
        let [least, most] = [least, most].map(brief);
        number(flag, if whole { "N" } else { "NUMBER" }).help(format!("{help} [{least} to {most}; default: {default}]"))
    };
    match kind {
        Kind::Number { default, least, most, whole, .. } => ranged(flag, whole, [least, most], &brief(default)),
        Kind::Automatic { least, most, whole } => ranged(flag, whole, [least, most], "automatic"),
        Kind::Length => number(flag, "LENGTH"),
        Kind::Flag => flag.action(ArgAction::SetTrue),
        Kind::Choice { choices } => flag
            .value_name(name.to_uppercase())
            .value_parser(PossibleValuesParser::new(choices))
            .default_value(choices[0]),
        Kind::Numbers { parts } => flag.value_name(parts.join(",")).value_parser(numbers).allow_hyphen_values(true),
        Kind::Name => flag.value_name("NAME"),
        Kind::File => flag.value_name("FILE").value_parser(value_parser!(PathBuf)),
    }
}

fn brief(number: f64) -> String {
    if number == 0.0 || (1e-4..1e6).contains(&number.abs()) { number.to_string() } else { format!("{number:e}") }
}

fn numbers(list: &str) -> Result<Vec<f64>, &'static str> {
    list.split(',').map(|part| part.trim().parse().map_err(|_| "it takes numbers with commas between them")).collect()
}

/// Gives `options` the values of the flags that [`flag`] made from `parameters`.
pub fn apply(parameters: &[Parameter], flags: &ArgMatches, options: &mut dyn Parameters) -> anyhow::Result<()> {
    for parameter @ &Parameter { name, kind, .. } in parameters {
        let value = match kind {
            Kind::Number { .. } | Kind::Automatic { .. } | Kind::Length => {
                flags.get_one(name).copied().map(Value::Number)
            }
            Kind::Flag => flags.get_flag(name).then_some(Value::Number(1.0)),
            Kind::Choice { .. } | Kind::Name => flags.get_one::<String>(name).map(|text| Value::Text(text)),
            Kind::Numbers { .. } => flags.get_one::<Vec<f64>>(name).map(|numbers| Value::Numbers(numbers)),
            Kind::File => {
                flags.get_one::<PathBuf>(name).map(|path| set_file(options, parameter, path)).transpose()?;
                continue;
            }
        };
        value.map(|value| options.set(name, value)).transpose()?;
    }
    Ok(())
}

/// The operation, with the values of its flags.
pub fn job(operation: &Operation, flags: &ArgMatches) -> anyhow::Result<Job> {
    let mut job = Job::new(operation.name)?;
    apply(operation.parameters, flags, &mut job)?;
    let files = operation.parameters.iter().filter(|parameter| parameter.kind == Kind::File);
    files.filter_map(|file| flags.get_one::<PathBuf>(file.name)).for_each(|path| job.add_source(path));
    Ok(job)
}

pub fn run(
    operation: &Operation,
    flags: &ArgMatches,
    context: &Context,
    terminal: &Terminal,
) -> anyhow::Result<Closing> {
    let (job, preview) = (job(operation, flags)?, flags.get_one::<PathBuf>("preview"));
    let [input, output] = ["input", "output"].map(|name| flags.get_one::<PathBuf>(name).expect("clap requires it"));
    let mut run = FileRun::open_with_preview(input, output, preview.map(PathBuf::as_path), context)?;
    let (written, unsaved) = run.mend(&[job], context)?;
    terminal.begin_writing();
    run.save(&unsaved, context)?;
    let (Report { summary, figures, .. }, notes) = (&written.report, written.report.notes());
    notes.iter().for_each(|note| terminal.note(note));
    let mut json = json!({ "output": output.to_string_lossy(), "summary": summary, "notes": notes });
    figures.iter().for_each(|&(figure, value)| json[figure.name()] = value.into());
    Ok(Closing { line: Some(format!("{}: {summary}", output.display())), json, ..Closing::default() })
}
