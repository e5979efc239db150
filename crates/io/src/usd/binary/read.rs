//! Reads the tables of a binary layer, and builds its specs from them.

use std::sync::Arc;

use bstr::ByteSlice;
use foldhash::HashMap;

use super::{
    Path, SIGNATURE, Tables, VARIANT_SET,
    cursor::{Cursor, check_room, damaged},
    unpack::Unpacker,
};
use crate::{
    error::Fault,
    usd::{
        layer::{DEEPEST, Field, Kind, Layer, ROOT},
        value::{Value, Word},
    },
};

/// The first version with compressed tables, of 2017.
const OLDEST: u8 = 4;
const MOST_FIELDS: usize = 1000;
/// About what a spec takes in memory, with its fields.
const SPEC_BYTES: usize = 600;
/// Fields that list a spec's children, which a [`Layer`] holds as a tree.
const CHILDREN: [&str; 6] =
    ["properties", "primChildren", "variantSetChildren", "variantChildren", "targetChildren", "connectionChildren"];

/// A spec's kind, and the names and marks of its fields.
struct Listed<'a> {
    kind: u32,
    fields: &'a [u32],
}

struct Builder<'a> {
    unpacker: Unpacker<'a>,
    fields: Vec<(u32, u64)>,
    /// By their parent's path and their own last element.
    specs: HashMap<(u32, Word), (u32, Listed<'a>)>,
    layer: Layer,
}

/// The start of a table, and how many entries it has.
fn section<'a>(file: &'a [u8], name: &str) -> Result<(Cursor<'a>, usize), Fault> {
    let mut contents = Cursor { file, at: Cursor { file, at: 16 }.count()? };
    let count = contents.count()?;
    let is_named = |entry: &&[u8; 32]| entry.split_str("\0").next() == Some(name.as_bytes());
    let entry = contents.take(count, 32)?.as_chunks().0.iter().find(is_named);
    let entry = entry.ok_or_else(|| damaged(&format!("its table of {} is missing", name.to_lowercase())))?;
    let mut cursor = Cursor { file, at: Cursor { file: entry, at: 16 }.count()? };
    cursor.count().map(|count| (cursor, count))
}

/// All the words of a binary USD layer, among which are the names of its textures. `None` for another file.
pub fn usd_tokens(file: &[u8]) -> Option<Vec<Arc<str>>> {
    file.starts_with(SIGNATURE).then(|| section(file, "TOKENS").and_then(tokens).ok())?
}

pub(in crate::usd) fn read(file: &[u8]) -> Result<Layer, Fault> {
    let [major, minor, ..] = Cursor { file, at: SIGNATURE.len() }.bytes::<8>()?;
    if major > 0 || minor < OLDEST {
        return Err(Fault(format!(
            "version {major}.{minor} of binary USD is not supported; save it again with usdcat"
        )));
    }
    let section = |name| section(file, name);
    let (mut cursor, count) = section("STRINGS")?;
    let strings = cursor.indices(count)?.collect();
    let tables = Tables { minor, tokens: tokens(section("TOKENS")?)?, strings, paths: paths(section("PATHS")?)? };

    let (mut cursor, count) = section("FIELDS")?;
    let (names, size) = (cursor.compressed_indices(count)?, count.saturating_mul(8));
    let fields = names
        .into_iter()
        .zip(cursor.block(size, size)?.as_chunks().0.iter().map(|&it| u64::from_le_bytes(it)))
        .collect();
    let (mut cursor, count) = section("FIELDSETS")?;
    let sets = cursor.compressed_indices(count)?;
    let (mut cursor, count) = section("SPECS")?;
    let [paths, starts, kinds] = [(); 3].map(|()| cursor.compressed_indices(count));
    let (paths, starts, kinds, mut specs, mut root) = (paths?, starts?, kinds?, HashMap::default(), None);
    check_room(count, SPEC_BYTES)?;
    for ((path, start), kind) in paths.into_iter().zip(starts).zip(kinds) {
        let set = sets.get(start as usize..).unwrap_or_default();
        let end = set.iter().take(MOST_FIELDS).position(|&field| field == u32::MAX);
        let listed = Listed { kind, fields: &set[..end.ok_or_else(|| damaged("a list of fields does not end"))?] };
        match tables.paths.get(path as usize) {
            Some(Path::Root) => root = Some((path, listed)),
            Some(&Path::Child { parent, token }) => _ = specs.insert((parent, tables.element(token)?), (path, listed)),
            _ => return Err(damaged("a spec has no path")),
        }
    }
    let (path, listed) = root.ok_or_else(|| damaged("it has no root"))?;
    let mut builder = Builder { unpacker: Unpacker::new(file, &tables), fields, specs, layer: Layer::new() };
    builder.fill(ROOT, path, &listed, 0)?;
    let (layer, has_foreign) = (builder.layer, builder.unpacker.has_foreign);
    Ok(Layer { tables: has_foreign.then(|| Arc::new(tables)), ..layer })
}

