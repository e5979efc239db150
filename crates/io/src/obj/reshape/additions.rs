//! The statements of what an OBJ file did not have.

use scanmend_geometry::NONE;

use super::Reshape;
use crate::{
    attributes::exceed_unit,
    blocks,
    numbers::{self, COLOUR_DECIMALS, print_rounded},
    obj::{
        contents::{Contents, GROUP, MATERIAL, STATE_KEYWORDS},
        scanner::Scanner,
        write::{print_uv, print_vn},
    },
    text::one_word,
};

/// What to say for a face that came before any `o`, `g`, `usemtl` or `s`.
const UNSET: [&[u8]; 4] = [b"default", b"default", b"default", b"off"];

impl Reshape<'_> {
    pub fn new_vertices(&self, text: &mut Vec<u8>) {
        let (change, stored) = (self.change, &self.contents.colours);
        let colours = if stored.is_empty() { Vec::new() } else { change.transfer_to_vertices(stored) };
        let least_decimals = if exceed_unit(stored) { 0 } else { COLOUR_DECIMALS };
        blocks::write_rows(text, change.positions.len() - change.old_vertices(), |text, new| {
            let (mut scanner, vertex) = (Scanner::new(self.text), change.old_vertices() + new);
            text.push(b'v');
            for value in change.positions[vertex] {
                text.push(b' ');
                print_rounded(text, value, self.decimals);
            }
            scanner.at = self.contents.extras[change.source(vertex)];
            for (channel, word) in std::iter::from_fn(|| scanner.word()).map(|span| &self.text[span]).enumerate() {
                text.push(b' ');
                match colours.get(vertex).and_then(|colour| colour.get(channel)).filter(|value| value.is_finite()) {
                    Some(&value) => print_rounded(text, value, numbers::decimals(word).clamp(least_decimals, 9)),
                    None => text.extend(word),
                }
            }
            self.close(text);
        });
    }

    pub fn new_uvs_and_normals(&self, text: &mut Vec<u8>) {
        let [_, old_uvs, old_normals] = self.numbers.each_ref().map(|all| all.iter().filter(|&&it| it != NONE).count());
        let width = 2 + usize::from(self.contents.uvs_have_depth);
        for uv in self.uvs.iter().flat_map(|uvs| &uvs.values[old_uvs..]) {
            let [u, v] = uv.map(|value| f64::from(value as f32));
            print_uv(text, &[u, v, 0.0][..width], self.line_end);
        }
        for &normal in self.normals.iter().flat_map(|all| &all.values[old_normals..]) {
            print_vn(text, normal, self.line_end);
        }
    }

    pub fn new_faces(&self, text: &mut Vec<u8>) {
        let Contents { states, state_of_face, .. } = &self.contents;
        let (last, faces) = (states[states.len() - 1], self.faces());
        let groups: Vec<_> = self.change.groups.iter().map(|(faces, name)| (faces, one_word(name))).collect();
        let mut current = last;
        for face in self.change.first_appended()..self.change.polygons().len() {
            let mut state = self.change.origin(face).face.map_or(last, |source| states[state_of_face[source] as usize]);
            state[GROUP] =
                groups.iter().find(|group| group.0.contains(&face)).map(|group| group.1.as_bytes()).or(state[GROUP]);
            state[MATERIAL] = self.painted.names.get(&face).map(Vec::as_slice).or(state[MATERIAL]);
            // Some readers forget the group and the material at a new object.
            let is_new_object = state[0] != current[0];
            for part in (0..4).filter(|&part| state[part] != current[part] || is_new_object && state[part].is_some()) {
                text.extend([STATE_KEYWORDS[part], b" ", state[part].unwrap_or(UNSET[part])].concat());
                self.close(text);
            }
            current = state;
            faces.print(text, face, self.line_end);
        }
    }
}
