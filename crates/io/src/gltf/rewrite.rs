//! Copies a glTF file with the arrays replaced that changed.

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::{
    accessor::{Array, Store, Target},
    asset::{file_name, list},
    attributes::uv_name,
    compression::DRACO,
    images::relocate_images,
    painting::Painter,
    removal::remove_primitives,
    rows::{Kind, Painted, Row, Rows},
    scene::{Block, Layout, POINTS, Primitive, TRIANGLES, attributes_of, indices, mode},
};
use crate::{
    change::Change,
    colour::{to_linear, to_srgb},
    error::Fault,
    format::Format,
    layout::Source,
    normals,
    output::Output,
    scalar::Scalar,
    vector::{Vector, across, seen_from, single},
};

pub(super) fn rewrite(source: Source, layout: &Layout, change: &Change, output: &mut Output) -> Result<Vec<u8>, Fault> {
    let (old, changes_packing) = (&layout.asset, layout.asset.is_binary != (output.format == Format::Glb));
    let has_files = ["buffers", "images"]
        .iter()
        .flat_map(|key| list(&old.json[key]))
        .any(|it| it["uri"].as_str().and_then(file_name).is_some());
    if change.is_nothing() && !changes_packing && (output.is_in(source.folder) || !has_files) {
        return Ok(source.bytes.to_vec());
    }
    let on_vertices =
        layout.blocks.iter().flat_map(|block| attributes_of(old.primitive(block.users[0]))).map(|it| it.2);
    let indices = layout.blocks.iter().flat_map(|block| &block.users).map(|&user| &old.primitive(user)["indices"]);
    let normals = normals::follow_vertices(layout.normals()?, change);
    let mut rewrite = Rewrite {
        layout,
        change,
        store: Store::new(old.clone(), on_vertices.chain(indices)),
        normals,
        carried: HashMap::default(),
        roundings: vec![[0.0; 3]; change.positions.len()],
    };
    let mut painter = Painter::new(layout, change, source.folder, output)?;
    let rows = Rows::new(layout, change, painter.as_ref().map(|painter| &painter.painting.atlas));
    let reindexed: HashSet<Primitive> = rows.indices.iter().map(|entry| entry.0).collect();
    for (block, own) in layout.blocks.iter().zip(&rows.of_block).filter(|(_, own)| !own.is_empty()) {
        rewrite.block(block, own, &reindexed)?;
    }
    for (primitive, indices) in rows.indices.iter().filter(|(_, indices)| !indices.is_empty()) {
        rewrite.set_indices(*primitive, indices);
        rewrite.primitive(*primitive)["mode"] = TRIANGLES.into();
    }
    for painted in &rows.painted {
        rewrite.add_painted(painted, painter.as_mut().expect("it painted them"))?;
    }
    let stored = |at: usize| std::array::from_fn(|k| change.positions[at][k] + f64::from(rewrite.roundings[at][k]));
    output.notes.extend(change.movement().rounding_note("32-bit coordinates", stored));
    output.notes.extend(change.group().map(|_| "the new faces are in no group, as glTF has none within a mesh".into()));
    if !change.is_nothing() && layout.has_undrawn_meshes() {
        output
            .notes
            .push("meshes that the scene does not draw, such as coarser levels of detail, were passed over".into());
    }
    // Packing takes much memory, and can have that of the rest.
    let mut asset = { rewrite }.store.asset;
    remove_primitives(&mut asset, rows.indices.iter().filter(|(_, indices)| indices.is_empty()).map(|entry| entry.0));
    drop(rows);
    relocate_images(&mut asset, source.folder, changes_packing && output.format == Format::Glb, output);
    asset.write(output)
}

type Name<'a> = (Option<usize>, &'a str);

struct Rewrite<'a> {
    layout: &'a Layout,
    change: &'a Change<'a>,
    store: Store,
    normals: Option<Vec<Vector>>,
    /// For an attribute and its width, the values of all the result's vertices.
    carried: HashMap<(Name<'a>, usize), Vec<f64>>,
    /// From each of the result's positions to what the file holds.
    roundings: Vec<[f32; 3]>,
}

impl<'a> Rewrite<'a> {
    fn primitive(&mut self, (mesh, number): Primitive) -> &mut Value {
        &mut self.store.asset.json["meshes"][mesh]["primitives"][number]
    }

