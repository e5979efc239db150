//! Gathers what a conversion carries out of an OBJ file, and names the rest.

use std::collections::BTreeSet;

use super::{
    read::{Layout, Pool},
    scanner::{self, Scanner},
};
use crate::{
    attributes::{ABSENT, Attribute, Attributes, unit_colours},
    error::Fault,
};

/// For vertices without a colour in a file where others have one.
const WHITE: [f64; 3] = [1.0; 3];

pub(crate) fn attributes(text: &[u8], layout: &Layout) -> Result<Attributes, Fault> {
    let (mut scanner, mut left_out) = (Scanner::new(text), BTreeSet::new());
    let (mut colours, mut vertex_count, mut extras) = (Vec::new(), 0, Vec::new());
    let (mut uvs, mut uv_of_corner, mut uv_pool) = (Vec::new(), Vec::new(), Pool::default());
    while let Some(keyword) = scanner.statement() {
        if matches!(keyword, b"v" | b"vt") {
            extras.clear();
            while let Some((value, _)) = scanner.number()? {
                extras.push(value);
            }
        }
        let lost = match keyword {
            b"v" => {
                vertex_count += 1;
                if let [_, _, _, red, green, blue, ..] = extras[..] {
                    colours.resize(vertex_count - 1, WHITE);
                    colours.push([red, green, blue]);
                }
                (!matches!(extras[3..], [] | [1.0] | [_, _, _])).then_some("extra vertex values")
            }
            b"vt" => {
                uvs.push([0, 1].map(|axis| extras.get(axis).copied().unwrap_or(0.0)));
                uv_pool.count += 1;
                extras.get(2).is_some_and(|&depth| depth != 0.0).then_some("third texture coordinates")
            }
            b"f" => {
                while let Some(span) = scanner.word() {
                    let index = scanner::corner(&text[span]).and_then(|[_, uv, _]| uv_pool.index(uv, 0));
                    uv_of_corner.push(index.unwrap_or(ABSENT));
                }
                None
            }
            b"vn" => layout.normals.is_none().then_some("unused normals"),
            b"mtllib" | b"usemtl" => Some("materials"),
            b"o" | b"g" => Some("object and group names"),
            b"s" => Some("smoothing groups"),
            b"l" | b"p" => Some("line and point elements"),
            _ => Some("other statements"),
        };
        left_out.extend(lost);
    }
    left_out.extend(scanner.saw_comment.then_some("comments"));
    let uvs = if uvs.is_empty() {
        None
    } else if uv_of_corner.iter().any(|&index| index != ABSENT) {
        Some(Attribute { values: uvs, of_corner: Some(uv_of_corner) })
    } else if uvs.len() == vertex_count {
        Some(Attribute::per_vertex(uvs))
    } else {
        left_out.insert("unused UVs");
        None
    };
    let colours = (!colours.is_empty()).then(|| {
        let mut colours = unit_colours(colours);
        colours.resize(vertex_count, WHITE);
        colours
    });
    Ok(Attributes {
        quality: None,
        colours,
        uvs,
        normals: layout.normals.clone(),
        left_out: left_out.into_iter().map(String::from).collect(),
    })
}
