//! Writes values, and gives the marks that lead to them.

use std::sync::Arc;

use foldhash::HashMap;

use super::{
    CODE_SHIFT, IS_ARRAY, IS_COMPRESSED, IS_INLINE, LIST_BITS, Path, SHORTEST_COMPRESSED, Tables,
    cursor::{put_count, put_integers},
};
use crate::usd::{
    layer::elements,
    numbers::Numbers,
    value::{Dictionary, Item, Value, Word, code},
};

/// Longer arrays would not fit in one block of LZ4.
const LONGEST_COMPRESSED: usize = 400_000_000;
/// From a jump's own start to the mark just behind it.
const JUMP: usize = 8;

pub(super) struct Packer {
    pub file: Vec<u8>,
    pub tables: Tables,
    /// Whether the file starts with the one that foreign values lie in.
    keeps_foreign: bool,
    tokens: HashMap<Word, u32>,
    strings: HashMap<u32, u32>,
    paths: HashMap<Path, u32>,
    /// Arrays that were one in the source stay one, by their address.
    arrays: HashMap<(usize, u8), u64>,
}

fn mark(code: u8, payload: usize) -> u64 {
    u64::from(code) << CODE_SHIFT | payload as u64
}

/// The index of `item` in `list`, to which it is added if it is new.
pub(super) fn intern<T: Clone + Eq + std::hash::Hash>(known: &mut HashMap<T, u32>, list: &mut Vec<T>, item: T) -> u32 {
    *known.entry(item).or_insert_with_key(|item| {
        list.push(item.clone());
        list.len() as u32 - 1
    })
}

impl Packer {
    pub fn new(file: Vec<u8>, tables: Tables, keeps_foreign: bool) -> Self {
        // The first token cannot name a property, as its number has no negative.
        let tokens = tables.tokens.iter().cloned().zip(0..).skip(1).collect();
        let paths = tables.paths.iter().copied().zip(0..).collect();
        Self { file, tables, keeps_foreign, tokens, strings: HashMap::default(), paths, arrays: HashMap::default() }
    }

    pub fn token(&mut self, word: &str) -> u32 {
        // A token ends at a zero.
        let add =
            |packer: &mut Self| intern(&mut packer.tokens, &mut packer.tables.tokens, word.replace('\0', "").into());
        self.tokens.get(word).copied().unwrap_or_else(|| add(self))
    }

    fn string(&mut self, word: &str) -> u32 {
        let token = self.token(word);
        intern(&mut self.strings, &mut self.tables.strings, token)
    }

    pub fn node(&mut self, path: Path) -> u32 {
        intern(&mut self.paths, &mut self.tables.paths, path)
    }

    pub fn child(&mut self, parent: u32, element: &str) -> u32 {
        let token = match element.strip_prefix('.') {
            Some(name) => -(self.token(name) as i32),
            None => self.token(element) as i32,
        };
        self.node(Path::Child { parent, token })
    }

    fn path(&mut self, path: &str) -> u32 {
        let start = self.node(if path.is_empty() { Path::Empty } else { Path::Root });
        elements(path).fold(start, |parent, element| self.child(parent, element))
    }

    fn put(&mut self, code: u8, bytes: &[u8]) -> u64 {
        let start = self.start();
        self.file.extend_from_slice(bytes);
        mark(code, start)
    }

    /// USD maps arrays into memory, and needs them aligned for that.
    fn start(&mut self) -> usize {
        self.file.resize(self.file.len().next_multiple_of(8), 0);
        self.file.len()
    }

    /// `None` for a foreign value that cannot be kept.
    pub fn value(&mut self, value: &Value) -> Option<u64> {
        let mut bytes = Vec::new();
        let code = match value {
            Value::Numbers(numbers) => return Some(self.numbers(numbers)),
            Value::Words { code, is_array, words } => return Some(self.words(*code, *is_array, words)),
            Value::Block => return Some(mark(code::BLOCK, 0) | IS_INLINE),
            Value::Foreign(mark) => return self.keeps_foreign.then_some(*mark),
            Value::Dictionary(entries) => {
                self.dictionary(entries, &mut bytes);
                code::DICTIONARY
            }
            Value::Selections(entries) => {
                put_count(&mut bytes, entries.len());
                let words = entries.iter().flat_map(|(set, choice)| [&**set, choice.word().unwrap_or_default()]);
                words.for_each(|word| bytes.extend(self.string(word).to_le_bytes()));
                code::SELECTIONS
            }
            Value::Samples(samples) => {
                let times = Numbers::empty(code::DOUBLE_VECTOR, false)?.of(samples.iter().map(|sample| sample.0));
                bytes.extend(
                    [JUMP as u64, self.numbers(&times), JUMP as u64, samples.len() as u64]
                        .map(u64::to_le_bytes)
                        .as_flattened(),
                );
                samples
                    .iter()
                    .try_for_each(|(_, value)| self.value(value).map(|mark| bytes.extend(mark.to_le_bytes())))?;
                code::SAMPLES
            }
            Value::List { code, edits } => {
                let given =
                    || LIST_BITS.iter().zip(edits.iter()).filter_map(|(bit, items)| Some((bit, items.as_ref()?)));
                bytes.push(given().fold(edits[0].is_some().into(), |bits, (bit, _)| bits | bit));
                for (_, items) in given() {
                    put_count(&mut bytes, items.len());
                    items.iter().for_each(|item| self.item(*code, item, &mut bytes));
                }
                *code
            }
            Value::Unregistered(inner) => {
                bytes.extend([JUMP as u64, self.value(inner)?].map(u64::to_le_bytes).as_flattened());
                code::UNREGISTERED
            }
        };
        Some(self.put(code, &bytes))
    }