    fn set_indices(&mut self, primitive: Primitive, indices: &[u32]) {
        let old = self.primitive(primitive)["indices"].take();
        self.primitive(primitive)["indices"] = self.store.put(&old, &Array::indices(indices), Target::Indices, false);
    }

    fn block(&mut self, block: &Block, rows: &[Row], reindexed: &HashSet<Primitive>) -> Result<(), Fault> {
        let (asset, count) = (&self.layout.asset, self.layout.instances[block.instances[0]].vertices.len());
        let (primitive, is_resized) =
            (asset.primitive(block.users[0]), rows.len() != count || rows.iter().any(|row| row.kind != Kind::Old));
        let mut attributes: Vec<_> = attributes_of(primitive).collect();
        if self.change.normals.is_some() && primitive["attributes"]["NORMAL"].is_null() {
            attributes.push((None, "NORMAL", &Value::Null));
        }
        for (target, name, index) in attributes {
            if !is_resized && (target.is_some() || !["POSITION", "NORMAL", "TANGENT"].contains(&name)) {
                continue;
            }
            let old = if index.is_null() { Array::floats(vec![[0.0; 3]; count]) } else { asset.array(index)? };
            let (new, is_changed) = self.array((target, name), old, rows, primitive)?;
            if is_changed || is_resized {
                let index = self.store.put(index, &new, Target::Vertices, name == "POSITION");
                for &user in &block.users {
                    match target {
                        Some(target) => self.primitive(user)["targets"][target][name] = index.clone(),
                        None => self.primitive(user)["attributes"][name] = index.clone(),
                    }
                }
            }
        }
        for &user in block.users.iter().filter(|&user| is_resized && !reindexed.contains(user)) {
            let is_cloud = mode(asset.primitive(user)) == POINTS && self.change.polygons().is_empty();
            if is_cloud {
                let mut is_drawn = vec![false; count];
                indices(asset, asset.primitive(user), count)?.into_iter().for_each(|at| is_drawn[at as usize] = true);
                let drawn: Vec<u32> = (0..).zip(rows).filter(|(_, row)| is_drawn[row.like]).map(|(at, _)| at).collect();
                if (1..rows.len()).contains(&drawn.len()) {
                    self.set_indices(user, &drawn);
                    continue;
                }
                self.primitive(user).as_object_mut().map(|primitive| primitive.remove("indices"));
            } else if asset.primitive(user)["indices"].is_null() {
                self.set_indices(user, &(0..count.min(rows.len()) as u32).collect::<Vec<_>>());
            }
        }
        Ok(())
    }

    /// An attribute's values on `rows`, and whether any is not the old one.
    fn array(
        &mut self,
        (target, name): Name<'a>,
        old: Array,
        rows: &[Row],
        primitive: &Value,
    ) -> Result<(Array, bool), Fault> {
        let mut new = Array { values: Vec::with_capacity(rows.len() * old.width), ..old };
        rows.iter().for_each(|row| new.values.extend_from_slice(old.element(row.like)));
        drop(old);
        let is_changed = match (target, name) {
            (None, "POSITION") => self.place(rows, &mut new),
            (None, "NORMAL") => replace(&mut new, |row, old| self.local_normal(&rows[row], old)),
            (None, "TANGENT") => {
                let stored = primitive["attributes"].get("NORMAL").map(|it| self.layout.asset.array(it)).transpose()?;
                let stored = |row: &Row| stored.as_ref().map_or([0.0; 3], |all| all.first(row.like));
                replace(&mut new, |row, old| across(old, self.local_normal(&rows[row], stored(&rows[row]))?))
            }
            _ => self.mix((target, name), rows, &mut new).map(|()| true)?,
        };
        Ok((new, is_changed))
    }

