//! Writes a new 3MF file. A printer needs closed objects, so vertices at one position become one.

use std::collections::BTreeMap;

use foldhash::HashMap;
use quick_xml::escape::escape;

use super::{
    MODEL_RELATIONSHIP, RELATIONSHIPS,
    looks::{COLOURS, Entries, FIRST_TEXTURE, Looks, MATERIALS},
    xml::element,
};
use crate::{
    attributes::{ABSENT, Shared},
    error::{Fault, printable},
    folder::picture_kind,
    layout::Model,
    numbers::{Coordinates, print_integer},
    package::{Packing, pack},
    vector::key,
};

const HEADER: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";
const SCHEMAS: &str = "http://schemas.microsoft.com/3dmanufacturing";
const PACKAGE_SCHEMAS: &str = "http://schemas.openxmlformats.org/package/2006";
const MODEL: &str = "3D/3dmodel.model";

pub(crate) fn write(model: &mut Model) -> Result<Vec<u8>, Fault> {
    let (positions, polygons, mut first_at) = (model.movement.new, model.polygons, HashMap::default());
    let welded: Vec<u32> =
        (0..).zip(positions).map(|(vertex, &at)| *first_at.entry(key(at)).or_insert(vertex)).collect();
    let vertices = |corners: &[u32; 3]| corners.map(|corner| welded[polygons.corners[corner as usize] as usize]);
    let (mut triangles, attributes) = (model.triangle_corners(), &mut model.attributes);
    if triangles.extract_if(.., |it| matches!(vertices(it), [a, b, c] if a == b || b == c || c == a)).count() > 0 {
        attributes.leave_out("triangles with two corners at one position");
    }
    if triangles.is_empty() {
        return Err(Fault("3MF holds only triangles, and none has three different corners".into()));
    }
    // Groups that meet are parts of one surface, which must stay whole.
    let group_of = |groups: &Shared<String>, corners: &[u32; 3]| groups.of_face[polygons.face_of(corners[0] as usize)];
    let groups = attributes.groups.take_if(|groups| {
        let mut owners = vec![None; positions.len()];
        let mut is_own = |vertex: u32, group: u32| *owners[vertex as usize].get_or_insert(group) == group;
        triangles
            .iter()
            .all(|corners| vertices(corners).into_iter().all(|vertex| is_own(vertex, group_of(groups, corners))))
    });
    let group_of = |corners: &[u32; 3]| groups.as_ref().map_or(ABSENT, |groups| group_of(groups, corners));
    triangles.sort_by_key(group_of);

    let (materials, mut pictures, mut textures) = (attributes.materials.take(), Vec::new(), Vec::new());
    for texture in materials.iter().flat_map(|materials| &materials.items).map(|material| material.texture.as_ref()) {
        let picture = texture.and_then(|texture| texture.load(model.folder)).filter(|it| picture_kind(&it.0).is_some());
        if texture.is_some() && (picture.is_none() || attributes.uvs.is_none()) {
            attributes.leave_out("textures that are missing, have no UVs, or are neither PNG nor JPEG");
        }
        textures.push(picture.filter(|_| attributes.uvs.is_some()).map(|(bytes, _)| {
            pictures
                .iter()
                .position(|known| *known == bytes)
                .unwrap_or_else(|| (pictures.len(), pictures.push(bytes)).0)
        }));
    }
    let (uvs, colours) = (attributes.uvs.take_if(|_| !pictures.is_empty()), attributes.colours.take());
    let face_colours = attributes.face_colours.take_if(|_| colours.is_none());
    let mut looks = Looks { polygons, uvs, colours, face_colours, materials, textures, groups: BTreeMap::new() };

    let (coordinates, mut local, mut objects) =
        (Coordinates::new(model.movement), vec![0; positions.len()], Vec::new());
    let (first_id, mut id) = (FIRST_TEXTURE + 2 * pictures.len() as u32, 0);
    for own in triangles.chunk_by(|a, b| group_of(a) == group_of(b)) {
        id = id.max(first_id - 1) + 1;
        let name = groups.as_ref().and_then(|groups| groups.items.get(group_of(&own[0]) as usize));
        let name = name.map_or(String::new(), |name| format!(" name=\"{}\"", escape(printable(name))));
        let usual =
            looks.of(own[0]).map_or(String::new(), |[group, index, ..]| format!(" pid=\"{group}\" pindex=\"{index}\""));
        objects.extend(format!("<object id=\"{id}\" type=\"model\"{name}{usual}>\n<mesh>\n<vertices>\n").bytes());
        let mut used: Vec<u32> = own
            .iter()
            .flat_map(vertices)
            .filter(|&it| std::mem::replace(&mut local[it as usize], ABSENT) != ABSENT)
            .collect();
        used.sort_unstable();
        for (index, vertex) in (0..).zip(used) {
            local[vertex as usize] = index;
            element(&mut objects, "vertex", &["x", "y", "z"], |text, axis| {
                coordinates.print_one(text, vertex as usize, axis)
            });
        }
        objects.extend(b"</vertices>\n<triangles>\n");
        for corners in own {
            let ([a, b, c], look) = (vertices(corners).map(|vertex| local[vertex as usize]), looks.of(*corners));
            let [group, p, q, r] = look.unwrap_or_default();
            let count = look.map_or(3, |_| if p == q && q == r { 5 } else { 7 });
            let names = &["v1", "v2", "v3", "pid", "p1", "p2", "p3"][..count];
            element(&mut objects, "triangle", names, |text, at| print_integer(text, [a, b, c, group, p, q, r][at]));
        }
        objects.extend(b"</triangles>\n</mesh>\n</object>\n");
    }
    if id > first_id {
        // Slicers move the items of a build apart, but not components.
        objects.extend(format!("<object id=\"{}\" type=\"model\">\n<components>\n", id + 1).bytes());
        (first_id..=id)
            .for_each(|part| element(&mut objects, "component", &["objectid"], |text, _| print_integer(text, part)));
        objects.extend(b"</components>\n</object>\n");
        id += 1;
    }
    objects.extend(format!("</resources>\n<build>\n<item objectid=\"{id}\"/>\n</build>\n</model>\n").bytes());
    package(looks.groups, objects, pictures)
}

