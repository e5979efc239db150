//! Reads the value that a mark leads to.

use std::sync::Arc;

use foldhash::HashMap;

use super::{
    CODE_SHIFT, IS_ARRAY, IS_ARRAY_EDIT, IS_COMPRESSED, IS_INLINE, LIST_BITS, Path, SHORTEST_COMPRESSED, Tables,
    cursor::{Cursor, check_room, damaged},
};
use crate::{
    error::Fault,
    scalar::Scalar,
    usd::{
        layer::DEEPEST,
        numbers::Numbers,
        value::{Dictionary, Item, Value, Word, code},
    },
};

impl Tables {
    pub(super) fn token(&self, index: u32) -> Result<Word, Fault> {
        self.tokens.get(index as usize).cloned().ok_or_else(|| damaged("a token is missing"))
    }

    fn string(&self, index: u32) -> Result<Word, Fault> {
        self.token(self.strings.get(index as usize).copied().unwrap_or(u32::MAX))
    }

    pub(super) fn element(&self, token: i32) -> Result<Word, Fault> {
        self.token(token.unsigned_abs()).map(|name| if token < 0 { format!(".{name}").into() } else { name })
    }

    fn path(&self, mut index: u32) -> Result<Word, Fault> {
        let mut path = String::new();
        for _ in 0..DEEPEST {
            match *self.paths.get(index as usize).ok_or_else(|| damaged("a path is missing"))? {
                Path::Root if path.is_empty() => return Ok("/".into()),
                Path::Root | Path::Empty => return Ok(path.replace("}/", "}").into()),
                Path::Child { parent, token } => {
                    let element = self.element(token)?;
                    (path, index) =
                        (format!("{}{element}{path}", if element.starts_with(['.', '{']) { "" } else { "/" }), parent);
                }
            }
        }
        Err(damaged("a path is too long"))
    }
}

pub(super) struct Unpacker<'a> {
    file: &'a [u8],
    pub tables: &'a Tables,
    pub has_foreign: bool,
    /// Equal values are stored once.
    known: HashMap<u64, Value>,
    /// How many more may be read. A dictionary that holds itself would never end.
    allowance: usize,
    depth: usize,
}

impl<'a> Unpacker<'a> {
    pub fn new(file: &'a [u8], tables: &'a Tables) -> Self {
        Self { file, tables, has_foreign: false, known: HashMap::default(), allowance: 4 * file.len(), depth: 0 }
    }

    pub fn field(&mut self, mark: u64) -> Result<Value, Fault> {
        let is_free = self.depth == 0 || mark & IS_ARRAY != 0;
        if let Some(value) = self.known.get(&mark).filter(|_| is_free) {
            return Ok(value.clone());
        }
        if 4 * self.depth > DEEPEST || self.allowance == 0 {
            return Err(damaged("its values lie within each other without end"));
        }
        (self.depth, self.allowance) = (self.depth + 1, self.allowance - usize::from(self.depth > 0));
        let value = self.unpack(mark)?;
        self.depth -= 1;
        self.known.extend(is_free.then(|| (mark, value.clone())));
        Ok(value)
    }

