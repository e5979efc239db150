//! The values that a layer holds, whether it was text or binary.

use std::sync::Arc;

use super::numbers::Numbers;

/// The numbers that binary files give to types.
pub(super) mod code {
    pub const BOOL: u8 = 1;
    pub const INT: u8 = 3;
    pub const UINT: u8 = 4;
    pub const INT64: u8 = 5;
    pub const UINT64: u8 = 6;
    pub const HALF: u8 = 7;
    pub const FLOAT: u8 = 8;
    pub const DOUBLE: u8 = 9;
    pub const STRING: u8 = 10;
    pub const TOKEN: u8 = 11;
    pub const ASSET: u8 = 12;
    pub const DICTIONARY: u8 = 31;
    pub const TOKEN_LIST: u8 = 32;
    pub const STRING_LIST: u8 = 33;
    pub const PATH_LIST: u8 = 34;
    pub const REFERENCE_LIST: u8 = 35;
    pub const INT64_LIST: u8 = 37;
    pub const PATH_VECTOR: u8 = 40;
    pub const TOKEN_VECTOR: u8 = 41;
    pub const SPECIFIER: u8 = 42;
    pub const VARIABILITY: u8 = 44;
    pub const SELECTIONS: u8 = 45;
    pub const SAMPLES: u8 = 46;
    pub const PAYLOAD: u8 = 47;
    pub const DOUBLE_VECTOR: u8 = 48;
    pub const OFFSET_VECTOR: u8 = 49;
    pub const STRING_VECTOR: u8 = 50;
    pub const BLOCK: u8 = 51;
    pub const UNREGISTERED: u8 = 53;
    pub const PAYLOAD_LIST: u8 = 55;
    pub const TIME_CODE: u8 = 56;
    pub const EXPRESSION: u8 = 57;
}

/// By their codes.
#[rustfmt::skip]
const TYPE_NAMES: [&str; 32] = [
    "", "bool", "uchar", "int", "uint", "int64", "uint64", "half", "float", "double", "string", "token", "asset",
    "matrix2d", "matrix3d", "matrix4d", "quatd", "quatf", "quath", "double2", "float2", "half2", "int2",
    "double3", "float3", "half3", "int3", "double4", "float4", "half4", "int4", "dictionary",
];

pub(super) fn type_name(code: u8) -> Option<&'static str> {
    match code {
        code::TIME_CODE => Some("timecode"),
        code::EXPRESSION => Some("pathExpression"),
        _ => TYPE_NAMES.get(usize::from(code)).copied().filter(|name| !name.is_empty()),
    }
}

/// The code of a type such as `float3` or `point3f[]`, and whether it is an array.
pub(super) fn type_of(name: &str) -> Option<(u8, bool)> {
    let (name, is_array) = name.strip_suffix("[]").map_or((name, false), |name| (name, true));
    let role = ["point", "normal", "vector", "color", "texCoord"].iter().find_map(|role| name.strip_prefix(role));
    let code = match role.map(str::as_bytes) {
        Some(&[width @ b'2'..=b'4', number]) => {
            19 + 4 * (width - b'2') + b"dfh".iter().position(|&it| it == number)? as u8
        }
        _ if name == "frame4d" => 15,
        _ => (0..=code::EXPRESSION).find(|&code| type_name(code) == Some(name))?,
    };
    Some((code, is_array))
}

pub(super) type Word = Arc<str>;
pub(super) type Dictionary = Vec<(Word, Value)>;

/// The ways to edit a list, in the order of binary files. The first sets it whole.
pub(super) const LIST_EDITS: [&str; 6] = ["", "add", "prepend", "append", "delete", "reorder"];

/// An entry of an edited list: a word, a path, or both for a reference.
#[derive(Clone, Default)]
pub(super) struct Item {
    pub word: Word,
    pub path: Word,
    /// The offset and scale of a reference's time, unless they change nothing.
    pub timing: Option<[f64; 2]>,
    pub data: Dictionary,
}

#[derive(Clone)]
pub(super) enum Value {
    Numbers(Numbers),
    /// Strings, tokens, names of files or paths.
    Words {
        code: u8,
        is_array: bool,
        words: Arc<Vec<Word>>,
    },
    Dictionary(Arc<Dictionary>),
    /// The variant that is chosen of each set, as a string.
    Selections(Arc<Dictionary>),
    Samples(Arc<Vec<(f64, Value)>>),
    /// The items of each of the [`LIST_EDITS`].
    List {
        code: u8,
        edits: Arc<[Option<Vec<Item>>; 6]>,
    },
    /// Metadata that no schema declares: a dictionary, or a string with its text.
    Unregistered(Box<Value>),
    /// `None`, which hides weaker opinions.
    Block,
    /// What we cannot decode, such as a spline, with the mark that leads to it in a binary file.
    Foreign(u64),
}

impl Value {
    /// Of the type that `name` names, which must be one of numbers.
    pub fn of_type(name: &str, numbers: impl IntoIterator<Item = f64>) -> Self {
        let (code, is_array) = type_of(name).expect("the name is ours");
        Self::Numbers(Numbers::empty(code, is_array).expect("the name is ours").of(numbers))
    }

    pub fn whole(code: u8, number: u8) -> Self {
        Self::Numbers(Numbers::empty(code, false).expect("the code is ours").of([number.into()]))
    }

    pub fn indices(indices: impl IntoIterator<Item = u32>) -> Self {
        Self::of_type("int[]", indices.into_iter().map(f64::from))
    }

    pub fn single(code: u8, word: &str) -> Self {
        Self::Words { code, is_array: false, words: Arc::new(vec![word.into()]) }
    }

    pub fn token(word: &str) -> Self {
        Self::single(code::TOKEN, word)
    }

    pub fn list(code: u8, edit: usize, items: Vec<Item>) -> Self {
        let mut edits: [_; 6] = Default::default();
        edits[edit] = Some(items);
        Self::List { code, edits: Arc::new(edits) }
    }

    pub fn numbers(&self) -> Option<&Numbers> {
        if let Self::Numbers(numbers) = self { Some(numbers) } else { None }
    }

    /// The first number.
    pub fn number(&self) -> Option<f64> {
        self.numbers()?.all().next()
    }

    pub fn words(&self) -> &[Word] {
        if let Self::Words { words, .. } = self { words } else { &[] }
    }

    pub fn word(&self) -> Option<&str> {
        self.words().first().map(|word| &**word)
    }

    /// What a list holds, strongest first.
    pub fn items(&self) -> impl Iterator<Item = &Item> {
        let edits = if let Self::List { edits, .. } = self { Some(edits) } else { None };
        edits.into_iter().flat_map(|edits| [0, 2, 1, 3].into_iter().flat_map(|edit| edits[edit].iter().flatten()))
    }

    /// How many elements it has, if it is an array.
    pub fn array_len(&self) -> Option<usize> {
        match self {
            Self::Numbers(numbers) if numbers.is_array => Some(numbers.len()),
            Self::Words { is_array: true, words, .. } => Some(words.len()),
            _ => None,
        }
    }
}
