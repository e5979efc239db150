//! Writes a new, binary FBX file: a node and a mesh for each group.

use super::{
    layers::{COLOURS, Kind, MAPPING, MATERIALS, NORMALS, REFERENCE, UVS},
    node::{Node, Property},
    read::polygon_record,
    records::{Objects, ROOT, settings, text, whole},
};
use crate::{
    attributes::{ABSENT, Attribute, Material},
    error::Fault,
    layout::Model,
    movement::single_origin,
    output::Output,
    pieces::Piece,
    polygons::Polygons,
    vector::seen_from,
};

pub(crate) fn write(model: &mut Model, output: &mut Output) -> Result<Vec<u8>, Fault> {
    let (pieces, positions, polygons) = (model.pieces()?, model.movement.new, model.polygons);
    // The file holds doubles, but most programs turn them into floats.
    let origin = single_origin(positions, "FBX", &mut Vec::new()).unwrap_or_default();
    let attributes = &mut model.attributes;
    let (materials, uvs, normals) = (attributes.materials.take(), attributes.uvs.take(), attributes.normals.take());
    let colours = attributes.colours.take().map(|colours| {
        let alphas = attributes.take_field("alpha");
        let alpha = |vertex: usize| alphas.as_ref().map_or(1.0, |alphas| (alphas[vertex] / 255.0).clamp(0.0, 1.0));
        Attribute::per_vertex(colours.into_iter().enumerate().map(|(at, [r, g, b])| [r, g, b, alpha(at)]).collect())
    });
    let colours = colours.or_else(|| {
        let values = attributes.face_colours.take()?.into_iter().map(|[r, g, b]| [r, g, b, 1.0]).collect();
        let of_corner = (0..polygons.corners.len()).map(|corner| polygons.face_of(corner) as u32).collect();
        Some(Attribute { values, of_corner: Some(of_corner) })
    });

    let (mut objects, mut plain) = (Objects::default(), None);
    let items = materials.iter().flat_map(|materials| &materials.items);
    let ids: Vec<i64> = items.map(|material| objects.add_material(material, model.folder, output)).collect();
    for Piece { name, vertices, faces, corners: indices } in pieces {
        let faces: Vec<usize> = faces.into_iter().map(|face| face as usize).collect();
        let corners: Vec<usize> = faces.iter().flat_map(|&face| polygons.span(face)).collect();
        let (mut own, mut indices) = (Polygons::default(), &indices[..]);
        faces.iter().for_each(|&face| own.push(indices.split_off(..polygons.face(face).len()).unwrap_or_default()));

        let mesh = Selection { polygons, corners: &corners, vertices: &vertices };
        let mut layers = Vec::from_iter(normals.as_ref().and_then(|it| mesh.layer(NORMALS, "", it)));
        layers.extend(colours.as_ref().and_then(|it| mesh.layer(COLOURS, "Col", it)));
        layers.extend(uvs.as_ref().and_then(|it| mesh.layer(UVS, "UVMap", it)));
        let of_face = materials.iter().flat_map(|materials| faces.iter().map(|&face| materials.of_face[face]));
        let (mut slots, of_face) = renumbered(of_face.collect());
        if slots.iter().all(|&slot| slot == ABSENT) {
            slots.clear();
        } else {
            let (mapping, count) = if slots.len() == 1 { ("AllSame", 1) } else { ("ByPolygon", faces.len()) };
            let array = Node::of_array(MATERIALS.values, b'i', of_face[..count].iter().map(|&slot| slot.into()));
            layers.push(layer(MATERIALS.layer, "", [mapping, "IndexToDirect"], vec![array]));
        }
        let listed = |it: &Node| Node::new("LayerElement", []).with([text("Type", it.name), whole("TypedIndex", 0)]);
        let list = whole("Layer", 0).with([whole("Version", 100)].into_iter().chain(layers.iter().map(listed)));
        let coordinates = vertices.iter().flat_map(|&vertex| seen_from(positions[vertex as usize], origin));
        let arrays =
            [Node::of_array("Vertices", b'd', coordinates), polygon_record(&own), whole("GeometryVersion", 124)];

        let name = name.unwrap_or_else(|| output.stem.clone());
        let geometry = objects.add("Geometry", &name, "Mesh", arrays.into_iter().chain(layers).chain([list]).collect());
        let settings = settings([
            (["Lcl Translation", "Lcl Translation", "", "A"], &origin[..]),
            (["DefaultAttributeIndex", "int", "Integer", ""], &[0.0]),
        ]);
        let shading = Node::new("Shading", [Property::number(b'C', 1.0)]);
        let node = objects.add(
            "Model",
            &name,
            "Mesh",
            vec![whole("Version", 232), settings, shading, text("Culling", "CullingOff")],
        );
        objects.connect(node, ROOT);
        objects.connect(geometry, node);
        for slot in slots {
            let none = Material { name: "none".into(), colour: [0.8, 0.8, 0.8, 1.0], texture: None };
            let id = ids.get(slot as usize).copied();
            let id =
                id.unwrap_or_else(|| *plain.get_or_insert_with(|| objects.add_material(&none, model.folder, output)));
            objects.connect(id, node);
        }
    }
    objects.print(output.frame)
}

/// The distinct numbers in their order, and the place of each of `numbers` among them.
fn renumbered(mut numbers: Vec<u32>) -> (Vec<u32>, Vec<u32>) {
    let mut distinct = numbers.clone();
    distinct.sort_unstable();
    distinct.dedup();
    if distinct.last().is_some_and(|&last| last as usize >= distinct.len()) {
        numbers.iter_mut().for_each(|number| *number = distinct.partition_point(|other| other < number) as u32);
    }
    (distinct, numbers)
}

fn layer(kind: &'static str, name: &str, [mapping, reference]: [&str; 2], arrays: Vec<Node<'static>>) -> Node<'static> {
    let head = [whole("Version", 101), text("Name", name), text(MAPPING, mapping), text(REFERENCE, reference)];
    whole(kind, 0).with(head.into_iter().chain(arrays))
}

/// The model's corners and vertices that one mesh has.
struct Selection<'a> {
    polygons: &'a Polygons,
    corners: &'a [usize],
    vertices: &'a [u32],
}

impl Selection<'_> {
    /// `None` if the mesh has no values. Those of faces go by corner, which is all that some programs read.
    fn layer<const N: usize>(&self, kind: Kind<N>, name: &str, all: &Attribute<[f64; N]>) -> Option<Node<'static>> {
        let value = |&index: &u32| all.values.get(index as usize).copied().unwrap_or([0.0; N]);
        let values = |indices: &[u32]| Node::of_array(kind.values, b'd', indices.iter().flat_map(value));
        if all.of_corner.is_none() && (self.corners.is_empty() || kind.layer != UVS.layer) {
            return Some(layer(kind.layer, name, ["ByVertice", "Direct"], vec![values(self.vertices)]));
        }
        let index = |&corner: &usize| all.index(corner, self.polygons).map_or(ABSENT, |index| index as u32);
        let (used, index) = renumbered(self.corners.iter().map(index).collect());
        let arrays = vec![values(&used), Node::of_array(kind.index, b'i', index.into_iter().map(f64::from))];
        used.iter()
            .any(|&it| it != ABSENT)
            .then(|| layer(kind.layer, name, ["ByPolygonVertex", "IndexToDirect"], arrays))
    }
}
