//! `scanmend train`.

use std::path::{Path, PathBuf};

use anyhow::ensure;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use scanmend_core::dictionaries::DictionaryKind;
use scanmend_core::memory::{self, costs};
use scanmend_core::model::Dictionary;
use scanmend_core::stored::Stored;
use scanmend_geometry::Context;
use scanmend_io::{check_target, replace_file};
use scanmend_job::{check_reading, check_spares, reading_bytes};
use scanmend_train::fine_tuning::{self, Recordings, teach};
use scanmend_train::{Event, Options, depth, mesh_paths, read_shapes, train};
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
    /// How long to train [default: 700 in teaching, else as long as the built-in dictionary was]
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
    check_target(output)?;
    let checkpoint = output.with_added_extension("checkpoint");
    let folders = folder.iter().chain(pairs).map(|folder| mesh_paths(folder)).collect::<Result<Vec<_>, _>>()?;
    let meshes: Vec<&PathBuf> = folders.iter().flatten().chain(noise_sample).collect();
    let inputs: Vec<&PathBuf> = meshes.iter().copied().chain(from).collect();
    [output, &checkpoint].into_iter().try_for_each(|target| check_spares(target, &inputs))?;
    check_memory(&meshes, output, context)?;
    let start = from
        .as_ref()
        .map(|path| read_dictionary(path, *job).map_err(|cause| anyhow::anyhow!("{}: {cause}", path.display())));
    let start = start.transpose()?;

    let shapes = context.install(|| folder.as_deref().map_or(Ok(Vec::new()), read_shapes))?;
    let recordings = match (&pairs[..], noise_sample) {
        ([noisy, clean], _) => Some(context.install(|| Recordings::of_pairs(noisy, clean, context))?),
        (_, board) => context.install(|| board.as_deref().map(Recordings::of_board).transpose())?,
    };
    let usual_steps = recipe.as_ref().map_or(depth::DEFAULT_STEPS, |recipe| recipe.steps);
    let steps = steps.unwrap_or(if recordings.is_some() { fine_tuning::DEFAULT_STEPS } else { usual_steps });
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
            let taught = teach(&recordings, &shapes, &options, &checkpoint, context, observe)?;
            (json["before"], json["after"], summary) = (json!(taught.before), json!(taught.after), taught.to_string());
            taught.dictionary.to_stored(DictionaryKind::Meshes)
        }
        (None, Some(recipe)) => {
            let mut options = Options { steps, seed: *seed, start: start.or(recipe.start), ..recipe };
            options.layout.atoms = atoms.unwrap_or(options.layout.atoms);
            train(&shapes, &options, &checkpoint, context, observe)?.to_stored(options.kind)
        }
        (None, None) => depth::train(&shapes, steps, *seed, &checkpoint, context, observe)?,
    };
    replace_file(output, &dictionary.to_bytes(), &|| false)?;
    if checkpoint.exists() {
        std::fs::remove_file(&checkpoint)?;
    }
    Ok(Closing { line: Some(format!("{}: {summary}", output.display())), json, ..Closing::default() })
}

/// Training holds all its meshes at once, each in about the memory that reading it takes.
fn check_memory(meshes: &[&PathBuf], output: &Path, context: &Context) -> anyhow::Result<()> {
    meshes.iter().try_for_each(|mesh| check_reading(mesh))?;
    let bytes = costs::training(context.threads()) + meshes.iter().map(|mesh| reading_bytes(mesh)).sum::<f64>();
    Ok(memory::check(bytes).map_err(scanmend_job::Error::about(output))?)
}

fn read_dictionary(path: &Path, kind: DictionaryKind) -> anyhow::Result<Dictionary> {
    Ok(Dictionary::from_stored(&Stored::from_bytes(&std::fs::read(path)?)?, kind)?)
}
