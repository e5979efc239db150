//! Composes the opinions of one layer into prims: its references to itself, classes and variants.

use std::cell::Cell;

use foldhash::HashSet;

use super::{
    layer::{DEEPEST, Kind, Layer, ROOT, Spec, elements},
    numbers::Numbers,
    value::Value,
};
use crate::error::Fault;

/// References to references can multiply a few lines into any number of prims.
const MOST_OPINIONS: usize = 2_000_000;

/// The specs that speak of one place in the scene.
#[derive(Clone, Default)]
pub(super) struct Prim {
    /// Strongest first.
    pub opinions: Vec<usize>,
    /// Those in variants that are not chosen.
    pub dormant: Vec<usize>,
}

pub(super) struct Stage<'a> {
    pub layer: &'a Layer,
    /// Whether a prim was met that takes in another layer.
    pub is_incomplete: Cell<bool>,
    opinions: Cell<usize>,
}

impl<'a> Stage<'a> {
    pub fn new(layer: &'a Layer) -> Self {
        let has_sublayers = layer.specs[ROOT].get("subLayers").is_some_and(|layers| !layers.words().is_empty());
        Self { layer, is_incomplete: has_sublayers.into(), opinions: 0.into() }
    }

    pub fn root(&self) -> Prim {
        Prim { opinions: vec![ROOT], dormant: Vec::new() }
    }

