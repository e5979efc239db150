//! `scanmend convert`.

use std::path::PathBuf;

use clap::{ArgMatches, Args, Command, FromArgMatches};
use scanmend_core::parameters::Conversion;
use scanmend_geometry::Context;
use scanmend_io::Format;
use scanmend_job::FileRun;

use crate::operation::{apply, flag};
use crate::terminal::{Closing, Terminal};

/// Write a mesh, a point cloud or a depth image in another format
#[derive(Args)]
#[command(after_help = "Examples:
  scanmend convert scan.obj -o scan.glb
  scanmend convert scan.ply -o scan.usdz --up z --unit mm
  scanmend convert depth.png -o room.ply --intrinsics 525,525,319.5,239.5 --depth-unit 0.001")]
struct Arguments {
    input: PathBuf,
    /// The file to write; its extension chooses the format
    #[arg(short, long)]
    output: PathBuf,
}

pub fn command() -> Command {
    Arguments::augment_args(Command::new("convert")).args(Conversion::PARAMETERS.iter().map(flag))
}

pub fn run(flags: &ArgMatches, context: &Context, terminal: &Terminal) -> anyhow::Result<Closing> {
    let (Arguments { input, output }, mut options) = (&Arguments::from_arg_matches(flags)?, Conversion::default());
    apply(Conversion::PARAMETERS, flags, &mut options)?;
    let run = FileRun::open(input, output, context)?;
    let (_, unsaved) = run.convert(&options, context)?;
    terminal.begin_writing();
    run.save(&unsaved, context)?;
    let (encoded, format) = (unsaved.encoded, Format::of(output)?);
    encoded.notes.iter().for_each(|note| terminal.note(note));
    let beside: Vec<_> = encoded.beside.iter().map(|file| file.name.to_string_lossy()).collect();
    let with = if beside.is_empty() { String::new() } else { format!(", with {}", beside.join(", ")) };
    Ok(Closing {
        line: Some(format!("{}: written as {}{with}", output.display(), format.name())),
        json: serde_json::json!({
            "input": input.to_string_lossy(),
            "output": output.to_string_lossy(),
            "beside": beside,
            "notes": encoded.notes,
        }),
        ..Closing::default()
    })
}
