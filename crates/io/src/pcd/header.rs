//! The header, with the places of the lines that a rewrite may change.

use std::ops::Range;

use bstr::ByteSlice;

use crate::{
    error::{Fault, printable, quoted},
    numbers,
    scalar::Scalar,
    splice::Splice,
    text::{self, next_line, span_in},
};

/// The name of bytes that only align the next field.
pub(super) const PADDING: &str = "_";
/// The longest of the library's descriptors has under 2,000 values.
const MOST_COLUMNS: usize = 1 << 14;

const TYPES: [(&str, Scalar); 10] = [
    ("I", Scalar::I8),
    ("U", Scalar::U8),
    ("I", Scalar::I16),
    ("U", Scalar::U16),
    ("I", Scalar::I32),
    ("U", Scalar::U32),
    ("I", Scalar::I64),
    ("U", Scalar::U64),
    ("F", Scalar::F32),
    ("F", Scalar::F64),
];

pub(super) fn type_letter(scalar: Scalar) -> &'static str {
    TYPES[scalar as usize].0
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Data {
    Ascii,
    Binary,
    Compressed,
}

/// One number of each point. A field may have several.
pub(super) struct Column {
    pub name: String,
    pub scalar: Scalar,
    /// In a point's bytes.
    pub offset: usize,
}

impl Column {
    /// Whether its 32 bits hold a channel in each byte, whatever type it is given.
    pub fn is_packed_colour(&self) -> bool {
        self.scalar.size() == 4 && ["rgb", "rgba"].iter().any(|name| self.name.eq_ignore_ascii_case(name))
    }
}

pub(super) struct Header {
    pub columns: Vec<Column>,
    /// The size of each field, in bytes.
    pub fields: Vec<usize>,
    pub points: usize,
    pub data: Data,
    /// Whether the sensor stood anywhere but at the origin.
    pub has_viewpoint: bool,
    /// Where the sensor stood.
    pub station: Option<[f64; 3]>,
    /// Where the data starts.
    pub end: usize,
    height: usize,
    /// Each line's keyword in capitals, and where its values are.
    lines: Vec<(Vec<u8>, Range<usize>)>,
}

impl Header {
    pub fn parse(bytes: &[u8]) -> Result<Self, Fault> {
        let (mut lines, mut end) = (Vec::<(Vec<u8>, Range<usize>)>::new(), text::start(bytes));
        while lines.last().is_none_or(|line| line.0 != b"DATA") {
            let start = end;
            end = next_line(bytes, start);
            if !bytes[start..end].ends_with(b"\n") && !bytes[start..end].ends_with(b"\r") {
                return Err(Fault::on_line(bytes, start, "the file is cut short, or not PCD: it has no DATA line"));
            }
            let line = bytes[start..end].trim_ascii();
            let Some(word) = text::words(line, 0..line.len()).next().filter(|_| line[0] != b'#') else { continue };
            let keyword = match &line[word.clone()].to_ascii_uppercase()[..] {
                b"COLUMNS" => b"FIELDS".into(),
                keyword @ (b"VERSION" | b"FIELDS" | b"SIZE" | b"TYPE" | b"COUNT" | b"WIDTH" | b"HEIGHT"
                | b"VIEWPOINT" | b"POINTS" | b"DATA") => keyword.to_vec(),
                _ => return Err(Fault::on_line(bytes, start, format!("{} is no line of a PCD header", quoted(line)))),
            };
            if lines.iter().any(|line| line.0 == keyword) {
                return Err(Fault::on_line(bytes, start, format!("a second {} line", keyword.as_bstr())));
            }
            lines.push((keyword, span_in(bytes, line[word.end..].trim_ascii_start())));
        }
        let span = |keyword: &str| lines.iter().find(|line| line.0 == keyword.as_bytes()).map(|line| line.1.clone());
        let words = |keyword| span(keyword).map(|span| Vec::from_iter(text::words(bytes, span).map(|at| &bytes[at])));
        let fault = |keyword, cause: &str| Fault::on_line(bytes, span(keyword).map_or(end - 1, |at| at.start), cause);
        let whole = |keyword, word: &[u8]| {
            let count = word.to_str_lossy().parse::<u32>();
            count.map(|count| count as usize).map_err(|_| fault(keyword, &format!("{} is not a count", quoted(word))))
        };
        let count = |keyword| span(keyword).map(|span| whole(keyword, &bytes[span])).transpose();

        let names = words("FIELDS").ok_or_else(|| fault("FIELDS", "the header names no FIELDS"))?;
        let listed = |keyword, usual: &'static [u8]| match words(keyword) {
            None => Ok(vec![usual; names.len()]),
            Some(words) if words.len() == names.len() => Ok(words),
            Some(_) => Err(fault(keyword, &format!("{keyword} has not one value for each of the FIELDS"))),
        };
        let (sizes, letters, counts) = (listed("SIZE", b"4")?, listed("TYPE", b"F")?, listed("COUNT", b"1")?);
        let (mut columns, mut fields, mut offset) = (Vec::new(), Vec::new(), 0);
        for (field, name) in names.iter().map(printable).enumerate() {
            let (size, count) = (whole("SIZE", sizes[field])?, whole("COUNT", counts[field])?);
            let is_named = |entry: &&(&str, Scalar)| {
                letters[field].eq_ignore_ascii_case(entry.0.as_bytes()) && entry.1.size() == size
            };
            let unknown = || fault("TYPE", &format!("no type {} has {size} bytes", quoted(letters[field])));
            let scalar = TYPES.iter().find(is_named).ok_or_else(unknown)?.1;
            if count > MOST_COLUMNS - columns.len() {
                return Err(fault("COUNT", &format!("a point has over {MOST_COLUMNS} values")));
            }
            for part in 0..count {
                let name = if count == 1 || name == PADDING { name.clone() } else { format!("{name}_{part}") };
                columns.push(Column { name, scalar, offset });
                offset += size;
            }
            fields.push(size * count);
        }

