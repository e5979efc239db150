//! `scanmend info`.

use std::path::PathBuf;

use scanmend_core::denoise;
use scanmend_core::inspect::inspect;
use scanmend_core::report::Figure;
use scanmend_geometry::depth::{Camera, DepthImage};
use scanmend_geometry::{Context, Error, Input, Point, three_digits};
use scanmend_io::Document;
use scanmend_job::{Job, read};
use serde_json::{Value, json};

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
    let document = read(&arguments.input, context)?;
    let named = |cause: Error| anyhow::anyhow!("{}: {cause}", arguments.input.display());
    let input = document.input();
    let mut json = match document.depth() {
        Some(image) => describe_image(image),
        None => describe_shape(&document, &input, context).map_err(named)?,
    };
    json["format"] = document.format().name().into();
    json["attributes"] = document.attribute_names()?.into();
    json["noise"] = Value::Null;
    let (task, mut line) = (Job::new(denoise::OPERATION.name)?, None);
    if let Err(cause) = document.check_measurable() {
        line = Some(format!("the noise was not estimated: {cause}"));
    }
    let report = (!arguments.no_noise && line.is_none()).then(|| match document.depth() {
        Some(image) => task.run_on_depth(image, Camera::default(), context).map(|outcome| outcome.report),
        None => task.run(&input, context).map(|outcome| outcome.report),
    });
    match report.transpose() {
        Ok(report) => {
            let figures = report.into_iter().flat_map(|report| report.figures);
            figures
                .filter(|(figure, _)| matches!(figure, Figure::Noise | Figure::MeanEdge))
                .for_each(|(figure, value)| json[figure.name()] = value.into());
        }
        Err(Error::Cancelled) => return Err(Error::Cancelled.into()),
        Err(cause) => line = Some(format!("the noise was not estimated: {cause}")),
    }
    let row = |key: &str| {
        let label = key.replace('_', " ").replace("non ", "non-");
        Some(format!("{label:20} {}\n", printable(&shown(json.get(key).filter(|value| !value.is_null())?, key))))
    };
    Ok(Closing { text: LINES.split_whitespace().filter_map(row).collect(), json, line, ..Closing::default() })
}

fn describe_image(image: &DepthImage) -> Value {
    let known = || image.values.iter().copied().filter(|value| !value.is_nan());
    json!({
        "kind": "depth image",
        "width": image.width,
        "height": image.height,
        "valid_pixels": known().count(),
        "hole_pixels": image.values.len() - known().count(),
        "depth_range": known().reduce(f32::min).zip(known().reduce(f32::max)),
    })
}

fn describe_shape(document: &Document, input: &Input, context: &Context) -> Result<Value, Error> {
    let found = inspect(input, context)?;
    let mut json = json!(found);
    json["kind"] = match found.surface {
        Some(_) => "mesh",
        None if input.is_range_scan() => "range scan",
        None => "point cloud",
    }
    .into();
    json["faces"] = document.face_count().into();
    let bounds = box_round_faces(input).or(found.bounds);
    json["bounds"] = json!(bounds);
    json["size"] = json!(bounds.map(|[low, high]| [0, 1, 2].map(|axis| high[axis] - low[axis])));
    if document.set_aside() > 0 {
        json["points_set_aside"] = document.set_aside().into();
    }
    json["grid"] = json!(input.grid.map(|grid| [grid.columns, grid.rows]));
    Ok(json)
}

/// A vertex that no face uses is not seen, and may lie anywhere.
fn box_round_faces(input: &Input) -> Option<[[f64; 3]; 2]> {
    let corners = input.triangles.as_flattened().iter().map(|&vertex| Point::from(input.positions[vertex as usize]));
    let bounds = corners.map(|point| [point; 2]).reduce(|[low, high], [point, _]| [low.inf(&point), high.sup(&point)]);
    bounds.map(|corners| corners.map(Into::into))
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
