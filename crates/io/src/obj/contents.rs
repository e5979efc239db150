//! All that an OBJ file holds besides what its reader needs.

use std::collections::BTreeSet;

use super::{
    materials,
    read::Pool,
    scanner::{self, Scanner},
};
use crate::{
    attributes::{ABSENT, Attribute},
    numbers, text,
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

impl<'a> Contents<'a> {
    pub fn gather(text: &'a [u8]) -> Self {
        let (mut scanner, mut found) = (Scanner::new(text), Self { states: vec![[None; 4]], ..Self::default() });
        let (mut uvs, mut uv_of_corner, mut uv_pool) = (Vec::new(), Vec::new(), Pool::default());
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
                    found.state_of_face.push(found.states.len() as u32 - 1);
                }
                b"mtllib" => found.libraries.extend(materials::libraries(&mut scanner).into_iter().map(|at| &text[at])),
                b"l" | b"p" => drop(found.others.insert("line and point elements")),
                _ => found.other(keyword, &mut scanner),
            }
            if matches!(keyword, b"v" | b"vt" | b"vn") && found.state_of_face.is_empty() {
                scanner.finish();
                found.data_end = text::next_line(text, scanner.at);
            }
        }
        found.others.extend(scanner.saw_comment.then_some("comments"));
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

    fn vertex(&mut self, extras: &[f64]) {
        if let [red, green, blue, ..] = *extras {
            self.colours.resize(self.extras.len() - 1, [f64::NAN; 3]);
            self.colours.push([red, green, blue]);
        }
        self.others.extend((!matches!(extras, [] | [1.0] | [_, _, _])).then_some("extra vertex values"));
    }

    fn other(&mut self, keyword: &[u8], scanner: &mut Scanner<'a>) {
        let Some(part) = STATE_KEYWORDS.iter().position(|&known| known == keyword) else {
            self.others.insert("other statements");
            return;
        };
        let mut state = self.states[self.states.len() - 1];
        state[part] = scanner.name().map(|span| &scanner.text[span]);
        self.states.push(state);
        if keyword == b"s" && !matches!(state[part], None | Some(b"off" | b"0")) {
            self.others.insert("smoothing groups");
        }
    }
}
