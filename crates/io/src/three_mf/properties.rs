//! The colours and texture coordinates of triangles that an operation made.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::{
    model::GroupKind,
    scene::{Instance, Scene},
    xml::Tag,
};
use crate::{
    attributes::{ABSENT, Attribute, whole_channel},
    change::Change,
    numbers::print_shortest,
    splice::Edit,
};

/// A model's number, and a group's id there.
type GroupAddress = (usize, u32);

/// The values of all groups of one kind, for the result's corners.
struct Carried<const N: usize> {
    result: Attribute<[f64; N]>,
    /// Where each group's own values start.
    starts: HashMap<GroupAddress, usize>,
}

/// What a group gains: each entry's index by its text, and the text of all.
type Added = (HashMap<Vec<u8>, u32>, Vec<u8>);

pub(super) struct Properties<'a> {
    scene: &'a Scene,
    colours: Carried<4>,
    coordinates: Carried<2>,
    added: BTreeMap<GroupAddress, Added>,
}

pub(super) fn put_colour(text: &mut Vec<u8>, colour: [f64; 4]) {
    let [red, green, blue, opacity] = colour.map(|channel| whole_channel(channel, 255));
    text.extend(format!("#{red:02X}{green:02X}{blue:02X}{opacity:02X}").bytes());
}

impl<const N: usize> Carried<N> {
    fn new(scene: &Scene, change: &Change, is_wanted: fn(&GroupKind) -> bool) -> Self {
        let (mut values, mut starts, mut of_corner) = (Vec::new(), HashMap::default(), Vec::new());
        let has_any = scene.models.iter().flat_map(|model| model.groups.values()).any(|group| is_wanted(&group.kind));
        for &Instance { address, placing, .. } in scene.instances.iter().filter(|_| has_any && change.remap.is_some()) {
            let object = scene.object(address);
            for (id, indices) in object.triangles.iter().map(|triangle| object.properties(triangle)) {
                let group = scene.models[address.0].groups.get(&id).filter(|group| is_wanted(&group.kind));
                let group = group.filter(|group| indices.iter().all(|&index| (index as usize) < group.values.len()));
                of_corner.extend(group.map_or([ABSENT; 3], |group| {
                    let start = *starts.entry((address.0, id)).or_insert_with(|| {
                        values.extend(group.values.iter().map(|value| std::array::from_fn(|at| value[at])));
                        values.len() - group.values.len()
                    });
                    placing.wound(indices).map(|index| start as u32 + index)
                }));
            }
        }
        let stored = Attribute { values, of_corner: Some(of_corner) };
        Self { result: if starts.is_empty() { stored } else { change.carry(&stored) }, starts }
    }

    /// A corner's index in a group of `length` entries, or else its value.
    fn get(&self, group: GroupAddress, length: usize, corner: usize) -> Option<Result<u32, [f64; N]>> {
        let (start, index) = (*self.starts.get(&group)?, self.result.of_corner.as_ref()?[corner] as usize);
        let value = *self.result.values.get(index)?;
        Some(if (start..start + length).contains(&index) { Ok((index - start) as u32) } else { Err(value) })
    }
}

impl<'a> Properties<'a> {
    pub fn new(scene: &'a Scene, change: &Change) -> Self {
        let colours = Carried::new(scene, change, |kind| *kind == GroupKind::Colours);
        let coordinates = Carried::new(scene, change, |kind| matches!(kind, GroupKind::Coordinates { .. }));
        Self { scene, colours, coordinates, added: BTreeMap::new() }
    }

    /// The index of a result's corner in a group, which gains an entry if need be. `None` if the
    /// group's entries cannot be mixed.
    pub fn index(&mut self, address: GroupAddress, corner: usize) -> Option<u32> {
        let model = &self.scene.models[address.0];
        let group = model.groups.get(&address.1).filter(|group| !group.values.is_empty())?;
        let (length, mut entry, like) = (group.values.len(), Vec::new(), Tag::at(&model.xml, group.last.0.clone()));
        match (self.colours.get(address, length, corner), self.coordinates.get(address, length, corner)) {
            (Some(Ok(index)), _) | (_, Some(Ok(index))) => return Some(index),
            (Some(Err(colour)), _) => like.put_closed(&mut entry, &["color"], |text, _| put_colour(text, colour)),
            (_, Some(Err(uv))) => {
                like.put_closed(&mut entry, &["u", "v"], |text, at| print_shortest(text, uv[at] as f32))
            }
            (None, None) => return None,
        }
        let (known, text) = self.added.entry(address).or_default();
        let next = (length + known.len()) as u32;
        Some(*known.entry(entry).or_insert_with_key(|entry| {
            text.extend([like.indent(), entry].concat());
            next
        }))
    }

    /// With the number of the model that each is for.
    pub fn edits(self) -> impl Iterator<Item = (usize, Edit)> {
        self.added.into_iter().map(|((model, id), (_, text))| {
            let end = self.scene.models[model].groups[&id].last.1;
            (model, (end..end, text))
        })
    }
}
