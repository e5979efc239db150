//! Writes a layer as text, anew or over the text that it was read from.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use foldhash::HashMap;

use super::{
    metadata::{SPECIAL, known},
    print::{Printer, is_name, kind_of},
    scanner::Scanner,
};
use crate::{
    error::{Fault, printable},
    splice::{Edit, Splice},
    text::line_end,
    usd::{
        layer::{Field, Kind, Layer, ROOT, SPECIFIERS, Spec},
        numbers::Numbers,
        value::{Item, LIST_EDITS, Value, Word, code, type_of},
    },
};

/// Fields that the syntax holds, and no list of metadata.
#[rustfmt::skip]
const DECLARED: &[&str] = &[
    "specifier", "typeName", "custom", "variability", "default", "timeSamples", "targetPaths", "connectionPaths",
    "primOrder", "propertyOrder", "subLayerOffsets",
];

struct Writer<'a> {
    layer: &'a Layer,
    left_out: &'a mut BTreeSet<String>,
}

/// Adds to `left_out` the names of the fields that only a binary file can hold.
pub(in crate::usd) fn write(layer: &Layer, left_out: &mut BTreeSet<String>) -> Result<Vec<u8>, Fault> {
    let (mut printer, mut writer) = (Printer::default(), Writer { layer, left_out });
    writer.metadata(printer.put("#usda 1.0"), &layer.specs[ROOT], "\n(");
    writer.contents(&mut printer, &layer.specs[ROOT])?;
    printer.line();
    Ok(printer.text)
}

/// `source` with the values of `layer` that changed, the specs from `first_new` on, and files `renamed`.
pub(in crate::usd) fn rewrite(
    source: &[u8],
    layer: &Layer,
    first_new: usize,
    renamed: &HashMap<Word, Word>,
) -> Result<Vec<u8>, Fault> {
    let (mut edits, ending) = (Vec::<Edit>::new(), line_end(source));
    let indented = |at: usize| {
        let line = &source[source[..at].rfind_byteset("\n\r").map_or(0, |end| end + 1)..at];
        Printer { text: Vec::new(), depth: line.iter().take_while(|&&byte| byte == b' ').count() / 4 }
    };
    let finish = |printer: Printer| if ending == b"\n" { printer.text } else { printer.text.replace("\n", ending) };
    for spec in &layer.specs[..first_new] {
        for field in spec.fields.iter().filter(|field| field.is_changed) {
            let mut printer = indented(field.span.start);
            printer.value(&field.value);
            edits.push((field.span.clone(), finish(printer)));
        }
        let first_old = spec.children.iter().position(|&child| child < first_new).unwrap_or(0);
        for (place, &child) in spec.children.iter().enumerate().filter(|entry| *entry.1 >= first_new) {
            let at = if place < first_old { spec.body.start } else { spec.body.end };
            let (mut printer, mut writer) = (indented(spec.body.end), Writer { layer, left_out: &mut BTreeSet::new() });
            printer.block(["", ""], |printer| writer.child(printer, &layer.specs[child]))?;
            edits.push((at..at, finish(printer)));
        }
    }
    edits.sort_by_key(|edit| edit.0.start);
    let replaced = edits.len();
    for (span, name) in layer.asset_spans.iter().filter_map(|(span, name)| Some((span, renamed.get(name)?))) {
        let before = edits[..replaced].partition_point(|edit| edit.0.start <= span.start);
        if before == 0 || edits[before - 1].0.end <= span.start {
            let mut printer = Printer::default();
            printer.asset(name);
            edits.push((span.clone(), printer.text));
        }
    }
    let mut splice = Splice::new(source);
    splice.apply(edits);
    Ok(splice.finish())
}

/// Whether text of `value` can be read as the type `declared`.
fn fits(value: &Value, declared: Option<(u8, bool)>) -> bool {
    let form = |(code, is_array)| {
        let shape = Numbers::empty(code, is_array).map(|numbers| (numbers.width, numbers.is_matrix()));
        (is_array, shape, code == code::ASSET, code == code::DICTIONARY)
    };
    match value {
        Value::Block => true,
        Value::Samples(samples) => {
            samples.iter().all(|(_, value)| !matches!(value, Value::Samples(_)) && fits(value, declared))
        }
        _ => declared.is_some() && kind_of(value).map(form) == declared.map(form),
    }
}

/// Prints a statement for each edit of a list.
fn list(printer: &mut Printer, subject: &str, value: &Value) {
    let Value::List { code, edits } = value else { return };
    for (edit, items) in LIST_EDITS.iter().zip(edits.iter()).filter_map(|(edit, items)| Some((edit, items.as_ref()?))) {
        printer.line().put(format!("{edit} {subject} = ").trim_start()).items(*code, items);
    }
}

