//! Copies an FBX file with the arrays replaced that changed.

use scanmend_geometry::Point;

use super::{
    deformers,
    layers::{COLOURS, Domain, Element, Kind, Layer, NORMALS, TANGENTS, UVS, gather},
    node::Node,
    painting::Painter,
    read::{Instance, Layout},
    reshape::Target,
    scene::Scene,
    textures,
};
use crate::{
    attributes::{ABSENT, Attribute},
    change::{Change, leaders},
    error::Fault,
    layout::Source,
    normals,
    output::Output,
    vector::{across, unit},
};

/// A tangent that leans more than this towards the normal is straightened.
const LEAN: f64 = 1e-4;

pub(super) fn rewrite(source: Source, layout: &Layout, change: &Change, output: &mut Output) -> Result<Vec<u8>, Fault> {
    let old = layout.file(source.bytes)?;
    let (scene, mut file) = (Scene::new(&old.root), old.clone());
    let objects = &mut file.root.child_mut("Objects").expect("it has vertices").children;
    let has_new_names = textures::relocate(objects, source.folder, output);
    if layout.converted.is_none() && change.is_nothing() && !has_new_names {
        return Ok(source.bytes.to_vec());
    }
    if !change.is_nothing() {
        let extents: Vec<_> = layout.instances.iter().map(|instance| instance.extent.clone()).collect();
        let mut parts = change.parts(&extents);
        let leaders = leaders(&parts, |number| layout.instances[number].geometry).into_values();
        let targets = leaders.map(|it| Target::new(layout, it, std::mem::take(&mut parts[it]), change)).collect();
        let rewrite = Rewrite { layout, scene: &scene, change, targets };
        rewrite.apply(objects)?;
        if let Some(mut painter) = Painter::new(&scene, layout, change, source.folder, output)? {
            rewrite.targets.iter().try_for_each(|it| painter.apply(&mut objects[it.instance.geometry], it))?;
            painter.added.join(&mut file.root);
        }
        output
            .notes
            .extend(change.group().map(|_| "the new faces are in no group, as FBX has none within a mesh".into()));
        let undrawn = "meshes that the scene does not draw, such as coarser levels of detail, were passed over";
        output.notes.extend(layout.has_undrawn_meshes.then(|| undrawn.into()));
    }
    if layout.converted.is_some() {
        file.root.deflate_arrays();
        output.notes.push("the FBX was text, and is now binary".into());
    }
    file.print()
}

struct Rewrite<'a> {
    layout: &'a Layout,
    /// As it was read.
    scene: &'a Scene<'a>,
    change: &'a Change<'a>,
    targets: Vec<Target<'a>>,
}

