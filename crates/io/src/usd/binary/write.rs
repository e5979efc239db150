//! Writes a layer's specs, and then the tables that list them.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::{
    HEADER_SIZE, Path, SIGNATURE, Tables, VARIANT_SET,
    cursor::{put_block, put_count, put_integers},
    pack::{Packer, intern},
};
use crate::{
    error::printable,
    usd::{
        layer::{Kind, Layer, ROOT, Spec},
        value::{Word, code},
    },
};

/// The version that USD itself writes, unless a value needs a later one.
const USUAL: u8 = 8;

struct Writer<'a> {
    layer: &'a Layer,
    left_out: &'a mut BTreeSet<String>,
    packer: Packer,
    /// The name and the mark of each.
    fields: Vec<(u32, u64)>,
    known_fields: HashMap<(u32, u64), u32>,
    sets: Vec<u32>,
    /// The path, the start of the fields in `sets`, and the kind of each.
    specs: Vec<[u32; 3]>,
}

/// Foreign values stay where they are in the `source` of the layer, and all else follows that.
/// `left_out` gains the names of the fields that only text can hold.
pub(in crate::usd) fn write(layer: &Layer, source: &[u8], left_out: &mut BTreeSet<String>) -> Vec<u8> {
    let packer = match layer.tables.as_deref().filter(|tables| tables.minor >= USUAL && source.len() > HEADER_SIZE) {
        Some(tables) => Packer::new(source.into(), tables.clone(), true),
        None => Packer::new(
            vec![0; HEADER_SIZE],
            Tables { minor: USUAL, tokens: vec![";-)".into()], ..Tables::default() },
            false,
        ),
    };
    let (fields, known_fields, sets, specs) = Default::default();
    let mut writer = Writer { layer, left_out, packer, fields, known_fields, sets, specs };
    let root = writer.packer.node(Path::Root);
    writer.spec(&layer.specs[ROOT], root);
    writer.finish(root)
}

impl Writer<'_> {
    fn spec(&mut self, spec: &Spec, path: u32) {
        let mut fields = Vec::new();
        for field in &spec.fields {
            match self.packer.value(&field.value) {
                Some(mark) => fields.push((&*field.name, mark)),
                None => _ = self.left_out.insert(printable(&*field.name)),
            }
        }
        let (mut properties, mut prims, mut sets) = (Vec::new(), Vec::new(), Vec::<Word>::new());
        let mut variants = HashMap::<&str, Vec<Word>>::default();
        for child in spec.children.iter().map(|&child| &self.layer.specs[child]) {
            match child.variant() {
                Some((set, name)) => {
                    sets.extend((!variants.contains_key(set)).then(|| set.into()));
                    variants.entry(set).or_default().push(name.into());
                }
                None if child.kind == Kind::Prim => prims.push(child.element.clone()),
                None => properties.push(child.name().into()),
            }
            let own = self.packer.child(path, &child.element);
            self.spec(child, own);
        }
        for set in &sets {
            let own = self.packer.child(path, &format!("{{{set}=}}"));
            let names = self.packer.words(code::TOKEN_VECTOR, false, &variants[&**set]);
            self.list(own, VARIANT_SET, &[("variantChildren", names)]);
        }
        for (field, names) in [("primChildren", prims), ("properties", properties), ("variantSetChildren", sets)] {
            fields.extend((!names.is_empty()).then(|| (field, self.packer.words(code::TOKEN_VECTOR, false, &names))));
        }
        self.list(path, spec.kind as u32, &fields);
    }

    fn list(&mut self, path: u32, kind: u32, fields: &[(&str, u64)]) {
        self.specs.push([path, self.sets.len() as u32, kind]);
        for &(name, mark) in fields {
            self.sets.push(intern(&mut self.known_fields, &mut self.fields, (self.packer.token(name), mark)));
        }
        self.sets.push(u32::MAX);
    }

    fn finish(self, root: u32) -> Vec<u8> {
        let (Packer { mut file, tables, .. }, mut contents) = (self.packer, Vec::new());
        let mut section = |name: &str, count: usize, put: &dyn Fn(&mut Vec<u8>)| {
            let start = file.len();
            put_count(&mut file, count);
            put(&mut file);
            contents.extend(format!("{name:\0<16}").bytes());
            [start, file.len() - start].into_iter().for_each(|number| put_count(&mut contents, number));
        };
        let columns = |file: &mut Vec<u8>, rows: &[[u32; 3]]| {
            (0..3).for_each(|column| put_integers(file, rows.iter().map(|row| row[column])));
        };
        section("TOKENS", tables.tokens.len(), &|file| {
            let text = tables.tokens.join("\0") + "\0";
            put_count(file, text.len());
            put_block(file, text.as_bytes());
        });
        section("STRINGS", tables.strings.len(), &|file| {
            file.extend(tables.strings.iter().flat_map(|it| it.to_le_bytes()))
        });
        section("FIELDS", self.fields.len(), &|file| {
            put_integers(file, self.fields.iter().map(|field| field.0));
            put_block(file, &Vec::from_iter(self.fields.iter().flat_map(|field| field.1.to_le_bytes())));
        });
        section("FIELDSETS", self.sets.len(), &|file| put_integers(file, self.sets.iter().copied()));
        section("PATHS", tables.paths.len(), &|file| {
            let rows = path_rows(&tables.paths, root);
            put_count(file, rows.len());
            columns(file, &rows);
        });
        section("SPECS", self.specs.len(), &|file| columns(file, &self.specs));
        let header = [SIGNATURE, &[0, tables.minor, 0, 0, 0, 0, 0, 0], &(file.len() as u64).to_le_bytes()].concat();
        file[..header.len()].copy_from_slice(&header);
        put_count(&mut file, contents.len() / 32);
        file.extend(contents);
        file
    }
}

/// Each path's number, token and jump, depth first.
fn path_rows(paths: &[Path], root: u32) -> Vec<[u32; 3]> {
    let mut children = vec![Vec::new(); paths.len()];
    for (number, path) in (0u32..).zip(paths) {
        if let &Path::Child { parent, token } = path {
            children[parent as usize].push([number, token as u32]);
        }
    }
    // Siblings that are still to come, and the row of the one before them.
    let (mut rows, mut pending) = (Vec::<[u32; 3]>::new(), vec![(vec![[root, 0]].into_iter(), None::<usize>)]);
    while let Some((mut siblings, elder)) = pending.pop() {
        let Some([number, token]) = siblings.next() else { continue };
        let (own, at) = (std::mem::take(&mut children[number as usize]), rows.len());
        if let Some(elder) = elder {
            rows[elder][2] = if elder + 1 == at { 0 } else { (at - elder) as u32 };
        }
        rows.push([number, token, if own.is_empty() { -2 } else { -1i32 } as u32]);
        pending.extend([(siblings, Some(at)), (own.into_iter(), None)]);
    }
    rows
}
