//! The types that a text file leaves unsaid, and that readers of a binary one insist on.

use base64::{Engine, engine::general_purpose::STANDARD};
use bstr::ByteSlice;

use super::node::{Array, Property};
use crate::{numbers, scalar::Encoding};

/// Records whose numbers are doubles, even if all are whole.
const DOUBLES: &str = "Vertices Normals NormalsW Tangents TangentsW Binormals BinormalsW UV Colors Weights \
    BlendWeights FullWeights Transform TransformLink TransformAssociateModel Matrix Points KnotVector KnotVectorU \
    KnotVectorV EdgeCrease VertexCrease Default DeformPercent Link_DeformAcuracy ModelUVTranslation ModelUVScaling \
    TextureAlpha Position Up LookAt AudioColor CameraOrthoZoom";
/// Records of ids or times, which have 64 bits.
const LONGS: &str = "C Document RootNode Node LocalTime ReferenceTime KeyTime";
/// Records whose first string is a class and a name.
const NAMED: &str = "SceneInfo TextureName Media";

#[derive(Clone, Copy)]
pub(super) enum Token<'a> {
    Word(&'a [u8]),
    Quoted(&'a [u8]),
}

fn is_among(name: &[u8], names: &str) -> bool {
    names.split(' ').any(|known| known.as_bytes() == name)
}

fn whole(word: &[u8]) -> Option<i64> {
    let word = str::from_utf8(word).ok()?;
    word.parse().ok().or_else(|| word.parse::<u64>().ok().map(|id| id as i64))
}

/// The values of the record `name`.
pub(super) fn properties<'a>(parent: &[u8], name: &[u8], tokens: &[Token<'a>]) -> Result<Vec<Property<'a>>, String> {
    if name == b"Content" || name == b"BinaryData" {
        let mut bytes = Vec::new();
        for &(Token::Quoted(part) | Token::Word(part)) in tokens {
            STANDARD.decode_vec(part.trim_ascii(), &mut bytes).map_err(|_| "an embedded file is damaged")?;
        }
        return Ok(vec![Property::Bytes(b'R', bytes.into())]);
    }
    let letter = match tokens {
        [_, Token::Quoted(kind), ..] if name == b"P" => match &kind.to_ascii_lowercase()[..] {
            b"int" | b"integer" | b"enum" | b"bool" | b"visibility inheritance" | b"blob" | b"uint" => b'I',
            b"ktime" | b"ulonglong" | b"longlong" => b'L',
            b"short" | b"ushort" => b'Y',
            b"float" => b'F',
            _ => b'D',
        },
        _ if parent == b"Objects" || is_among(name, LONGS) => b'L',
        _ if is_among(name, DOUBLES) => b'D',
        _ => b'I',
    };
    let named = if parent == b"Objects" { Some(1) } else { is_among(name, NAMED).then_some(0) };
    let property = |(place, token): (usize, &Token)| match *token {
        Token::Quoted(text) => {
            let text = text.replace("&quot;", "\"").replace("&cr;", "\r").replace("&lf;", "\n");
            Ok(match text.split_once_str("::").filter(|_| named == Some(place)) {
                Some((class, name)) => Property::text([name, b"\0\x01", class].concat()),
                None => Property::text(&text),
            })
        }
        Token::Word(&[flag]) if flag.is_ascii_alphabetic() => Ok(Property::number(b'C', flag.into())),
        Token::Word(word) => Ok(match (letter, whole(word)) {
            (b'I' | b'L', Some(id)) if letter == b'L' || i32::try_from(id).is_err() => Property::id(id),
            (_, whole) => {
                let value = numbers::parse(word).ok_or_else(|| numbers::complaint(word))?;
                Property::number(if whole.is_some() || letter == b'F' { letter } else { b'D' }, value)
            }
        }),
    };
    tokens.iter().enumerate().map(property).collect()
}

pub(super) struct ArrayBuilder {
    array: Array<'static>,
    /// An animation key's floats are printed as the integers that have their bits.
    holds_bits: bool,
}

impl ArrayBuilder {
    /// For the array `name`, whose numbers are in `text`.
    pub fn new(name: &[u8], text: &[u8]) -> Self {
        let is_whole = || text.iter().all(|&byte| byte != b'.' && !byte.is_ascii_alphabetic());
        let letter = match name {
            b"KeyValueFloat" | b"KeyAttrDataFloat" => b'f',
            b"Visibility" | b"Holes" => b'b',
            _ if is_among(name, LONGS) => b'l',
            _ if is_among(name, DOUBLES) || !is_whole() => b'd',
            _ => b'i',
        };
        Self { array: Array::new(letter, []), holds_bits: name == b"KeyAttrDataFloat" && is_whole() }
    }

    #[inline]
    pub fn push(&mut self, word: &[u8]) -> Result<(), String> {
        let (letter, scalar, data) = (self.array.letter, self.array.scalar(), self.array.data.to_mut());
        if self.holds_bits || matches!(letter, b'i' | b'l') {
            let value = whole(word).ok_or_else(|| numbers::complaint(word))?;
            data.extend_from_slice(&value.to_le_bytes()[..scalar.size()]);
        } else {
            let value = numbers::parse(word).ok_or_else(|| numbers::complaint(word))?;
            scalar.encode(data, value, Encoding::LittleEndian);
        }
        self.array.count += 1;
        Ok(())
    }

    pub fn finish(self) -> Array<'static> {
        self.array
    }
}
