//! Finds a table's points among its titles, comments and counts.

use std::ops::Range;

use super::{
    columns::{Columns, understand},
    dialect::{Dialect, Row, is_comment},
    plain_rows::{PlainRows, without_empty_end},
};
use crate::{
    blocks,
    error::{Fault, quoted},
    format::Format,
    mesh::Mesh,
    numbers::DecimalsSample,
    text,
    text_rows::Syntax,
};

/// More than the rows of a camera's matrices.
const FEWEST_POINTS: usize = 10;

pub(crate) struct Layout {
    /// The text as UTF-8, if the file is UTF-16.
    pub(super) decoded: Option<Vec<u8>>,
    pub(super) dialect: Dialect,
    pub(super) columns: Columns,
    pub(super) counts: Vec<Count>,
    pub(super) has_text: bool,
}

/// A line that gives the number of points that follow, as before each scan in a PTS file.
pub(super) struct Count {
    pub span: Range<usize>,
    pub declared: f64,
    pub rows: Range<usize>,
}

/// Why a text that starts with `head` is not to be taken for a scan, if it is not. Folders of scans
/// also hold notes, logs and cameras' matrices under such names.
pub fn why_no_points(head: &[u8]) -> Option<String> {
    let decoded = from_utf16(head);
    let text = decoded.as_deref().unwrap_or(head);
    let understood = check_not_raster(text).and_then(|()| {
        let dialect = Dialect::detect(text)?;
        understand(text, dialect, Format::Txt).map(|columns| (dialect, columns))
    });
    let (dialect, columns) = match understood {
        Ok(found) => found,
        Err(Fault(cause)) => return Some(format!("it is no table of points: {cause}")),
    };
    let is_number = |row: &Row, axis: usize| row.cells.get(axis).is_some_and(|cell| dialect.parse(cell).is_some());
    let rows = dialect.sample(text);
    let points = rows.iter().filter(|row| columns.rows.axes.iter().all(|&axis| is_number(row, axis))).count();
    (points < FEWEST_POINTS || 3 * points < 2 * rows.len()).then(|| "too few of its lines are points".into())
}

fn from_utf16(bytes: &[u8]) -> Option<Vec<u8>> {
    let wide = encoding_rs::Encoding::for_bom(bytes).filter(|(encoding, _)| *encoding != encoding_rs::UTF_8);
    wide.map(|(encoding, _)| encoding.decode(bytes).0.into_owned().into_bytes())
}

/// Esri's grids of heights are named `.asc` too, and their rows would pass for points.
fn check_not_raster(text: &[u8]) -> Result<(), Fault> {
    match text[text::start(text)..].trim_ascii_start().get(..5) {
        Some(word) if word.eq_ignore_ascii_case(b"ncols") || word.eq_ignore_ascii_case(b"nrows") => {
            Err(Fault("line 1: this is an Esri grid of heights; make it a TIFF with gdal_translate".into()))
        }
        _ => Ok(()),
    }
}

pub(crate) fn read(bytes: &[u8], format: Format) -> Result<(Mesh, Layout), Fault> {
    let decoded = from_utf16(bytes);
    let text = decoded.as_deref().unwrap_or(bytes);
    check_not_raster(text)?;
    if let Some(at) = memchr::memchr(0, text.strip_suffix(b"\0").unwrap_or(text)) {
        return Err(Fault::on_line(
            text,
            at,
            "binary data where a table is expected; the file is incomplete or not text",
        ));
    }
    let dialect = Dialect::detect(text)?;
    let mut columns = understand(text, dialect, format)?;
    let (axes, mut numbers) = (columns.rows.axes, Some(columns.numbers));
    let (mut mesh, mut counts, mut sample) = (Mesh::default(), Vec::<Count>::new(), DecimalsSample::default());
    let (mut next, mut cells, mut has_text) = (text::start(text), Vec::new(), false);
    // Up to here the threads have looked ahead.
    let mut tried = blocks::BYTES;
    while next < text.len() {
        let (start, row) = (next, mesh.positions.len());
        next = dialect.split(text, start, &mut cells);
        let cells = without_empty_end(&cells);
        let value = |column: usize| dialect.parse(&text[cells.get(column)?.clone()]);
        let fault = |cause: String| Fault::on_line(text, start, cause);
        if cells.is_empty() || Some(start) == columns.header {
            continue;
        }
        let is_text = is_comment(&text[cells[0].clone()]) || columns.header.is_some_and(|header| start < header);
        let is_last = next == text.len() && !matches!(text[next - 1], b'\n' | b'\r');
        match axes.map(value) {
            [Some(x), Some(y), Some(z)] if !is_text => {
                let expected = *numbers.get_or_insert(cells.len());
                let width = expected.max(columns.rows.names.len());
                // Under a line of names, programs leave out the empty cells at a row's end.
                if cells.len() < expected && (dialect.separator.and(columns.header).is_none() || is_last) {
                    return Err(fault(format!(
                        "the row is cut short: it has {} values, and others {expected}",
                        cells.len()
                    )));
                }
                if cells.len() > width
                    && value(cells.len() - 1).is_some()
                    && (dialect.separator.is_some() || expected == width)
                {
                    return Err(fault(format!("the row has {} values, and others {width}", cells.len())));
                }
                mesh.positions.push([x, y, z]);
                columns.rows.starts.push(start);
                if next >= tried {
                    let plain = PlainRows { text, dialect, axes, width: expected };
                    (next, tried) = plain.read(next, &mut mesh.positions, &mut columns.rows.starts);
                }
                counts.last_mut().into_iter().for_each(|count| count.rows.end = mesh.positions.len());
            }
            _ if cells.len() == 1
                && text[cells[0].clone()].iter().all(u8::is_ascii_digit)
                && (row == 0 || !counts.is_empty())
                && !is_last =>
            {
                counts.push(Count { span: cells[0].clone(), declared: value(0).unwrap_or(0.0), rows: row..row });
                // Each scan may have its own columns.
                numbers = numbers.filter(|_| row == 0);
            }
            _ if is_text || (0..cells.len()).all(|column| value(column).is_none()) => has_text = true,
            found
                if row == 0
                    && (found.iter().flatten().count() < 2 || cells.len() < columns.numbers && found[0].is_none()) =>
            {
                has_text = true
            }
            found => {
                let axis = found.iter().position(Option::is_none).unwrap_or(0);
                return Err(fault(match cells.get(axes[axis]).filter(|cell| !cell.is_empty()) {
                    Some(cell) => {
                        format!("{} is not a number, and so no {}", quoted(&text[cell.clone()]), ["x", "y", "z"][axis])
                    }
                    None => format!("the row has no {}; it is incomplete or cut short", ["x", "y", "z"][axis]),
                }));
            }
        }
    }
    if let Some(count) = counts.iter().find(|count| format == Format::Pts && count.declared > count.rows.len() as f64) {
        let cause =
            format!("it declares {} points, but {} follow; the file is cut short", count.declared, count.rows.len());
        return Err(Fault::on_line(text, count.span.start, cause));
    }
    // Elsewhere a lone number that is not the count is a title.
    counts.retain(|count| format == Format::Pts || count.declared == count.rows.len() as f64);
    for (row, &start) in columns.rows.starts.iter().enumerate().filter(|(row, _)| DecimalsSample::wants(*row)) {
        dialect.split(text, start, &mut cells);
        axes.iter().for_each(|&axis| sample.observe(row, &text[cells[axis].clone()]));
    }
    columns.rows.decimals = sample.typical();
    Ok((mesh, Layout { decoded, dialect, columns, counts, has_text }))
}