        let height = count("HEIGHT")?.unwrap_or(1);
        let points = match (count("POINTS")?, count("WIDTH")?.map(|width| width.saturating_mul(height))) {
            (Some(points), Some(cells)) if points != cells => {
                return Err(fault("POINTS", &format!("it declares {points} POINTS, but WIDTH × HEIGHT is {cells}")));
            }
            (points, cells) => points.or(cells).ok_or_else(|| fault("POINTS", "the header has no count of POINTS"))?,
        };
        let data = match &bytes[lines[lines.len() - 1].1.clone()].to_ascii_lowercase()[..] {
            b"ascii" => Data::Ascii,
            b"binary" => Data::Binary,
            b"binary_compressed" => Data::Compressed,
            _ => return Err(fault("DATA", "DATA is not ascii, binary or binary_compressed")),
        };
        let at_origin = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0].map(Some);
        let has_viewpoint = words("VIEWPOINT").is_some_and(|all| !all.into_iter().map(numbers::parse).eq(at_origin));
        let place = words("VIEWPOINT").into_iter().flatten().take(3).filter_map(numbers::parse);
        let station = place.filter(|x| x.is_finite()).collect::<Vec<_>>().try_into().ok();
        Ok(Self { columns, fields, points, data, has_viewpoint, station, end, height, lines })
    }

    /// Whether the points are the pixels of an image.
    pub fn is_organised(&self) -> bool {
        self.height > 1
    }

    /// The size of a point, in bytes.
    pub fn stride(&self) -> usize {
        self.fields.iter().sum()
    }

    /// The columns of these names, whatever their case and underscores.
    pub fn find(&self, names: [&str; 3]) -> Option<[usize; 3]> {
        let find = |name| self.columns.iter().position(|it| it.name.replace('_', "").eq_ignore_ascii_case(name));
        Some([find(names[0])?, find(names[1])?, find(names[2])?])
    }

    /// The header of `bytes`, for so many `points` in one row if that is given, and with normals if they are new.
    pub fn edited(&self, bytes: &[u8], points: Option<usize>, adds_normals: bool) -> Vec<u8> {
        let mut splice = Splice::new(&bytes[..self.end]);
        for (keyword, span) in &self.lines {
            let (span, text) = match (&keyword[..], points) {
                (b"WIDTH" | b"POINTS", Some(points)) => (span.clone(), points.to_string()),
                (b"HEIGHT", Some(_)) => (span.clone(), "1".into()),
                (b"FIELDS", _) if adds_normals => (span.end..span.end, " normal_x normal_y normal_z".into()),
                (b"SIZE", _) if adds_normals => (span.end..span.end, " 4 4 4".into()),
                (b"TYPE", _) if adds_normals => (span.end..span.end, " F F F".into()),
                (b"COUNT", _) if adds_normals => (span.end..span.end, " 1 1 1".into()),
                _ => continue,
            };
            splice.replace(span).extend(text.bytes());
        }
        splice.finish()
    }
}
