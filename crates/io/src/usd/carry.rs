//! Gives primvars the elements of a result.
//!
//! Those that can be mixed are gathered over all meshes, so that the work on the whole result is
//! done once for each name and not for each mesh.

use std::{collections::BTreeMap, sync::Arc};

use foldhash::HashMap;

use super::{
    layer::Layer,
    primvar::{Primvar, Rate},
    scene::Instance,
    value::Value,
};
use crate::{
    attributes::{ABSENT, Attribute},
    change::{Change, Part},
    colour::{to_linear, to_srgb},
    normals,
};

/// A primvar, and the instance whose result it is to follow.
pub(super) struct Follower<'a> {
    pub primvar: Primvar<'a>,
    pub instance: &'a Instance,
    pub part: &'a Part,
}

/// Where an element of the result comes from.
#[derive(Clone, Copy)]
pub(super) enum Pick {
    /// The primvar's own element.
    Old(u32),
    /// One of the values that were worked out.
    New(u32),
}

impl Follower<'_> {
    fn is_normals(&self) -> bool {
        self.primvar.name == "normals" && self.primvar.numbers(3).is_some_and(|numbers| numbers.is_float())
    }

    /// How many numbers an element has, if a new one is to be a mean of old ones. Labels and skin weights are not.
    fn mixed_width(&self) -> Option<usize> {
        let Primvar { name, rate, values, size, .. } = self.primvar;
        let is_measure = size == 1 && !name.starts_with("skel:") && !name.contains("time");
        let numbers =
            values.numbers().filter(|numbers| numbers.is_float() && !numbers.is_quaternion() && numbers.width <= 4);
        numbers.filter(|_| self.is_normals() || is_measure && rate != Rate::Face).map(|numbers| numbers.width)
    }

    /// Between the file's value and the one that is mixed: normals in the scene's frame, and colours as sRGB.
    fn recode<const N: usize>(&self, is_to_file: bool) -> impl Fn([f64; N]) -> [f64; N] {
        let (is_normals, is_colour) = (self.is_normals(), self.primvar.type_name.starts_with("color"));
        move |mut value| {
            match (value.first_chunk_mut::<3>(), is_to_file) {
                (Some(normal), true) if is_normals => *normal = self.instance.placing.local_normal(*normal),
                (Some(normal), false) if is_normals => *normal = self.instance.placing.normal(*normal),
                (Some(colour), _) if is_colour => *colour = colour.map(if is_to_file { to_linear } else { to_srgb }),
                _ => {}
            }
            value
        }
    }

    /// For each element of the result, the vertex, corner or face of the result that it is, and
    /// the primvar's element that is nearest.
    fn elements(&self, change: &Change, mut each: impl FnMut(usize, usize)) {
        let (Self { primvar, instance, part }, polygons) = (self, change.polygons());
        let mut pairs = |all: &[u32], likes: &[u32]| {
            all.iter().zip(likes).for_each(|(&at, &like)| each(at as usize, primvar.element(like as usize)));
        };
        match primvar.rate {
            Rate::Vertex => pairs(&part.vertices, &part.like),
            Rate::Face => pairs(&part.faces, &part.sources),
            Rate::Corner => {
                for (face, &source) in part.faces.iter().map(|&face| face as usize).zip(&part.sources) {
                    for corner in polygons.span(face).map(|corner| instance.turned(polygons, face, corner)) {
                        let input = &change.mesh.polygons;
                        let near = change.source_corner(face, corner).filter(|near| instance.corners.contains(near));
                        let near =
                            near.unwrap_or_else(|| input.span(instance.extent.faces.start + source as usize).start);
                        each(
                            corner,
                            primvar.element(instance.turned(input, input.face_of(near), near) - instance.corners.start),
                        );
                    }
                }
            }
        }
    }
}

pub(super) fn carry(followers: Vec<Follower>, change: &Change, layer: &mut Layer) {
    let (mut groups, mut repeats) = (BTreeMap::<_, Vec<_>>::new(), HashMap::default());
    for follower in followers.into_iter().filter(|follower| follower.part.is_reshaped || follower.is_normals()) {
        let Some(width) = follower.mixed_width() else {
            let mut picks = Vec::new();
            follower.elements(change, |_, like| picks.push(Pick::Old(like as u32)));
            store(&follower.primvar, picks, |_, _| (), layer);
            continue;
        };
        // An instance has several of one name if variants or other instances override it.
        let kind = (follower.primvar.name, follower.primvar.rate, width);
        let repeat = repeats
            .entry((kind.0, follower.instance.extent.vertices.start))
            .and_modify(|count| *count += 1)
            .or_insert(0);
        groups.entry((kind, *repeat)).or_default().push(follower);
    }
    for (((_, rate, width), _), group) in groups {
        match width {
            3 if group[0].is_normals() => mix(&group, change, layer, |stored| match rate {
                Rate::Face => Attribute::per_vertex(normals::follow_faces(&stored.values, change)),
                _ => normals::follow(Some(stored), change).expect("there were normals"),
            }),
            1 => mix::<1>(&group, change, layer, |stored| mixed(stored, change)),
            2 => mix::<2>(&group, change, layer, |stored| mixed(stored, change)),
            3 => mix::<3>(&group, change, layer, |stored| mixed(stored, change)),
            _ => mix::<4>(&group, change, layer, |stored| mixed(stored, change)),
        }
    }
}

fn mixed<const N: usize>(stored: &Attribute<[f64; N]>, change: &Change) -> Attribute<[f64; N]> {
    if stored.of_corner.is_some() {
        change.carry(stored)
    } else {
        Attribute::per_vertex(change.carry_known(&stored.values))
    }
}

