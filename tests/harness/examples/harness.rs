//! Runs any operation on a file through the library's array interface, as a host would.
//!
//! It is an example so that `cargo install --git` finds only one program in the workspace.

use std::error::Error;
use std::path::Path;

use scanmend_geometry::depth::{Camera, DepthImage};
use scanmend_harness::{Job, Library, Refusal};
use scanmend_io::{Document, Encoded, Format, encode_mesh};

const USAGE: &str = "usage: harness LIBRARY OPERATION IN OUT [NAME=VALUE ...]";

fn refused((status, message): Refusal) -> Box<dyn Error> {
    format!("status {status}: {message}").into()
}

fn set(job: &Job, parameters: &serde_json::Value, (name, value): (&str, &str)) -> Result<(), Refusal> {
    let declared = parameters.as_array().into_iter().flatten().find(|parameter| parameter["name"] == name);
    match value.split(',').map(str::parse).collect::<Result<Vec<f64>, _>>().as_deref() {
        _ if declared.is_some_and(|parameter| parameter["kind"] == "file") => job.set_file(name, Path::new(value)),
        Ok(&[number]) => job.set_number(name, number),
        Ok(numbers) => job.set_numbers(name, numbers),
        Err(_) => job.set_text(name, value),
    }
}

fn run(job: &Job, document: &Document) -> Result<(), Refusal> {
    job.set_array("positions", document.positions())?;
    job.set_array("triangles", document.triangles())?;
    document.grid().map(|grid| job.set_image("grid", &grid.vertices, grid.columns)).transpose()?;
    document.depth().map(|image| job.set_image("depth", &image.values, image.width)).transpose()?;
    job.run()
}

/// A result with new vertices or faces is written bare.
fn encode(job: &Job, document: &Document, output: &Path) -> Result<Encoded, Box<dyn Error>> {
    let format = Format::of(output)?;
    let is_bare = matches!(format, Format::Obj | Format::Ply);
    if document.depth().is_some() && !is_bare {
        let [height, width] = job.output_size().map_err(refused)?;
        let image =
            DepthImage { width, height, values: job.output::<f32, 1>("depth").map_err(refused)?.into_flattened() };
        return Ok(document.encode_depth(&image, 0.0, &Camera::default(), output)?);
    }
    let (positions, triangles) = (job.output("positions").map_err(refused)?, job.output("triangles").map_err(refused)?);
    if positions.len() == document.positions().len() && triangles == document.triangles() {
        Ok(document.encode(&positions, output)?)
    } else if is_bare {
        Ok(Encoded { bytes: encode_mesh(&positions, &triangles, format), beside: Vec::new(), notes: Vec::new() })
    } else {
        Err("the harness writes new geometry only as OBJ or PLY".into())
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [library, operation, input, output, settings @ ..] = &arguments[..] else { return Err(USAGE.into()) };
    let (library, output) = (Library::load(Path::new(library))?, Path::new(output));
    let (job, description) = (library.job(operation).map_err(refused)?, library.description());
    let declared = description["operations"].as_array().into_iter().flatten().find(|each| each["name"] == **operation);
    for setting in settings {
        set(&job, &declared.ok_or(USAGE)?["parameters"], setting.split_once('=').ok_or(USAGE)?).map_err(refused)?;
    }
    let document = Document::read(Path::new(input))?;
    run(&job, &document).map_err(refused)?;
    eprintln!("{}", job.message());
    Ok(encode(&job, &document, output)?.save(output, &|| false)?)
}
