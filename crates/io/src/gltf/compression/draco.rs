//! Draco packs a primitive's arrays into one stream. One that did not change is kept.

use std::collections::{BTreeMap, hash_map::Entry};

use foldhash::{HashMap, HashSet};
use scanmend_geometry::Components;
use serde_json::{Value, json};
use xxhash_rust::xxh3::Xxh3;

use super::{
    DRACO, draco_codec,
    draco_stream::{Stream, packed},
    precision, primitives,
    seams::{self, Sheet},
};
use crate::{
    error::Fault,
    gltf::{
        accessor::{Array, Store, Target},
        asset::{Asset, item, items, list, whole},
        nodes::placed_meshes,
        scene::{POINTS, Primitive, TRIANGLES, attributes_of, indices, mode},
    },
    vector::key,
};

pub(super) struct Draco {
    /// By the view that holds each.
    streams: HashMap<usize, Stream>,
    /// The later views hold what was unpacked.
    views: usize,
    /// For each of the earlier ones, a number that streams share if they meet.
    components: Vec<u32>,
}

fn stream_of(primitive: &Value) -> Option<usize> {
    whole(&primitive["extensions"][DRACO]["bufferView"])
}

/// Equal for primitives that can share a stream.
fn identity(primitive: &Value) -> String {
    format!("{}{}{}", primitive["extensions"][DRACO], primitive["attributes"], primitive["indices"])
}

fn fingerprint(asset: &Asset, primitive: &Value) -> u64 {
    let mut hash = Xxh3::new();
    for accessor in packed(primitive).map(|it| it.2).chain([&primitive["indices"]]) {
        let view = whole(&item(&asset.json["accessors"], accessor)["bufferView"]);
        hash.update(view.and_then(|view| asset.views.get(view)).map_or(&[], Vec::as_slice));
    }
    hash.digest()
}

fn within((mesh, number): Primitive) -> impl Fn(Fault) -> Fault {
    move |Fault(cause)| Fault(format!("mesh {mesh}, primitive {number}: {cause}"))
}

impl Draco {
    /// Gives the accessors of each packed primitive their values. It keeps its extension, as a mark.
    pub fn unpack(asset: &mut Asset) -> Result<Self, Fault> {
        let (json, mut seen) = (asset.json.clone(), HashSet::default());
        let distinct = primitives(&json).filter(|(_, it)| seen.insert(identity(it)));
        let used = distinct.flat_map(|(_, it)| attributes_of(it).map(|it| it.2).chain([&it["indices"]]));
        let mut draco = Self { streams: HashMap::default(), views: asset.views.len(), components: Vec::new() };
        let (mut store, mut done) = (Store::new(std::mem::take(asset), used), HashMap::<_, Value>::default());
        for (place, primitive) in primitives(&json).filter(|(_, it)| !it["extensions"][DRACO].is_null()) {
            if let Entry::Vacant(entry) = done.entry(identity(primitive)) {
                entry.insert(draco.decode(&mut store, &json, primitive).map_err(within(place))?);
            }
            take_arrays(&mut store.asset.json["meshes"][place.0]["primitives"][place.1], &done[&identity(primitive)]);
        }
        *asset = store.asset;
        draco.close_seams(asset)?;
        for (view, primitive) in primitives(&asset.json).filter_map(|(_, it)| Some((stream_of(it)?, it))) {
            draco.streams.entry(view).and_modify(|stream| stream.fingerprint = fingerprint(asset, primitive));
        }
        Ok(draco)
    }

