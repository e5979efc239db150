//! The arrays that have an element for each of a shape's vertices, corners or faces.

use super::{
    layer::Kind,
    numbers::Numbers,
    scene::Instance,
    stage::{Prim, Stage},
    value::Value,
};
use crate::polygons::Polygons;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rate {
    Vertex,
    Corner,
    Face,
}

pub(super) struct Primvar<'a> {
    /// Without `primvars:`.
    pub name: &'a str,
    pub spec: usize,
    pub type_name: &'a str,
    pub rate: Rate,
    pub values: &'a Value,
    /// How many of the values make one element.
    pub size: usize,
    /// Their spec, and each one's element.
    pub indices: Option<(usize, Vec<u32>)>,
}

impl<'a> Primvar<'a> {
    /// The element of a vertex, corner or face, counted within its shape.
    #[inline]
    pub fn element(&self, at: usize) -> usize {
        self.indices.as_ref().map_or(at, |(_, indices)| indices[at] as usize)
    }

    /// The values, if each element is `width` numbers.
    pub fn numbers(&self, width: usize) -> Option<&'a Numbers> {
        self.values.numbers().filter(|numbers| numbers.width == width && self.size == 1)
    }

    /// The element of each of an instance's corners in the gathered `polygons`.
    pub fn corner_elements(&self, instance: &Instance, polygons: &Polygons) -> impl Iterator<Item = usize> {
        let (extent, first) = (&instance.extent, instance.corners.start);
        let corners = extent.faces.clone().flat_map(|face| polygons.span(face).map(move |corner| (face, corner)));
        corners.map(move |(face, corner)| {
            self.element(match self.rate {
                Rate::Vertex => polygons.corners[corner] as usize - extent.vertices.start,
                Rate::Corner => instance.turned(polygons, face, corner) - first,
                Rate::Face => face - extent.faces.start,
            })
        })
    }
}

impl<'a> Stage<'a> {
    /// `None` for what is no primvar, and goes with no vertices.
    pub fn interpolation(&self, prim: &Prim, name: &str) -> Option<&'a str> {
        let usual = match name {
            "normals" | "widths" | "velocities" | "accelerations" | "ids" => "vertex",
            _ if name.starts_with("primvars:") && !name.ends_with(":indices") => "constant",
            _ => return None,
        };
        Some(self.property(prim, name).find_map(|(_, spec)| spec.word("interpolation")).unwrap_or(usual))
    }

    /// Those whose lengths fit the instance. USD passes over the others too.
    pub fn primvars(&self, prim: &Prim, instance: &Instance) -> Vec<Primvar<'a>> {
        self.names(prim, Kind::Attribute).into_iter().filter_map(|name| self.primvar(prim, name, instance)).collect()
    }

    fn primvar(&self, prim: &Prim, name: &'a str, instance: &Instance) -> Option<Primvar<'a>> {
        let (rate, count) = match self.interpolation(prim, name)? {
            "vertex" | "varying" => (Rate::Vertex, instance.extent.vertices.len()),
            "faceVarying" => (Rate::Corner, instance.corners.len()),
            "uniform" => (Rate::Face, instance.extent.faces.len()),
            _ => return None,
        };
        let ((spec, values), indices) = (self.attribute(prim, name)?, self.indices(prim, &format!("{name}:indices")));
        let size = self.property(prim, name).find_map(|(_, spec)| spec.get("elementSize")?.number());
        let size = size.map_or(1, |size| size as usize).max(1);
        let elements = values.array_len().filter(|length| length % size == 0)? / size;
        let fits = indices.as_ref().map_or(elements == count, |(_, indices)| {
            indices.len() == count && indices.iter().all(|&index| (index as usize) < elements)
        });
        let (name, type_name) =
            (name.strip_prefix("primvars:").unwrap_or(name), self.layer.specs[spec].word("typeName"));
        let primvar = Primvar { name, spec, type_name: type_name.unwrap_or_default(), rate, values, size, indices };
        (fits && count > 0).then_some(primvar)
    }
}
