//! `scanmend compare`.

use std::path::PathBuf;

use scanmend_core::compare::{Comparison, Distances};
use scanmend_geometry::{Context, three_digits};
use scanmend_job::{Compared, Scan, compare};

use crate::terminal::{Closing, Terminal};

/// Measure how far apart two meshes, clouds or depth images are
#[derive(clap::Args)]
#[command(after_help = "Example:\n  scanmend compare scan.ply scan.clean.ply --heatmap distance.ply")]
pub struct Arguments {
    /// A mesh, a point cloud or a depth image
    a: PathBuf,
    /// Another, in the same place and units
    b: PathBuf,
    /// Write A, coloured by its distance to B
    #[arg(long, value_name = "FILE.ply")]
    heatmap: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, context: &Context, terminal: &Terminal) -> anyhow::Result<Closing> {
    let scans = [&Scan::File(&arguments.a), &Scan::File(&arguments.b)];
    let (compared, heatmap) = compare(scans, arguments.heatmap.as_deref(), context)?;
    let text = match &compared {
        Compared::Geometry(comparison) => {
            comparison.hint.iter().for_each(|hint| terminal.note(hint));
            table(comparison)
        }
        &Compared::Depth { difference, holes_a, holes_b } => {
            distances(&[("in depth", difference)]) + &format!("holes         {holes_a} to {holes_b} pixels\n")
        }
    };
    if heatmap.is_some() {
        terminal.begin_writing();
    }
    let line = heatmap.map(|heatmap| heatmap.save(context)).transpose()?;
    Ok(Closing { text, json: serde_json::json!(compared), line, ..Closing::default() })
}

fn distances(rows: &[(&str, Distances)]) -> String {
    let row = |label: &str, cells: [String; 3]| format!("{label:14}{:12}{:12}{}\n", cells[0], cells[1], cells[2]);
    let figures = |(label, of): &(&str, Distances)| row(label, [of.mean, of.rms, of.largest].map(three_digits));
    row("distance", ["mean", "RMS", "largest"].map(String::from)) + &rows.iter().map(figures).collect::<String>()
}

fn table(comparison: &Comparison) -> String {
    let normals = comparison.normal_error.map_or("none: both need faces".into(), |angle| format!("{angle:.2}°"));
    let volume = match (comparison.volume_a, comparison.volume_b, comparison.volume_change) {
        (Some(a), Some(b), Some(change)) => {
            format!("{} to {} ({:+.3}%)", three_digits(a), three_digits(b), 100.0 * change)
        }
        _ => "none: both must be closed".into(),
    };
    distances(&[("A to B", comparison.a_to_b), ("B to A", comparison.b_to_a)])
        + &format!("normal error  {normals}\nvolume        {volume}\n")
}
