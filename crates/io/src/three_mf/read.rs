//! Reads the XML of one model.

use std::ops::Range;

use super::{
    model::{Group, GroupKind, Model, Object, Reference, Triangle, TriangleSet},
    xml::{Step, Tag, scan},
};
use crate::{
    attributes::ABSENT,
    error::{Fault, quoted},
    numbers::{self, DecimalsSample},
};

const UNITS: [(&str, f64); 6] =
    [("micron", 1e-6), ("millimeter", 0.001), ("centimeter", 0.01), ("inch", 0.0254), ("foot", 0.3048), ("meter", 1.0)];

fn number(tag: &Tag, word: Option<&str>) -> Result<f64, Fault> {
    let word = word.ok_or_else(|| tag.fault(format!("a {} lacks a number", tag.name())))?.trim().as_bytes();
    numbers::parse(word).ok_or_else(|| tag.fault(numbers::complaint(word)))
}

/// [`ABSENT`] if there is none.
fn index(tag: &Tag, word: Option<&str>) -> Result<u32, Fault> {
    word.map_or(Ok(ABSENT), |word| {
        word.trim().parse().map_err(|_| tag.fault(format!("{} is no index", quoted(word.as_bytes()))))
    })
}

fn indices<const N: usize>(tag: &Tag, names: [&str; N]) -> Result<[u32; N], Fault> {
    let mut indices = [ABSENT; N];
    indices
        .iter_mut()
        .zip(tag.values(names))
        .try_for_each(|(slot, word)| index(tag, word).map(|index| *slot = index))?;
    Ok(indices)
}

fn index_list(tag: &Tag, name: &str) -> Result<Vec<u32>, Fault> {
    tag.text(name).unwrap_or_default().split_whitespace().map(|word| index(tag, Some(word))).collect()
}

/// `#RRGGBB` or `#RRGGBBAA`. What is missing is full.
fn colour(word: Option<&str>) -> [f64; 4] {
    let channel = |at: usize| u8::from_str_radix(word?.trim().get(1 + 2 * at..3 + 2 * at)?, 16).ok();
    [0, 1, 2, 3].map(|at| f64::from(channel(at).unwrap_or(255)) / 255.0)
}

fn reference(tag: &Tag) -> Result<Reference, Fault> {
    let matrix = tag.text("transform").unwrap_or("1 0 0 0 1 0 0 0 1 0 0 0".into());
    let numbers: Vec<f64> = matrix.split_whitespace().map(|word| number(tag, Some(word))).collect::<Result<_, _>>()?;
    let transform = numbers.try_into().map_err(|_| tag.fault("a transform must have 12 numbers"))?;
    let [id] = indices(tag, ["objectid"])?;
    Ok(Reference { id, path: tag.text("path").map(Into::into), transform, span: tag.span.clone() })
}

#[derive(Default)]
struct Reader {
    model: Model,
    object: Option<Object>,
    group: Option<(u32, Group)>,
    decimals: DecimalsSample,
}

pub(super) fn read_model(entry: usize, xml: String) -> Result<Model, Fault> {
    let mut reader = Reader::default();
    scan(&xml, |step| match step {
        Step::Open(tag) if reader.object.is_some() => reader.open_in_object(&tag),
        Step::Open(tag) => reader.open(&tag),
        Step::Close(name, span) => {
            reader.close(name, span);
            Ok(())
        }
    })?;
    if reader.model.unit == 0.0 {
        return Err(Fault("it holds no model".into()));
    }
    Ok(Model { entry, xml, decimals: reader.decimals.typical(), ..reader.model })
}

