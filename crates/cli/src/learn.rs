//! `scanmend learn`.

use std::path::PathBuf;

use clap::{Arg, ArgGroup, ArgMatches, Command, value_parser};
use scanmend_core::dictionaries::DictionaryKind;
use scanmend_core::learn::Options;
use scanmend_geometry::{Context, three_digits};
use scanmend_job::{Scan, draw_atlas, learn};
use serde_json::json;

use crate::operation::{apply, flag};
use crate::terminal::{Closing, Terminal};

pub fn command() -> Command {
    let path = |name, shown| Arg::new(name).value_name(shown).value_parser(value_parser!(PathBuf));
    let names = DictionaryKind::ALL.map(DictionaryKind::name).join(", ");
    Command::new("learn")
        .about("Learn a dictionary from your own scans, for the local and global methods")
        .after_help("Examples:\n  scanmend learn scans/*.ply -o mine.safetensors --atlas mine.png\n  scanmend learn --dictionary meshes --atlas built-in.png")
        .arg(path("inputs", "IN").num_args(1..).requires("output").help("Meshes, range scans or depth images; they may be noisy"))
        .arg(path("output", "FILE").short('o').long("output").requires("inputs").help("Where to write the dictionary"))
        .arg(path("atlas", "FILE.png").long("atlas").help("Draw the dictionary's atoms"))
        .arg(
            path("dictionary", "FILE")
                .long("dictionary")
                .requires("atlas")
                .conflicts_with_all(["inputs", "output"])
                .help(format!("Learn nothing, and draw this dictionary: a file, or a built-in one ({names}) [default: meshes]")),
        )
        .group(ArgGroup::new("work").args(["inputs", "atlas"]).multiple(true).required(true))
        .args(Options::PARAMETERS.iter().map(flag))
}

pub fn run(flags: &ArgMatches, context: &Context, terminal: &Terminal) -> anyhow::Result<Closing> {
    let [output, picture, chosen] =
        ["output", "atlas", "dictionary"].map(|name| flags.get_one::<PathBuf>(name).map(PathBuf::as_path));
    let mut json = json!({ "atlas": picture.map(|picture| picture.to_string_lossy()) });
    let Some(output) = output else {
        let picture = picture.expect("clap requires one of the two");
        terminal.begin_writing();
        draw_atlas(chosen, picture)?;
        return Ok(Closing {
            line: Some(format!("{}: drew the dictionary's atoms", picture.display())),
            json,
            ..Closing::default()
        });
    };
    let inputs = crate::wildcards::expanded(flags.get_many::<PathBuf>("inputs").into_iter().flatten());
    let scans: Vec<Scan> = inputs.iter().map(|path| Scan::File(path)).collect();
    let (mut options, mut objectives) = (Options::default(), Vec::new());
    apply(Options::PARAMETERS, flags, &mut options)?;
    let learned = learn(&scans, &options, (output, picture), context, |objective| {
        objectives.push(objective);
        terminal.note(&format!("iteration {}: objective {}", objectives.len(), three_digits(objective)));
    })?;
    terminal.begin_writing();
    let report = learned.save(context)?;
    report.figures.iter().for_each(|&(figure, value)| json[figure.name()] = value.into());
    (json["output"], json["objectives"]) = (output.to_string_lossy().into(), objectives.into());
    Ok(Closing { line: Some(format!("{}: {}", output.display(), report.summary)), json, ..Closing::default() })
}