    fn numbers(&mut self, numbers: &Numbers) -> u64 {
        let (&Numbers { code, is_array, ref bytes, .. }, count) = (numbers, numbers.len());
        self.tables.minor = self.tables.minor.max(if code == code::TIME_CODE { 9 } else { 0 });
        if matches!(code, code::DOUBLE_VECTOR | code::OFFSET_VECTOR) {
            return self.put(code, &[&(count as u64).to_le_bytes(), &bytes[..]].concat());
        }
        match (is_array, bytes.len()) {
            (false, ..=4) => {
                return mark(code, bytes.iter().rfold(0, |sum, &byte| sum << 8 | usize::from(byte))) | IS_INLINE;
            }
            (false, _) => return self.put(code, bytes),
            (true, 0) => return mark(code, 0) | IS_ARRAY,
            _ => {}
        }
        let key = (Arc::as_ptr(bytes).addr(), code);
        if let Some(&known) = self.arrays.get(&key) {
            return known;
        }
        let mut mark = self.put(code, &(count as u64).to_le_bytes()) | IS_ARRAY;
        if code == code::INT && (SHORTEST_COMPRESSED..LONGEST_COMPRESSED).contains(&count) {
            put_integers(&mut self.file, bytes.as_chunks().0.iter().map(|&raw| u32::from_le_bytes(raw)));
            mark |= IS_COMPRESSED;
        } else {
            self.file.extend_from_slice(bytes);
        }
        *self.arrays.entry(key).or_insert(mark)
    }

    pub fn words(&mut self, code: u8, is_array: bool, words: &[Word]) -> u64 {
        self.tables.minor = self.tables.minor.max(if code == code::EXPRESSION { 10 } else { 0 });
        let index = |word: &Word| match code {
            code::TOKEN | code::TOKEN_VECTOR => self.token(word),
            code::ASSET if !is_array => self.token(word),
            code::PATH_VECTOR => self.path(word),
            _ => self.string(word),
        };
        let (indices, mut bytes): (Vec<u32>, _) = (words.iter().map(index).collect(), Vec::new());
        match (code, &indices[..]) {
            (code::STRING..=code::ASSET, &[index]) if !is_array => return mark(code, index as usize) | IS_INLINE,
            (code::EXPRESSION, _) if !is_array => {}
            _ => put_count(&mut bytes, indices.len()),
        }
        bytes.extend(indices.into_iter().flat_map(u32::to_le_bytes));
        self.put(code, &bytes) | if is_array { IS_ARRAY } else { 0 }
    }

    fn dictionary(&mut self, entries: &Dictionary, bytes: &mut Vec<u8>) {
        let packed: Vec<_> =
            entries.iter().filter_map(|(key, value)| Some((self.string(key), self.value(value)?))).collect();
        put_count(bytes, packed.len());
        for (key, mark) in packed {
            bytes.extend(key.to_le_bytes());
            put_count(bytes, JUMP);
            bytes.extend(mark.to_le_bytes());
        }
    }

    fn item(&mut self, code: u8, item: &Item, bytes: &mut Vec<u8>) {
        match code {
            code::TOKEN_LIST => bytes.extend(self.token(&item.word).to_le_bytes()),
            code::STRING_LIST => bytes.extend(self.string(&item.word).to_le_bytes()),
            code::PATH_LIST => bytes.extend(self.path(&item.path).to_le_bytes()),
            code::INT64_LIST => bytes.extend(item.word.parse::<i64>().unwrap_or_default().to_le_bytes()),
            _ => {
                bytes.extend([self.string(&item.word), self.path(&item.path)].map(u32::to_le_bytes).as_flattened());
                bytes.extend(item.timing.unwrap_or([0.0, 1.0]).map(f64::to_le_bytes).as_flattened());
                if code == code::REFERENCE_LIST {
                    self.dictionary(&item.data, bytes);
                }
            }
        }
    }
}
