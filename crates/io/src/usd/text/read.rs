//! Reads the prims, properties and metadata of USD text.

use std::sync::Arc;

use bstr::ByteSlice;

use super::{
    metadata::{SPECIAL, known},
    scanner::Scanner,
};
use crate::{
    error::Fault,
    text,
    usd::{
        layer::{Kind, Layer, ROOT, SPECIFIERS, Spec},
        numbers::Numbers,
        value::{LIST_EDITS, Value, code, type_of},
    },
};

/// More than any program writes, and few enough to search one by one.
const MOST_FIELDS: usize = 1000;

pub(in crate::usd) fn read(bytes: &[u8]) -> Result<Layer, Fault> {
    let (mut scanner, mut layer) = (Scanner::new(bytes, text::start(bytes)), Layer::new());
    if !scanner.rest().starts_with(b"#usda ") {
        return Err(Fault("this is no USD file: it starts with neither \"#usda\" nor \"PXR-USDC\"".into()));
    }
    scanner.metadata(&mut layer.specs[ROOT])?;
    while scanner.peek().is_some() {
        scanner.statement(&mut layer, ROOT)?;
    }
    Ok(Layer { asset_spans: scanner.asset_spans, ..layer })
}

impl Scanner<'_> {
    fn statement(&mut self, layer: &mut Layer, owner: usize) -> Result<(), Fault> {
        if let Some(specifier) = self.keyword(&SPECIFIERS) {
            let type_name = if self.is_at_string() { None } else { Some(self.name()?) };
            let name = self.string()?;
            if name.is_empty() || name.starts_with(['.', '{']) || layer.specs[owner].child(&name).is_some() {
                return Err(self.fault(format!("{name:?} cannot be the name of another prim here")));
            }
            let prim = layer.add(owner, Kind::Prim, &name);
            layer.specs[prim].set("specifier", Value::whole(code::SPECIFIER, specifier as u8));
            type_name.map(|name| layer.specs[prim].set("typeName", Value::token(name)));
            self.anchor.push(name);
            return self.body(layer, prim).map(|()| _ = self.anchor.pop());
        }
        let edit = self.keyword(&LIST_EDITS).unwrap_or(0);
        if let Some(which) = (edit > 0).then(|| self.keyword(&["nameChildren", "rootPrims", "properties"])).flatten() {
            self.expect(b'=')?;
            let words = Arc::new(self.items(code::TOKEN_LIST)?.into_iter().map(|item| item.word).collect());
            let order = Value::Words { code: code::TOKEN_VECTOR, is_array: false, words };
            layer.specs[owner].set(if which == 2 { "propertyOrder" } else { "primOrder" }, order);
            Ok(())
        } else if owner == ROOT {
            Err(self.expected("a prim"))
        } else if self.keyword(&["variantSet"]).is_some() {
            let set = self.string()?;
            self.expect(b'=')?;
            self.within(*b"{}", |scanner| {
                let variant = layer.add(owner, Kind::Variant, &format!("{{{set}={}}}", scanner.string()?));
                scanner.body(layer, variant)
            })
        } else {
            self.property(layer, owner, edit)
        }
    }

    fn body(&mut self, layer: &mut Layer, prim: usize) -> Result<(), Fault> {
        self.metadata(&mut layer.specs[prim])?;
        self.peek();
        let start = self.at + 1;
        self.within(*b"{}", |scanner| scanner.statement(layer, prim))?;
        layer.specs[prim].body = start..self.at - 1;
        Ok(())
    }

    fn property(&mut self, layer: &mut Layer, prim: usize, edit: usize) -> Result<(), Fault> {
        let is_custom = self.keyword(&["custom"]).is_some();
        let variability = self.keyword(&["varying", "uniform", "config"]);
        let type_name = self.type_name()?;
        let kind = if type_name == "rel" { Kind::Relationship } else { Kind::Attribute };
        let property = layer.add(prim, kind, &format!(".{}", self.name()?));
        let (spec, type_code) = (&mut layer.specs[property], type_of(&type_name));
        if spec.kind != kind || spec.word("typeName").is_some_and(|earlier| earlier != type_name) {
            return Err(self.fault(format!("{:?} is declared with two types", spec.name())));
        }
        if is_custom || spec.fields.is_empty() {
            let is_uniform = variability.map_or(kind == Kind::Relationship, |keyword| keyword > 0);
            spec.set("custom", Value::whole(code::BOOL, is_custom.into()));
            spec.set("variability", Value::whole(code::VARIABILITY, is_uniform.into()));
        }
        if kind == Kind::Attribute {
            spec.set("typeName", Value::token(&type_name));
        }
        let part = if self.eat(b'.') { self.name()? } else { "" };
        if self.eat(b'=') {
            self.peek();
            let start = self.at;
            let mut paths = || Ok::<_, Fault>(Value::list(code::PATH_LIST, edit, self.items(code::PATH_LIST)?));
            let (field, value) = match (kind, part) {
                (Kind::Relationship, "") => ("targetPaths", paths()?),
                (Kind::Attribute, "connect") => ("connectionPaths", paths()?),
                (Kind::Attribute, "") => ("default", self.value(type_code)?),
                (Kind::Attribute, "timeSamples") => ("timeSamples", self.samples(type_code)?),
                (Kind::Attribute, "spline") => ("spline", self.value(None)?),
                _ => return Err(self.fault(format!("a property has no part named {part:?}"))),
            };
            spec.set_at(field, value, start..self.at);
        }
        self.metadata(spec)
    }

    fn metadata(&mut self, spec: &mut Spec) -> Result<(), Fault> {
        if self.peek() == Some(b'(') { self.within(*b"()", |scanner| scanner.metadatum(spec)) } else { Ok(()) }
    }

    fn metadatum(&mut self, spec: &mut Spec) -> Result<(), Fault> {
        if self.is_at_string() {
            return self.string().map(|comment| _ = spec.set("comment", Value::single(code::STRING, &comment)));
        }
        let (edit, keyword) = (self.keyword(&LIST_EDITS).unwrap_or(0), self.name()?);
        if spec.fields.len() > MOST_FIELDS || ["default", "timeSamples"].contains(&keyword) {
            return Err(self.fault(format!("{keyword:?} cannot be among the metadata")));
        }
        self.expect(b'=')?;
        let Some(known) = known().find(|known| known.keyword == keyword) else {
            return self.other_metadatum(spec, keyword, edit);
        };
        let start = self.at + self.rest().len() - self.rest().trim_ascii_start().len();
        let value = match known.code {
            code @ (code::TOKEN_LIST..=code::INT64_LIST | code::PAYLOAD_LIST) => {
                Value::list(code, edit, self.items(code)?)
            }
            code => self.value(Some((code, known.is_array)))?,
        };
        spec.set_at(known.field, value, start..self.at);
        Ok(())
    }

    fn other_metadatum(&mut self, spec: &mut Spec, keyword: &str, edit: usize) -> Result<(), Fault> {
        let (first, start) = (self.peek(), self.at);
        let value = if keyword == "subLayers" {
            let (items, offsets) = (self.items(code::PAYLOAD_LIST)?, Numbers::empty(code::OFFSET_VECTOR, false));
            let timings = items.iter().flat_map(|item| item.timing.unwrap_or([0.0, 1.0]));
            spec.set("subLayerOffsets", Value::Numbers(offsets.expect("they are numbers").of(timings)));
            let words = Arc::new(items.into_iter().map(|item| item.word).collect());
            Value::Words { code: code::STRING_VECTOR, is_array: false, words }
        } else if edit > 0 || SPECIAL.contains(&keyword) {
            self.value(None)?
        } else if first == Some(b'{') {
            Value::Unregistered(Box::new(Value::Dictionary(Arc::new(self.dictionary()?))))
        } else {
            self.skip_value()?;
            Value::Unregistered(Box::new(Value::single(code::STRING, &self.text[start..self.at].to_str_lossy())))
        };
        spec.set(keyword, value);
        Ok(())
    }
}
