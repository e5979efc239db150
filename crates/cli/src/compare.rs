//! `scanmend compare`.

use std::path::PathBuf;

use anyhow::ensure;
use scanmend_core::compare::{Comparison, Distances, compare};
use scanmend_core::operation::Input;
use scanmend_core::{Context, three_digits};
use scanmend_io::{Document, Format, check_target, replace_file};
use scanmend_picture::Heat;

use crate::terminal::Closing;

/// Measure how far apart two meshes or clouds are
#[derive(clap::Args)]
#[command(after_help = "Example:\n  scanmend compare scan.ply scan.clean.ply --heatmap distance.ply")]
pub struct Arguments {
    /// An OBJ or PLY file
    a: PathBuf,
    /// Another, in the same place and units
    b: PathBuf,
    /// Write A, coloured by its distance to B
    #[arg(long, value_name = "FILE.ply")]
    heatmap: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, context: &Context) -> anyhow::Result<Closing> {
    let paths = [&arguments.a, &arguments.b];
    if let Some(heatmap) = &arguments.heatmap {
        ensure!(
            matches!(Format::of(heatmap), Ok(Format::Ply)),
            "{}: a heat map's name must end in .ply",
            heatmap.display()
        );
        let overwrites = heatmap
            .canonicalize()
            .is_ok_and(|target| paths.iter().any(|path| path.canonicalize().is_ok_and(|path| path == target)));
        ensure!(!overwrites, "{}: the heat map would overwrite a file that is being compared", heatmap.display());
        check_target(heatmap)?;
    }
    let [a, b] = paths.map(|path| context.install(|| Document::read(path)));
    let documents = [a?, b?];
    let [a, b] = documents.each_ref().map(|each| Input {
        positions: each.positions(),
        triangles: each.triangles(),
        ..Input::default()
    });
    let comparison = compare(&a, &b, context)?;

    let mut closing = Closing { text: table(&comparison), json: serde_json::json!(comparison), ..Closing::default() };
    if let Some(heatmap) = &arguments.heatmap {
        let heat = Heat::fitting(&comparison.per_vertex);
        let colours = comparison.per_vertex.iter().map(|&distance| heat.colour(distance)).collect();
        replace_file(heatmap, &documents[0].encode_coloured(colours, &comparison.per_vertex), &|| {
            context.is_cancelled()
        })?;
        closing.line = Some(format!("{}: blue is 0, and red {} or more", heatmap.display(), three_digits(heat.top)));
    }
    Ok(closing)
}

fn table(comparison: &Comparison) -> String {
    let row = |label: &str, cells: [String; 3]| format!("{label:14}{:12}{:12}{}\n", cells[0], cells[1], cells[2]);
    let distances = |label, &Distances { mean, rms, largest }| row(label, [mean, rms, largest].map(three_digits));
    let normals = comparison.normal_error.map_or("none: both need faces".into(), |angle| format!("{angle:.2}°"));
    let volume = match (comparison.volume_a, comparison.volume_b, comparison.volume_change) {
        (Some(a), Some(b), Some(change)) => {
            format!("{} to {} ({:+.3}%)", three_digits(a), three_digits(b), 100.0 * change)
        }
        _ => "none: both must be closed".into(),
    };
    row("distance", ["mean", "RMS", "largest"].map(String::from))
        + &distances("A to B", &comparison.a_to_b)
        + &distances("B to A", &comparison.b_to_a)
        + &format!("normal error  {normals}\nvolume        {volume}\n")
}
