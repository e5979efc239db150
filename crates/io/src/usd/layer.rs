//! One USD file as a tree of specs: prims, their variants and their properties.

use std::{ops::Range, sync::Arc};

use foldhash::HashMap;

use super::{
    binary::Tables,
    value::{Item, Value, Word, code},
};

pub(super) const ROOT: usize = 0;
/// How deeply prims, dictionaries and references may lie within each other.
pub(super) const DEEPEST: usize = 128;
/// The keywords of a prim, by the number of its specifier.
pub(super) const SPECIFIERS: [&str; 3] = ["def", "over", "class"];

/// By the numbers that binary files give them.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Attribute = 1,
    Prim = 6,
    Root = 7,
    Relationship = 8,
    Variant = 10,
}

#[derive(Clone)]
pub(super) struct Field {
    pub name: Word,
    pub value: Value,
    /// Where the value stands in a text file.
    pub span: Range<usize>,
    pub is_changed: bool,
}

#[derive(Clone)]
pub(super) struct Spec {
    pub kind: Kind,
    /// The last element of its path: `prim`, `.property` or `{set=variant}`.
    pub element: Word,
    pub fields: Vec<Field>,
    pub children: Vec<usize>,
    /// What lies between the braces of a prim or variant in a text file.
    pub body: Range<usize>,
    parent: usize,
    by_element: HashMap<Word, usize>,
}

#[derive(Clone)]
pub(super) struct Layer {
    pub specs: Vec<Spec>,
    /// Where each name of a file stands in a text file.
    pub asset_spans: Vec<(Range<usize>, Word)>,
    /// Those of a binary file, if it has foreign values, which rest on them.
    pub tables: Option<Arc<Tables>>,
}

impl Spec {
    pub fn new(kind: Kind, element: Word) -> Self {
        Self {
            kind,
            element,
            fields: Vec::new(),
            children: Vec::new(),
            body: 0..0,
            parent: ROOT,
            by_element: HashMap::default(),
        }
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.fields.iter().find(|field| &*field.name == name).map(|field| &field.value)
    }

    pub fn word(&self, name: &str) -> Option<&str> {
        self.get(name)?.word()
    }

    pub fn child(&self, element: &str) -> Option<usize> {
        self.by_element.get(element).copied()
    }

    pub fn name(&self) -> &str {
        self.element.strip_prefix('.').unwrap_or(&self.element)
    }

    /// The set and the name of a variant.
    pub fn variant(&self) -> Option<(&str, &str)> {
        self.element.strip_prefix('{')?.strip_suffix('}')?.split_once('=')
    }

    /// Edits of a list add to those that it has.
    pub fn set_at(&mut self, name: &str, value: Value, span: Range<usize>) {
        let Some(field) = self.fields.iter_mut().find(|field| &*field.name == name) else {
            return self.fields.push(Field { name: name.into(), value, span, is_changed: false });
        };
        match (&mut field.value, value) {
            (Value::List { edits, .. }, Value::List { edits: more, .. }) => {
                let pairs = Arc::make_mut(edits).iter_mut().zip(more.iter()).filter(|(_, more)| more.is_some());
                pairs.for_each(|(own, more)| own.clone_from(more));
            }
            (own, value) => (*own, field.span) = (value, span),
        }
    }

    pub fn set(&mut self, name: &str, value: Value) -> &mut Self {
        self.set_at(name, value, 0..0);
        self
    }

    /// Replaces the value of a field, if it has that.
    pub fn change(&mut self, name: &str, value: Value) {
        if let Some(field) = self.fields.iter_mut().find(|field| &*field.name == name) {
            (field.value, field.is_changed) = (value, true);
        }
    }

    pub fn is_animated(&self) -> bool {
        matches!(self.get("timeSamples"), Some(Value::Samples(samples)) if samples.len() > 1)
    }

    /// An attribute's value, at its first time if it has several.
    pub fn value(&self) -> Option<&Value> {
        match self.get("timeSamples") {
            Some(Value::Samples(samples)) if !samples.is_empty() => Some(&samples[0].1),
            _ => self.get("default"),
        }
    }

