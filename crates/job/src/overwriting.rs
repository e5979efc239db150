//! Keeps an output from replacing a file that goes into the work.

use std::path::{Path, PathBuf};

use scanmend_io::Encoded;

use crate::named_files::named_in;
use crate::{Error, Reach, named_by};

/// Where a file is, or would be once it is written.
fn place(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok().or_else(|| {
        let path = Path::new(".").join(path);
        // A link is written through, even if it leads nowhere yet.
        let path = path.read_link().map_or_else(|_| path.clone(), |link| path.with_file_name(link));
        Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
    })
}

/// Neither file need exist yet.
pub(crate) fn is_same_file(a: &Path, b: &Path) -> bool {
    place(a).is_some_and(|a| Some(a) == place(b))
}

fn refusal(target: &Path, victim: String) -> Error {
    Error::Overwrites { path: target.into(), victim }
}

/// Refuses a `target` that is one of the `inputs`, or a material, texture or buffer that one names.
pub fn check_spares(target: &Path, inputs: &[impl AsRef<Path>]) -> Result<(), Error> {
    let Ok(real) = target.canonicalize() else { return Ok(()) };
    for input in inputs.iter().map(AsRef::as_ref) {
        if input.canonicalize().is_ok_and(|input| input == real) {
            return Err(refusal(target, "an input".into()));
        }
        if named_by(input, Reach::Whole).contains(&real) {
            return Err(refusal(target, format!("a file that {} uses", input.display())));
        }
    }
    Ok(())
}

/// Refuses a second `target` that is the `output`.
pub fn check_apart(target: &Path, output: &Path) -> Result<(), Error> {
    if is_same_file(target, output) { Err(refusal(target, "the output".into())) } else { Ok(()) }
}

/// Refuses a second `target` that the `output` will name, such as a texture that is copied beside it.
pub(crate) fn check_unnamed(target: &Path, output: &Path, encoded: &Encoded) -> Result<(), Error> {
    let beside = encoded.beside.iter().map(|file| (output.with_file_name(&file.name), &file.bytes));
    let is_named = |(path, bytes): (PathBuf, &Vec<u8>)| {
        is_same_file(&path, target)
            || target.canonicalize().is_ok_and(|real| named_in(&path, &bytes[..]).contains(&real))
    };
    match beside.chain([(output.into(), &encoded.bytes)]).any(is_named) {
        true => Err(refusal(target, format!("a file that {} uses", output.display()))),
        false => Ok(()),
    }
}
