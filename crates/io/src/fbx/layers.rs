//! A mesh's layers: values for its vertices, corners, faces or edges, each stored directly or by index.

use foldhash::HashMap;

use super::{
    node::{Node, Property},
    read::Instance,
};
use crate::{
    attributes::{ABSENT, Attribute},
    error::Fault,
    mesh::Mesh,
};

pub(super) const MAPPING: &str = "MappingInformationType";
pub(super) const REFERENCE: &str = "ReferenceInformationType";

/// The records of a kind of layer whose values have `N` numbers.
#[derive(Clone, Copy)]
pub(super) struct Kind<const N: usize> {
    pub layer: &'static str,
    pub values: &'static str,
    pub index: &'static str,
}

pub(super) const NORMALS: Kind<3> = Kind { layer: "LayerElementNormal", values: "Normals", index: "NormalsIndex" };
pub(super) const UVS: Kind<2> = Kind { layer: "LayerElementUV", values: "UV", index: "UVIndex" };
pub(super) const COLOURS: Kind<4> = Kind { layer: "LayerElementColor", values: "Colors", index: "ColorIndex" };
pub(super) const MATERIALS: Kind<1> = Kind { layer: "LayerElementMaterial", values: "Materials", index: "" };
pub(super) const TANGENTS: [Kind<3>; 2] = [
    Kind { layer: "LayerElementTangent", values: "Tangents", index: "TangentsIndex" },
    Kind { layer: "LayerElementBinormal", values: "Binormals", index: "BinormalsIndex" },
];

/// What a layer has a value for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Domain {
    Vertex,
    Corner,
    Face,
    Edge,
    Whole,
}

impl Domain {
    pub fn of(layer: &Node) -> Option<Self> {
        Some(match layer.text(MAPPING) {
            b"ByVertice" | b"ByVertex" | b"ByControlPoint" => Self::Vertex,
            b"ByPolygonVertex" => Self::Corner,
            b"ByPolygon" => Self::Face,
            b"ByEdge" => Self::Edge,
            b"AllSame" => Self::Whole,
            _ => return None,
        })
    }
}

pub(super) fn is_indexed(layer: &Node) -> bool {
    layer.text(REFERENCE).starts_with(b"Index")
}

/// A corner, or a vertex alone, counted within its mesh and in the file's order.
#[derive(Clone, Copy, Default)]
pub(super) struct Element {
    pub vertex: usize,
    pub corner: usize,
    pub face: usize,
}

pub(super) struct Layer<const N: usize> {
    pub domain: Domain,
    pub values: Vec<[f64; N]>,
    index: Option<Vec<u32>>,
}

impl<const N: usize> Layer<N> {
    /// `None` if it is not there, or is mapped in a way that its kind never is.
    pub fn read(layer: Option<&Node>, kind: Kind<N>) -> Result<Option<Self>, Fault> {
        let Some((layer, domain)) = layer.zip(layer.and_then(Domain::of)).filter(|it| it.1 != Domain::Edge) else {
            return Ok(None);
        };
        let index = layer.child(kind.index).filter(|_| is_indexed(layer)).map(Node::values).transpose()?;
        let index = index.map(|all| all.into_iter().map(|at| if at < 0.0 { ABSENT } else { at as u32 }).collect());
        Ok(Some(Self { domain, values: layer.values_of(kind.values)?.as_chunks().0.to_vec(), index }))
    }

    /// Where its value is, if it has one. Exporters give unmapped corners an index out of range.
    #[inline]
    pub fn slot(&self, element: Element) -> Option<usize> {
        let at = match self.domain {
            Domain::Vertex => element.vertex,
            Domain::Corner => element.corner,
            Domain::Face => element.face,
            Domain::Edge | Domain::Whole => 0,
        };
        self.index
            .as_ref()
            .map_or(Some(at), |index| Some(*index.get(at)? as usize))
            .filter(|&at| at < self.values.len())
    }

    #[inline]
    pub fn value(&self, element: Element) -> Option<[f64; N]> {
        self.slot(element).map(|slot| self.values[slot])
    }

    /// The same values, with an index for each of these corners.
    pub fn by_corner(self, corners: &[Element]) -> Self {
        let index = corners.iter().map(|&corner| self.slot(corner).map_or(ABSENT, |slot| slot as u32)).collect();
        Self { domain: Domain::Corner, index: Some(index), ..self }
    }