    fn add_painted(
        &mut self,
        Painted { like, rows, uvs, indices }: &Painted,
        painter: &mut Painter,
    ) -> Result<(), Fault> {
        let asset = &self.layout.asset;
        let (old, mut new) = (asset.primitive(*like), asset.primitive(*like).clone());
        new.as_object_mut().map(|primitive| primitive.remove("extensions"));
        if let Some(mark) = old["extensions"].get(DRACO) {
            new["extensions"][DRACO] = mark.clone();
        }
        for (target, name, index) in attributes_of(old) {
            let array = match target.is_none() && name == uv_name(&asset.json, old) {
                true => Array::floats(uvs.clone()),
                false => self.array((target, name), asset.array(index)?, rows, old)?.0,
            };
            let index = self.store.put(&Value::Null, &array, Target::Vertices, name == "POSITION");
            match target {
                Some(target) => new["targets"][target][name] = index,
                None => new["attributes"][name] = index,
            }
        }
        new["indices"] = self.store.put(&Value::Null, &Array::indices(indices), Target::Indices, false);
        (new["mode"], new["material"]) =
            (TRIANGLES.into(), painter.material(&mut self.store.asset, &old["material"]).into());
        self.store.asset.json["meshes"][like.0]["primitives"]
            .as_array_mut()
            .into_iter()
            .for_each(|all| all.push(new.take()));
        Ok(())
    }

    /// A row's normal, if it is not the `stored` one.
    fn local_normal(&self, row: &Row, stored: Vector) -> Option<Vector> {
        let normal = self.normals.as_ref().filter(|_| row.kind != Kind::Spared)?[row.vertex];
        let placing = &self.layout.instances[row.instance].placing;
        (placing.normal(stored) != normal).then(|| placing.local_normal(normal)).filter(|&local| local != [0.0; 3])
    }

    fn place(&mut self, rows: &[Row], array: &mut Array) -> bool {
        let is_changed = replace(array, |row, _| {
            let Row { vertex, instance, kind, .. } = rows[row];
            let placing = &self.layout.instances[instance].placing;
            let local = (kind != Kind::Spared && (kind != Kind::Old || self.change.movement().moved(vertex)))
                .then(|| placing.local_position(self.change.positions[vertex]))?;
            self.roundings[vertex] =
                seen_from(placing.position(single(local)), self.change.positions[vertex]).map(|by| by as f32);
            Some(local)
        });
        if is_changed {
            // Whole numbers would put back the noise that was removed.
            (array.scalar, array.is_normalised) = (Scalar::F32, false);
        }
        is_changed
    }

    /// Gives new rows a mean, unless the values are labels or go with labels, as skin weights do.
    fn mix(&mut self, name: Name<'a>, rows: &[Row], array: &mut Array) -> Result<(), Fault> {
        let is_label = ["JOINTS", "WEIGHTS", "_FEATURE_ID", "_BATCHID"].iter().any(|label| name.1.starts_with(label))
            || name.1.starts_with('_') && !crate::attributes::is_smooth(name.1, &array.values);
        let (Some(remap), width) = (self.change.remap.filter(|_| !is_label), array.width) else { return Ok(()) };
        if !self.carried.contains_key(&(name, width)) {
            let all = self.layout.gather(name, [0.0; 4], |_, array, at| array.first(at))?.unwrap_or_default();
            let mut all: Vec<f64> = all.iter().flat_map(|element| &element[..width]).copied().collect();
            let recode = |values: &mut [f64], curve: fn(f64) -> f64| {
                let colours = values.chunks_exact_mut(width).filter(|_| name == (None, "COLOR_0"));
                colours.flat_map(|colour| colour.iter_mut().take(3)).for_each(|channel| *channel = curve(*channel));
            };
            recode(&mut all, to_srgb);
            let mut carried = remap.transfer_to_vertices(&all, width);
            recode(&mut carried, to_linear);
            self.carried.insert((name, width), carried);
        }
        let carried = &self.carried[&(name, width)];
        for (element, row) in array.values.chunks_exact_mut(width).zip(rows).filter(|(_, row)| row.kind == Kind::Mixed)
        {
            element.copy_from_slice(&carried[row.vertex * width..][..width]);
        }
        Ok(())
    }
}

/// Replaces the first three values of each element for which `new` has any, and says whether it had.
fn replace(array: &mut Array, mut new: impl FnMut(usize, Vector) -> Option<Vector>) -> bool {
    let mut is_changed = false;
    for (row, element) in array.values.chunks_exact_mut(array.width).enumerate() {
        if let Some(old) = element.first_chunk_mut()
            && let Some(new) = new(row, *old)
        {
            (*old, is_changed) = (new, true);
        }
    }
    is_changed
}
