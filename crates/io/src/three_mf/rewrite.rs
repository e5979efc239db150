//! Copies a package with the vertices and triangles replaced that changed.
//!
//! An object that is placed several times is stored once. It takes the result of its first instance.

use foldhash::{HashMap, HashSet};

use super::{
    model::{Object, TriangleSet},
    properties::Properties,
    scene::{Address, Instance, Scene},
    slicer::Volumes,
    xml::Tag,
};
use crate::{
    attributes::ABSENT,
    change::{Change, Part, leaders},
    error::Fault,
    layout::Source,
    numbers::{print_integer, print_rounded},
    output::Output,
    package::{Package, Packing},
    splice::{Edit, Splice},
    vector::distance,
};

pub(super) const SPECIAL: &str = "modifiers, and objects with beams, displacement or Boolean shapes";

pub(super) fn rewrite(scene: &Scene, source: Source, change: &Change, output: &mut Output) -> Result<Vec<u8>, Fault> {
    let mut package = Package::open(source.bytes)?;
    let parts = change.parts(&Vec::from_iter(scene.instances.iter().map(|instance| instance.extent.clone())));
    let (mut properties, mut volumes) = (Properties::new(scene, change), Volumes::read(&mut package)?);
    let (mut edits, mut gone) = (vec![Vec::<Edit>::new(); scene.models.len()], HashSet::default());
    let decimals = change.movement().decimals(i32::MIN);
    for leader in leaders(&parts, |number| scene.instances[number].address).into_values() {
        let (instance, part) = (&scene.instances[leader], &parts[leader]);
        let (model, object) = (&scene.models[instance.address.0], scene.object(instance.address));
        let (rewrite, edits) =
            (Rewrite { xml: &model.xml, object, instance, part, change }, &mut edits[instance.address.0]);
        if part.faces.is_empty() {
            gone.insert(instance.address);
            continue;
        }
        edits.extend(rewrite.vertices(decimals.saturating_add(rewrite.magnification()).max(model.decimals)));
        if part.is_reshaped {
            let mut order: Vec<usize> = (0..part.faces.len()).collect();
            if volumes.divide(object.id) {
                order.sort_by_key(|&face| part.sources[face]);
            }
            let sources: Vec<u32> = order.iter().map(|&face| part.sources[face]).collect();
            edits.push(rewrite.triangles(&order, &mut properties));
            edits.extend(object.sets.iter().filter(|set| !set.runs.is_empty()).map(|set| rewrite.set(set, &sources)));
            volumes.follow(object.id, &sources);
        }
    }
    properties.edits().chain(removals(scene, gone)).for_each(|(model, edit)| edits[model].push(edit));
    let mut replaced = HashMap::from_iter(volumes.finish());
    for (model, mut edits) in scene.models.iter().zip(edits).filter(|(_, edits)| !edits.is_empty()) {
        edits.sort_by_key(|edit| edit.0.start);
        if edits.iter().any(|edit| edit.0.start > edit.0.end)
            || edits.windows(2).any(|pair| pair[0].0.end > pair[1].0.start)
        {
            return Err(Fault("its elements lie within each other as 3MF does not allow".into()));
        }
        let mut splice = Splice::new(model.xml.as_bytes());
        splice.apply(edits);
        replaced.insert(model.entry, splice.finish());
    }
    output.notes.extend(change.group().map(|_| "the new faces are in no group, as 3MF has none within a mesh".into()));
    output.notes.extend(scene.has_special.then(|| format!("passed over: {SPECIAL}")));
    package.rewrite(&replaced, &[], Packing::Deflated)
}

/// 3MF allows no empty object, so those that are `gone` are removed, with all that refers to them.
fn removals(scene: &Scene, mut gone: HashSet<Address>) -> Vec<(usize, Edit)> {
    let objects = || {
        let models = scene.models.iter().enumerate();
        models.flat_map(|(number, model)| {
            model.objects.iter().enumerate().map(move |(at, object)| ((number, at), object))
        })
    };
    let mut count = 0;
    while count < gone.len() {
        count = gone.len();
        for (address, object) in objects().filter(|(_, object)| !object.components.is_empty()) {
            if object
                .components
                .iter()
                .all(|it| scene.target(address.0, it).is_some_and(|target| gone.contains(&target)))
            {
                gone.insert(address);
            }
        }
    }
    let kept = objects().filter(|(address, _)| !gone.contains(address));
    let components = kept.flat_map(|(address, object)| object.components.iter().map(move |it| (address.0, it)));
    let references = components.chain(scene.models[0].items.iter().map(|item| (0, item)));
    let dangling =
        references.filter(|&(model, it)| scene.target(model, it).is_some_and(|target| gone.contains(&target)));
    let emptied =
        objects().filter(|(address, _)| gone.contains(address)).map(|(address, object)| (address.0, &object.span));
    dangling
        .map(|(model, it)| (model, &it.span))
        .chain(emptied)
        .map(|(model, span)| (model, (span.clone(), Vec::new())))
        .collect()
}

