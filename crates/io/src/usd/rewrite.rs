//! Makes a change in a copy of the layer.
//!
//! Points that several prims share are stored once. They take the result of their first instance.

use foldhash::HashSet;

use super::{
    carry::{Follower, Pick, carry, picked},
    layer::Layer,
    painting::Painter,
    reindex::Reindex,
    scene::{Instance, Scene},
    stage::{Prim, Stage},
    value::Value,
};
use crate::{
    change::{Change, Part, leaders},
    error::Fault,
    layout::Source,
    movement::bounds,
    output::Output,
    vector::{Vector, is_finite},
};

/// A changed layer, and the new files that it names and that a package is to hold.
pub(super) type Edited = (Layer, Vec<(String, Vec<u8>)>);

pub(super) fn edit(scene: &Scene, source: Source, change: &Change, output: &mut Output) -> Result<Edited, Fault> {
    let (stage, mut layer) = (Stage::new(&scene.layer), scene.layer.clone());
    let parts = change.parts(&Vec::from_iter(scene.instances.iter().map(|instance| instance.extent.clone())));
    let leaders = leaders(&parts, |number| scene.shape(&scene.instances[number]).points);
    let (mut seen, mut done) = (HashSet::default(), HashSet::default());
    let (mut followers, mut stored) = (Vec::new(), change.positions.to_vec());
    for shape in scene.instances.iter().filter(|it| seen.insert(it.shape)).map(|instance| scene.shape(instance)) {
        let (instance, part) = (&scene.instances[leaders[&shape.points]], &parts[leaders[&shape.points]]);
        if done.insert(shape.points) {
            place(&stage, &shape.prim, (instance, part), change, &mut stored, &mut layer);
            add_normals(&stage, &shape.prim, (instance, part), change, &mut layer);
            if part.is_reshaped && shape.has_faces {
                set_faces(&stage, &shape.prim, (instance, part), change, &mut layer);
            }
        }
        // A variant that is not chosen may hold other primvars for the same points.
        let has_points = |&spec: &usize| scene.layer.specs[spec].child(".points").is_some();
        let others = shape.prim.dormant.iter().filter(|spec| !has_points(spec));
        let others =
            others.map(|&spec| Prim { opinions: [&[spec], &shape.prim.opinions[..]].concat(), dormant: Vec::new() });
        for prim in [shape.prim.clone()].into_iter().chain(others) {
            let primvars = stage.primvars(&prim, instance).into_iter().filter(|primvar| done.insert(primvar.spec));
            followers.extend(primvars.map(|primvar| Follower { primvar, instance, part }));
            if part.is_reshaped {
                Reindex { stage: &stage, change, instance, part, layer: &mut layer, done: &mut done }.all(&prim);
            }
        }
    }
    carry(followers, change, &mut layer);
    // A scale near zero can make local coordinates of any size.
    if stored.iter().zip(change.positions).any(|(&stored, &wanted)| is_finite(wanted) && !is_finite(stored)) {
        return Err(Fault("the result is too large for the type of its points".into()));
    }
    let mut painter = Painter::new(scene, &stage, source, change, output)?;
    if let Some(painter) = &mut painter {
        for (number, instance) in leaders.into_values().map(|number| (number, &scene.instances[number])) {
            painter.paint(&scene.shape(instance).prim, (number, instance, &parts[number]), &mut layer, output);
        }
    }
    let notes = &mut output.notes;
    notes.extend(change.movement().rounding_note("32-bit coordinates", |vertex| stored[vertex]));
    if !scene.drawn.passed_over.is_empty() {
        notes.push(format!("passed over: {}", Vec::from_iter(scene.drawn.passed_over.iter().copied()).join(", ")));
    }
    Ok((layer, painter.map_or(Vec::new(), |painter| painter.files)))
}

