//! One subcommand for each operation, with flags made from its declared parameters.

use std::path::PathBuf;

use clap::{Arg, ArgMatches, Command, value_parser};
use scanmend_core::Context;
use scanmend_core::operation::{Kind, Operation, Parameter};
use scanmend_job::Job;

use crate::terminal::Terminal;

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
}

fn flag(parameter: &Parameter) -> Arg {
    let flag = Arg::new(parameter.name).long(parameter.name.replace('_', "-"));
    match parameter.kind {
        Kind::Number { default, least, most, .. } => flag
            .value_name("NUMBER")
            .value_parser(value_parser!(f64))
            .allow_negative_numbers(true)
            .help(format!("{} [{least} to {most}; default: {default}]", parameter.help)),
        Kind::File => flag.value_name("FILE").value_parser(value_parser!(PathBuf)).help(parameter.help),
    }
}

/// Returns the closing line.
pub fn run(
    operation: &Operation,
    flags: &ArgMatches,
    context: &Context,
    terminal: &Terminal,
) -> anyhow::Result<String> {
    let mut job = Job::new(operation.name)?;
    for &Parameter { name, kind, .. } in operation.parameters {
        let set = match kind {
            Kind::Number { .. } => flags.get_one(name).map(|&number| job.set_number(name, number)),
            Kind::File => flags.get_one::<PathBuf>(name).map(|path| job.set_file(name, path)),
        };
        set.transpose()?;
    }
    let [input, output] = ["input", "output"].map(|name| flags.get_one::<PathBuf>(name).expect("clap requires it"));
    let written = job.run_on_file(input, output, context)?;
    written.notes.iter().for_each(|note| terminal.note(note));
    Ok(format!("{}: {}", output.display(), written.outcome.summary))
}
