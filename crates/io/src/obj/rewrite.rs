//! Copies an OBJ file with new positions and refreshed normals.

use bstr::ByteSlice;
use scanmend_geometry::normals::{self, Refreshed};

use super::{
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
    let mut normals = stored.map(|stored| {
        NormalLines::new(&stored.values, normals::refresh(stored, polygons, movement.old, movement.new), polygons)
    });
    let (mut scanner, mut splice, mut vertex) = (Scanner::new(text), Splice::new(text), 0);
    while let Some(keyword) = scanner.statement() {
        match (keyword, &mut normals) {
            (b"v", _) => {
                replace_triple(
                    &mut scanner,
                    &mut splice,
                    movement.old[vertex],
                    movement.new[vertex],
                    |output, value| {
                        numbers::print_rounded(output, value, decimals);
                    },
                );
                vertex += 1;
            }
            (b"vn", Some(normals)) => normals.normal(&mut scanner, &mut splice),
            (b"f", Some(normals)) => normals.face(&mut scanner, &mut splice),
            (b"mtllib", _) => {
                materials::relocate(&mut scanner, &mut splice, source.folder, &Default::default(), output)
            }
            _ => {}
        }
    }
    splice.finish()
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
    written: usize,
    faces_seen: usize,
}

impl<'a> NormalLines<'a> {
    fn new(old: &'a [Vector], fresh: Refreshed, polygons: &'a Polygons) -> Self {
        let mut order: Vec<u32> = (0..fresh.normals.values.len() as u32).collect();
        order.sort_by_key(|&index| (index as usize).checked_sub(old.len()).map_or(index, |copy| fresh.parents[copy]));
        let mut position = vec![0; order.len()];
        order.iter().zip(0..).for_each(|(&index, at)| position[index as usize] = at);
        Self { old, fresh, polygons, order, position, written: 0, faces_seen: 0 }
    }

    fn normal(&mut self, scanner: &mut Scanner, splice: &mut Splice) {
        let (index, values) = (self.order[self.written] as usize, &self.fresh.normals.values);
        let size = length(values[index]);
        let print = |output: &mut Vec<u8>, value| numbers::print_normal(output, value, size);
        replace_triple(scanner, splice, self.old[index], values[index], print);
        self.written += 1;
        scanner.finish();
        let line_end = crate::text::line_end(&scanner.text[scanner.at..]);
        while let Some(&copy) = self.order.get(self.written).filter(|&&next| next as usize >= self.old.len()) {
            let output = splice.replace(scanner.at..scanner.at);
            output.extend(line_end.iter().chain(b"vn"));
            for value in values[copy as usize] {
                output.push(b' ');
                print(output, value);
            }
            self.written += 1;
        }
    }

    fn face(&mut self, scanner: &mut Scanner, splice: &mut Splice) {
        if self.fresh.parents.is_empty() {
            return;
        }
        for corner in self.polygons.span(self.faces_seen) {
            let (Some(span), Some(index)) = (scanner.word(), self.fresh.normals.index(corner, self.polygons)) else {
                continue;
            };
            let word = &scanner.text[span.clone()];
            let (Some([_, _, old]), Some(slash)) = (scanner::corner(word), word.rfind_byte(b'/')) else {
                continue;
            };
            let new = i64::from(self.position[index]) + if old < 0 { -(self.written as i64) } else { 1 };
            if new != old {
                numbers::print_integer(splice.replace(span.start + slash + 1..span.end), new);
            }
        }
        self.faces_seen += 1;
    }
}
