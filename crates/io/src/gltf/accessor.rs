//! Reads and stores glTF's arrays of numbers.

use serde_json::{Value, json};

use super::asset::{Asset, item, list, whole};
use crate::{error::Fault, scalar::Scalar};

const COMPONENTS: [(usize, Scalar); 6] = [
    (5120, Scalar::I8),
    (5121, Scalar::U8),
    (5122, Scalar::I16),
    (5123, Scalar::U16),
    (5125, Scalar::U32),
    (5126, Scalar::F32),
];
const TYPES: [&str; 4] = ["SCALAR", "VEC2", "VEC3", "VEC4"];

/// What a buffer view is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Target {
    Vertices = 34962,
    Indices = 34963,
}

#[derive(Clone)]
pub(super) struct Array {
    /// `width` for each element; from 0 or -1 to 1 if it is normalised.
    pub values: Vec<f64>,
    pub width: usize,
    pub scalar: Scalar,
    pub is_normalised: bool,
}

impl Array {
    pub fn floats<const N: usize>(values: Vec<[f64; N]>) -> Self {
        Self { values: values.into_flattened(), width: N, scalar: Scalar::F32, is_normalised: false }
    }

    pub fn indices(indices: &[u32]) -> Self {
        // The highest value of a type is reserved.
        let scalar = if indices.iter().all(|&index| index < u16::MAX.into()) { Scalar::U16 } else { Scalar::U32 };
        Self { values: indices.iter().map(|&index| index.into()).collect(), width: 1, scalar, is_normalised: false }
    }

    /// An empty one of an accessor's type.
    pub fn like(accessor: &Value) -> Option<Self> {
        let is_normalised = accessor["normalized"] == true;
        Some(Self { values: Vec::new(), width: width(accessor)?, scalar: component(accessor)?, is_normalised })
    }

    pub fn len(&self) -> usize {
        self.values.len() / self.width
    }

    pub fn element(&self, index: usize) -> &[f64] {
        &self.values[index * self.width..][..self.width]
    }

    /// The first values of an element, and zeros if it has fewer.
    pub fn first<const N: usize>(&self, index: usize) -> [f64; N] {
        std::array::from_fn(|at| self.element(index).get(at).copied().unwrap_or(0.0))
    }

    /// The stored value that stands for 1.
    pub fn full(&self) -> f64 {
        if self.is_normalised && !self.scalar.is_float() { self.scalar.narrow(f64::INFINITY) } else { 1.0 }
    }

    /// The lowest and the highest value of each part, NaN aside.
    pub fn bounds(&self) -> [Vec<f64>; 2] {
        let (mut low, mut high) = (vec![f64::INFINITY; self.width], vec![f64::NEG_INFINITY; self.width]);
        for element in self.values.chunks_exact(self.width) {
            for ((low, high), &value) in low.iter_mut().zip(&mut high).zip(element) {
                (*low, *high) = (if value < *low { value } else { *low }, if value > *high { value } else { *high });
            }
        }
        low.iter_mut().zip(&mut high).filter(|(low, high)| low > high).for_each(|it| [*it.0, *it.1] = [f64::NAN; 2]);
        [low, high]
    }

    pub fn put(&self, view: &mut [u8], start: usize, stride: usize) {
        let (full, size) = (self.full(), self.scalar.size());
        for (index, element) in self.values.chunks_exact(self.width).enumerate() {
            for (part, value) in element.iter().enumerate() {
                self.scalar.set(view, start + index * stride + part * size, value * full);
            }
        }
    }
}

fn component(accessor: &Value) -> Option<Scalar> {
    COMPONENTS.iter().find(|entry| Some(entry.0) == whole(&accessor["componentType"])).map(|entry| entry.1)
}

fn width(accessor: &Value) -> Option<usize> {
    let vector = TYPES.iter().position(|&name| accessor["type"] == name).map(|place| place + 1);
    vector.or((accessor["type"] == "MAT4").then_some(16))
}

pub(super) fn element_size(accessor: &Value) -> Option<usize> {
    Some(width(accessor)? * component(accessor)?.size())
}