impl Rewrite<'_> {
    fn apply(&self, objects: &mut [Node]) -> Result<(), Fault> {
        let (change, mut is_taken) = (self.change, vec![false; objects.len()]);
        for target in &self.targets {
            let geometry = target.instance.geometry;
            self.place(&mut objects[geometry], target)?;
            if target.part.is_reshaped {
                target.reshape(&mut objects[geometry], change)?;
                for deformer in deformers::of_mesh(self.scene, geometry, &mut is_taken) {
                    deformers::follow(objects, deformer, target, change)?;
                }
            }
        }
        let placed = |instance: &Instance, normal| instance.placing.normal(normal);
        let stored =
            |instance: &Instance, normal| Some(instance.placing.local_normal(normal)).filter(|&it| it != [0.0; 3]);
        self.follow(objects, NORMALS, [0.0; 3], (placed, stored), |all| normals::follow(Some(all), change))?;
        if self.targets.iter().any(|target| target.part.is_reshaped) {
            self.mix(objects, UVS)?;
            self.mix(objects, COLOURS)?;
        }
        self.targets.iter().try_for_each(|target| straighten_tangents(&mut objects[target.instance.geometry], target))
    }

    fn place(&self, geometry: &mut Node, Target { instance, part, .. }: &Target) -> Result<(), Fault> {
        let movement = self.change.movement();
        if part.is_reshaped || part.vertices.iter().any(|&vertex| movement.moved(vertex as usize)) {
            let old = geometry.values_of("Vertices")?;
            let position =
                |(row, &vertex): (usize, &u32)| match row < part.old_vertices && !movement.moved(vertex as usize) {
                    true => old.as_chunks().0[part.like[row] as usize],
                    false => instance.placing.local_position(movement.new[vertex as usize]),
                };
            geometry.set(Node::of_array("Vertices", b'd', part.vertices.iter().enumerate().flat_map(position)));
        }
        Ok(())
    }

    /// Gives new vertices and corners a mean in place of a copy.
    fn mix<const N: usize>(&self, objects: &mut [Node], kind: Kind<N>) -> Result<(), Fault> {
        let known = |_: &Instance, value: [f64; N]| value.iter().all(|part| !part.is_nan()).then_some(value);
        self.follow(objects, kind, [f64::NAN; N], (|_, value| value, known), |all| match all.of_corner {
            Some(_) => Some(self.change.carry(all)),
            None => Some(Attribute::per_vertex(self.change.carry_known(&all.values))),
        })
    }

    /// Gathers the first layers of a kind from all meshes, then the second ones, and so on. `carry` gives those of
    /// the result, which are stored where they differ. `placed` and `stored` lead to the scene's frame and back.
    fn follow<const N: usize>(
        &self,
        objects: &mut [Node],
        kind: Kind<N>,
        missing: [f64; N],
        (placed, stored): (impl Fn(&Instance, [f64; N]) -> [f64; N], impl Fn(&Instance, [f64; N]) -> Option<[f64; N]>),
        carry: impl Fn(&Attribute<[f64; N]>) -> Option<Attribute<[f64; N]>>,
    ) -> Result<(), Fault> {
        let (instances, change) = (&self.layout.instances, self.change);
        let layers = |instance: &Instance| self.scene.objects[instance.geometry].all(kind.layer);
        let count = instances.iter().map(|instance| layers(instance).count()).max().unwrap_or(0);
        for (number, by_vertex) in (0..count).flat_map(|number| [(number, true), (number, false)]) {
            // A colour or a UV that is the same all over a face needs no mixing.
            let is_wanted = |layer: &Node| match Domain::of(layer) {
                Some(Domain::Vertex) => by_vertex,
                Some(Domain::Corner) => !by_vertex,
                _ => !by_vertex && kind.layer == NORMALS.layer,
            };
            let read = |it| Ok((it, Layer::read(layers(it).nth(number).filter(|layer| is_wanted(layer)), kind)?));
            let mut old = instances.iter().map(read).collect::<Result<Vec<_>, Fault>>()?;
            if old.iter().all(|(_, layer)| layer.is_none()) {
                continue;
            }
            let all = gather(change.mesh, &old, by_vertex.then_some(missing), &placed);
            let Some(new) = carry(&all) else { continue };
            drop(all);
            for target in &self.targets {
                let (instance, old) = (target.instance, old[target.number].1.take());
                let node = objects[instance.geometry].children.iter_mut().filter(|it| it.is(kind.layer)).nth(number);
                let Some((node, old)) = node.zip(old) else { continue };
                let layer = if target.part.is_reshaped { Layer::read(Some(node), kind)?.unwrap_or(old) } else { old };
                let vertices = if by_vertex { vertex_elements(target) } else { Vec::new() };
                let index = |at: usize| match &new.of_corner {
                    Some(of_corner) => of_corner[target.result_corners[at] as usize],
                    None if by_vertex => target.part.vertices[at],
                    None => target.part.vertices[target.corners[at].vertex],
                };
                layer.update(node, kind, if by_vertex { &vertices } else { &target.corners }, |at, current| {
                    let index = Some(index(at)).filter(|&index| index != ABSENT)? as usize;
                    let fresh = Some(new.values[index]).filter(|&fresh| fresh != placed(instance, current))?;
                    Some((index, stored(instance, fresh)?))
                });
            }
        }
        Ok(())
    }
}

fn vertex_elements(target: &Target) -> Vec<Element> {
    (0..target.part.vertices.len()).map(|vertex| Element { vertex, ..Element::default() }).collect()
}

/// Puts tangents and binormals back in the plane that the normals give.
fn straighten_tangents(geometry: &mut Node, target: &Target) -> Result<(), Fault> {
    for kind in TANGENTS {
        let normals = geometry.child(NORMALS.layer).filter(|_| geometry.child(kind.layer).is_some());
        let Some(normals) = Layer::read(normals, NORMALS)? else { continue };
        for node in geometry.children.iter_mut().filter(|node| node.is(kind.layer)) {
            let Some(layer) = Layer::read(Some(node), kind)? else { continue };
            let elements = match (layer.domain, normals.domain) {
                (Domain::Vertex, Domain::Vertex) => &vertex_elements(target),
                (Domain::Corner, _) => &target.corners,
                _ => continue,
            };
            layer.update(node, kind, elements, |at, tangent| {
                let normal = unit(normals.value(elements[at])?);
                let leans = Point::from(tangent).dot(&Point::from(normal)).abs() > LEAN;
                across(tangent, normal).filter(|_| leans).map(|new| (at, new))
            });
        }
    }
    Ok(())
}