struct Rewrite<'a> {
    xml: &'a str,
    object: &'a Object,
    instance: &'a Instance,
    part: &'a Part,
    change: &'a Change<'a>,
}

impl Rewrite<'_> {
    /// By how many powers of ten the object is enlarged in the build.
    fn magnification(&self) -> i32 {
        let placing = &self.instance.placing;
        let axes = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
        let stretch = axes.map(|axis| distance(placing.position(axis), placing.position([0.0; 3])));
        stretch.into_iter().fold(0.0, f64::max).log10().round() as i32
    }

    fn vertices(&self, decimals: i32) -> Option<Edit> {
        let (Self { xml, object, part, change, .. }, mut text) = (self, Vec::new());
        let has_moved = |at: usize| at >= part.old_vertices || change.movement().moved(part.vertices[at] as usize);
        let (list, first) = (object.lists[0].clone(), Tag::at(xml, object.vertices[0].1.clone()));
        let mut copied = list.start;
        for (at, (&vertex, &like)) in
            part.vertices.iter().zip(&part.like).enumerate().filter(|it| part.is_reshaped || has_moved(it.0))
        {
            let tag = Tag::at(xml, object.vertices[like as usize].1.clone());
            let names: &[&str] = if has_moved(at) { &["x", "y", "z"] } else { &[] };
            let local = self.instance.placing.local_position(change.positions[vertex as usize]);
            let coordinate = |text: &mut Vec<u8>, axis: usize| print_rounded(text, local[axis], decimals);
            if part.is_reshaped {
                text.extend_from_slice(first.indent());
                tag.put_closed(&mut text, names, coordinate);
            } else {
                text.extend_from_slice(&xml.as_bytes()[copied..tag.span.start]);
                tag.put_with(&mut text, names, coordinate);
                copied = tag.span.end;
            }
        }
        (!text.is_empty()).then(|| (if part.is_reshaped { self.filled(0) } else { list.start..copied }, text))
    }

    /// One of the object's lists, without the blanks before its closing tag.
    fn filled(&self, list: usize) -> std::ops::Range<usize> {
        let span = self.object.lists[list].clone();
        span.start..span.start + self.xml[span].trim_end().len()
    }

    fn triangles(&self, order: &[usize], properties: &mut Properties) -> Edit {
        let (Self { xml, object, instance, part, change }, mut text) = (self, Vec::new());
        let (first, turn) = (Tag::at(xml, object.triangles[0].span.clone()), instance.placing.wound([0, 1, 2]));
        for &own in order {
            let (face, source) = (part.faces[own] as usize, &object.triangles[part.sources[own] as usize]);
            let mut numbers = [0; 6];
            numbers[..3].copy_from_slice(&turn.map(|at| part.polygons.face(own)[at as usize]));
            let is_graded =
                source.properties[1] != ABSENT && source.properties[2] != ABSENT && !change.origin(face).is_kept();
            let (group, old) = object.properties(source);
            for (slot, at) in numbers[3..].iter_mut().zip(turn).filter(|_| is_graded) {
                let corner = change.polygons().span(face).start + at as usize;
                let input = 3 * (instance.extent.faces.start + part.sources[own] as usize);
                let nearest = change.source_corner(face, corner).and_then(|near| turn.get(near.checked_sub(input)?));
                *slot = properties
                    .index((instance.address.0, group), corner)
                    .unwrap_or(old[*nearest.unwrap_or(&0) as usize]);
            }
            text.extend_from_slice(first.indent());
            let names = &["v1", "v2", "v3", "p1", "p2", "p3"][..if is_graded { 6 } else { 3 }];
            Tag::at(xml, source.span.clone()).put_closed(&mut text, names, |text, at| print_integer(text, numbers[at]));
        }
        (self.filled(1), text)
    }

    /// `sources` has the old triangle of each new one.
    fn set(&self, set: &TriangleSet, sources: &[u32]) -> Edit {
        let mut runs = set.runs.clone();
        runs.sort_unstable();
        // Each run now reaches as far as any before it.
        (1..runs.len()).for_each(|at| runs[at][1] = runs[at][1].max(runs[at - 1][1]));
        let holds = |source: u32| {
            runs[..runs.partition_point(|run| run[0] <= source)].last().is_some_and(|run| source <= run[1])
        };
        let members: Vec<usize> = (0..sources.len()).filter(|&face| holds(sources[face])).collect();
        let tag = Tag::at(self.xml, set.tag.clone());
        let text = members.chunk_by(|a, b| a + 1 == *b).flat_map(|run| {
            format!(r#"<{}refrange startindex="{}" endindex="{}"/>"#, tag.prefix(), run[0], run[run.len() - 1])
                .into_bytes()
        });
        (set.tag.end..set.end, text.collect())
    }
}