    fn unpack(&mut self, mark: u64) -> Result<Value, Fault> {
        let (code, is_array, is_inline) = ((mark >> CODE_SHIFT) as u8, mark & IS_ARRAY != 0, mark & IS_INLINE != 0);
        let cursor = &mut Cursor { file: self.file, at: (mark & ((1 << CODE_SHIFT) - 1)) as usize };
        let code = if mark & IS_ARRAY_EDIT == 0 { code } else { u8::MAX };
        let count = match code {
            code::PATH_VECTOR | code::TOKEN_VECTOR | code::DOUBLE_VECTOR..=code::STRING_VECTOR => cursor.count()?,
            _ if !is_array || code == u8::MAX => 1,
            _ if cursor.at == 0 => 0,
            _ => {
                cursor.at += if self.tables.minor < 5 { 4 } else { 0 };
                if self.tables.minor < 7 { cursor.index()? as usize } else { cursor.count()? }
            }
        };
        if code == code::SPECIFIER && (!is_inline || is_array || mark as u32 > 2) {
            return Err(damaged("a prim is neither defined, overridden nor a class"));
        }
        if let Some(like) = Numbers::empty(code, is_array) {
            return Ok(Value::Numbers(match mark {
                _ if is_inline && !is_array => inline(&like, (mark as u32).to_le_bytes()),
                _ if mark & IS_COMPRESSED != 0 && count >= SHORTEST_COMPRESSED => compressed(&like, cursor, count)?,
                _ => {
                    let bytes = cursor.take(count, like.element_size())?;
                    check_room(bytes.len(), 1)?;
                    like.with(bytes.into())
                }
            }));
        }
        Ok(match code {
            code::STRING..=code::ASSET
            | code::PATH_VECTOR
            | code::TOKEN_VECTOR
            | code::STRING_VECTOR
            | code::EXPRESSION => {
                let word = |index: u32| match code {
                    code::TOKEN | code::TOKEN_VECTOR => self.tables.token(index),
                    code::ASSET if !is_array => self.tables.token(index),
                    code::PATH_VECTOR => self.tables.path(index),
                    _ => self.tables.string(index),
                };
                let words = match is_inline && !is_array {
                    true => vec![word(mark as u32)?],
                    false => cursor.indices(count)?.map(word).collect::<Result<_, _>>()?,
                };
                Value::Words { code, is_array, words: Arc::new(words) }
            }
            code::DICTIONARY if is_inline => Value::Dictionary(Arc::default()),
            code::DICTIONARY => Value::Dictionary(Arc::new(self.dictionary(cursor)?)),
            code::SELECTIONS => {
                let count = cursor.count()?;
                let mut word = || self.tables.string(cursor.index()?);
                let entries = (0..count).map(|_| Ok((word()?, Value::single(code::STRING, &word()?))));
                Value::Selections(Arc::new(entries.collect::<Result<_, Fault>>()?))
            }
            code::SAMPLES => self.samples(cursor)?,
            code::TOKEN_LIST..=code::REFERENCE_LIST | code::INT64_LIST | code::PAYLOAD_LIST => {
                self.list(code, cursor)?
            }
            code::PAYLOAD => {
                let item = Some(self.item(code::PAYLOAD_LIST, cursor)?).filter(|it| it.word.len() + it.path.len() > 0);
                Value::list(code::PAYLOAD_LIST, 0, item.into_iter().collect())
            }
            code::UNREGISTERED => Value::Unregistered(Box::new(self.nested(cursor)?)),
            code::BLOCK => Value::Block,
            0 => return Err(damaged("a value has no type")),
            _ => {
                self.has_foreign = true;
                Value::Foreign(mark)
            }
        })
    }

    /// A jump over what the value takes, and then its mark.
    fn nested(&mut self, cursor: &mut Cursor) -> Result<Value, Fault> {
        cursor.at = cursor.at.wrapping_add(cursor.count()?);
        self.field(cursor.count()? as u64)
    }

    fn dictionary(&mut self, cursor: &mut Cursor) -> Result<Dictionary, Fault> {
        let count = cursor.count()?;
        Cursor { ..*cursor }.take(count, 20)?;
        (0..count).map(|_| Ok((self.tables.string(cursor.index()?)?, self.nested(cursor)?))).collect()
    }

    fn samples(&mut self, cursor: &mut Cursor) -> Result<Value, Fault> {
        let times = self.nested(cursor)?;
        cursor.at = cursor.at.wrapping_add(cursor.count()?);
        let count = cursor.count()?;
        let times =
            times.numbers().filter(|it| it.all().len() == count).ok_or_else(|| damaged("samples lack times"))?;
        let samples = times.all().map(|time| Ok((time, self.field(cursor.count()? as u64)?)));
        Ok(Value::Samples(Arc::new(samples.collect::<Result<_, Fault>>()?)))
    }

