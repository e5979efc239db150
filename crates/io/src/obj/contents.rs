//! All that an OBJ file holds besides what its reader needs.

use std::collections::BTreeSet;

use super::{
    blocks::Block,
    materials,
    read::Pool,
    scanner::{self, Scanner},
};
use crate::{
    attributes::{ABSENT, Attribute},
    blocks, numbers, text,
    vector::Vector,
};

/// The statements that apply to the faces after them.
pub(super) const STATE_KEYWORDS: [&[u8]; 4] = [b"o", b"g", b"usemtl", b"s"];
pub(super) const OBJECT: usize = 0;
pub(super) const GROUP: usize = 1;
pub(super) const MATERIAL: usize = 2;

/// What the latest of each of them said.
pub(super) type State<'a> = [Option<&'a [u8]>; 4];

#[derive(Default)]
pub(super) struct Contents<'a> {
    /// As written, and NaN for a vertex that has none. Empty if none has.
    pub colours: Vec<Vector>,
    /// For each vertex, where the values after its position start.
    pub extras: Vec<usize>,
    pub uvs: Option<Attribute<[f64; 2]>>,
    pub uvs_have_depth: bool,
    /// Every state in turn; the last holds at the end of the file.
    pub states: Vec<State<'a>>,
    pub state_of_face: Vec<u32>,
    pub libraries: Vec<&'a [u8]>,
    /// Where the last `v`, `vt` or `vn` line before the first face ends.
    pub data_end: usize,
    pub has_normals: bool,
    pub others: BTreeSet<&'static str>,
}

/// What one block holds. Its `state_of_face` counts the `changes` of state before each face.
#[derive(Default)]
struct Gathered<'a> {
    found: Contents<'a>,
    changes: Vec<(usize, Option<&'a [u8]>)>,
    uvs: Vec<[f64; 2]>,
    uv_of_corner: Vec<u32>,
}

impl<'a> Contents<'a> {
    pub fn gather(text: &'a [u8], all: &[Block]) -> Self {
        let mut found = Self { states: vec![[None; 4]], ..Self::default() };
        let (mut uvs, mut uv_of_corner) = (Vec::new(), Vec::new());
        for some in all.chunks(blocks::at_once()) {
            let later = blocks::map(some, |block| Gathered::of(text, block));
            blocks::append(&mut uvs, later.iter().map(|block| &block.uvs));
            blocks::append(&mut uv_of_corner, later.iter().map(|block| &block.uv_of_corner));
            later.into_iter().for_each(|block| found.join(block));
        }
        if !found.colours.is_empty() {
            found.colours.resize(found.extras.len(), [f64::NAN; 3]);
        }
        if !uvs.is_empty() && uv_of_corner.iter().any(|&index| index != ABSENT) {
            found.uvs = Some(Attribute { values: uvs, of_corner: Some(uv_of_corner) });
        } else if uvs.len() == found.extras.len() {
            found.uvs = Some(Attribute::per_vertex(uvs));
        } else if !uvs.is_empty() {
            found.others.insert("unused UVs");
        }
        found
    }

    fn join(&mut self, Gathered { found, changes, uvs, .. }: Gathered<'a>) {
        if !found.colours.is_empty() {
            self.colours.resize(self.extras.len(), [f64::NAN; 3]);
            self.colours.extend(found.colours);
        }
        self.extras.extend(found.extras);
        self.state_of_face.extend(found.state_of_face.into_iter().map(|count| self.states.len() as u32 - 1 + count));
        for (part, name) in changes {
            let mut state = self.states[self.states.len() - 1];
            state[part] = name;
            self.states.push(state);
        }
        self.uvs_have_depth = if uvs.is_empty() { self.uvs_have_depth } else { found.uvs_have_depth };
        self.libraries.extend(found.libraries);
        self.data_end = self.data_end.max(found.data_end);
        self.has_normals |= found.has_normals;
        self.others.extend(found.others);
    }

    fn vertex(&mut self, extras: &[f64]) {
        if let [red, green, blue, ..] = *extras {
            self.colours.resize(self.extras.len() - 1, [f64::NAN; 3]);
            self.colours.push([red, green, blue]);
        }
        self.others.extend((!matches!(extras, [] | [1.0] | [_, _, _])).then_some("extra vertex values"));
    }
}

impl<'a> Gathered<'a> {
    fn of(text: &'a [u8], block: &Block) -> Self {
        let Self { mut found, mut changes, mut uvs, mut uv_of_corner } = Self::default();
        let (mut scanner, [_, mut uv_pool, _]) = (Scanner::of_part(text, block.span(text)), Pool::before(block));
        let mut values = Vec::new();
        while let Some(keyword) = scanner.statement() {
            if keyword == b"v" {
                for _ in 0..3 {
                    scanner.word();
                }
                found.extras.push(scanner.at);
            }
            if matches!(keyword, b"v" | b"vt") {
                values.clear();
                values.extend(std::iter::from_fn(|| scanner.word()).map(|at| numbers::parse(&text[at]).unwrap_or(0.0)));
            }
            match keyword {
                b"v" => found.vertex(&values),
                b"vt" => {
                    uvs.push([0, 1].map(|axis| values.get(axis).copied().unwrap_or(0.0)));
                    uv_pool.count += 1;
                    found.uvs_have_depth = values.len() > 2;
                    found
                        .others
                        .extend(values.get(2).filter(|&&depth| depth != 0.0).map(|_| "third texture coordinates"));
                }
                b"vn" => found.has_normals = true,
                b"f" => {
                    while let Some(span) = scanner.word() {
                        let index = scanner::corner(&text[span]).and_then(|[_, uv, _]| uv_pool.index(uv, 0));
                        uv_of_corner.push(index.unwrap_or(ABSENT));
                    }
                    found.state_of_face.push(changes.len() as u32);
                }
                b"mtllib" => found.libraries.extend(materials::libraries(&mut scanner).into_iter().map(|at| &text[at])),
                b"l" | b"p" => drop(found.others.insert("line and point elements")),
                _ => match STATE_KEYWORDS.iter().position(|&known| known == keyword) {
                    Some(part) => {
                        let name = scanner.name().map(|span| &text[span]);
                        let is_smooth = keyword == b"s" && !matches!(name, None | Some(b"off" | b"0"));
                        found.others.extend(is_smooth.then_some("smoothing groups"));
                        changes.push((part, name));
                    }
                    None => drop(found.others.insert("other statements")),
                },
            }
            if matches!(keyword, b"v" | b"vt" | b"vn") && block.before.faces + found.state_of_face.len() == 0 {
                scanner.finish();
                found.data_end = text::next_line(text, scanner.at);
            }
        }
        found.others.extend(scanner.saw_comment.then_some("comments"));
        Self { found, changes, uvs, uv_of_corner }
    }
}
