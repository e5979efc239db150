//! The files that a model names: materials, textures and buffers.
//!
//! It goes by the text alone, so it also finds what a reader would pass over, or a damaged model names.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use percent_encoding::percent_decode;
use scanmend_io::{Format, Holds, usd_tokens};

const LONGEST_STATEMENT: usize = 4096;
/// A name is looked for among so many words before its end.
const MOST_WORDS: usize = 32;
/// Statements of an OBJ file that name no file, and may come by the million.
const NAMELESS: [&[u8]; 8] = [b"v", b"vt", b"vn", b"f", b"l", b"g", b"o", b"usemtl"];

/// An FBX names its textures after its meshes, in so many bytes at its end.
const FBX_TAIL: i64 = 1 << 20;

/// How much of a model to read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// Where names usually are, which takes no longer for a large scan.
    Start,
    Whole,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Syntax {
    Obj,
    Library,
    Ply,
    Gltf,
    Glb,
    Usd,
    Fbx,
}

impl Syntax {
    fn of(file: &Path) -> Option<Self> {
        match file.extension()?.to_ascii_lowercase().to_str()? {
            "obj" => Some(Self::Obj),
            "mtl" => Some(Self::Library),
            "ply" => Some(Self::Ply),
            "gltf" => Some(Self::Gltf),
            "glb" => Some(Self::Glb),
            "usd" | "usda" | "usdc" => Some(Self::Usd),
            "fbx" => Some(Self::Fbx),
            _ => None,
        }
    }
}

/// Where the files that `model` names really lie. Empty if it cannot be read, which reading it will report.
pub fn named_by(model: &Path, reach: Reach) -> Vec<PathBuf> {
    let most = match (Syntax::of(model), reach) {
        (Some(Syntax::Obj | Syntax::Ply), Reach::Start) => 16 << 10,
        _ => u64::MAX,
    };
    let Some(mut file) = open(model) else { return Vec::new() };
    if (Syntax::of(model), reach) == (Some(Syntax::Fbx), Reach::Start) {
        // A shorter file stays at its start.
        file.seek(SeekFrom::End(-FBX_TAIL)).ok();
    }
    named_in(model, file.take(most))
}

/// A pipe would lose what is read from it here.
fn open(file: &Path) -> Option<BufReader<File>> {
    file.is_file().then(|| File::open(file).ok().map(BufReader::new))?
}

/// The same, for a model that has this `content` or will have.
pub(crate) fn named_in(model: &Path, content: impl BufRead) -> Vec<PathBuf> {
    let Some(syntax) = Syntax::of(model) else { return Vec::new() };
    let mut found = files_in(&statements(content, syntax), &[model]);
    let libraries = found.iter().filter(|file| Syntax::of(file) == Some(Syntax::Library));
    // Programs differ on whether a texture's name starts from its library or from the model.
    let textures = |library: &PathBuf| Some(files_in(&statements(open(library)?, Syntax::Library), &[library, model]));
    found.extend(libraries.filter_map(textures).flatten().collect::<Vec<_>>());
    found
}

/// The lines, or in JSON and USD the strings, that may hold a name.
fn statements(mut content: impl BufRead, syntax: Syntax) -> BTreeSet<Vec<u8>> {
    if syntax == Syntax::Fbx {
        return fbx_names(content);
    }
    if syntax == Syntax::Usd && content.fill_buf().is_ok_and(|start| start.starts_with(b"PXR")) {
        // Its words are packed, and stand last.
        let mut file = Vec::new();
        let tokens = content.read_to_end(&mut file).ok().and_then(|_| usd_tokens(&file)).unwrap_or_default();
        return tokens
            .iter()
            .map(|token| token.as_bytes())
            .filter(|token| has_extension(token))
            .map(Vec::from)
            .collect();
    }
    let mut header = [[0; 4]; 5];
    let has_header = syntax == Syntax::Glb && content.read_exact(header.as_flattened_mut()).is_ok();
    // A GLB's header gives the length of its JSON.
    let mut content = content.take(if has_header { u32::from_le_bytes(header[3]).into() } else { u64::MAX });
    let is_json = matches!(syntax, Syntax::Gltf | Syntax::Glb);
    let ends: &[u8] = match syntax {
        Syntax::Gltf | Syntax::Glb => b"\"",
        Syntax::Usd => b"@",
        _ => b"\n\r",
    };
    let (mut found, mut piece) = (BTreeSet::new(), Vec::new());
    loop {
        let buffer = content.fill_buf().unwrap_or_default();
        let (end, available) = (buffer.find_byteset(ends), buffer.len());
        piece.extend_from_slice(&buffer[..end.unwrap_or(available)]);
        piece.truncate(LONGEST_STATEMENT + 1);
        content.consume(end.map_or(available, |end| end + 1));
        if end.is_none() && available > 0 {
            continue;
        }
        let statement = piece.trim_ascii();
        let keyword = statement.split(u8::is_ascii_whitespace).next().unwrap_or_default();
        let is_nameless = syntax == Syntax::Obj && NAMELESS.contains(&keyword);
        if !is_nameless && piece.len() <= LONGEST_STATEMENT && has_extension(statement) {
            found.insert(is_json.then(|| unescaped(statement)).flatten().unwrap_or_else(|| statement.into()));
        }
        if available == 0 || (syntax == Syntax::Ply && keyword == b"end_header") {
            return found;
        }
        piece.clear();
    }
}

