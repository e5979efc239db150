//! The binary encoding of a layer, `.usdc`: tables of tokens, paths, fields and specs, and the values
//! that they lead to.

mod cursor;
mod pack;
mod read;
mod unpack;
mod write;

pub(super) use read::read;
pub use read::usd_tokens;
pub(super) use write::write;

use super::value::Word;

pub(super) const SIGNATURE: &[u8] = b"PXR-USDC";
const HEADER_SIZE: usize = 88;

/// A value's mark has these flags, its type's code, and 48 bits that hold the value or its place.
const IS_ARRAY: u64 = 1 << 63;
const IS_INLINE: u64 = 1 << 62;
const IS_COMPRESSED: u64 = 1 << 61;
const IS_ARRAY_EDIT: u64 = 1 << 60;
const CODE_SHIFT: u32 = 48;

/// No shorter array is compressed.
const SHORTEST_COMPRESSED: usize = 16;
/// The bit that announces each of the edits of a list. The lowest says that the list is set whole.
const LIST_BITS: [u8; 6] = [2, 4, 32, 64, 8, 16];
/// The kind of spec that lists a set's variants.
const VARIANT_SET: u32 = 11;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Path {
    Empty,
    Root,
    /// The token of a property is negative.
    Child {
        parent: u32,
        token: i32,
    },
}

/// What values refer to by number.
#[derive(Clone, Default)]
pub(super) struct Tables {
    /// Of the file's version, 0.x.
    minor: u8,
    tokens: Vec<Word>,
    strings: Vec<u32>,
    paths: Vec<Path>,
}