/// `rest` is the model's text from its first object on.
fn package(groups: BTreeMap<u32, Entries>, mut rest: Vec<u8>, mut pictures: Vec<Vec<u8>>) -> Result<Vec<u8>, Fault> {
    let spaces = format!("xmlns=\"{SCHEMAS}/core/2015/02\" xmlns:m=\"{SCHEMAS}/material/2015/02\"");
    let mut start = format!("{HEADER}<model unit=\"millimeter\" {spaces}>\n<resources>\n").into_bytes();
    let mut files = Vec::new();
    for (id, entries) in groups {
        let (name, more) = match id {
            MATERIALS => ("basematerials", String::new()),
            COLOURS => ("m:colorgroup", String::new()),
            _ => {
                let (texture, bytes) = (id - 1, std::mem::take(&mut pictures[(id - FIRST_TEXTURE) as usize / 2]));
                let (kind, extension) = picture_kind(&bytes).expect("others were left out");
                let path = format!("3D/Textures/{texture}.{extension}");
                start.extend(
                    format!("<m:texture2d id=\"{texture}\" path=\"/{path}\" contenttype=\"{kind}\"/>\n").bytes(),
                );
                files.push((path, bytes));
                ("m:texture2dgroup", format!(" texid=\"{texture}\""))
            }
        };
        start.extend(
            [format!("<{name} id=\"{id}\"{more}>\n").as_bytes(), &entries.text, format!("</{name}>\n").as_bytes()]
                .concat(),
        );
    }
    rest.splice(..0, start);
    let relationships = |kind: &str, targets: &[&str]| {
        let all = targets
            .iter()
            .enumerate()
            .map(|(at, it)| format!("<Relationship Id=\"rel{at}\" Target=\"/{it}\" Type=\"{kind}\"/>\n"));
        format!(
            "{HEADER}<Relationships xmlns=\"{PACKAGE_SCHEMAS}/relationships\">\n{}</Relationships>\n",
            String::from_iter(all)
        )
        .into_bytes()
    };
    let types = [
        ("rels", "application/vnd.openxmlformats-package.relationships+xml"),
        ("model", "application/vnd.ms-package.3dmanufacturing-3dmodel+xml"),
        ("png", "image/png"),
        ("jpg", "image/jpeg"),
    ];
    let types = types
        .map(|(extension, kind)| format!("<Default Extension=\"{extension}\" ContentType=\"{kind}\"/>\n"))
        .concat();
    let mut entries = vec![
        (
            "[Content_Types].xml".into(),
            format!("{HEADER}<Types xmlns=\"{PACKAGE_SCHEMAS}/content-types\">\n{types}</Types>\n").into(),
        ),
        (RELATIONSHIPS.into(), relationships(MODEL_RELATIONSHIP, &[MODEL])),
        (MODEL.into(), rest),
    ];
    if !files.is_empty() {
        let paths: Vec<&str> = files.iter().map(|file| &*file.0).collect();
        entries.push((
            "3D/_rels/3dmodel.model.rels".into(),
            relationships(&format!("{SCHEMAS}/2013/01/3dtexture"), &paths),
        ));
    }
    entries.append(&mut files);
    pack(&entries, Packing::Deflated)
}
