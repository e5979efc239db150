//! STL as text: named solids of facets.

use std::ops::Range;

use bstr::ByteSlice;

use super::Welder;
use crate::{
    attributes::{Attributes, Shared},
    change::Change,
    error::{Fault, quoted},
    mesh::Mesh,
    movement::{Movement, differs},
    normals,
    numbers::{self, Coordinates, DecimalsSample, print_normal, print_rounded, print_shortest},
    polygons::area_normal,
    splice::Splice,
    text::{self, line_end, next_line, one_word, words},
    vector::{Vector, is_finite, length, unit},
};

/// For a triangle that cannot be modelled on a facet of the file's own.
const PLAIN_FACET: &[u8] =
    b"\nfacet normal 0 0 0\nouter loop\nvertex 0 0 0\nvertex 0 0 0\nvertex 0 0 0\nendloop\nendfacet";

#[derive(Default)]
pub(crate) struct Layout {
    /// Each from the blanks before `facet` to the end of `endfacet`.
    facets: Vec<Range<usize>>,
    normals: Vec<Vector>,
    names: Vec<Range<usize>>,
    solid_of_facet: Vec<u32>,
    /// Where the last `endsolid` statement ends.
    end: usize,
    decimals: i32,
}

/// A binary file may start with "solid" too, but soon has bytes that text does not.
pub(super) fn is_text(bytes: &[u8]) -> bool {
    let start = &bytes[text::start(bytes)..bytes.len().min(512)];
    let is_binary = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
    let is_named = start.trim_ascii_start().get(..5).is_some_and(|word| word.eq_ignore_ascii_case(b"solid"));
    is_named && !start.trim_end_with(|c| c == '\0' || c == '\x1a').iter().any(is_binary)
}

pub(super) fn read(text: &[u8]) -> Result<(Mesh, Layout), Fault> {
    let (mut welder, mut layout, mut sample) = (Welder::default(), Layout::default(), DecimalsSample::default());
    let content = text.trim_end_with(|c| c == '\0' || c == '\x1a').len();
    let (mut at, mut is_in_solid, mut facet) = (text::start(text), false, None);
    while let Some(span) = words(text, at..content).next() {
        let (before, is) = (at, |keyword: &str| text[span.clone()].eq_ignore_ascii_case(keyword.as_bytes()));
        let fault = |cause: &str| Fault::on_line(text, span.start, cause);
        at = span.end;
        let corners = welder.mesh.polygons.corners.len();
        match facet {
            Some(_) if is("vertex") => {
                let position = triple(text, &mut at, |word| sample.observe(corners, word))?;
                if !is_finite(position) {
                    return Err(fault("a vertex is NaN or infinite"));
                }
                welder.add_corner(position);
            }
            Some(_) if is("outer") || is("loop") || is("endloop") => {}
            Some(_) if is("normal") => layout.normals[layout.facets.len()] = triple(text, &mut at, |_| ())?,
            Some((_, first)) if is("endfacet") && corners < first + 3 => {
                return Err(fault("a facet has too few vertices"));
            }
            Some((start, _)) if is("endfacet") => {
                welder.mesh.polygons.close_face();
                layout.facets.push(start..at);
                layout.solid_of_facet.push(layout.names.len() as u32 - 1);
                facet = None;
            }
            None if is_in_solid && is("facet") => {
                layout.normals.push([0.0; 3]);
                facet = Some((before, corners));
            }
            None if is("solid") || is("endsolid") || is_in_solid && is("color") => {
                let line = &text[at..next_line(text, at).min(content)];
                // A whole file may be one line.
                let name = line[..line.find(" facet normal").unwrap_or(line.len())].trim_ascii_end();
                layout.names.extend(is("solid").then(|| text::span_in(text, name.trim_ascii_start())));
                at += name.len();
                (is_in_solid, layout.end) = (!is("endsolid"), at);
            }
            _ if at == content => break,
            _ => return Err(fault(&format!("{} is out of place in an STL file", quoted(&text[span.clone()])))),
        }
    }
    if is_in_solid {
        return Err(Fault::on_line(text, content, "the file is cut short: it ends before endsolid"));
    }
    Ok((welder.mesh, Layout { decimals: sample.typical(), ..layout }))
}

fn triple(text: &[u8], at: &mut usize, mut observe: impl FnMut(&[u8])) -> Result<Vector, Fault> {
    let (mut triple, mut words) = ([0.0; 3], words(text, *at..text.len()));
    for value in &mut triple {
        let span =
            words.next().ok_or_else(|| Fault::on_line(text, *at, "the file is cut short: it ends within a facet"))?;
        let word = &text[span.clone()];
        *value = numbers::parse(word).ok_or_else(|| Fault::on_line(text, span.start, numbers::complaint(word)))?;
        observe(word);
        *at = span.end;
    }
    Ok(triple)
}

