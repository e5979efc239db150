//! Material libraries, and the textures that they name.

use std::{
    ops::Range,
    path::{Path, PathBuf},
};

use bstr::ByteSlice;
use foldhash::HashMap;

use super::scanner::Scanner;
use crate::{
    attributes::{Attributes, Material, Texture},
    folder::{Folder, Found, PICTURES},
    numbers::{self, print_plain},
    output::Output,
    splice::Splice,
    text::one_word,
};

/// The names in a `mtllib` statement. A blank parts two names only after `.mtl`, as exporters
/// also write single names with blanks.
pub(super) fn libraries(scanner: &mut Scanner) -> Vec<Range<usize>> {
    let mut names = Vec::new();
    while let Some(Range { mut start, end }) = scanner.name().filter(|span| !span.is_empty()) {
        while start < end {
            let rest = &scanner.text[start..end];
            let parts = |w: &[u8]| w[..4].eq_ignore_ascii_case(b".mtl") && w[4].is_ascii_whitespace();
            let length = rest.windows(5).position(parts).map_or(rest.len(), |at| at + 4);
            names.push(unquoted(scanner.text, start..start + length));
            start = end - rest[length..].trim_ascii_start().len();
        }
    }
    names
}

fn unquoted(text: &[u8], span: Range<usize>) -> Range<usize> {
    let quotes = usize::from(matches!(text[span.clone()], [b'"', .., b'"']));
    span.start + quotes..span.end - quotes
}

/// Copies the libraries of a `mtllib` statement and their textures to another folder. One that has
/// `additions` is copied even within its own.
pub(super) fn relocate(
    scanner: &mut Scanner,
    splice: &mut Splice,
    folder: &Folder,
    additions: &HashMap<PathBuf, Vec<u8>>,
    output: &mut Output,
) {
    if output.is_in(folder) && additions.is_empty() {
        return;
    }
    for span in libraries(scanner) {
        let name = match folder.find(Path::new(""), &scanner.text[span.clone()], &["mtl"]) {
            Some(Found::Own(name)) => copy(&name, additions.get(&name), folder, output)
                .unwrap_or_else(|| output.refer_to(&folder.path.join(name))),
            Some(Found::Other(file)) => output.refer_to(&file),
            None => continue,
        };
        splice.replace(span).extend(name);
    }
}

/// The copy lies right beside the model, as programs differ on which of the two a texture's name
/// is relative to.
fn copy(library: &Path, addition: Option<&Vec<u8>>, folder: &Folder, output: &mut Output) -> Option<Vec<u8>> {
    let text = folder.load(library).ok()?;
    let (mut scanner, mut splice) = (Scanner::new(&text), Splice::new(&text));
    while let Some(keyword) = scanner.statement() {
        if let Some(span) = texture(keyword, &mut scanner)
            && let Some(found) = folder.find(library.parent()?, &text[span.clone()], PICTURES)
        {
            splice.replace(span).extend(output.adopt(folder, found));
        }
    }
    Some(match addition {
        Some(addition) => {
            output.place(Path::new(&format!("{}.mtl", output.stem)), &[&splice.finish()[..], addition].concat())
        }
        None => output.place(Path::new(library.file_name()?), &splice.finish()),
    })
}

/// The file name, if this statement has one. It follows options such as `-s 2 2` and `-clamp on`.
pub(super) fn texture(keyword: &[u8], scanner: &mut Scanner) -> Option<Range<usize>> {
    let keyword = keyword.to_ascii_lowercase();
    if !keyword.starts_with(b"map_") && !matches!(&keyword[..], b"bump" | b"disp" | b"decal" | b"refl" | b"norm") {
        return None;
    }
    let mut numbers_left = 0;
    loop {
        let span = scanner.word()?;
        match &scanner.text[span.clone()] {
            b"-o" | b"-s" | b"-t" => numbers_left = 3,
            b"-mm" => numbers_left = 2,
            word if numbers_left > 0 && numbers::parse(word).is_some() => numbers_left -= 1,
            [b'-', rest @ ..] if rest.iter().all(u8::is_ascii_alphabetic) => {
                scanner.word();
                numbers_left = 0;
            }
            _ => {
                scanner.at = span.start;
                return scanner.name().map(|name| unquoted(scanner.text, name));
            }
        }
    }
}

/// The materials of these names, as far as the model's own libraries describe them.
pub(super) fn read(folder: &Folder, libraries: &[&[u8]], names: &[&[u8]], found: &mut Attributes) -> Vec<Material> {
    let plain = |name: &&[u8]| Material { name: name.to_str_lossy().into(), colour: [1.0; 4], texture: None };
    let mut materials: Vec<Material> = names.iter().map(plain).collect();
    let numbers: HashMap<&[u8], usize> = names.iter().copied().zip(0..).collect();
    for library in libraries {
        let own = match folder.find(Path::new(""), library, &["mtl"]) {
            Some(Found::Own(name)) => folder.load(&name).ok().zip(name.parent().map(PathBuf::from)),
            _ => None,
        };
        let Some((text, base)) = own else {
            found.leave_out("a material library that is not in the model's folder");
            continue;
        };
        let (mut scanner, mut current) = (Scanner::new(&text), None);
        while let Some(keyword) = scanner.statement() {
            if keyword == b"newmtl" {
                current = scanner.name().and_then(|name| numbers.get(&text[name]).copied());
            } else if let Some(material) = current
                && !describe(&mut materials[material], keyword, &mut scanner, &base)
            {
                found.leave_out("material settings besides the colour and its texture");
            }
        }
    }
    materials
}

/// Whether the statement is one that a conversion carries.
fn describe(material: &mut Material, keyword: &[u8], scanner: &mut Scanner, base: &Path) -> bool {
    let channels = match &keyword.to_ascii_lowercase()[..] {
        b"kd" => 0..3,
        b"d" => 3..4,
        b"map_kd" => {
            let name = texture(keyword, scanner).map(|span| scanner.text[span].to_vec());
            material.texture = name.map(|name| Texture::Named { base: base.into(), name });
            return true;
        }
        other => return other == b"illum",
    };
    let mut value = 1.0;
    for channel in channels {
        value = scanner.number().ok().flatten().map_or(value, |number| number.0);
        material.colour[channel] = value;
    }
    true
}

/// Writes a library beside the output. Returns its name, and each material's, all distinct.
pub(super) fn write(materials: &[Material], folder: &Folder, output: &mut Output) -> (Vec<u8>, Vec<String>) {
    let (mut text, mut names) = (Vec::new(), Vec::<String>::new());
    for (number, material) in materials.iter().enumerate() {
        let mut name = one_word(&material.name);
        while names.contains(&name) {
            name += &format!(".{number}");
        }
        text.extend(format!("newmtl {name}\nKd").bytes());
        for (channel, lead) in material.colour.into_iter().zip([" ", " ", " ", "\nd "]) {
            text.extend(lead.bytes());
            print_plain(&mut text, channel);
        }
        if let Some(texture) = &material.texture {
            text.extend(b"\nmap_Kd ");
            text.extend(output.name_texture(folder, texture, number));
        }
        text.extend(b"\n\n");
        names.push(name);
    }
    (output.place(Path::new(&format!("{}.mtl", output.stem)), &text), names)
}
