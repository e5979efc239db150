//! Cuts OBJ text into blocks that can be read and rewritten apart.

use std::ops::Range;

use super::scanner::Scanner;
use crate::blocks;

/// Of each kind of statement.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub vertices: usize,
    pub uvs: usize,
    pub normals: usize,
    pub faces: usize,
}

pub(super) struct Block {
    pub span: Range<usize>,
    /// In all earlier blocks.
    pub before: Counts,
    pub names_library: bool,
}

/// With the counts in the whole text.
pub(super) fn cut(text: &[u8]) -> (Vec<Block>, Counts) {
    let counted = blocks::map(blocks::of_lines(text, 0), |span| {
        let (mut scanner, mut own, mut names_library) =
            (Scanner::of_part(text, span.clone()), Counts::default(), false);
        while let Some(keyword) = scanner.statement() {
            match keyword {
                b"v" => own.vertices += 1,
                b"vt" => own.uvs += 1,
                b"vn" => own.normals += 1,
                b"f" => own.faces += 1,
                _ => names_library |= keyword == b"mtllib",
            }
        }
        (span, own, names_library)
    });
    let mut total = Counts::default();
    let block = |(span, own, names_library): (_, Counts, _)| {
        let before = total;
        total.vertices += own.vertices;
        total.uvs += own.uvs;
        total.normals += own.normals;
        total.faces += own.faces;
        Block { span, before, names_library }
    };
    (counted.into_iter().map(block).collect(), total)
}
