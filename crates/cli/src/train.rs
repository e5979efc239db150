//! `scanmend train`.

use std::path::{Path, PathBuf};

use anyhow::ensure;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use scanmend_core::dictionaries::DictionaryKind;
use scanmend_core::model::Dictionary;
use scanmend_core::parameters::TeachingSettings;
use scanmend_core::stored::Stored;
use scanmend_geometry::Context;
use scanmend_job::TrainingFiles;
use scanmend_train::fine_tuning::{self, Recordings, teach};
use scanmend_train::{Event, Options, Source, depth, mesh_paths, paired_paths, read_shapes, train};
use serde_json::json;

use crate::terminal::{Closing, Terminal};

const EXAMPLES: &str = "\
Examples:
  scanmend train --pairs scans models -o my-scanner.safetensors
  scanmend train --noise-sample board.ply -o my-scanner.safetensors
  scanmend train clean-meshes -o mine.safetensors --steps 3000";

/// Teach the denoiser your scanner's noise, or train a new dictionary on clean meshes
///
/// Progress is saved to FILE.checkpoint. After Ctrl-C or a crash, the same command goes on from there.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Holds clean meshes, in subfolders too. In teaching, they add shapes to put the noise on
    #[arg(required_unless_present = "scanner")]
    folder: Option<PathBuf>,
    /// Teach with scans of known objects, each aligned with the clean mesh that has its name
    #[arg(long, num_args = 2, action = clap::ArgAction::Set, value_names = ["NOISY_DIR", "CLEAN_DIR"], group = "scanner", conflicts_with_all = ["job", "atoms"])]
    pairs: Vec<PathBuf>,
    /// Teach with one scan of a flat board
    #[arg(long, value_name = "FLAT_SCAN", group = "scanner", conflicts_with_all = ["job", "atoms"])]
    noise_sample: Option<PathBuf>,
    /// Where to write the dictionary
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// What the dictionary is to do
    #[arg(long = "for", value_parser = kinds(), default_value = DictionaryKind::Meshes.name())]
    job: DictionaryKind,
    /// How long to train [default: 700 in teaching, else by the recipe for that job]
    #[arg(long, value_name = "N")]
    steps: Option<usize>,
    /// The same meshes, settings and seed give the same dictionary
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Atoms in each pass, a multiple of 16; fewer run faster [default: as in the built-in dictionary]
    #[arg(long, value_name = "N")]
    atoms: Option<usize>,
    /// Start from this dictionary [default: the built-in one in teaching and for best, else random weights]
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
}

fn kinds() -> impl TypedValueParser<Value = DictionaryKind> {
    let values = DictionaryKind::ALL.map(|kind| PossibleValue::new(kind.name()).help(kind.help()));
    PossibleValuesParser::new(values).map(|name| DictionaryKind::named(&name).expect("it is a possible value"))
}

pub fn run(arguments: &Arguments, context: &Context, terminal: &Terminal) -> anyhow::Result<Closing> {
    let Arguments { folder, pairs, noise_sample, output, job, steps, seed, atoms, from } = arguments;
    let recipe = Options::recipe(*job)?;
    ensure!(recipe.is_some() || (atoms.is_none() && from.is_none()), "--for depth takes neither --atoms nor --from");
    let folders = folder.iter().chain(pairs).map(|folder| mesh_paths(folder)).collect::<Result<Vec<_>, _>>()?;
    let meshes: Vec<&Path> = folders.iter().flatten().chain(noise_sample).map(PathBuf::as_path).collect();
    let files = TrainingFiles::prepare(output, &meshes, from.as_deref(), context)?;
    let checkpoint = &files.checkpoint;
    let start = from
        .as_ref()
        .map(|path| read_dictionary(path, *job).map_err(|cause| anyhow::anyhow!("{}: {cause}", path.display())));
    let start = start.transpose()?;

    let shapes = context.install(|| folder.as_deref().map_or(Ok(Vec::new()), read_shapes))?;
    let recordings = context.install(|| match (&pairs[..], noise_sample) {
        ([noisy, clean], _) => Recordings::of_pairs(&paired_paths(noisy, clean)?, context).map(Some),
        (_, Some(board)) => Recordings::of_boards(&[Source::File(board.clone())], context).map(Some),
        (_, None) => Ok(None),
    })?;
    let usual_steps = recipe.as_ref().map_or(depth::DEFAULT_STEPS, |recipe| recipe.steps);
    let steps = steps.unwrap_or(if recordings.is_some() { TeachingSettings::default().steps } else { usual_steps });
    let observe = |event| {
        terminal.note(&match event {
            Event::Resumed { step } => format!("going on from step {step}, saved in {}", checkpoint.display()),
            Event::Reached { step, score } => format!("step {step} of {steps}: {score}"),
        });
    };
    let mut json = json!({ "output": output.to_string_lossy(), "steps": steps, "meshes": shapes.len() });
    let mut summary = format!("trained for {steps} steps on {} meshes", shapes.len());
    // Training saves its checkpoint when it is interrupted.
    terminal.begin_writing();
    let dictionary = match (recordings, recipe) {
        (Some(recordings), _) => {
            let start = start.map_or_else(|| Dictionary::chosen(None, DictionaryKind::Meshes), Ok)?;
            let options = fine_tuning::Options { start, steps, seed: *seed };
            let taught = teach(&recordings, &shapes, &options, checkpoint, context, observe)?;
            (json["before"], json["after"], summary) = (json!(taught.before), json!(taught.after), taught.to_string());
            taught.dictionary.to_stored(DictionaryKind::Meshes)
        }
        (None, Some(recipe)) => {
            let mut options = Options { steps, seed: *seed, start: start.or(recipe.start), ..recipe };
            options.layout.atoms = atoms.unwrap_or(options.layout.atoms);
            train(&shapes, &options, checkpoint, context, observe)?.to_stored(options.kind)
        }
        (None, None) => depth::train(&shapes, steps, *seed, checkpoint, context, observe)?,
    };
    files.save(&dictionary)?;
    Ok(Closing { line: Some(format!("{}: {summary}", output.display())), json, ..Closing::default() })
}

fn read_dictionary(path: &Path, kind: DictionaryKind) -> anyhow::Result<Dictionary> {
    Ok(Dictionary::from_stored(&Stored::from_bytes(&std::fs::read(path)?)?, kind)?)
}