/// The strings of an FBX's records `FileName` and `RelativeFilename`, in binary or in text.
fn fbx_names(mut content: impl Read) -> BTreeSet<Vec<u8>> {
    let (mut found, mut window) = (BTreeSet::new(), Vec::new());
    while content.by_ref().take(1 << 20).read_to_end(&mut window).is_ok_and(|count| count > 0) {
        for start in ["Filename", "FileName"].iter().flat_map(|record| window.find_iter(record)) {
            let name = match &window[start + "Filename".len()..window.len().min(start + LONGEST_STATEMENT)] {
                [b'S', low, high, 0, 0, rest @ ..] => rest.get(..u16::from_le_bytes([*low, *high]).into()),
                [b':', rest @ ..] => rest.split_str("\"").nth(1),
                _ => None,
            };
            found.extend(name.map(Vec::from));
        }
        window.drain(..window.len().saturating_sub(LONGEST_STATEMENT));
    }
    found
}

fn has_extension(text: &[u8]) -> bool {
    text.windows(2).any(|pair| pair[0] == b'.' && pair[1].is_ascii_alphabetic())
}

fn unescaped(string: &[u8]) -> Option<Vec<u8>> {
    serde_json::from_slice::<String>(&[b"\"", string, b"\""].concat()).ok().map(String::into_bytes)
}

/// Names start from the folder of each of the `origins`.
fn files_in(statements: &BTreeSet<Vec<u8>>, origins: &[&Path]) -> Vec<PathBuf> {
    let mut found = BTreeSet::new();
    for statement in statements {
        let mut spellings = BTreeSet::from([statement.clone(), percent_decode(statement).collect()]);
        let tiles = (1001..=1100).filter(|_| statement.contains_str("<UDIM>"));
        spellings.extend(tiles.map(|tile: u32| statement.replace("<UDIM>", tile.to_string())));
        for spelling in spellings.iter().map(|spelling| spelling.replace("\\", "/").replace("\"", " ")) {
            // A name may hold blanks, and have options or other names on either side.
            let ends = (1..=spelling.len()).filter(|&end| spelling.get(end).is_none_or(u8::is_ascii_whitespace));
            let ends_in_name = |text: &&[u8]| text.rsplit(u8::is_ascii_whitespace).next().is_some_and(has_extension);
            for text in ends.map(|end| &spelling[..end]).filter(ends_in_name) {
                found.extend(origins.iter().filter_map(|origin| tails(text).find_map(|name| find(origin, name))));
            }
        }
    }
    // A comment may tell which scan this one was made from.
    found.into_iter().filter(|file| Format::of(file).ok().is_none_or(|format| format.holds() == Holds::Depth)).collect()
}

/// All of `text`, then what follows each blank or slash in it.
fn tails(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let starts: Vec<usize> = (0..text.len()).filter(|&at| at == 0 || b" \t/".contains(&text[at - 1])).collect();
    let too_early = starts.len().saturating_sub(MOST_WORDS);
    starts.into_iter().skip(too_early).map(|start| &text[start..])
}

fn find(origin: &Path, name: &[u8]) -> Option<PathBuf> {
    // Even looking at a network path would contact its host.
    if name.starts_with(b"//") {
        return None;
    }
    origin.with_file_name(name.to_path_lossy().as_os_str()).canonicalize().ok().filter(|real| real.is_file())
}