impl Layout {
    pub(super) fn attributes(&self, text: &[u8]) -> Attributes {
        let items: Vec<String> = self.names.iter().map(|name| text[name.clone()].to_str_lossy().into()).collect();
        let groups = (items.len() > 1).then(|| Shared { items, of_face: self.solid_of_facet.clone() });
        Attributes { groups, ..Attributes::default() }
    }

    pub(super) fn rewrite(&self, text: &[u8], change: &Change) -> Vec<u8> {
        let (movement, normals) = (change.movement(), normals::follow_faces(&self.normals, change));
        let (decimals, line_end, mut splice) = (movement.decimals(self.decimals), line_end(text), Splice::new(text));
        let source_of = |face: usize| change.origin(face).face.unwrap_or(0);
        let write = |output: &mut Vec<u8>, face: usize| {
            let (vertices, like) = (change.polygons().face(face), source_of(face));
            let is_alike = change.mesh.polygons.face(like).len() == vertices.len();
            let model = if is_alike { &text[self.facets[like].clone()] } else { PLAIN_FACET };
            write_facet(output, model, normals[face], vertices, movement, decimals);
        };
        let mut face = 0;
        for (facet, span) in self.facets.iter().enumerate() {
            let output = splice.replace(span.clone());
            while face < change.first_appended() && source_of(face) == facet {
                write(output, face);
                face += 1;
            }
        }
        // Faces are added to the last solid if they belong to it, and to one of the same name if not.
        let groups: Vec<_> = change.groups.iter().map(|(faces, name)| (faces, one_word(name))).collect();
        let last = self.facets.len() - 1;
        let name_of = |facet: usize| &text[self.names[self.solid_of_facet[facet] as usize].clone()];
        let name = |face: usize| {
            groups.iter().find(|it| it.0.contains(&face)).map_or(name_of(source_of(face)), |it| it.1.as_bytes())
        };
        let added: Vec<usize> = (face..change.polygons().len()).collect();
        for (number, run) in added.chunk_by(|&a, &b| name(a) == name(b)).enumerate() {
            let goes_on = number == 0 && name(run[0]) == name_of(last);
            let at = if goes_on { self.facets[last].end } else { self.end };
            let output = splice.replace(at..at);
            let mark = |keyword: &[u8]| if goes_on { Vec::new() } else { [line_end, keyword, name(run[0])].concat() };
            output.extend(mark(b"solid "));
            run.iter().for_each(|&face| write(output, face));
            output.extend(mark(b"endsolid "));
        }
        splice.finish()
    }
}

/// Copies the facet `model` with those of its numbers replaced that differ.
fn write_facet(
    output: &mut Vec<u8>,
    model: &[u8],
    normal: Vector,
    vertices: &[u32],
    movement: Movement,
    decimals: i32,
) {
    let (mut words, mut vertices, mut copied) = (words(model, 0..model.len()), vertices.iter(), 0);
    while let Some(keyword) = words.next() {
        let vertex = match &model[keyword] {
            word if word.eq_ignore_ascii_case(b"normal") => None,
            word if word.eq_ignore_ascii_case(b"vertex") => vertices.next().map(|&vertex| vertex as usize),
            _ => continue,
        };
        for (axis, span) in words.by_ref().take(3).enumerate() {
            let value = vertex.map_or(normal[axis], |vertex| movement.new[vertex][axis]);
            let has_moved = vertex.is_some_and(|vertex| differs(movement.old[vertex][axis], value));
            if !has_moved && numbers::parse(&model[span.clone()]).is_some_and(|old| !differs(old, value)) {
                continue;
            }
            output.extend_from_slice(&model[copied..span.start]);
            copied = span.end;
            match vertex {
                None => print_normal(output, value, length(normal)),
                Some(_) if has_moved => print_rounded(output, value, decimals),
                Some(_) => print_shortest(output, value),
            }
        }
    }
    output.extend_from_slice(&model[copied..]);
}

pub(super) fn write(movement: Movement, triangles: &[[u32; 3]], name: &str) -> Vec<u8> {
    let (coordinates, mut text) = (Coordinates::new(movement), format!("solid {name}\n").into_bytes());
    for triangle in triangles {
        text.extend(b"facet normal");
        for value in unit(area_normal(triangle, movement.new)) {
            text.push(b' ');
            print_normal(&mut text, value, 1.0);
        }
        text.extend(b"\n outer loop");
        for &vertex in triangle {
            text.extend(b"\n  vertex ");
            coordinates.print(&mut text, vertex as usize, b' ');
        }
        text.extend(b"\n endloop\nendfacet\n");
    }
    text.extend(format!("endsolid {name}\n").bytes());
    text
}