impl Asset {
    /// For each accessor, whether another reads any of its bytes.
    fn overlaps(&self) -> Vec<bool> {
        let accessors = list(&self.json["accessors"]);
        let span = |(number, accessor): (usize, &Value)| {
            let size = element_size(accessor)?;
            let (view, start, stride) = self.place(accessor, size)?;
            let end = start + whole(&accessor["count"])?.checked_sub(1)? * stride + size;
            Some((view, start..end, size, stride, number))
        };
        let mut spans: Vec<_> = accessors.iter().enumerate().filter_map(span).collect();
        spans.sort_by_key(|(view, bytes, ..)| (*view, bytes.start));
        let mut overlaps = vec![false; accessors.len()];
        for (place, (view, bytes, size, stride, number)) in spans.iter().enumerate() {
            let later = spans[place + 1..].iter().take_while(|other| other.0 == *view && other.1.start < bytes.end);
            for (_, other_bytes, other_size, _, other) in later {
                // Interleaved values lie in each other's gaps.
                let within = (other_bytes.start - bytes.start) % stride;
                if within < *size || within + other_size > *stride {
                    (overlaps[*number], overlaps[*other]) = (true, true);
                }
            }
        }
        overlaps
    }

    pub fn array(&self, index: &Value) -> Result<Array, Fault> {
        self.decode(item(&self.json["accessors"], index)).ok_or_else(|| unreadable(index))
    }

    /// The length and the width that [`Asset::array`] would give, or its error.
    pub fn shape(&self, index: &Value) -> Result<(usize, usize), Fault> {
        match self.dense(index) {
            Some(stored) => Ok((stored.count, stored.width)),
            None => self.array(index).map(|array| (array.len(), array.width)),
        }
    }

    /// Its values, if they are stored as indices are. They take half the memory that an array's would.
    pub fn unsigned(&self, index: &Value) -> Option<Vec<u32>> {
        let is_plain = item(&self.json["accessors"], index)["normalized"] != true;
        Some(self.dense(index).filter(|stored| is_plain && stored.scalar.is_unsigned())?.values(|value| value as u32))
    }

    fn dense(&self, index: &Value) -> Option<Stored<'_>> {
        let accessor = Some(item(&self.json["accessors"], index)).filter(|accessor| accessor["sparse"].is_null())?;
        self.stored(accessor, component(accessor)?, whole(&accessor["count"])?, width(accessor)?)
    }

    fn decode(&self, accessor: &Value) -> Option<Array> {
        let (scalar, count, sparse) = (component(accessor)?, whole(&accessor["count"])?, &accessor["sparse"]);
        let width = width(accessor)?;
        let mut values = match accessor["bufferView"].is_null() {
            // All zeros take no room, but belong to a mesh that does.
            true => (count <= self.views.iter().map(Vec::len).sum()).then(|| vec![0.0; count * width])?,
            false => self.numbers(accessor, scalar, count, width)?,
        };
        if !sparse.is_null() {
            let count = whole(&sparse["count"])?;
            let places = self.numbers(&sparse["indices"], component(&sparse["indices"])?, count, 1)?;
            for (place, element) in
                places.into_iter().zip(self.numbers(&sparse["values"], scalar, count, width)?.chunks(width))
            {
                values.chunks_exact_mut(width).nth(place as usize)?.copy_from_slice(element);
            }
        }
        let mut array = Array { values, width, scalar, is_normalised: accessor["normalized"] == true };
        let full = array.full();
        if full != 1.0 {
            array.values.iter_mut().for_each(|value| *value = (*value / full).max(-1.0));
        }
        Some(array)
    }

    /// The view, the first byte and the stride of something that has a `bufferView`.
    fn place(&self, user: &Value, element_size: usize) -> Option<(usize, usize, usize)> {
        let stride =
            whole(&item(&self.json["bufferViews"], &user["bufferView"])["byteStride"]).filter(|&stride| stride > 0);
        let stride = Some(stride.unwrap_or(element_size)).filter(|&stride| stride >= element_size)?;
        Some((whole(&user["bufferView"])?, whole(&user["byteOffset"]).unwrap_or(0), stride))
    }

    fn stored(&self, user: &Value, scalar: Scalar, count: usize, width: usize) -> Option<Stored<'_>> {
        let size = width * scalar.size();
        let (view, start, stride) = self.place(user, size)?;
        let data =
            self.views.get(view)?.get(start..)?.get(..count.checked_sub(1).map_or(0, |last| last * stride + size))?;
        Some(Stored { data, stride, scalar, count, width })
    }

    fn numbers(&self, user: &Value, scalar: Scalar, count: usize, width: usize) -> Option<Vec<f64>> {
        Some(self.stored(user, scalar, count, width)?.values(|value| value))
    }
}

fn unreadable(index: &Value) -> Fault {
    let number = whole(index).map_or("?".into(), |it| it.to_string());
    Fault(format!("accessor {number} is missing, of an unknown type, or reaches past its data"))
}