/// Sets the points and their extent. `stored` gets the positions as the file holds them.
fn place(
    stage: &Stage,
    prim: &Prim,
    (instance, part): (&Instance, &Part),
    change: &Change,
    stored: &mut [Vector],
    layer: &mut Layer,
) {
    let ((spec, old), movement) = (stage.numbers(prim, "points", 3).expect("they were read"), change.movement());
    let is_as_it_was = |at: usize| at < part.old_vertices && !movement.moved(part.vertices[at] as usize);
    if !part.is_reshaped && (0..part.vertices.len()).all(is_as_it_was) {
        return;
    }
    let pick = |at: usize| if is_as_it_was(at) { Pick::Old(part.like[at]) } else { Pick::New(part.vertices[at]) };
    let new = picked(&Value::Numbers(old.clone()), 1, (0..part.vertices.len()).map(pick), |vertex, bytes| {
        instance.placing.local_position(change.positions[vertex]).into_iter().for_each(|number| old.put(bytes, number));
    });
    let local: Vec<Vector> = new.numbers().iter().flat_map(|new| (0..new.len()).map(|at| new.element(at))).collect();
    part.vertices.iter().zip(&local).for_each(|(&vertex, &at)| stored[vertex as usize] = instance.placing.position(at));
    layer.specs[spec].replace(new);
    if let Some((spec, extent)) = stage.numbers(prim, "extent", 3).filter(|found| found.1.is_array && !local.is_empty())
    {
        let radius = stage.numbers(prim, "widths", 1).map_or(0.0, |(_, widths)| widths.all().fold(0.0, f64::max) / 2.0);
        let [low, high] = bounds(&local);
        layer.specs[spec]
            .replace(Value::Numbers(extent.of([low.map(|it| it - radius), high.map(|it| it + radius)].concat())));
    }
}

/// For points that had none, and for which the operation found some.
fn add_normals(stage: &Stage, prim: &Prim, (instance, part): (&Instance, &Part), change: &Change, layer: &mut Layer) {
    let is_free = |name: &&str| stage.property(prim, name).next().is_none();
    let has_some = stage.primvars(prim, instance).iter().any(|primvar| primvar.name == "normals");
    let name = ["normals", "primvars:normals"].into_iter().find(is_free).filter(|_| !has_some);
    let Some((normals, name)) = change.normals.zip(name) else { return };
    let local = part.vertices.iter().flat_map(|&at| instance.placing.local_normal(normals[at as usize].map(f64::from)));
    let values = Value::of_type("normal3f[]", local);
    layer
        .assign(owner(stage, prim), &format!("normal3f[] {name}"), values)
        .set("interpolation", Value::token("vertex"));
}

/// The spec that holds a prim's points, so that all instances have what is added to it.
pub(super) fn owner(stage: &Stage, prim: &Prim) -> usize {
    let points = stage.attribute(prim, "points").map(|found| found.0);
    *prim.opinions.iter().find(|&&spec| stage.layer.specs[spec].child(".points") == points).expect("one gave them")
}

fn set_faces(stage: &Stage, prim: &Prim, (instance, part): (&Instance, &Part), change: &Change, layer: &mut Layer) {
    let polygons = &part.polygons;
    let corners =
        (0..polygons.len()).flat_map(|face| polygons.span(face).map(move |at| instance.turned(polygons, face, at)));
    let arrays = [
        ("faceVertexCounts", Value::indices(polygons.spans().map(|span| span.len() as u32))),
        ("faceVertexIndices", Value::indices(corners.map(|corner| polygons.corners[corner]))),
    ];
    for (name, value) in arrays {
        let (spec, _) = stage.attribute(prim, name).expect("its faces were read");
        layer.specs[spec].replace(value);
    }
    for (faces, name) in &change.groups {
        let members: Vec<u32> =
            (0..).zip(&part.faces).filter(|it| faces.contains(&(*it.1 as usize))).map(|it| it.0).collect();
        if !members.is_empty() {
            let mesh = owner(stage, prim);
            let subset = layer.define(mesh, "GeomSubset", name);
            // In Blender a face has the material of its last subset, and this one would inherit the mesh's.
            layer.specs[mesh].children.rotate_right(1);
            layer.assign(subset, "uniform token elementType", Value::token("face"));
            layer.assign(subset, "int[] indices", Value::indices(members));
        }
    }
}
