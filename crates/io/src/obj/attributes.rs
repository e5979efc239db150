//! Gathers what a conversion carries out of an OBJ file, and names the rest.

use bstr::ByteSlice;
use foldhash::HashMap;

use super::{
    contents::{Contents, GROUP, MATERIAL, OBJECT, State},
    materials,
    read::Layout,
};
use crate::{
    attributes::{ABSENT, Attributes, Shared, WHITE, unit_colours},
    error::Fault,
    layout::Source,
};

pub(super) fn attributes(source: Source, layout: &Layout) -> Result<Attributes, Fault> {
    let contents = Contents::gather(source.bytes, &layout.blocks);
    let mut found = Attributes { normals: layout.normals.clone(), ..Attributes::default() };
    if let Some(Shared { items, of_face }) = shared(&contents, |state| state[GROUP].or(state[OBJECT])) {
        found.groups = Some(Shared { items: items.iter().map(|name| name.to_str_lossy().into()).collect(), of_face });
    }
    if contents
        .states
        .iter()
        .any(|state| state[GROUP].is_some() && state[OBJECT].is_some_and(|o| Some(o) != state[GROUP]))
    {
        found.leave_out("the objects that groups are in");
    }
    if let Some(Shared { items, of_face }) = shared(&contents, |state| state[MATERIAL]) {
        let items = materials::read(source.folder, &contents.libraries, &items, &mut found);
        found.materials = Some(Shared { items, of_face });
    }
    if found.materials.is_none() && !contents.libraries.is_empty() {
        found.leave_out("a material library that no face uses");
    }
    found.left_out.extend(contents.others.into_iter().map(String::from));
    if contents.has_normals && layout.normals.is_none() {
        found.leave_out("unused normals");
    }
    if !contents.colours.is_empty() {
        let colours = unit_colours(contents.colours).into_iter();
        found.colours = Some(colours.map(|colour| if colour[0].is_nan() { WHITE } else { colour }).collect());
    }
    Ok(Attributes { uvs: contents.uvs, ..found })
}

/// The distinct names that faces have, in order of appearance.
fn shared<'a>(contents: &Contents<'a>, name: impl Fn(&State<'a>) -> Option<&'a [u8]>) -> Option<Shared<&'a [u8]>> {
    let (mut names, mut numbers, mut of_face) = (Vec::new(), HashMap::default(), Vec::new());
    for run in contents.state_of_face.chunk_by(|a, b| a == b) {
        let number = name(&contents.states[run[0] as usize]).map_or(ABSENT, |name| {
            *numbers.entry(name).or_insert_with(|| {
                names.push(name);
                names.len() as u32 - 1
            })
        });
        of_face.resize(of_face.len() + run.len(), number);
    }
    Shared::new(names, of_face)
}
