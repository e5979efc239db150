//! Copies an OBJ file whose vertices or faces are no longer the same.
//!
//! What is added goes at the end. If old faces changed, the new ones take their places, and
//! since readers refuse an index that runs ahead, all `v`, `vt` and `vn` lines move before the faces.

mod additions;

use std::ops::Range;

use scanmend_geometry::NONE;

use super::{
    blocks::{self, Block},
    contents::Contents,
    materials,
    painting::{Painted, paint_faces},
    read::{Layout, Pool},
    rewrite::replace_triple,
    scanner::{self, Scanner},
    write::Faces,
};
use crate::{
    attributes::Attribute,
    change::Change,
    layout::Source,
    normals,
    numbers::{print_integer, print_normal, print_rounded},
    output::Output,
    splice::Splice,
    text::{BYTE_ORDER_MARK, end_line, line_end, next_line, span_in},
    vector::{Vector, length},
};

pub(super) fn reshape(source: Source, layout: &Layout, change: &Change, output: &mut Output) -> Vec<u8> {
    let text = source.bytes.strip_suffix(b"\0").unwrap_or(source.bytes);
    let contents = Contents::gather(text, &layout.blocks);
    let mut uvs = contents.uvs.as_ref().map(|uvs| change.carry(uvs));
    let painted = uvs.as_mut().and_then(|uvs| paint_faces(&contents, uvs, change, source.folder, output));
    let mut normals = normals::follow(layout.normals.as_ref(), change);
    let numbers = [
        change.survivors(),
        renumber(contents.uvs.as_ref(), uvs.as_mut(), change),
        renumber(layout.normals.as_ref(), normals.as_mut(), change),
    ];
    let reshape = Reshape {
        text,
        change,
        stored_normals: layout.normals.as_ref(),
        uvs,
        normals,
        contents,
        numbers,
        painted: painted.unwrap_or_default(),
        decimals: change.movement().decimals(layout.decimals),
        line_end: line_end(text),
    };
    let (mut head, tail) = reshape.old_statements(source, &layout.blocks, output);
    reshape.new_vertices(&mut head);
    reshape.new_uvs_and_normals(&mut head);
    crate::blocks::append(&mut head, tail.chunks(crate::blocks::BYTES));
    reshape.new_faces(&mut head);
    head
}

/// Drops the values that have lost their last corner, and returns each old one's new index.
fn renumber<T: Copy + PartialEq>(
    old: Option<&Attribute<T>>,
    new: Option<&mut Attribute<T>>,
    change: &Change,
) -> Vec<u32> {
    let (Some(old), Some(new)) = (old, new) else { return Vec::new() };
    let Some(of_corner) = &old.of_corner else { return change.survivors() };
    let mut is_wanted = vec![true; old.values.len()];
    for &index in of_corner.iter().filter(|&&index| change.replaces_faces() && index != NONE) {
        is_wanted[index as usize] = false;
    }
    new.prune(|index| is_wanted.get(index) == Some(&true))[..old.values.len()].into()
}

struct Reshape<'a> {
    text: &'a [u8],
    change: &'a Change<'a>,
    contents: Contents<'a>,
    stored_normals: Option<&'a Attribute<Vector>>,
    uvs: Option<Attribute<[f64; 2]>>,
    normals: Option<Attribute<Vector>>,
    /// For each old entry of the `v`, `vt` and `vn` lists, its new index or [`NONE`].
    numbers: [Vec<u32>; 3],
    painted: Painted,
    decimals: i32,
    line_end: &'static [u8],
}

