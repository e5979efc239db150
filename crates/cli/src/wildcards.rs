//! Expands `*` and `?` in a list of files, which the shells of Windows leave to the program.
//!
//! Only such lists are expanded: a pattern for `--include` must arrive as it was typed.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern, glob_with};

/// A name that exists, or that matches nothing, stays as it is.
pub fn expanded<'a>(paths: impl Iterator<Item = &'a PathBuf>) -> Vec<PathBuf> {
    paths.flat_map(|path| matches(path).unwrap_or_else(|| vec![path.clone()])).collect()
}

fn matches(path: &Path) -> Option<Vec<PathBuf>> {
    let text = path.to_str().filter(|text| text.contains(['*', '?']) && !path.exists())?;
    // To Windows a bracket is a letter like any other.
    let pattern = text.replace('[', &Pattern::escape("["));
    let options = MatchOptions { case_sensitive: !cfg!(windows), ..MatchOptions::new() };
    // As in other shells, which keeps out the `._` twins of macOS.
    let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let found: Vec<_> =
        glob_with(&pattern, options).ok()?.flatten().filter(|found| is_hidden(path) || !is_hidden(found)).collect();
    (!found.is_empty()).then_some(found)
}
