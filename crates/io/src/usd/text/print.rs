//! Prints values.

use super::scanner::is_name_byte;
use crate::{
    numbers::{print_integer, print_shortest},
    scalar::Scalar,
    usd::numbers::Numbers,
    usd::value::{Dictionary, Item, Value, code, type_name},
};

#[derive(Default)]
pub(super) struct Printer {
    pub text: Vec<u8>,
    pub depth: usize,
}

pub(super) fn is_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(is_name_byte)
}

/// The type of a value that a dictionary can hold, and whether it is an array.
pub(super) fn kind_of(value: &Value) -> Option<(u8, bool)> {
    match *value {
        Value::Numbers(Numbers { code: code::DOUBLE_VECTOR, .. }) => Some((code::DOUBLE, true)),
        Value::Words { code: code::STRING_VECTOR, .. } => Some((code::STRING, true)),
        Value::Words { code: code::TOKEN_VECTOR, .. } => Some((code::TOKEN, true)),
        Value::Numbers(Numbers { code, is_array, .. }) | Value::Words { code, is_array, .. } => {
            type_name(code).map(|_| (code, is_array))
        }
        Value::Dictionary(_) | Value::Selections(_) => Some((code::DICTIONARY, false)),
        _ => None,
    }
}

impl Printer {
    pub fn put(&mut self, text: &str) -> &mut Self {
        self.text.extend_from_slice(text.as_bytes());
        self
    }

    /// Starts a line.
    pub fn line(&mut self) -> &mut Self {
        let indent = "    ".repeat(self.depth);
        self.put("\n").put(&indent)
    }

    /// Prints indented lines between two brackets.
    pub fn block<T>(&mut self, [open, close]: [&str; 2], lines: impl FnOnce(&mut Self) -> T) -> T {
        self.put(open).depth += 1;
        let outcome = lines(self);
        self.depth -= 1;
        self.line().put(close);
        outcome
    }

    #[inline]
    pub fn joined<T>(
        &mut self,
        brackets: [&str; 2],
        all: impl IntoIterator<Item = T>,
        mut one: impl FnMut(&mut Self, T),
    ) {
        self.put(brackets[0]);
        for (at, each) in all.into_iter().enumerate() {
            one(if at > 0 { self.put(", ") } else { self }, each);
        }
        self.put(brackets[1]);
    }

    pub fn string(&mut self, word: &str) {
        self.put("\"");
        for byte in word.bytes() {
            match byte {
                b'"' | b'\\' => self.text.extend([b'\\', byte]),
                b'\n' => _ = self.put("\\n"),
                ..b' ' | 0x7f => _ = self.put(&format!("\\x{byte:02x}")),
                _ => self.text.push(byte),
            }
        }
        self.put("\"");
    }

    pub fn asset(&mut self, name: &str) {
        let name = name.replace(char::is_control, "_");
        match name.contains('@') {
            true => self.put("@@@").put(name.replace("@@@", "\\@@@").trim_end_matches('\\')).put("@@@"),
            false => self.put("@").put(&name).put("@"),
        };
    }

    #[inline]
    fn float(&mut self, number: f64, is_double: bool) {
        match number {
            _ if number.is_nan() => _ = self.put("nan"),
            _ if is_double => print_shortest(&mut self.text, number),
            _ => print_shortest(&mut self.text, number as f32),
        }
        if self.text.ends_with(b".0") {
            self.text.truncate(self.text.len() - 2);
        }
    }

    #[inline]
    fn number(&mut self, numbers: &Numbers, at: usize) {
        let long = || numbers.bytes.as_chunks::<8>().0[at];
        match numbers.scalar {
            Scalar::I64 => print_integer(&mut self.text, i64::from_le_bytes(long())),
            Scalar::U64 => print_integer(&mut self.text, u64::from_le_bytes(long())),
            scalar if numbers.is_float() => self.float(numbers.number(at), scalar == Scalar::F64),
            _ => print_integer(&mut self.text, numbers.number(at) as i64),
        }
    }

    #[inline]
    fn element(&mut self, numbers: &Numbers, at: usize) {
        let (width, side, start) = (numbers.width, numbers.width.isqrt(), at * numbers.width);
        let number = |printer: &mut Self, part: usize| printer.number(numbers, start + part);
        match width {
            1 => self.number(numbers, at),
            _ if numbers.is_quaternion() => self.joined(["(", ")"], [3, 0, 1, 2], number),
            _ if numbers.is_matrix() => self.joined(["( ", " )"], 0..side, |printer, row| {
                printer.joined(["(", ")"], row * side..(row + 1) * side, number);
            }),
            _ => self.joined(["(", ")"], 0..width, number),
        }
    }

    pub fn value(&mut self, value: &Value) {
        let brackets = if kind_of(value).is_some_and(|(_, is_array)| is_array) { ["[", "]"] } else { ["", ""] };
        match value {
            Value::Numbers(numbers) => self.joined(brackets, 0..numbers.len(), |it, at| it.element(numbers, at)),
            Value::Words { code: code::ASSET, words, .. } => self.joined(brackets, &**words, |it, word| it.asset(word)),
            Value::Words { words, .. } => self.joined(brackets, &**words, |it, word| it.string(word)),
            Value::Dictionary(entries) | Value::Selections(entries) => self.dictionary(entries),
            Value::Samples(samples) => self.block(["{", "}"], |printer| {
                for (time, value) in samples.iter() {
                    printer.line().float(*time, true);
                    printer.put(": ").value(value);
                    printer.put(",");
                }
            }),
            Value::List { .. } | Value::Unregistered(_) | Value::Block | Value::Foreign(_) => _ = self.put("None"),
        }
    }

    fn dictionary(&mut self, entries: &Dictionary) {
        self.block(["{", "}"], |printer| {
            for (key, value) in entries {
                let Some((code, is_array)) = kind_of(value) else { continue };
                printer.line().put(type_name(code).unwrap_or_default()).put(if is_array { "[] " } else { " " });
                printer.string(key);
                printer.put(" = ").value(value);
            }
        });
    }

    pub fn items(&mut self, code: u8, items: &[Item]) {
        if items.is_empty() {
            self.put("None");
            return;
        }
        self.joined(["[", "]"], items, |printer, item| match code {
            code::TOKEN_LIST | code::STRING_LIST => printer.string(&item.word),
            code::INT64_LIST => _ = printer.put(&item.word),
            _ => printer.reference(item),
        });
    }

    pub fn reference(&mut self, item: &Item) {
        if !item.word.is_empty() {
            self.asset(&item.word);
        }
        if item.word.is_empty() || !item.path.is_empty() {
            self.put("<").put(&item.path.replace('>', "_")).put(">");
        }
        if item.timing.is_some() || !item.data.is_empty() {
            self.block([" (", ")"], |printer| {
                for (name, number) in ["offset = ", "scale = "].into_iter().zip(item.timing.into_iter().flatten()) {
                    printer.line().put(name).float(number, true);
                }
                if !item.data.is_empty() {
                    printer.line().put("customData = ").dictionary(&item.data);
                }
            });
        }
    }
}
