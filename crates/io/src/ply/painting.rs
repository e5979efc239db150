//! The UVs of a result's corners, and a further texture for the faces that it added.

use std::path::Path;

use super::{
    attributes::{attributes, corner_uvs},
    read::Layout,
};
use crate::{
    attributes::{ABSENT, Attribute},
    change::Change,
    error::Fault,
    layout::Source,
    output::Output,
    painting::{Painting, SUFFIX},
    splice::Edit,
    text::line_end,
};

pub(super) struct Look {
    pub uvs: Option<Attribute<[f64; 2]>>,
    /// The faces, in order, that use the new texture, and its number.
    pub painted: Vec<usize>,
    pub texture: usize,
}

impl Look {
    /// Names the new texture in the header, after the others.
    pub fn new(
        source: Source,
        layout: &Layout,
        change: &Change,
        edits: &mut Vec<Edit>,
        output: &mut Output,
    ) -> Result<Self, Fault> {
        let (mut uvs, mut painted) = (corner_uvs(source, layout)?.map(|uvs| change.carry(&uvs)), Vec::new());
        if let (Some(uvs), Some(last)) = (&mut uvs, layout.header.textures.last())
            && change.first_appended() < change.polygons().len()
            && let Some(materials) = attributes(source, layout)?.materials
            && let Some(painting) = Painting::new(
                change,
                uvs,
                &change.carry_faces(&materials.of_face, ABSENT),
                |material| materials.items[material as usize].texture.as_ref(),
                source.folder,
                output,
            )
        {
            painting.place(uvs, change);
            painted.extend(painting.atlas.faces.iter().map(|entry| entry.0));
            let name = output.place(Path::new(&format!("{}{SUFFIX}.png", output.stem)), &painting.colour);
            edits.push((last.end..last.end, [line_end(source.bytes), b"comment TextureFile ", &name].concat()));
        }
        Ok(Self { uvs, painted, texture: layout.header.textures.len() })
    }
}
