//! The number types of binary files, by the names that PLY gives them.

use crate::numbers::{print_integer, print_shortest};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Encoding {
    Ascii,
    LittleEndian,
    BigEndian,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

/// Evaluates `$body` with `$number` naming the Rust type of `$scalar`.
macro_rules! with_type {
    ($scalar:expr, $number:ident => $body:expr) => {
        with_type!($scalar, $number, $body, I8 i8, U8 u8, I16 i16, U16 u16, I32 i32, U32 u32,
            I64 i64, U64 u64, F32 f32, F64 f64)
    };
    ($scalar:expr, $number:ident, $body:expr, $($variant:ident $type:ty),*) => {
        match $scalar {
            $(Scalar::$variant => {
                type $number = $type;
                $body
            })*
        }
    };
}

#[expect(clippy::unnecessary_cast, reason = "one body serves all types, f64 among them")]
impl Scalar {
    pub fn named(name: &[u8]) -> Option<Self> {
        Some(match name {
            b"char" | b"int8" => Self::I8,
            b"uchar" | b"uint8" => Self::U8,
            b"short" | b"int16" => Self::I16,
            b"ushort" | b"uint16" => Self::U16,
            b"int" | b"int32" => Self::I32,
            b"uint" | b"uint32" => Self::U32,
            b"int64" => Self::I64,
            b"uint64" => Self::U64,
            b"float" | b"float32" => Self::F32,
            b"double" | b"float64" => Self::F64,
            _ => return None,
        })
    }

    pub fn name(self) -> &'static str {
        ["char", "uchar", "short", "ushort", "int", "uint", "int64", "uint64", "float", "double"][self as usize]
    }

    /// The first of these types that holds every value exactly, or else a double.
    pub fn fitting(values: &[f64], choices: &[Self]) -> Self {
        let holds = |scalar: &Self| values.iter().all(|&value| !crate::movement::differs(value, scalar.narrow(value)));
        choices.iter().copied().find(holds).unwrap_or(Self::F64)
    }

    #[inline]
    pub fn size(self) -> usize {
        with_type!(self, Number => size_of::<Number>())
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    /// `value` as this type would give it back.
    #[inline]
    pub fn narrow(self, value: f64) -> f64 {
        with_type!(self, Number => value as Number as f64)
    }

    /// The nearest value that this type holds.
    #[inline]
    pub fn nearest(self, value: f64) -> f64 {
        // Most values are whole already, and rounding is a call on x86.
        let held = self.narrow(value);
        if self.is_float() || held == value { held } else { self.narrow(value.round()) }
    }

    /// Appends the nearest value, as text or in binary.
    pub fn put(self, output: &mut Vec<u8>, value: f64, encoding: Encoding) {
        match (encoding, self) {
            (Encoding::Ascii, Self::F32) => print_shortest(output, value as f32),
            (Encoding::Ascii, Self::F64) => print_shortest(output, value),
            (Encoding::Ascii, _) => print_integer(output, self.nearest(value) as i64),
            _ => self.encode(output, self.nearest(value), encoding),
        }
    }

    /// The little-endian number at `at`, which must lie within `bytes`.
    #[inline]
    pub fn get(self, bytes: &[u8], at: usize) -> f64 {
        self.decode(&bytes[at..], Encoding::LittleEndian).expect("the caller checked the length").0
    }

    /// Appends the little-endian numbers that fill `bytes`, as `each` turns them. The type is looked at once, not for each.
    #[inline]
    pub fn get_all<T>(self, bytes: &[u8], values: &mut Vec<T>, each: impl Fn(f64) -> T) {
        with_type!(self, Number => {
            values.extend(bytes.as_chunks().0.iter().map(|&raw| each(Number::from_le_bytes(raw) as f64)))
        })
    }

    /// Overwrites it with the nearest value.
    #[inline]
    pub fn set(self, bytes: &mut [u8], at: usize, value: f64) {
        let value = self.nearest(value);
        with_type!(self, Number => bytes[at..][..self.size()].copy_from_slice(&(value as Number).to_le_bytes()))
    }

    /// The number at the start of `bytes`, and its size, if they are long enough.
    #[inline(always)]
    pub fn decode(self, bytes: &[u8], encoding: Encoding) -> Option<(f64, usize)> {
        with_type!(self, Number => {
            let raw = *bytes.first_chunk()?;
            let value = match encoding {
                Encoding::BigEndian => Number::from_be_bytes(raw),
                _ => Number::from_le_bytes(raw),
            };
            Some((value as f64, size_of::<Number>()))
        })
    }

    #[inline]
    pub fn encode(self, output: &mut Vec<u8>, value: f64, encoding: Encoding) {
        with_type!(self, Number => output.extend_from_slice(&match encoding {
            Encoding::BigEndian => (value as Number).to_be_bytes(),
            _ => (value as Number).to_le_bytes(),
        }))
    }
}