impl Reshape<'_> {
    /// The text before and after the place for new vertices.
    fn old_statements(&self, source: Source, all: &[Block], output: &mut Output) -> (Vec<u8>, Vec<u8>) {
        let (change, [mut head, mut tail]) = (self.change, [Vec::with_capacity(self.text.len()), Vec::new()]);
        let hoists = !change.mesh.polygons.is_empty()
            && (!change.only_appends() || (0..change.first_appended()).any(|face| !self.has_old_indices(face)));
        blocks::write([&mut head, &mut tail], all, output, |block, output| {
            self.old_block(source, block, hoists, output)
        });
        let last = if hoists { &mut tail } else { &mut head };
        if last != BYTE_ORDER_MARK {
            self.close(last);
        }
        (head, tail)
    }

    /// The same for one block. If it `hoists`, the lists of values move before the faces.
    fn old_block(&self, source: Source, block: &Block, hoists: bool, mut output: Option<&mut Output>) -> [Vec<u8>; 2] {
        let (text, change, faces, span) = (self.text, self.change, self.faces(), block.span(self.text));
        let border = if hoists { self.contents.data_end } else { usize::MAX };
        let (mut scanner, mut splice) = (Scanner::of_part(text, span.clone()), Splice::of_part(text, span.clone()));
        let (mut parts, mut pools, mut faces_seen) =
            ([Vec::new(), Vec::new()], Pool::before(block), block.before.faces);
        let mut next_face = change.first_from(faces_seen);
        while let Some(keyword) = scanner.statement() {
            let start = span_in(text, keyword).start;
            parts[usize::from(start >= border)].extend(splice.take(start));
            let list = [&b"v"[..], b"vt", b"vn"].iter().position(|&known| known == keyword);
            let part = &mut parts[usize::from(start >= border && list.is_none())];
            let mut stays = true;
            if let Some(list) = list {
                stays = self.old_value(list, pools[list].count, &mut scanner, &mut splice);
                pools[list].count += 1;
            } else if keyword == b"f" {
                let counts_back = std::iter::from_fn(|| scanner.word()).any(|word| text[word].contains(&b'-'));
                stays = false;
                while next_face < change.first_appended() && change.origin(next_face).face == Some(faces_seen) {
                    stays = !hoists || !counts_back && self.has_old_indices(next_face);
                    if !stays {
                        faces.print(part, next_face, self.line_end);
                    }
                    next_face += 1;
                }
                faces_seen += 1;
            } else if matches!(keyword, b"l" | b"p") && (hoists || change.drops_vertices()) {
                part.extend(self.renumbered(keyword, &mut scanner, &mut pools));
                stays = false;
            } else if let (b"mtllib", Some(output)) = (keyword, &mut output) {
                materials::relocate(&mut scanner, &mut splice, source.folder, &self.painted.additions, output);
            }
            scanner.finish();
            let line = splice.take(next_line(text, scanner.at));
            if stays {
                part.extend(line);
                self.close(part);
            }
        }
        parts[usize::from(span.end >= border)].extend(splice.take(span.end));
        parts
    }

    /// Ends the file's last line, so that the next does not continue it.
    fn close(&self, part: &mut Vec<u8>) {
        end_line(part, self.line_end);
        if part.trim_ascii_end().ends_with(b"\\") {
            part.extend(self.line_end);
        }
    }

    /// Updates entry `number` of the `v`, `vt` or `vn` list, and says whether it stays.
    fn old_value(&self, list: usize, number: usize, scanner: &mut Scanner, splice: &mut Splice) -> bool {
        let index = self.numbers[list].get(number).map_or(number, |&index| index as usize);
        match (list, self.stored_normals, &self.normals) {
            _ if index == NONE as usize => return false,
            (0, ..) => {
                let (old, new) = (self.change.mesh.positions[number], self.change.positions[index]);
                replace_triple(scanner, splice, old, new, |text, value| print_rounded(text, value, self.decimals));
            }
            (2, Some(stored), Some(fresh)) => {
                let (old, new) = (stored.values[number], fresh.values[index]);
                replace_triple(scanner, splice, old, new, |text, value| print_normal(text, value, length(new)));
            }
            // Unused normals would be in the way of the new ones.
            (2, None, Some(_)) => return false,
            _ => {}
        }
        true
    }

    /// Whether a face's statement would give the numbers that it did.
    fn has_old_indices(&self, face: usize) -> bool {
        fn corners<T>(values: Option<&Attribute<T>>, span: Range<usize>) -> Option<&[u32]> {
            Some(&values?.of_corner.as_ref()?[span])
        }
        let Some(source) = self.change.origin(face).face.filter(|_| self.change.is_as_it_was(face)) else {
            return false;
        };
        let (old, new) = (self.change.mesh.polygons.span(source), self.change.polygons().span(face));
        corners(self.contents.uvs.as_ref(), old.clone()) == corners(self.uvs.as_ref(), new.clone())
            && corners(self.stored_normals, old) == corners(self.normals.as_ref(), new)
    }

    /// An `l` or `p` statement with indices from the start, less the vertices that were dropped.
    fn renumbered(&self, keyword: &[u8], scanner: &mut Scanner, pools: &mut [Pool; 3]) -> Vec<u8> {
        let (mut line, mut count) = (keyword.to_vec(), 0);
        for [vertex, uv, _] in
            std::iter::from_fn(|| scanner.word()).filter_map(|word| scanner::corner(&self.text[word]))
        {
            let survivor = pools[0].index(vertex, 0).and_then(|vertex| self.numbers[0].get(vertex as usize));
            let Some(&vertex) = survivor.filter(|&&vertex| vertex != NONE) else { continue };
            line.push(b' ');
            print_integer(&mut line, vertex + 1);
            let uv = pools[1].index(uv, 0).map(|uv| *self.numbers[1].get(uv as usize).unwrap_or(&uv));
            if let Some(uv) = uv.filter(|&uv| uv != NONE) {
                line.push(b'/');
                print_integer(&mut line, uv + 1);
            }
            count += 1;
        }
        line.extend(self.line_end);
        if count > usize::from(keyword == b"l") { line } else { Vec::new() }
    }

    /// Where old faces do not refer to values that are paired with vertices, new ones do not either.
    fn faces(&self) -> Faces<'_> {
        let is_first_mesh = self.change.mesh.triangles().is_empty();
        Faces {
            polygons: self.change.polygons(),
            uvs: self.uvs.as_ref().filter(|uvs| uvs.of_corner.is_some() || is_first_mesh),
            normals: self.normals.as_ref().filter(|normals| normals.of_corner.is_some() || is_first_mesh),
        }
    }
}
