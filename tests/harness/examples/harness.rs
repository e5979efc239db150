//! Runs any operation on a file through the library's array interface, as a host would.
//!
//! It is an example so that `cargo install --git` finds only one program in the workspace.

use std::error::Error;
use std::path::Path;

use scanmend_harness::{Library, Refusal};
use scanmend_io::{Document, replace_file};

const USAGE: &str = "usage: harness LIBRARY OPERATION IN OUT [NAME=VALUE ...]";

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [library, operation, input, output, settings @ ..] = &arguments[..] else { return Err(USAGE.into()) };
    let library = Library::load(Path::new(library))?;
    let document = Document::read(Path::new(input))?;
    let settings = settings.iter().map(|setting| setting.split_once('=')).collect::<Option<Vec<_>>>().ok_or(USAGE)?;

    let run = || -> Result<_, Refusal> {
        let job = library.job(operation)?;
        for (name, value) in settings {
            match value.parse() {
                Ok(number) => job.set_number(name, number)?,
                Err(_) => job.set_file(name, Path::new(value))?,
            }
        }
        job.set_array("positions", document.positions())?;
        job.set_array("triangles", document.triangles())?;
        job.run()?;
        eprintln!("{}", job.message());
        job.output("positions")
    };
    let positions = run().map_err(|(status, message)| format!("status {status}: {message}"))?;
    let output = Path::new(output);
    Ok(replace_file(output, &document.encode(&positions, output)?.bytes, &|| false)?)
}