/// The bytes of `count` elements, from the first one's start to the last one's end.
struct Stored<'a> {
    data: &'a [u8],
    stride: usize,
    scalar: Scalar,
    count: usize,
    width: usize,
}

impl Stored<'_> {
    fn values<T>(&self, each: impl Fn(f64) -> T) -> Vec<T> {
        let (size, mut values) = (self.width * self.scalar.size(), Vec::with_capacity(self.count * self.width));
        match self.stride == size {
            true => self.scalar.get_all(self.data, &mut values, each),
            false => self.data.chunks(self.stride).for_each(|it| self.scalar.get_all(&it[..size], &mut values, &each)),
        }
        values
    }
}

/// Stores arrays in an asset, in the places of those that they replace where nothing else uses them.
pub(super) struct Store {
    pub asset: Asset,
    accessor_users: Vec<usize>,
    view_users: Vec<usize>,
    overlaps: Vec<bool>,
}

impl Store {
    /// `used` has an accessor's index once for each use that may be replaced on its own.
    pub fn new<'a>(asset: Asset, used: impl Iterator<Item = &'a Value>) -> Self {
        fn count<'a>(indices: impl Iterator<Item = &'a Value>, length: usize) -> Vec<usize> {
            let mut counts = vec![0; length];
            indices.filter_map(whole).filter(|&index| index < length).for_each(|index| counts[index] += 1);
            counts
        }
        let accessors = list(&asset.json["accessors"]);
        let parts = accessors.iter().flat_map(|it| [it, &it["sparse"]["indices"], &it["sparse"]["values"]]);
        let view_users =
            count(parts.chain(list(&asset.json["images"])).map(|user| &user["bufferView"]), asset.views.len());
        Self { accessor_users: count(used, accessors.len()), view_users, overlaps: asset.overlaps(), asset }
    }

    /// Returns the index of the accessor that takes the place of `old`, which may be null.
    pub fn put(&mut self, old: &Value, array: &Array, target: Target, has_bounds: bool) -> Value {
        let release = |users: &mut [usize], index: &Value| {
            whole(index).filter(|&index| {
                users.get_mut(index).is_some_and(|users| std::mem::replace(users, users.saturating_sub(1)) == 1)
            })
        };
        let index = release(&mut self.accessor_users, old).unwrap_or_else(|| self.asset.push("accessors", json!({})));
        let (mut accessor, size) = (self.asset.json["accessors"][index].take(), array.width * array.scalar.size());
        let is_alike = whole(&accessor["count"]) == Some(array.len())
            && component(&accessor) == Some(array.scalar)
            && accessor["type"] == TYPES[array.width - 1]
            && accessor["sparse"].is_null()
            && self.overlaps.get(index) != Some(&true);
        if let Some((view, start, stride)) = self.asset.place(&accessor, size).filter(|_| is_alike) {
            array.put(&mut self.asset.views[view], start, stride);
        } else {
            let stride = if target == Target::Vertices { size.next_multiple_of(4) } else { size };
            let view = release(&mut self.view_users, &accessor["bufferView"])
                .unwrap_or_else(|| self.asset.push_view(Vec::new()));
            self.asset.views[view] = vec![0; array.len() * stride];
            array.put(&mut self.asset.views[view], 0, stride);
            self.asset.json["bufferViews"][view] = match stride == size {
                true => json!({ "target": target as u32 }),
                false => json!({ "target": target as u32, "byteStride": stride }),
            };
            accessor
                .as_object_mut()
                .into_iter()
                .for_each(|all| all.retain(|key, _| !["byteOffset", "sparse", "normalized"].contains(&key.as_str())));
            accessor["componentType"] =
                COMPONENTS.iter().find(|entry| entry.1 == array.scalar).map(|entry| entry.0).into();
            (accessor["bufferView"], accessor["count"]) = (view.into(), array.len().into());
            accessor["type"] = TYPES[array.width - 1].into();
            if array.is_normalised {
                accessor["normalized"] = true.into();
            }
        }
        if has_bounds || !accessor["min"].is_null() {
            for (key, bound) in ["min", "max"].into_iter().zip(array.bounds()) {
                let stored = bound.iter().map(|extreme| array.scalar.nearest(extreme * array.full()));
                accessor[key] =
                    stored.map(|it| if array.scalar.is_float() { json!(it) } else { json!(it as i64) }).collect();
            }
        }
        self.asset.json["accessors"][index] = accessor;
        index.into()
    }
}
