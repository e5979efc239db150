//! Gives rewritten scans the original's XML, so that metadata and extensions of any kind survive.

use std::io::Cursor;

use e57::{Blob, E57Reader};
use roxmltree::{Document, Node};

use super::{aliases::Aliases, fault, scan::NORMALS, write::Writer};
use crate::{
    error::Fault,
    output::Output,
    splice::{Edit, Splice},
};

/// The parts of a scan that describe its stored points.
const REPLACED: [&str; 3] = ["points", "cartesianBounds", "sphericalBounds"];

fn scans<'a>(document: &'a Document<'a>) -> impl Iterator<Item = Node<'a, 'a>> {
    let list = document.descendants().find(|node| node.has_tag_name("data3D"));
    list.into_iter().flat_map(|list| list.children()).filter(|node| node.has_tag_name("vectorChild"))
}

/// Copies the photos and other blobs, and ends the file.
pub(super) fn finish(
    reader: &mut E57Reader<Cursor<&[u8]>>,
    writer: &mut Writer,
    aliases: &Aliases,
    output: &mut Output,
) -> Result<(), Fault> {
    let text = reader.xml().to_owned();
    let old = Document::parse(&text).map_err(|cause| Fault(cause.to_string()))?;
    let (mut edits, mut done) = (Vec::<Edit>::new(), 0);
    for node in old.descendants() {
        let number = |name: &str| node.attribute(name)?.trim().parse().ok();
        let is_in_points = node.ancestors().any(|node| REPLACED.iter().any(|&name| node.has_tag_name(name)));
        if node.range().start < done || is_in_points {
            continue;
        }
        if node.has_tag_name("pointGroupingSchemes") || node.attribute("type") == Some("CompressedVector") {
            output.notes.push(format!("left out: the table {}", node.tag_name().name()));
            edits.push((node.range(), Vec::new()));
            done = node.range().end;
        } else if let (Some(place), Some(offset), Some(length)) =
            (node.attribute_node("fileOffset"), number("fileOffset"), number("length"))
        {
            let mut data = Vec::new();
            reader.blob(&Blob::new(offset, length), &mut data).map_err(fault)?;
            let copy = writer.add_blob(&mut &data[..]).map_err(fault)?;
            edits.push((place.range(), format!("fileOffset=\"{}\"", copy.offset).into()));
        }
    }
    output.notes.dedup();
    let root = old.root_element();
    let merge = |fresh: String| {
        let (new, mut edits) = (Document::parse(&fresh).expect("the writer makes sound XML"), edits.clone());
        for (old, new) in scans(&old).zip(scans(&new)) {
            for name in REPLACED {
                let [old, new] = [old, new].map(|scan| scan.children().find(|node| node.has_tag_name(name)));
                edits.extend(old.zip(new).map(|(old, new)| (old.range(), aliases.reveal(&fresh[new.range()]).into())));
            }
        }
        if aliases.reveal(&fresh).contains("<nor:") && root.lookup_namespace_uri(Some(NORMALS.0)).is_none() {
            let at =
                root.attributes().next_back().map_or(root.range().start + "<e57Root".len(), |last| last.range().end);
            edits.push((at..at, format!(" xmlns:{}=\"{}\"", NORMALS.0, NORMALS.1).into()));
        }
        let mut splice = Splice::new(text.as_bytes());
        splice.apply(edits);
        Ok(String::from_utf8_lossy(&splice.finish()).into_owned())
    };
    writer.finalize_customized_xml(merge).map_err(fault)
}