    /// Among the streams that are drawn in the same place. Those that meet become one component.
    fn close_seams(&mut self, asset: &mut Asset) -> Result<(), Fault> {
        let (json, mut frames, mut seen) = (asset.json.clone(), BTreeMap::<_, Vec<_>>::new(), HashSet::default());
        for (_, mesh, placing) in placed_meshes(asset)? {
            let frame =
                [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].map(|it| key(placing.position(it)));
            for primitive in list(&json["meshes"][mesh]["primitives"]).iter().filter(|it| mode(it) == TRIANGLES) {
                let view = stream_of(primitive).filter(|&view| self.streams.contains_key(&view) && seen.insert(view));
                frames.entry(frame).or_default().extend(view.map(|view| (self.streams[&view].step(), view, primitive)));
            }
        }
        let positions = frames.values().flatten().map(|it| &it.2["attributes"]["POSITION"]);
        let (mut store, mut links) = (Store::new(std::mem::take(asset), positions), Vec::new());
        for frame in frames.values_mut().filter(|frame| frame.len() > 1) {
            frame.sort_by(|a, b| a.0.total_cmp(&b.0));
            let (mut members, mut sheets) = (Vec::new(), Vec::new());
            for &(step, view, primitive) in frame.iter() {
                let accessor = &primitive["attributes"]["POSITION"];
                let positions = store.asset.array(accessor).ok().filter(|it| it.width == 3 && it.scalar.is_float());
                let Some(positions) = positions else { continue };
                sheets.push(Sheet { indices: indices(&store.asset, primitive, positions.len())?, positions, step });
                members.push((view as u32, accessor));
            }
            links.extend(seams::close(&mut sheets).into_iter().map(|pair| pair.map(|sheet| members[sheet].0)));
            for (sheet, (_, accessor)) in sheets.iter().zip(members) {
                store.put(accessor, &sheet.positions, Target::Vertices, true);
            }
        }
        links.sort_unstable();
        (*asset, self.components) = (store.asset, Components::of_links(self.views, links).labels);
        Ok(())
    }

    /// Returns the primitive with its new accessors.
    fn decode(&mut self, store: &mut Store, json: &Value, primitive: &Value) -> Result<Value, Fault> {
        let view = stream_of(primitive).filter(|&view| view < self.views && primitive["attributes"].is_object());
        let view = view.ok_or_else(|| Fault("its Draco data is missing".into()))?;
        let count = |accessor: &Value| whole(&item(&json["accessors"], accessor)["count"]).unwrap_or(0);
        let declared = count(&primitive["attributes"]["POSITION"]).max(count(&primitive["indices"]) / 3);
        let mesh = draco_codec::decode(&store.asset.views[view], declared)?;
        let (mut new, mut stream) = (primitive.clone(), Stream::default());
        for (name, id, accessor) in packed(primitive) {
            let like = Array::like(item(&json["accessors"], accessor)).filter(|like| like.width <= 4);
            let array = like.zip(whole(id)).and_then(|(like, id)| draco_codec::array(&mesh, id, like));
            let array = array.ok_or_else(|| Fault(format!("its Draco data has no {name:?} that fits the accessor")))?;
            stream.observe(name, &array);
            new["attributes"][name] = store.put(accessor, &array, Target::Vertices, name == "POSITION");
        }
        if mesh.num_faces() > 0 {
            let faces: Vec<[u32; 3]> = mesh.faces().iter().map(|face| face.map(|point| point.0)).collect();
            drop(mesh);
            let indices = Array::indices(faces.as_flattened());
            new["indices"] = store.put(&primitive["indices"], &indices, Target::Indices, false);
            new["mode"] = TRIANGLES.into();
        } else {
            (new["indices"], new["mode"]) = (Value::Null, POINTS.into());
        }
        self.streams.insert(view, stream);
        Ok(new)
    }

