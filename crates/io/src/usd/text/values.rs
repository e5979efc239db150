//! Reads values whose type is known.

use std::sync::Arc;

use super::scanner::Scanner;
use crate::{
    error::Fault,
    scalar::Scalar,
    usd::numbers::Numbers,
    usd::value::{Dictionary, Item, Value, Word, code, type_of},
};

impl Scanner<'_> {
    /// A type such as `int[]`.
    pub fn type_name(&mut self) -> Result<String, Fault> {
        let name = self.name()?;
        if self.eat(b'[') { self.expect(b']').map(|()| format!("{name}[]")) } else { Ok(name.into()) }
    }

    /// `kind` is its code and whether it is an array, or `None` for a type that we do not know.
    pub fn value(&mut self, kind: Option<(u8, bool)>) -> Result<Value, Fault> {
        if self.keyword(&["None"]).is_some() {
            return Ok(Value::Block);
        }
        let is_later = self.keyword(&["edit"]).is_some() || self.rest().starts_with(b"AnimationBlock");
        let Some((code, is_array)) = kind.filter(|_| !is_later) else {
            return self.skip_value().map(|()| Value::Foreign(0));
        };
        if let Some(numbers) = Numbers::empty(code, is_array) {
            let mut bytes = Vec::new();
            self.elements(is_array, |scanner| scanner.element(&numbers, &mut bytes))?;
            bytes.shrink_to_fit();
            return Ok(Value::Numbers(numbers.with(bytes)));
        }
        Ok(match code {
            code::DICTIONARY => Value::Dictionary(Arc::new(self.dictionary()?)),
            code::SELECTIONS => Value::Selections(Arc::new(self.dictionary()?)),
            _ => {
                let mut words = Vec::new();
                let word = |scanner: &mut Self| if code == code::ASSET { scanner.asset() } else { scanner.string() };
                let is_list = is_array || code == code::STRING_VECTOR;
                self.elements(is_list, |scanner| word(scanner).map(|word| words.push(word)))?;
                Value::Words { code, is_array, words: Arc::new(words) }
            }
        })
    }

    fn elements(&mut self, is_list: bool, mut one: impl FnMut(&mut Self) -> Result<(), Fault>) -> Result<(), Fault> {
        if is_list { self.within(*b"[]", one) } else { one(self) }
    }

    #[inline]
    pub fn number(&mut self) -> Result<f64, Fault> {
        self.peek();
        match fast_float2::parse_partial(self.rest()) {
            Ok((number, length)) => {
                self.at += length;
                Ok(number)
            }
            Err(_) => self.keyword(&["false", "true"]).map(|it| it as f64).ok_or_else(|| self.expected("a number")),
        }
    }

    #[inline]
    fn element(&mut self, like: &Numbers, bytes: &mut Vec<u8>) -> Result<(), Fault> {
        let start = bytes.len();
        match like.width {
            1 if matches!(like.scalar, Scalar::I64 | Scalar::U64) => bytes.extend(self.long()?.to_le_bytes()),
            1 => like.put(bytes, self.number()?),
            _ if like.is_matrix() => self.within(*b"()", |scanner| scanner.tuple(like, bytes))?,
            _ => self.tuple(like, bytes)?,
        }
        if bytes.len() - start != like.element_size() {
            return Err(self.fault(format!("a value should have {} numbers", like.width)));
        }
        if like.is_quaternion() {
            bytes[start..].rotate_left(like.scalar.size());
        }
        Ok(())
    }

    #[inline]
    fn tuple(&mut self, like: &Numbers, bytes: &mut Vec<u8>) -> Result<(), Fault> {
        self.within(*b"()", |scanner| scanner.number().map(|number| like.put(bytes, number)))
    }

    /// A whole number that a double may not hold.
    fn long(&mut self) -> Result<i64, Fault> {
        let start = self.at;
        let near = self.number()?;
        let digits = str::from_utf8(&self.text[start..self.at]).unwrap_or_default();
        Ok(digits.trim().parse::<i128>().map_or(near as i64, |exact| exact as i64))
    }

    pub fn dictionary(&mut self) -> Result<Dictionary, Fault> {
        let mut entries = Vec::new();
        self.within(*b"{}", |scanner| {
            let kind = type_of(&scanner.type_name()?);
            let key = if scanner.is_at_string() { scanner.string()? } else { scanner.name()?.into() };
            scanner.expect(b'=')?;
            scanner.value(kind).map(|value| entries.push((key, value)))
        })?;
        Ok(entries)
    }

    pub fn samples(&mut self, kind: Option<(u8, bool)>) -> Result<Value, Fault> {
        let mut samples = Vec::new();
        self.within(*b"{}", |scanner| {
            let time = scanner.number()?;
            scanner.expect(b':')?;
            scanner.value(kind).map(|value| samples.push((time, value)))
        })?;
        samples.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(Value::Samples(Arc::new(samples)))
    }

    /// The items of one edit of a list of the type `code`.
    pub fn items(&mut self, code: u8) -> Result<Vec<Item>, Fault> {
        let mut items = Vec::new();
        if self.keyword(&["None"]).is_none() {
            let is_list = self.peek() == Some(b'[');
            self.elements(is_list, |scanner| scanner.item(code).map(|item| items.push(item)))?;
        }
        Ok(items)
    }

    fn item(&mut self, code: u8) -> Result<Item, Fault> {
        let mut item = Item::default();
        match code {
            code::PATH_LIST => item.path = self.path()?,
            code::INT64_LIST => item.word = Word::from(self.long()?.to_string()),
            code::REFERENCE_LIST | code::PAYLOAD_LIST => {
                let is_internal = self.peek() == Some(b'<');
                if !is_internal {
                    item.word = self.asset()?;
                }
                if self.peek() == Some(b'<') {
                    item.path = self.path()?;
                }
                if self.peek() == Some(b'(') {
                    self.within(*b"()", |scanner| scanner.reference_setting(&mut item))?;
                }
            }
            _ => item.word = self.string()?,
        }
        Ok(item)
    }

    fn reference_setting(&mut self, item: &mut Item) -> Result<(), Fault> {
        let setting = self.keyword(&["offset", "scale", "customData"]).ok_or_else(|| self.expected("an offset"))?;
        self.expect(b'=')?;
        match setting {
            2 => item.data = self.dictionary()?,
            _ => item.timing.get_or_insert([0.0, 1.0])[setting] = self.number()?,
        }
        Ok(())
    }
}
