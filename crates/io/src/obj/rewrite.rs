//! Copies an OBJ file with new positions and refreshed normals.

use bstr::ByteSlice;
use scanmend_geometry::normals::{self, Refreshed};

use super::{
    blocks::{self, Counts},
    materials,
    read::Layout,
    scanner::{self, Scanner},
};
use crate::{
    layout::Source,
    movement::{Movement, differs},
    numbers,
    output::Output,
    polygons::Polygons,
    splice::Splice,
    vector::{Vector, length},
};

pub(super) fn rewrite(source: Source, layout: &Layout, movement: Movement, output: &mut Output) -> Vec<u8> {
    let (text, polygons) = (source.bytes, &source.mesh.polygons);
    let decimals = movement.decimals(layout.decimals);
    let stored = layout.normals.as_ref().filter(|_| movement.any());
    let normals = stored.map(|stored| {
        NormalLines::new(&stored.values, normals::refresh(stored, polygons, movement.old, movement.new), polygons)
    });
    let mut written = Vec::with_capacity(text.len() + text.len() / 4);
    blocks::write([&mut written], &layout.blocks, output, |block, mut output| {
        let (mut scanner, mut splice) =
            (Scanner::of_part(text, block.span(text)), Splice::of_part(text, block.span(text)));
        let mut seen = block.before;
        while let Some(keyword) = scanner.statement() {
            match (keyword, &normals, &mut output) {
                (b"v", ..) => {
                    let (old, new) = (movement.old[seen.vertices], movement.new[seen.vertices]);
                    let print = |output: &mut Vec<u8>, value| numbers::print_rounded(output, value, decimals);
                    replace_triple(&mut scanner, &mut splice, old, new, print);
                    seen.vertices += 1;
                }
                (b"vn", Some(normals), _) => {
                    normals.normal(seen.normals, &mut scanner, &mut splice);
                    seen.normals += 1;
                }
                (b"f", Some(normals), _) => {
                    normals.face(seen, &mut scanner, &mut splice);
                    seen.faces += 1;
                }
                (b"mtllib", _, Some(output)) => {
                    materials::relocate(&mut scanner, &mut splice, source.folder, &Default::default(), output)
                }
                _ => {}
            }
        }
        [splice.finish()]
    });
    written
}

/// Replaces those of the next three words whose values changed.
pub(super) fn replace_triple(
    scanner: &mut Scanner,
    splice: &mut Splice,
    old: Vector,
    new: Vector,
    print: impl Fn(&mut Vec<u8>, f64),
) {
    for (old, new) in old.into_iter().zip(new) {
        if let Some(span) = scanner.word()
            && differs(old, new)
        {
            print(splice.replace(span), new);
        }
    }
}

/// Writes refreshed `vn` lines. A normal that was split is followed by its new copies, so that
/// each is still defined before the faces that use it; those faces are renumbered.
struct NormalLines<'a> {
    old: &'a [Vector],
    fresh: Refreshed,
    polygons: &'a Polygons,
    /// Indices of the fresh values in output order, and each value's position in that order.
    order: Vec<u32>,
    position: Vec<u32>,
}

impl<'a> NormalLines<'a> {
    fn new(old: &'a [Vector], fresh: Refreshed, polygons: &'a Polygons) -> Self {
        let mut order: Vec<u32> = (0..fresh.normals.values.len() as u32).collect();
        order.sort_by_key(|&index| (index as usize).checked_sub(old.len()).map_or(index, |copy| fresh.parents[copy]));
        let mut position = vec![0; order.len()];
        order.iter().zip(0..).for_each(|(&index, at)| position[index as usize] = at);
        Self { old, fresh, polygons, order, position }
    }

    fn normal(&self, index: usize, scanner: &mut Scanner, splice: &mut Splice) {
        let (later, values) = (&self.order[self.position[index] as usize + 1..], &self.fresh.normals.values);
        let size = length(values[index]);
        let print = |output: &mut Vec<u8>, value| numbers::print_normal(output, value, size);
        replace_triple(scanner, splice, self.old[index], values[index], print);
        scanner.finish();
        let line_end = crate::text::line_end(&scanner.text[scanner.at..]);
        for &copy in later.iter().take_while(|&&next| next as usize >= self.old.len()) {
            let output = splice.replace(scanner.at..scanner.at);
            output.extend(line_end.iter().chain(b"vn"));
            for value in values[copy as usize] {
                output.push(b' ');
                print(output, value);
            }
        }
    }

    fn face(&self, seen: Counts, scanner: &mut Scanner, splice: &mut Splice) {
        if self.fresh.parents.is_empty() {
            return;
        }
        let written = self.position[..self.old.len()].get(seen.normals).map_or(self.order.len(), |&at| at as usize);
        for corner in self.polygons.span(seen.faces) {
            let (Some(span), Some(index)) = (scanner.word(), self.fresh.normals.index(corner, self.polygons)) else {
                continue;
            };
            let word = &scanner.text[span.clone()];
            let (Some([_, _, old]), Some(slash)) = (scanner::corner(word), word.rfind_byte(b'/')) else {
                continue;
            };
            let new = i64::from(self.position[index]) + if old < 0 { -(written as i64) } else { 1 };
            if new != old {
                numbers::print_integer(splice.replace(span.start + slash + 1..span.end), new);
            }
        }
    }
}