    pub fn pack(&self, asset: &mut Asset) -> Result<(), Fault> {
        let json = asset.json.clone();
        let marked: Vec<_> =
            primitives(&json).filter_map(|(place, it)| Some((place, it, self.streams.get(&stream_of(it)?)?))).collect();
        // Streams that meet are packed again together and with one step, so that they still do.
        let component = |primitive: &Value| stream_of(primitive).map(|view| self.components[view]);
        let changed =
            marked.iter().filter(|(_, primitive, stream)| fingerprint(asset, primitive) != stream.fingerprint);
        let mut limits: HashMap<_, _> = changed.map(|it| (component(it.1), (f64::INFINITY, 0.0))).collect();
        for (_, primitive, stream) in &marked {
            limits.entry(component(primitive)).and_modify(|(finest, coarsest)| {
                *finest = stream.stored.get("POSITION").map_or(0.0, |old| old.1).min(*finest);
                let new = asset.array(&primitive["attributes"]["POSITION"]);
                *coarsest = new.map_or(0.0, |new| precision::coarsest(&new)).max(*coarsest);
            });
        }
        let steps: HashMap<_, _> = limits.into_iter().map(|(key, it)| (key, precision::step(it.0, it.1))).collect();
        let mut encoded = HashMap::default();
        for &(place, primitive, stream) in &marked {
            if let Some(&step) =
                steps.get(&component(primitive)).filter(|_| !encoded.contains_key(&identity(primitive)))
            {
                encoded.insert(identity(primitive), stream.encode(asset, primitive, step).map_err(within(place))?);
            }
        }
        let unchanged = marked.iter().filter(|it| !encoded.contains_key(&identity(it.1)));
        let mut taken_views: HashSet<_> = unchanged.filter_map(|it| stream_of(it.1)).collect();
        let (mut done, mut taken) = (HashMap::<_, Value>::default(), HashSet::default());
        for &(place, primitive, _) in &marked {
            let new = done.entry(identity(primitive)).or_insert_with(|| {
                let (mut new, encoded) = (primitive.clone(), encoded.remove(&identity(primitive)));
                // An accessor then only describes what is in the stream.
                let mut emptied = |asset: &mut Asset, index: &Value, count: Option<usize>| {
                    let mut accessor = item(&json["accessors"], index).as_object().cloned().unwrap_or_default();
                    accessor.retain(|key, _| key != "bufferView" && key != "byteOffset");
                    accessor.extend(count.map(|count| ("count".into(), count.into())));
                    match whole(index).filter(|&index| taken.insert(index)) {
                        Some(index) => (asset.json["accessors"][index] = accessor.into(), index).1,
                        None => asset.push("accessors", accessor.into()),
                    }
                };
                let points = encoded.as_ref().map(|encoded| encoded.1);
                for (id, (name, _, accessor)) in packed(primitive).enumerate() {
                    let index = emptied(asset, accessor, points);
                    new["attributes"][name] = index.into();
                    if let Some(&step) = steps.get(&component(primitive)) {
                        new["extensions"][DRACO]["attributes"][name] = id.into();
                        super::round_bounds(
                            &mut asset.json["accessors"][index],
                            if name == "POSITION" { step } else { 0.0 },
                        );
                    }
                }
                if mode(primitive) != POINTS && !primitive["indices"].is_null() {
                    let index = emptied(asset, &primitive["indices"], None);
                    if points.is_some_and(|points| points >= u16::MAX.into()) {
                        asset.json["accessors"][index]["componentType"] = 5125.into();
                    }
                    new["indices"] = index.into();
                }
                if let Some((bytes, _)) = encoded {
                    let view = stream_of(primitive).filter(|&view| taken_views.insert(view));
                    let view = view.unwrap_or_else(|| asset.push_view(Vec::new()));
                    (asset.views[view], new["extensions"][DRACO]["bufferView"]) = (bytes, json!(view));
                }
                new
            });
            take_arrays(&mut asset.json["meshes"][place.0]["primitives"][place.1], new);
        }
        self.streams.keys().filter(|view| !taken_views.contains(view)).for_each(|&view| asset.views[view] = vec![0; 4]);
        // A primitive that lost all of its faces leaves its accessors behind.
        let uses = primitives(&asset.json).flat_map(|(_, it)| attributes_of(it).map(|it| it.2).chain([&it["indices"]]));
        let used: HashSet<usize> = uses.filter_map(whole).collect();
        for (_, accessor) in items(&mut asset.json, "accessors").enumerate().filter(|(at, _)| !used.contains(at)) {
            if whole(&accessor["bufferView"]).is_some_and(|view| view >= self.views) {
                accessor.as_object_mut().map(|accessor| accessor.remove("bufferView"));
            }
        }
        super::drop_unused_views(asset, self.views);
        Ok(())
    }
}

/// Gives a primitive the arrays and the stream of another. Its material and the rest stay.
fn take_arrays(primitive: &mut Value, from: &Value) {
    primitive["extensions"][DRACO] = from["extensions"][DRACO].clone();
    ["attributes", "indices", "mode"].into_iter().for_each(|key| primitive[key] = from[key].clone());
    primitive.as_object_mut().into_iter().for_each(|all| all.retain(|_, value| !value.is_null()));
}
