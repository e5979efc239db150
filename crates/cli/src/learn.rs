//! `scanmend learn`.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, ensure};
use clap::{Arg, ArgGroup, ArgMatches, Command, value_parser};
use scanmend_core::published::learn::{Atlas, Collection, Options, atlas};
use scanmend_core::stored::Stored;
use scanmend_core::{Context, built_in, three_digits};
use scanmend_io::{Document, Format, check_target, replace_file};
use scanmend_job::input_of;
use serde_json::json;

use crate::operation::{apply, flag, is_same_file};
use crate::terminal::{Closing, Terminal};

/// Of the progress bar.
const READING_SHARE: f64 = 0.3;

pub fn command() -> Command {
    let path = |name, shown| Arg::new(name).value_name(shown).value_parser(value_parser!(PathBuf));
    let names = built_in::ALL.map(|(name, _)| name).join(", ");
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
    let inputs: Vec<&PathBuf> = flags.get_many("inputs").into_iter().flatten().collect();
    let [output, picture, chosen] = ["output", "atlas", "dictionary"].map(|name| flags.get_one::<PathBuf>(name));
    if let Some(output) = output {
        // With `learn -o *.ply`, the first scan would be the output.
        ensure!(
            Format::of(output).is_err(),
            "{}: that is a scan's name; end a dictionary's in .safetensors",
            output.display()
        );
        check_target(output)?;
    }
    if let Some(picture) = picture {
        let is_png = picture.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"));
        ensure!(is_png, "{}: an atlas's name must end in .png", picture.display());
        let overwrites = inputs.iter().copied().chain(chosen).any(|input| is_same_file(input, picture));
        ensure!(!overwrites, "{}: the atlas would overwrite an input", picture.display());
        check_target(picture)?;
    }

    let mut closing = Closing { json: json!({}), ..Closing::default() };
    let dictionary = match output {
        Some(output) => {
            let (dictionary, patches, objectives) = learn(&inputs, flags, context, terminal)?;
            replace_file(output, &dictionary.to_bytes(), &|| false)?;
            closing.line = Some(format!("{}: learned from {patches} patches", output.display()));
            closing.json = json!({ "output": output.to_string_lossy(), "patches": patches, "objectives": objectives });
            dictionary
        }
        None => named(chosen.map_or(Path::new(built_in::ALL[0].0), PathBuf::as_path))?,
    };
    if let Some(picture) = picture {
        let Atlas { width, pixels, .. } = atlas(&dictionary)?;
        replace_file(picture, &scanmend_picture::grey_png(width, &pixels), &|| false)?;
        closing.line.get_or_insert_with(|| {
            format!("{}: the atoms of a dictionary to {}", picture.display(), dictionary.purpose)
        });
        closing.json["atlas"] = picture.to_string_lossy().into();
    }
    Ok(closing)
}

/// The dictionary, the count of patches, and each iteration's objective.
fn learn(
    inputs: &[&PathBuf],
    flags: &ArgMatches,
    context: &Context,
    terminal: &Terminal,
) -> anyhow::Result<(Stored, usize, Vec<f64>)> {
    let mut options = Options::default();
    apply(Options::PARAMETERS, flags, &mut options)?;
    let mut collection = Collection::new(&options, inputs.len())?;
    for (index, input) in inputs.iter().enumerate() {
        let share = |done: usize| READING_SHARE * done as f64 / inputs.len() as f64;
        let (document, context) =
            (context.install(|| Document::read(input))?, context.span(share(index), share(index + 1)));
        match document.depth() {
            Some(image) => collection.add_depth(image, &context),
            None => collection.add(&input_of(&document), &context),
        }
        .with_context(|| input.display().to_string())?;
    }
    let mut objectives = Vec::new();
    let dictionary = collection.learn(&context.span(READING_SHARE, 1.0), |objective| {
        objectives.push(objective);
        terminal.note(&format!("iteration {}: objective {}", objectives.len(), three_digits(objective)));
    })?;
    Ok((dictionary, collection.patches(), objectives))
}

fn named(name: &Path) -> anyhow::Result<Stored> {
    let read = || match built_in::ALL.iter().find(|(known, _)| name == Path::new(known)) {
        Some((_, bytes)) => anyhow::Ok(Stored::from_bytes(bytes)?),
        None => Ok(Stored::from_bytes(&std::fs::read(name)?)?),
    };
    read().with_context(|| name.display().to_string())
}
