//! `scanmend train`.

use std::path::PathBuf;

use scanmend_core::Context;
use scanmend_io::{check_target, replace_file};
use scanmend_train::{Event, Options, read_shapes, train};

use crate::terminal::{Closing, Terminal};

/// Train a dictionary on a folder of clean meshes
///
/// Progress is saved to FILE.checkpoint. After Ctrl-C or a crash, the same command goes on from there.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  scanmend train clean-meshes -o mine.safetensors --steps 3000")]
pub struct Arguments {
    /// Holds clean OBJ or PLY meshes, in subfolders too
    folder: PathBuf,
    /// Where to write the dictionary
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// How long to train
    #[arg(long, value_name = "N", default_value_t = Options::default().steps)]
    steps: usize,
    /// The same meshes, settings and seed give the same dictionary
    #[arg(long, value_name = "N", default_value_t = Options::default().seed)]
    seed: u64,
    /// Atoms in each pass, a multiple of 16; fewer run faster
    #[arg(long, value_name = "N", default_value_t = Options::default().layout.atoms)]
    atoms: usize,
}

pub fn run(arguments: &Arguments, context: &Context, terminal: &Terminal) -> anyhow::Result<Closing> {
    let Arguments { folder, output, steps, seed, atoms } = arguments;
    let mut options = Options { steps: *steps, seed: *seed, ..Options::default() };
    options.layout.atoms = *atoms;
    check_target(output)?;
    let checkpoint = output.with_added_extension("checkpoint");

    let shapes = context.install(|| read_shapes(folder))?;
    let observe = |event| {
        terminal.note(&match event {
            Event::Resumed { step } => format!("going on from step {step}, saved in {}", checkpoint.display()),
            Event::Reached { step, score } => format!(
                "step {step} of {steps}: loss {:.4}, normals off by {:.2}°, surface by {:.2}% of an edge",
                score.loss,
                score.angle,
                100.0 * score.distance
            ),
        });
    };
    let dictionary = train(&shapes, &options, &checkpoint, context, observe)?;
    replace_file(output, &dictionary.to_stored(scanmend_core::passes::Purpose::Meshes).to_bytes(), &|| false)?;
    if checkpoint.exists() {
        std::fs::remove_file(&checkpoint)?;
    }
    let line = format!("{}: trained for {steps} steps on {} meshes", output.display(), shapes.len());
    let json = serde_json::json!({ "output": output.to_string_lossy(), "steps": steps, "meshes": shapes.len() });
    Ok(Closing { line: Some(line), json, ..Closing::default() })
}