    fn specs(&self, prim: &Prim) -> impl Iterator<Item = &'a Spec> {
        prim.opinions.iter().map(|&spec| &self.layer.specs[spec])
    }

    /// The names of a prim's children of one kind.
    pub fn names(&self, prim: &Prim, kind: Kind) -> Vec<&'a str> {
        let (mut seen, layer) = (HashSet::default(), self.layer);
        let children = prim.opinions.iter().rev().flat_map(|&spec| &layer.specs[spec].children);
        let of_kind = children.map(|&child| &layer.specs[child]).filter(|child| child.kind == kind);
        of_kind.map(Spec::name).filter(|name| seen.insert(*name)).collect()
    }

    pub fn child(&self, parent: &Prim, name: &str) -> Result<Prim, Fault> {
        let own = |&spec: &usize| self.layer.specs[spec].child(name);
        let mut prim = Prim { opinions: Vec::new(), dormant: parent.dormant.iter().filter_map(own).collect() };
        parent.opinions.iter().filter_map(own).try_for_each(|spec| self.take_in(&mut prim, spec, 0))?;
        Ok(prim)
    }

    /// The children of a type, with their names.
    pub fn children_of_type(&self, parent: &Prim, type_name: &str) -> Vec<(&'a str, Prim)> {
        let children =
            self.names(parent, Kind::Prim).into_iter().filter_map(|name| Some((name, self.child(parent, name).ok()?)));
        children.filter(|(_, child)| self.type_name(child) == type_name).collect()
    }

    /// The prim at a path, or the one with the property there.
    pub fn at(&self, path: &str) -> Result<Prim, Fault> {
        elements(path)
            .filter(|name| !name.starts_with(['.', '{']))
            .try_fold(self.root(), |prim, name| self.child(&prim, name))
    }

    /// Adds a spec, and then what it takes in, in USD's order of strength.
    fn take_in(&self, prim: &mut Prim, number: usize, depth: usize) -> Result<(), Fault> {
        self.opinions.set(self.opinions.get() + 1);
        if self.opinions.get() > MOST_OPINIONS || prim.opinions.len().max(depth) > DEEPEST {
            return Err(Fault("too large: its references give too many prims".into()));
        }
        if prim.opinions.contains(&number) {
            return Ok(());
        }
        prim.opinions.push(number);
        let spec = &self.layer.specs[number];
        for field in ["inheritPaths", "variantSetNames", "references", "payload", "specializes"] {
            for item in spec.get(field).into_iter().flat_map(Value::items) {
                let target = match (&*item.word, &*item.path) {
                    (set, _) if field == "variantSetNames" => self.variant(prim, set),
                    ("", "") => self.layer.specs[ROOT].word("defaultPrim").and_then(|name| self.layer.find(name)),
                    ("", path) => self.layer.find(path),
                    _ => {
                        self.is_incomplete.set(true);
                        None
                    }
                };
                target.map(|target| self.take_in(prim, target, depth + 1)).transpose()?;
            }
        }
        Ok(())
    }

    /// The chosen variant of a set. The others become dormant.
    fn variant(&self, prim: &mut Prim, set: &str) -> Option<usize> {
        let chosen = self.specs(prim).find_map(|spec| match spec.get("variantSelection")? {
            Value::Selections(choices) => choices.iter().find(|choice| &*choice.0 == set)?.1.word(),
            _ => None,
        });
        let variants = self.specs(prim).flat_map(|spec| &spec.children).filter_map(|&child| {
            self.layer.specs[child].variant().filter(|variant| variant.0 == set).map(|variant| (child, variant.1))
        });
        let (live, dormant): (Vec<_>, Vec<_>) = variants.partition(|variant| Some(variant.1) == chosen);
        prim.dormant.extend(dormant.iter().map(|variant| variant.0));
        live.iter().map(|variant| variant.0).find(|variant| !prim.opinions.contains(variant))
    }

    pub fn metadatum(&self, prim: &Prim, field: &str) -> Option<&'a Value> {
        self.specs(prim).find_map(|spec| spec.get(field))
    }

    pub fn type_name(&self, prim: &Prim) -> &'a str {
        self.specs(prim).filter_map(|spec| spec.word("typeName")).find(|name| !name.is_empty()).unwrap_or_default()
    }

    /// Whether it is active, and neither a class nor a bare override.
    pub fn is_defined(&self, prim: &Prim) -> bool {
        let specifiers = || self.specs(prim).filter_map(|spec| spec.get("specifier")?.number());
        let is_class = specifiers().next() == Some(2.0);
        let is_active = self.metadatum(prim, "active").and_then(Value::number) != Some(0.0);
        is_active && !is_class && specifiers().any(|specifier| specifier != 1.0)
    }

    /// The specs of a property, strongest first.
    pub fn property(&self, prim: &Prim, name: &str) -> impl Iterator<Item = (usize, &'a Spec)> {
        let (element, layer) = (format!(".{name}"), self.layer);
        self.specs(prim).filter_map(move |spec| spec.child(&element)).map(move |spec| (spec, &layer.specs[spec]))
    }

    /// An attribute's value, and the spec that gives it.
    pub fn attribute(&self, prim: &Prim, name: &str) -> Option<(usize, &'a Value)> {
        let strongest = self.property(prim, name).find_map(|(number, spec)| Some((number, spec.value()?)));
        strongest.filter(|(_, value)| !matches!(value, Value::Block))
    }

    pub fn word(&self, prim: &Prim, name: &str) -> Option<&'a str> {
        self.attribute(prim, name)?.1.word()
    }

    /// An attribute's numbers, if each element has `width` of them.
    pub fn numbers(&self, prim: &Prim, name: &str, width: usize) -> Option<(usize, &'a Numbers)> {
        let (spec, value) = self.attribute(prim, name)?;
        value.numbers().filter(|numbers| numbers.width == width).map(|numbers| (spec, numbers))
    }

    /// The same for an array of whole numbers. A negative one is larger than any index.
    pub fn indices(&self, prim: &Prim, name: &str) -> Option<(usize, Vec<u32>)> {
        let (spec, numbers) = self.numbers(prim, name, 1).filter(|(_, numbers)| numbers.is_array)?;
        Some((spec, numbers.all().map(|index| u32::try_from(index as i64).unwrap_or(u32::MAX)).collect()))
    }

    /// The paths that a relationship or a connection leads to.
    pub fn targets(&self, prim: &Prim, name: &str) -> Vec<&'a str> {
        let list =
            self.property(prim, name).find_map(|(_, spec)| spec.get("targetPaths").or(spec.get("connectionPaths")));
        list.into_iter().flat_map(Value::items).map(|item| &*item.path).collect()
    }
}