    /// Gives `node`, which it was read from, a value for each of the `elements`: its vertices if it is
    /// mapped by those, and else its corners. `fresh` gives one that changed, with a number that equal ones share.
    pub fn update(
        mut self,
        node: &mut Node,
        kind: Kind<N>,
        elements: &[Element],
        mut fresh: impl FnMut(usize, [f64; N]) -> Option<(usize, [f64; N])>,
    ) {
        let is_direct = self.index.is_none()
            && matches!(self.domain, Domain::Vertex | Domain::Corner)
            && self.values.len() == elements.len();
        let (old_count, mut added, mut new, mut is_changed) =
            (self.values.len(), HashMap::default(), Vec::new(), false);
        let mut index = Vec::new();
        for (at, &element) in elements.iter().enumerate() {
            let slot = self.slot(element);
            let fresh = slot.and_then(|slot| Some((slot, fresh(at, self.values[slot])?)));
            is_changed |= fresh.is_some();
            match fresh {
                Some((_, (_, value))) if is_direct => self.values[at] = value,
                None if is_direct => {}
                Some((slot, (number, value))) => index.push(*added.entry(number).or_insert_with(|| {
                    new.push((slot, value));
                    (old_count + new.len() - 1) as u32
                })),
                None => index.push(slot.map_or(ABSENT, |slot| slot as u32)),
            }
        }
        if !is_changed {
            return;
        } else if is_direct {
            return node.set(Node::of_array(kind.values, b'd', self.values.into_flattened()));
        }
        let mut places = vec![ABSENT; old_count + new.len()];
        index.iter().filter(|&&slot| slot != ABSENT).for_each(|&slot| places[slot as usize] = 0);
        // The values that are in use, each with the old one that it is like.
        let mut kept = Vec::new();
        for (place, value) in places.iter_mut().zip(self.values.into_iter().enumerate().chain(new)) {
            if *place != ABSENT {
                *place = kept.len() as u32;
                kept.push(value);
            }
        }
        // A fourth number is stored apart, as `NormalsW`.
        if let Some(fourth) = node.child_mut(&format!("{}W", kind.values)) {
            let old = fourth.values().unwrap_or_default();
            fourth.set_values(kept.iter().map(|(like, _)| old.get(*like).copied().unwrap_or(1.0)));
        }
        let place = |&slot: &u32| places.get(slot as usize).map_or(-1.0, |&place| place.into());
        node.set(Node::of_array(kind.values, b'd', kept.iter().flat_map(|value| value.1)));
        node.set(Node::of_array(kind.index, b'i', index.iter().map(place)));
        node.set(Node::new(REFERENCE, [Property::text("IndexToDirect")]));
        if self.domain != Domain::Vertex {
            node.set(Node::new(MAPPING, [Property::text("ByPolygonVertex")]));
        }
    }
}

/// One layer of each instance, or none, as an attribute of the whole `mesh`: of its vertices, which
/// are `missing` where there is no value, or else of its corners.
pub(super) fn gather<const N: usize>(
    mesh: &Mesh,
    layers: &[(&Instance, Option<Layer<N>>)],
    missing: Option<[f64; N]>,
    placed: impl Fn(&Instance, [f64; N]) -> [f64; N],
) -> Attribute<[f64; N]> {
    let mut values = missing.map_or(Vec::new(), |missing| vec![missing; mesh.positions.len()]);
    let mut of_corner = missing.is_none().then(|| vec![ABSENT; mesh.polygons.corners.len()]);
    for (instance, layer) in layers.iter().filter_map(|(instance, layer)| Some((instance, layer.as_ref()?))) {
        let (vertices, faces) = (instance.extent.vertices.clone(), instance.extent.faces.clone());
        let Some(of_corner) = &mut of_corner else {
            for (vertex, value) in values[vertices].iter_mut().enumerate() {
                *value =
                    layer.value(Element { vertex, ..Element::default() }).map_or(*value, |it| placed(instance, it));
            }
            continue;
        };
        let (wound, mut corner) = (instance.wound(), 0);
        for (face, span) in faces.map(|face| mesh.polygons.span(face)).enumerate() {
            for at in span.clone().map(|at| wound(span.clone(), at)) {
                let vertex = mesh.polygons.corners[at] as usize - vertices.start;
                of_corner[at] =
                    layer.slot(Element { vertex, corner, face }).map_or(ABSENT, |it| (values.len() + it) as u32);
                corner += 1;
            }
        }
        values.extend(layer.values.iter().map(|&value| placed(instance, value)));
    }
    Attribute { values, of_corner }
}
