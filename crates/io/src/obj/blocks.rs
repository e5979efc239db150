//! Cuts OBJ text into blocks that can be read and rewritten apart.

use std::ops::Range;

use super::scanner::Scanner;
use crate::{blocks, output::Output};

/// Of each kind of statement.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub vertices: usize,
    pub uvs: usize,
    pub normals: usize,
    pub faces: usize,
}

pub(super) struct Block {
    span: Range<usize>,
    /// In all earlier blocks.
    pub before: Counts,
    names_library: bool,
}

impl Block {
    /// The `text` may have lost its last byte.
    pub fn span(&self, text: &[u8]) -> Range<usize> {
        self.span.start.min(text.len())..self.span.end.min(text.len())
    }
}

/// Appends to each of the `texts` its share of what `write` gives for each block. Only `output` can give a material
/// library its new name, so a block that names one gets it, and is written alone.
pub(super) fn write<const COUNT: usize>(
    mut texts: [&mut Vec<u8>; COUNT],
    all: &[Block],
    output: &mut Output,
    write: impl Fn(&Block, Option<&mut Output>) -> [Vec<u8>; COUNT] + Sync,
) {
    let runs = all.chunk_by(|a, b| !a.names_library && !b.names_library);
    for some in runs.flat_map(|run| run.chunks(blocks::at_once())) {
        let written = match some {
            [block] => vec![write(block, Some(output))],
            _ => blocks::map(some, |block| write(block, None)),
        };
        for (index, text) in texts.iter_mut().enumerate() {
            blocks::append(text, written.iter().map(|shares| &shares[index]));
        }
    }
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