impl Reader {
    fn open(&mut self, tag: &Tag) -> Result<(), Fault> {
        let model = &mut self.model;
        let mut start =
            |kind| indices(tag, ["id"]).map(|[id]| self.group = Some((id, Group { kind, ..Group::default() })));
        match tag.name() {
            "model" => {
                let name = tag.text("unit").unwrap_or("millimeter".into());
                let unit = UNITS.iter().find(|unit| name.eq_ignore_ascii_case(unit.0));
                model.unit = unit.ok_or_else(|| tag.fault(format!("{} is no unit", quoted(name.as_bytes()))))?.1;
            }
            "metadata" => model.has_metadata = true,
            "item" => model.items.push(reference(tag)?),
            "object" => {
                let ([id, group, index], name) =
                    (indices(tag, ["id", "pid", "pindex"])?, tag.text("name").map(Into::into));
                let (is_special, span) = (tag.values(["type"]) == [Some("other")], tag.span.clone());
                self.object =
                    Some(Object { id, name, span, property: [group, index], is_special, ..Object::default() });
            }
            "texture2d" => {
                _ = model.textures.insert(indices(tag, ["id"])?[0], tag.text("path").unwrap_or_default().into())
            }
            "basematerials" => start(GroupKind::Materials)?,
            "colorgroup" => start(GroupKind::Colours)?,
            "texture2dgroup" => start(GroupKind::Coordinates { texture: indices(tag, ["texid"])?[0] })?,
            "multiproperties" => start(GroupKind::Layers { groups: index_list(tag, "pids")? })?,
            "compositematerials" => start(GroupKind::Mixtures)?,
            name => {
                let Some((_, group)) = &mut self.group else { return Ok(()) };
                match (name, &group.kind, tag.values(["displaycolor", "color", "u", "v"])) {
                    ("base", GroupKind::Materials, [word, ..]) => {
                        group.values.push(colour(word));
                        group.names.push(tag.text("name").unwrap_or_default().into());
                    }
                    ("color", GroupKind::Colours, [_, word, ..]) => group.values.push(colour(word)),
                    ("tex2coord", GroupKind::Coordinates { .. }, [.., u, v]) => {
                        group.values.push([number(tag, u)?, number(tag, v)?, 0.0, 0.0]);
                    }
                    ("multi", ..) => group.indices.push(index_list(tag, "pindices")?),
                    _ => return Ok(()),
                }
                group.last = (tag.span.clone(), tag.span.end);
            }
        }
        Ok(())
    }

    fn open_in_object(&mut self, tag: &Tag) -> Result<(), Fault> {
        let (Some(object), span) = (&mut self.object, tag.span.clone()) else { return Ok(()) };
        // A list's end is 0 while it is open.
        let is_open = |list: usize| object.lists[list].start > object.lists[list].end;
        match tag.name() {
            "vertex" if is_open(0) => {
                let [x, y, z] = tag.values(["x", "y", "z"]);
                self.decimals.observe(object.vertices.len(), x.unwrap_or_default().trim().as_bytes());
                object.vertices.push(([number(tag, x)?, number(tag, y)?, number(tag, z)?], span));
            }
            "triangle" if is_open(1) => {
                let [a, b, c, properties @ ..] = indices(tag, ["v1", "v2", "v3", "pid", "p1", "p2", "p3"])?;
                let count = object.vertices.len();
                match [a, b, c].into_iter().find(|&vertex| vertex as usize >= count) {
                    Some(ABSENT) => return Err(tag.fault("a triangle lacks a vertex")),
                    Some(bad) => {
                        return Err(tag.fault(format!("vertex index {bad} is out of range: there are {count}")));
                    }
                    None => object.triangles.push(Triangle { vertices: [a, b, c], properties, span }),
                }
            }
            _ if is_open(0) || is_open(1) => return Err(tag.fault(format!("{:?} is out of place", tag.name()))),
            name @ ("vertices" | "triangles") => {
                let list = &mut object.lists[usize::from(name == "triangles")];
                if std::mem::replace(list, Range { start: span.end, end: 0 }).start > 0 {
                    return Err(tag.fault("an object has two meshes"));
                }
            }
            "component" => object.components.push(reference(tag)?),
            "beamlattice" | "displacementmesh" | "booleanshape" | "levelset" => object.is_special = true,
            "triangleset" => object.sets.push(TriangleSet { end: span.end, tag: span, runs: Vec::new() }),
            "ref" | "refrange" => {
                let [index, first, last] = indices(tag, ["index", "startindex", "endindex"])?;
                object.sets.last_mut().into_iter().for_each(|set| set.runs.push([index.min(first), index.min(last)]));
            }
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, name: &str, span: Range<usize>) {
        let model = &mut self.model;
        match (name, &mut self.object, &mut self.group) {
            ("vertices" | "triangles", Some(object), _) => {
                object.lists[usize::from(name == "triangles")].end = span.start
            }
            ("triangleset", Some(object), _) => object.sets.last_mut().into_iter().for_each(|set| set.end = span.start),
            ("component", Some(object), _) => {
                object.components.last_mut().into_iter().for_each(|it| it.span.end = span.end)
            }
            ("object", Some(object), _) => {
                object.span.end = span.end;
                model.object_by_id.insert(object.id, model.objects.len());
                model.objects.extend(self.object.take());
            }
            ("item", None, _) => model.items.last_mut().into_iter().for_each(|item| item.span.end = span.end),
            ("color" | "tex2coord", None, Some((_, group))) => group.last.1 = span.end,
            ("basematerials" | "colorgroup" | "texture2dgroup" | "multiproperties" | "compositematerials", ..) => {
                model.groups.extend(self.group.take());
            }
            _ => {}
        }
    }
}