impl Writer<'_> {
    fn contents(&mut self, printer: &mut Printer, owner: &Spec) -> Result<(), Fault> {
        let prims = if owner.kind == Kind::Root { "rootPrims" } else { "nameChildren" };
        for (field, keyword) in [("primOrder", prims), ("propertyOrder", "properties")] {
            if let Some(order) = owner.get(field).filter(|order| !order.words().is_empty()) {
                printer.line().put(&format!("reorder {keyword} = ")).value(order);
            }
        }
        let children: Vec<&Spec> = owner.children.iter().map(|&child| &self.layer.specs[child]).collect();
        for run in children.chunk_by(|a, b| a.variant().zip(b.variant()).is_some_and(|(a, b)| a.0 == b.0)) {
            let Some((set, _)) = run[0].variant() else {
                self.child(printer, run[0])?;
                continue;
            };
            printer.line().put("variantSet ").string(set);
            printer.block([" = {", "}"], |printer| {
                run.iter().try_for_each(|variant| {
                    printer.line().string(variant.variant().unwrap_or_default().1);
                    self.metadata(printer, variant, " (");
                    printer.block([" {", "}"], |printer| self.contents(printer, variant))
                })
            })?;
        }
        Ok(())
    }

    /// A prim or a property.
    fn child(&mut self, printer: &mut Printer, spec: &Spec) -> Result<(), Fault> {
        let number = |field: &str| spec.get(field).and_then(Value::number).map(|number| number as usize);
        let type_name = if spec.kind == Kind::Relationship { "rel" } else { spec.word("typeName").unwrap_or_default() };
        let is_typed = match spec.kind {
            Kind::Prim => type_name.is_empty() || is_name(type_name),
            _ => is_name(type_name.strip_suffix("[]").unwrap_or(type_name)),
        };
        let values =
            ["default", "timeSamples"].map(|field| spec.get(field).filter(|it| !matches!(it, Value::Foreign(_))));
        if !is_name(spec.name()) || !is_typed || !values.iter().flatten().all(|value| fits(value, type_of(type_name))) {
            return Err(Fault(format!("{:?} has a name, a type or a value that text cannot hold", spec.name())));
        }
        if spec.kind == Kind::Prim {
            let specifier = SPECIFIERS[number("specifier").unwrap_or(1).min(2)];
            printer.put("\n").line().put(format!("{specifier} {type_name}").trim_end()).put(" ").string(spec.name());
            self.metadata(printer, spec, " (");
            return printer.line().block(["{", "}"], |printer| self.contents(printer, spec));
        }
        let is_uniform = spec.kind == Kind::Attribute && number("variability").is_some_and(|number| number > 0);
        let subject = format!("{}{type_name} {}", if is_uniform { "uniform " } else { "" }, spec.name());
        printer.line().put(if number("custom") == Some(1) { "custom " } else { "" }).put(&subject);
        if let Some(value) = values[0] {
            printer.put(" = ").value(value);
        }
        self.metadata(printer, spec, " (");
        if let Some(samples @ Value::Samples(_)) = values[1] {
            printer.line().put(&subject).put(".timeSamples = ").value(samples);
        }
        let (field, part) =
            if spec.kind == Kind::Attribute { ("connectionPaths", ".connect") } else { ("targetPaths", "") };
        if let Some(paths @ Value::List { code: code::PATH_LIST, .. }) = spec.get(field) {
            list(printer, &(subject + part), paths);
        }
        Ok(())
    }

    fn metadata(&mut self, printer: &mut Printer, spec: &Spec, opening: &str) {
        let mut inner = Printer { text: Vec::new(), depth: printer.depth + 1 };
        for field in &spec.fields {
            let is_foreign = matches!(field.value, Value::Foreign(_));
            if is_foreign || !DECLARED.contains(&&*field.name) && !metadatum(&mut inner, spec, field) {
                self.left_out.insert(printable(&*field.name));
            }
        }
        if !inner.text.is_empty() {
            printer.put(opening).text.extend(inner.text);
            printer.line().put(")");
        }
    }
}

/// Says whether it could be printed.
fn metadatum(printer: &mut Printer, spec: &Spec, Field { name, value, .. }: &Field) -> bool {
    let declared = known().find(|known| known.field == &**name);
    let is_taken = known().any(|known| known.keyword == &**name) || SPECIAL.contains(&&**name);
    let is_free = is_name(name) && !is_taken && !LIST_EDITS.contains(&&**name);
    match (declared, value) {
        (None, _) if &**name == "subLayers" => {
            let offsets = spec.get("subLayerOffsets").and_then(Value::numbers).filter(|offsets| offsets.width == 2);
            printer.line().joined(["subLayers = [", "]"], value.words().iter().enumerate(), |printer, (at, word)| {
                let timing = offsets.filter(|offsets| at < offsets.len()).map(|offsets| offsets.element(at));
                printer.reference(&Item {
                    word: word.clone(),
                    timing: timing.filter(|&it| it != [0.0, 1.0]),
                    ..Item::default()
                });
            });
        }
        (Some(declared), Value::List { code, .. }) if *code == declared.code => list(printer, declared.keyword, value),
        (Some(declared), _) => {
            let kind = match declared.code {
                code::SELECTIONS => (code::DICTIONARY, false),
                code::STRING_VECTOR => (code::STRING, true),
                code @ ..=code::DICTIONARY => (code, declared.is_array),
                _ => return false,
            };
            if kind_of(value).is_none() || !fits(value, Some(kind)) {
                return false;
            }
            let subject = if &**name == "comment" { String::new() } else { format!("{} = ", declared.keyword) };
            printer.line().put(&subject).value(value);
        }
        (None, Value::Unregistered(inner)) if is_free => match (&**inner, inner.word()) {
            (Value::Dictionary(_), _) => printer.line().put(name).put(" = ").value(inner),
            (_, Some(text)) if is_one_value(text) => _ = printer.line().put(name).put(" = ").put(text),
            _ => return false,
        },
        (None, _) if is_free && kind_of(value).is_some() => printer.line().put(name).put(" = ").value(value),
        _ => return false,
    }
    true
}

fn is_one_value(text: &str) -> bool {
    let mut scanner = Scanner::new(text.as_bytes(), 0);
    !text.starts_with('{') && scanner.skip_value().is_ok() && scanner.rest().is_empty()
}