fn tokens((mut cursor, count): (Cursor, usize)) -> Result<Vec<Word>, Fault> {
    let size = cursor.count()?;
    let text = cursor.block(size, size)?;
    check_room(count.min(size), 48)?;
    let tokens: Vec<Word> = text.split_str("\0").take(count).map(|token| token.to_str_lossy().into()).collect();
    if tokens.len() == count { Ok(tokens) } else { Err(damaged("it has fewer tokens than it declares")) }
}

/// They are stored as a tree, depth first. A jump says whether a child or a sibling follows, and
/// where the sibling is if both do.
fn paths((mut cursor, total): (Cursor, usize)) -> Result<Vec<Path>, Fault> {
    let count = cursor.count()?;
    let [numbers, tokens, jumps] = [(); 3].map(|()| cursor.compressed_indices(count));
    let (numbers, tokens, jumps, tangled) = (numbers?, tokens?, jumps?, || damaged("its paths form no tree"));
    // Only the empty path is not in the tree.
    let (mut paths, mut pending) = (vec![Path::Empty; total.min(count + 1)], vec![(0, None)]);
    while let Some((at, parent)) = pending.pop() {
        let &number = numbers.get(at).ok_or_else(tangled)?;
        let path = paths.get_mut(number as usize).filter(|path| **path == Path::Empty).ok_or_else(tangled)?;
        *path = parent.map_or(Path::Root, |parent| Path::Child { parent, token: tokens[at] as i32 });
        match (jumps[at] as i32, parent) {
            (0.., None) => return Err(tangled()),
            (0, _) => pending.push((at + 1, parent)),
            (-1, _) => pending.push((at + 1, Some(number))),
            (jump @ 1.., _) => pending.extend([(at + jump as usize, parent), (at + 1, Some(number))]),
            _ => {}
        }
    }
    Ok(paths)
}

impl Builder<'_> {
    fn fields(&mut self, listed: &Listed) -> Result<Vec<Field>, Fault> {
        let field = |&number: &u32| {
            let &(name, mark) = self.fields.get(number as usize).ok_or_else(|| damaged("a field is missing"))?;
            let (name, value) = (self.unpacker.tables.token(name)?, self.unpacker.field(mark)?);
            Ok(Field { name, value, span: 0..0, is_changed: false })
        };
        listed.fields.iter().map(field).collect()
    }

    fn fill(&mut self, spec: usize, path: u32, listed: &Listed, depth: usize) -> Result<(), Fault> {
        if depth > DEEPEST {
            return Err(Fault("its prims are nested too deeply".into()));
        }
        let (lists, fields): (Vec<_>, _) =
            self.fields(listed)?.into_iter().partition(|it| CHILDREN.contains(&&*it.name));
        self.layer.specs[spec].fields = fields;
        let names = |lists: &[Field], list: &str| {
            lists.iter().find(|field| &*field.name == list).map_or(Value::Block, |field| field.value.clone())
        };
        let missing = || damaged("a prim or property that it lists is missing");
        let mut elements: Vec<Word> =
            names(&lists, CHILDREN[0]).words().iter().map(|it| format!(".{it}").into()).collect();
        elements.extend_from_slice(names(&lists, CHILDREN[1]).words());
        for set in names(&lists, CHILDREN[2]).words() {
            let listed = self.specs.remove(&(path, format!("{{{set}=}}").into()));
            let lists = self.fields(&listed.filter(|it| it.1.kind == VARIANT_SET).ok_or_else(missing)?.1)?;
            elements.extend(names(&lists, CHILDREN[3]).words().iter().map(|name| format!("{{{set}={name}}}").into()));
        }
        let owner = self.layer.specs[spec].kind;
        for element in elements {
            let (path, listed) = self.specs.remove(&(path, element.clone())).ok_or_else(missing)?;
            let kinds: &[Kind] = match (owner, element.as_bytes().first()) {
                (Kind::Attribute | Kind::Relationship, _) | (Kind::Root, Some(b'.' | b'{')) | (_, None) => &[],
                (_, Some(b'.')) => &[Kind::Attribute, Kind::Relationship],
                (_, Some(b'{')) => &[Kind::Variant],
                _ => &[Kind::Prim],
            };
            let &kind = kinds.iter().find(|&&kind| kind as u32 == listed.kind).ok_or_else(missing)?;
            let child = self.layer.add(spec, kind, &element);
            self.fill(child, path, &listed, depth + 1)?;
        }
        Ok(())
    }
}