    /// Replaces the value of an attribute that is not animated.
    pub fn replace(&mut self, value: Value) {
        for field in &mut self.fields {
            match (&*field.name, &mut field.value) {
                ("default", own) => *own = value.clone(),
                ("timeSamples", Value::Samples(samples)) => {
                    Arc::make_mut(samples).iter_mut().for_each(|sample| sample.1 = value.clone());
                }
                _ => continue,
            }
            field.is_changed = true;
        }
    }
}

impl Layer {
    pub fn new() -> Self {
        Self { specs: vec![Spec::new(Kind::Root, "".into())], asset_spans: Vec::new(), tables: None }
    }

    /// The child of that name, which is made if there is none.
    pub fn add(&mut self, parent: usize, kind: Kind, element: &str) -> usize {
        self.specs[parent].child(element).unwrap_or_else(|| {
            let (number, element) = (self.specs.len(), Word::from(element));
            self.specs[parent].children.push(number);
            self.specs[parent].by_element.insert(element.clone(), number);
            self.specs.push(Spec { parent, ..Spec::new(kind, element) });
            number
        })
    }

    /// A new prim, named as nearly like `wish` as is allowed and free.
    pub fn define(&mut self, parent: usize, type_name: &str, wish: &str) -> usize {
        let (stem, siblings) = (identifier(wish), &self.specs[parent]);
        let numbered = (siblings.children.len()..).map(|number| format!("{stem}_{number}"));
        let name = [stem.clone()].into_iter().chain(numbered).find(|name| siblings.child(name).is_none());
        let prim = self.add(parent, Kind::Prim, &name.expect("numbers do not run out"));
        self.specs[prim].set("specifier", Value::whole(code::SPECIFIER, 0)).set("typeName", Value::token(type_name));
        prim
    }

    /// A new attribute, declared as in text: `point3f[] points` or `uniform token info:id`.
    pub fn declare(&mut self, prim: usize, declaration: &str) -> &mut Spec {
        let plain = declaration.strip_prefix("uniform ");
        let (type_name, name) = plain.unwrap_or(declaration).split_once(' ').expect("the declaration is ours");
        let attribute = self.add(prim, Kind::Attribute, &format!(".{name}"));
        self.specs[attribute]
            .set("custom", Value::whole(code::BOOL, 0))
            .set("typeName", Value::token(type_name))
            .set("variability", Value::whole(code::VARIABILITY, plain.is_some().into()))
    }

    /// The same, with a value.
    pub fn assign(&mut self, prim: usize, declaration: &str, value: Value) -> &mut Spec {
        self.declare(prim, declaration).set("default", value)
    }

    /// The same, with its value from the attribute at `path`.
    pub fn connect(&mut self, prim: usize, declaration: &str, path: &str) {
        self.declare(prim, declaration).set("connectionPaths", path_list(path));
    }

    /// The path of a prim, as a relationship names it: without its variants.
    pub fn path_of(&self, spec: usize) -> String {
        let Spec { kind, element, parent, .. } = &self.specs[spec];
        match kind {
            Kind::Root => String::new(),
            Kind::Prim => format!("{}/{element}", self.path_of(*parent)),
            _ => self.path_of(*parent),
        }
    }

    /// The spec at an absolute path.
    pub fn find(&self, path: &str) -> Option<usize> {
        elements(path).try_fold(ROOT, |spec, element| self.specs[spec].child(element))
    }
}

pub(super) fn path_list(path: &str) -> Value {
    Value::list(code::PATH_LIST, 0, vec![Item { path: path.into(), ..Item::default() }])
}

/// `a`, `{b=c}`, `d` and `.e` of `/a{b=c}d.e`.
pub(super) fn elements(mut path: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        path = path.trim_start_matches('/');
        let end = match path.as_bytes().first()? {
            b'.' => None,
            b'{' => path.find('}').map(|brace| brace + 1),
            _ => path.find(['/', '.', '{']),
        };
        let element;
        (element, path) = path.split_at(end.unwrap_or(path.len()));
        Some(element)
    })
}

/// A name that every version of USD allows.
pub(super) fn identifier(wish: &str) -> String {
    let name = wish.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    if name.starts_with(|letter: char| !letter.is_ascii_digit()) { name } else { format!("_{name}") }
}
