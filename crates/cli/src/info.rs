//! `scanmend info`.

use std::path::PathBuf;

use scanmend_geometry::{Context, three_digits};
use scanmend_job::{Info, Scan, info};
use serde_json::Value;

use crate::terminal::{Closing, printable};

/// Say what a file holds, what is wrong with it and how noisy it is
#[derive(clap::Args)]
#[command(after_help = "Example:\n  scanmend info scan.ply --json")]
pub struct Arguments {
    /// A mesh, a point cloud or a depth image
    input: PathBuf,
    /// Do not estimate the noise, which takes as long as removing it
    #[arg(long)]
    no_noise: bool,
}

/// The lines of the text, in order, by their keys in the JSON.
const LINES: &str = "format kind width height valid_pixels hole_pixels depth_range vertices faces triangles grid size \
    area volume attributes parts debris holes outer_borders non_manifold_edges non_manifold_vertices miswound_edges \
    duplicate_triangles zero_area_triangles self_intersections unused_vertices coincident_vertices unplaced_vertices \
    points_set_aside mean_edge noise watertight printable next";

pub fn run(arguments: &Arguments, context: &Context) -> anyhow::Result<Closing> {
    let Info { figures: json, note: line, .. } = info(&Scan::File(&arguments.input), arguments.no_noise, context)?;
    let row = |key: &str| {
        let label = key.replace('_', " ").replace("non ", "non-");
        Some(format!("{label:20} {}\n", printable(&shown(json.get(key).filter(|value| !value.is_null())?, key))))
    };
    Ok(Closing { text: LINES.split_whitespace().filter_map(row).collect(), json, line, ..Closing::default() })
}

fn shown(value: &Value, key: &str) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Bool(is_so) => if *is_so { "yes" } else { "no" }.into(),
        Value::Array(parts) if parts.is_empty() => "none".into(),
        Value::Array(parts) => parts.iter().map(|part| shown(part, key)).collect::<Vec<_>>().join(match key {
            "attributes" => ", ",
            "depth_range" => " to ",
            _ => " × ",
        }),
        _ => value.as_f64().filter(|_| value.is_f64()).map_or_else(|| value.to_string(), three_digits),
    }
}
