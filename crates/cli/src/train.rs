//! `scanmend train`.

use std::path::PathBuf;

use scanmend_core::Context;
use scanmend_core::passes::Purpose;
use scanmend_io::{check_target, replace_file};
use scanmend_train::{Event, Options, depth, read_shapes, train};

use crate::terminal::{Closing, Terminal};

/// Train a dictionary on a folder of clean meshes
///
/// Progress is saved to FILE.checkpoint. After Ctrl-C or a crash, the same command goes on from there.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  scanmend train clean-meshes -o mine.safetensors --steps 3000")]
pub struct Arguments {
    /// Holds clean meshes, in subfolders too
    folder: PathBuf,
    /// Where to write the dictionary
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// What the dictionary is to do
    #[arg(long = "for", value_enum, default_value_t = Job::Meshes)]
    job: Job,
    /// How long to train [default: as long as the built-in dictionary was]
    #[arg(long, value_name = "N")]
    steps: Option<usize>,
    /// The same meshes, settings and seed give the same dictionary
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Atoms in each pass, a multiple of 16; fewer run faster [default: as in the built-in dictionary]
    #[arg(long, value_name = "N")]
    atoms: Option<usize>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Job {
    /// Denoise meshes
    Meshes,
    /// Denoise point clouds
    Clouds,
    /// Fill holes in meshes
    Holes,
    /// Upsample meshes
    Upsampling,
    /// Restore and upsample depth images
    Depth,
}

pub fn run(arguments: &Arguments, context: &Context, terminal: &Terminal) -> anyhow::Result<Closing> {
    let Arguments { folder, output, job, steps, seed, atoms } = arguments;
    let purpose = match job {
        Job::Meshes => Some(Purpose::Meshes),
        Job::Clouds => Some(Purpose::Clouds),
        Job::Holes => Some(Purpose::Holes),
        Job::Upsampling => Some(Purpose::Upsampling),
        Job::Depth => None,
    };
    anyhow::ensure!(purpose.is_some() || atoms.is_none(), "a dictionary for depth images has a fixed number of atoms");
    let recipe = purpose.map(Options::built_in);
    let steps = steps.unwrap_or(recipe.as_ref().map_or(depth::DEFAULT_STEPS, |recipe| recipe.steps));
    check_target(output)?;
    let checkpoint = output.with_added_extension("checkpoint");

    let shapes = context.install(|| read_shapes(folder))?;
    let observe = |event| {
        terminal.note(&match event {
            Event::Resumed { step } => format!("going on from step {step}, saved in {}", checkpoint.display()),
            Event::Reached { step, score } => format!("step {step} of {steps}: {score}"),
        });
    };
    let dictionary = match recipe {
        Some(mut options) => {
            (options.steps, options.seed, options.layout.atoms) = (steps, *seed, atoms.unwrap_or(options.layout.atoms));
            train(&shapes, &options, &checkpoint, context, observe)?.to_stored(options.purpose)
        }
        None => depth::train(&shapes, steps, *seed, &checkpoint, context, observe)?,
    };
    replace_file(output, &dictionary.to_bytes(), &|| false)?;
    if checkpoint.exists() {
        std::fs::remove_file(&checkpoint)?;
    }
    let line = format!("{}: trained for {steps} steps on {} meshes", output.display(), shapes.len());
    let json = serde_json::json!({ "output": output.to_string_lossy(), "steps": steps, "meshes": shapes.len() });
    Ok(Closing { line: Some(line), json, ..Closing::default() })
}