    fn list(&mut self, code: u8, cursor: &mut Cursor) -> Result<Value, Fault> {
        let (mut edits, [bits]): ([_; 6], _) = (Default::default(), cursor.bytes()?);
        edits[0] = (bits & 1 != 0).then(Vec::new);
        for (items, _) in edits.iter_mut().zip(LIST_BITS).filter(|(_, bit)| bits & bit != 0) {
            *items = Some((0..cursor.count()?).map(|_| self.item(code, cursor)).collect::<Result<_, _>>()?);
        }
        Ok(Value::List { code, edits: Arc::new(edits) })
    }

    fn item(&mut self, code: u8, cursor: &mut Cursor) -> Result<Item, Fault> {
        let (mut item, tables) = (Item::default(), self.tables);
        match code {
            code::TOKEN_LIST => item.word = tables.token(cursor.index()?)?,
            code::STRING_LIST => item.word = tables.string(cursor.index()?)?,
            code::PATH_LIST => item.path = tables.path(cursor.index()?)?,
            code::INT64_LIST => item.word = (cursor.count()? as i64).to_string().into(),
            _ => (item.word, item.path) = (tables.string(cursor.index()?)?, tables.path(cursor.index()?)?),
        }
        if code == code::REFERENCE_LIST || code == code::PAYLOAD_LIST && tables.minor >= 8 {
            item.timing =
                Some([cursor.bytes()?, cursor.bytes()?].map(f64::from_le_bytes)).filter(|&it| it != [0.0, 1.0]);
        }
        if code == code::REFERENCE_LIST {
            item.data = self.dictionary(cursor)?;
        }
        Ok(item)
    }
}

/// A value within its mark: as it is if it fits, and else in narrower numbers.
fn inline(like: &Numbers, raw: [u8; 4]) -> Numbers {
    let (small, side) = (|at: usize| f64::from(raw[at] as i8), like.width.isqrt());
    match (like.width, like.scalar) {
        _ if like.element_size() <= 4 => like.with(raw[..like.element_size()].into()),
        (1, Scalar::F64) => like.of([f32::from_le_bytes(raw).into()]),
        (1, Scalar::I64) => like.of([i32::from_le_bytes(raw).into()]),
        (1, _) => like.of([u32::from_le_bytes(raw).into()]),
        (width, _) if like.is_matrix() => {
            like.of((0..width).map(|at| if at % (side + 1) == 0 { small(at / side) } else { 0.0 }))
        }
        (width, _) => like.of((0..width).map(small)),
    }
}

/// Floats are compressed as whole numbers, or as indices into a table.
fn compressed(like: &Numbers, cursor: &mut Cursor, count: usize) -> Result<Numbers, Fault> {
    match like.code {
        code::INT | code::UINT => return Ok(like.with(cursor.integers::<4>(count)?.into_flattened())),
        code::INT64 | code::UINT64 => return Ok(like.with(cursor.integers::<8>(count)?.into_flattened())),
        code::HALF..=code::DOUBLE | code::TIME_CODE => {}
        _ => return Err(damaged("an array is compressed that cannot be")),
    }
    if cursor.bytes()? == *b"i" {
        return Ok(like.of(cursor.integers(count)?.into_iter().map(|raw| i32::from_le_bytes(raw).into())));
    }
    let length = cursor.index()? as usize;
    let table = like.with(cursor.take(length, like.element_size())?.into());
    let indices = cursor.compressed_indices(count)?;
    if indices.iter().any(|&index| index as usize >= length) {
        return Err(damaged("an index into a table of numbers is out of range"));
    }
    Ok(like.of(indices.into_iter().map(|index| table.number(index as usize))))
}