/// `follow` takes the values of all of the input's vertices, corners or faces to the result's.
fn mix<const N: usize>(
    group: &[Follower],
    change: &Change,
    layer: &mut Layer,
    follow: impl Fn(&Attribute<[f64; N]>) -> Attribute<[f64; N]>,
) {
    let (input, missing) = (change.mesh, if group[0].is_normals() { [0.0; N] } else { [f64::NAN; N] });
    let mut stored = match group[0].primvar.rate {
        Rate::Vertex => Attribute::per_vertex(vec![missing; input.positions.len()]),
        Rate::Face => Attribute::per_vertex(vec![missing; input.polygons.len()]),
        Rate::Corner => Attribute { values: Vec::new(), of_corner: Some(vec![ABSENT; input.polygons.corners.len()]) },
    };
    let mut starts = Vec::new();
    for follower @ Follower { primvar, instance, .. } in group {
        let (numbers, decode) = (primvar.numbers(N).expect("they were grouped by it"), follower.recode(false));
        let (start, extent) = (stored.values.len(), &instance.extent);
        if let Some(of_corner) = &mut stored.of_corner {
            let elements = primvar.corner_elements(instance, &input.polygons);
            of_corner[instance.corners.clone()]
                .iter_mut()
                .zip(elements)
                .for_each(|(slot, at)| *slot = (start + at) as u32);
            stored.values.extend((0..numbers.len()).map(|element| decode(numbers.element(element))));
        } else {
            let own =
                &mut stored.values[if primvar.rate == Rate::Face { &extent.faces } else { &extent.vertices }.clone()];
            own.iter_mut().enumerate().for_each(|(at, value)| *value = decode(numbers.element(primvar.element(at))));
        }
        starts.push(start);
    }
    let result = follow(&stored);
    for (follower @ Follower { primvar, part, .. }, start) in group.iter().zip(starts) {
        let (numbers, mut picks) = (primvar.numbers(N).expect("see above"), Vec::new());
        let (decode, encode) = (follower.recode::<N>(false), follower.recode(true));
        follower.elements(change, |at, like| {
            let index = result.of_corner.as_ref().map_or(at, |of_corner| of_corner[at] as usize);
            let own = index.checked_sub(start).filter(|&own| own < numbers.len() && result.of_corner.is_some());
            picks.push(match result.values.get(index).filter(|value| !value[0].is_nan()) {
                None => Pick::Old(like as u32),
                Some(value) if own.is_some() && *value == stored.values[index] => Pick::Old((index - start) as u32),
                Some(value) if result.of_corner.is_none() && *value == decode(numbers.element(like)) => {
                    Pick::Old(like as u32)
                }
                Some(_) => Pick::New(index as u32),
            });
        });
        if part.is_reshaped || picks.iter().any(|pick| matches!(pick, Pick::New(_))) {
            let put = |index: usize, bytes: &mut Vec<u8>| {
                encode(result.values[index]).into_iter().for_each(|it| numbers.put(bytes, it))
            };
            store(primvar, picks, put, layer);
        }
    }
}

/// A primvar that has indices keeps them, and loses the values that they no longer use.
pub(super) fn store(primvar: &Primvar, mut picks: Vec<Pick>, put: impl Fn(usize, &mut Vec<u8>), layer: &mut Layer) {
    if let Some((spec, _)) = primvar.indices {
        let keeps_all = layer.specs[primvar.spec].get("unauthoredValuesIndex").is_some();
        let mut slots =
            vec![if keeps_all { 0 } else { ABSENT }; primvar.values.array_len().unwrap_or(0) / primvar.size];
        picks.iter().for_each(|&pick| {
            if let Pick::Old(old) = pick {
                slots[old as usize] = 0
            }
        });
        let (mut table, mut added) = (Vec::new(), HashMap::default());
        let mut add = |pick| {
            table.push(pick);
            table.len() as u32 - 1
        };
        (0..).zip(&mut slots).filter(|(_, slot)| **slot != ABSENT).for_each(|(old, slot)| *slot = add(Pick::Old(old)));
        layer.specs[spec].replace(Value::indices(picks.into_iter().map(|pick| match pick {
            Pick::Old(old) => slots[old as usize],
            Pick::New(new) => *added.entry(new).or_insert_with(|| add(pick)),
        })));
        picks = table;
    }
    layer.specs[primvar.spec].replace(picked(primvar.values, primvar.size, picks, put));
}

/// An array like `values`, of elements that are `size` of them. `put` appends a new one.
pub(super) fn picked(
    values: &Value,
    size: usize,
    picks: impl IntoIterator<Item = Pick>,
    mut put: impl FnMut(usize, &mut Vec<u8>),
) -> Value {
    let (mut bytes, mut words) = (Vec::new(), Vec::new());
    for pick in picks {
        match (pick, values) {
            (Pick::New(new), _) => put(new as usize, &mut bytes),
            (Pick::Old(old), Value::Numbers(numbers)) => {
                let length = size * numbers.element_size();
                bytes.extend_from_slice(&numbers.bytes[old as usize * length..][..length]);
            }
            (Pick::Old(old), _) => words.extend_from_slice(&values.words()[old as usize * size..][..size]),
        }
    }
    match *values {
        Value::Numbers(ref numbers) => Value::Numbers(numbers.with(bytes)),
        Value::Words { code, is_array, .. } => Value::Words { code, is_array, words: Arc::new(words) },
        _ => values.clone(),
    }
}
