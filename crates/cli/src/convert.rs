//! `scanmend convert`.

use std::path::PathBuf;

use scanmend_core::parameters::CameraSettings;
use scanmend_geometry::Context;
use scanmend_geometry::depth::Camera;
use scanmend_io::Format;
use scanmend_job::FileRun;

use crate::terminal::{Closing, Terminal};

/// Write a mesh, a point cloud or a depth image in another format
#[derive(clap::Args)]
#[command(after_help = "Examples:
  scanmend convert scan.obj -o scan.glb
  scanmend convert depth.png -o room.ply --intrinsics 525,525,319.5,239.5 --depth-unit 0.001")]
pub struct Arguments {
    input: PathBuf,
    /// The file to write; its extension chooses the format
    #[arg(short, long)]
    output: PathBuf,
    /// The depth camera's focal lengths and centre, in pixels; needed to write a depth image as a mesh
    #[arg(long, value_name = "FX,FY,CX,CY", value_parser = four_numbers, allow_hyphen_values = true)]
    intrinsics: Option<[f64; 4]>,
    /// The length of one unit of depth in the mesh; 0.001 turns millimetres into metres
    #[arg(long, value_name = "LENGTH", default_value_t = Camera::default().depth_unit)]
    depth_unit: f64,
}

fn four_numbers(text: &str) -> Result<[f64; 4], &'static str> {
    let numbers: Option<Vec<f64>> = text.split(',').map(|part| part.trim().parse().ok()).collect();
    numbers.and_then(|numbers| numbers.try_into().ok()).ok_or("expected four numbers, with commas between them")
}

pub fn run(arguments: &Arguments, context: &Context, terminal: &Terminal) -> anyhow::Result<Closing> {
    let Arguments { input, output, intrinsics, depth_unit } = arguments;
    let camera = CameraSettings { intrinsics: *intrinsics, depth_unit: *depth_unit };
    camera.check()?;
    let run = FileRun::open(input, output, context)?;
    let (_, unsaved) = run.convert(&camera.into(), context)?;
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
