//! Finds the points in each of the three encodings.

use super::{
    header::{Column, Data, Header},
    lzf,
};
use crate::{
    error::Fault,
    limits,
    lines::Blanks,
    mesh::Mesh,
    numbers::{self, DecimalsSample},
    polygons::Polygons,
    scalar::Scalar,
    text_rows::{Syntax, TextRows},
    vector::Vector,
};

pub(crate) struct Layout {
    pub(super) header: Header,
    /// What the columns mean, and in text where the rows start, counted from the header's end.
    pub(super) rows: TextRows,
    /// The points of a compressed file, as a binary one would hold them.
    unpacked: Option<Vec<u8>>,
}

pub(crate) fn read(bytes: &[u8]) -> Result<(Mesh, Layout), Fault> {
    let header = Header::parse(bytes)?;
    let axes = header.find(["x", "y", "z"]).ok_or_else(|| Fault("its FIELDS have no x, y and z".into()))?;
    let rows = TextRows {
        names: header.columns.iter().map(|column| column.name.clone()).collect(),
        axes,
        normal: header.find(["normalx", "normaly", "normalz"]).or(header.find(["nx", "ny", "nz"])),
        packed_colour: header
            .columns
            .iter()
            .position(Column::is_packed_colour)
            .map(|at| (at, header.columns[at].scalar.is_float())),
        normal_place: header.columns.len(),
        ..TextRows::default()
    };
    let (points, left) = (header.points, bytes.len() - header.end);
    let most = match header.data {
        Data::Ascii => (left + 1) / (2 * header.columns.len()),
        Data::Binary => left / header.stride(),
        Data::Compressed => left * lzf::BEST_COMPRESSION / header.stride(),
    };
    if points > most {
        let cause = format!("it declares {points} points, but only {left} bytes follow; the file is cut short");
        return Err(Fault(format!("byte {}: {cause}", header.end)));
    }
    let unpacking = if header.data == Data::Compressed { 2 * header.stride() } else { 0 };
    limits::check_vertices(points as u64, 32 + unpacking)?;
    let unpacked = (header.data == Data::Compressed && points > 0).then(|| unpack(bytes, &header)).transpose()?;
    let mut layout = Layout { header, rows, unpacked };
    let positions = if layout.header.data == Data::Ascii {
        layout.find_rows(bytes)?
    } else {
        let axes = axes.map(|axis| &layout.header.columns[axis]);
        let records = layout.records(bytes).chunks_exact(layout.header.stride());
        records.map(|record| axes.map(|column| column.scalar.get(record, column.offset))).collect()
    };
    Ok((Mesh::new(positions, Polygons::default()), layout))
}

/// Compressed data holds one field of all points after another.
fn unpack(bytes: &[u8], header: &Header) -> Result<Vec<u8>, Fault> {
    let fault = |cause: &str| Fault(format!("byte {}: {cause}", header.end));
    let cut_short = || fault("the file is cut short: it ends within the compressed points");
    let (sizes, rest) = bytes[header.end..].split_at_checked(8).ok_or_else(cut_short)?;
    let [packed, size] = [0, 4].map(|at| Scalar::U32.get(sizes, at) as usize);
    if size != header.points * header.stride() {
        return Err(fault("the size of the compressed points is not what the header makes it"));
    }
    let by_field = lzf::unpack(rest.get(..packed).ok_or_else(cut_short)?, size);
    let by_field = by_field.ok_or_else(|| fault("the compressed points are damaged"))?;
    let (mut records, mut offset) = (vec![0; size], 0);
    for &width in header.fields.iter().filter(|&&width| width > 0) {
        let values = by_field[offset * header.points..].chunks_exact(width);
        for (record, value) in records.chunks_exact_mut(header.stride()).zip(values) {
            record[offset..offset + width].copy_from_slice(value);
        }
        offset += width;
    }
    Ok(records)
}

impl Layout {
    fn find_rows(&mut self, bytes: &[u8]) -> Result<Vec<Vector>, Fault> {
        let (text, points, width) = (&bytes[self.header.end..], self.header.points, self.header.columns.len());
        let (mut positions, mut sample) = (Vec::with_capacity(points), DecimalsSample::default());
        let (mut next, mut cells) = (0, Vec::new());
        while next < text.len() {
            let start = next;
            let fault = |cause: String| Fault::on_line(bytes, self.header.end + start, cause);
            next = Blanks.split(text, start, &mut cells);
            match cells.len() {
                0 => continue,
                _ if positions.len() == points => return Err(fault(format!("more rows than the {points} declared"))),
                found if found != width => return Err(fault(format!("the row has {found} values, not {width}"))),
                _ => {}
            }
            let mut position = [0.0; 3];
            for (value, axis) in position.iter_mut().zip(self.rows.axes) {
                let word = &text[cells[axis].clone()];
                *value = numbers::parse(word).ok_or_else(|| fault(numbers::complaint(word)))?;
                if value.is_finite() {
                    sample.observe(positions.len(), word);
                }
            }
            positions.push(position);
            self.rows.starts.push(start);
        }
        if positions.len() < points {
            let cause = format!("it declares {points} points, but has {}; the file is cut short", positions.len());
            return Err(Fault::on_line(bytes, bytes.len(), cause));
        }
        self.rows.decimals = sample.typical();
        Ok(positions)
    }

    /// The points of a file that is not text, one after another.
    pub(super) fn records<'a>(&'a self, bytes: &'a [u8]) -> &'a [u8] {
        self.unpacked
            .as_deref()
            .unwrap_or_else(|| &bytes[self.header.end..][..self.header.points * self.header.stride()])
    }

    /// The columns that are wanted, but for the position. A packed colour is a whole number.
    pub(super) fn columns(&self, bytes: &[u8], is_wanted: impl Fn(usize) -> bool) -> Vec<Vec<f64>> {
        if self.header.data == Data::Ascii {
            let mut columns = self.rows.columns(&bytes[self.header.end..], &Blanks, is_wanted);
            for (values, column) in columns.iter_mut().zip(&self.header.columns) {
                if column.is_packed_colour() && column.scalar.is_float() {
                    values.iter_mut().filter(|it| !it.is_nan()).for_each(|it| *it = (*it as f32).to_bits().into());
                }
            }
            return columns;
        }
        let values = |(index, column): (usize, &Column)| {
            let scalar = if column.is_packed_colour() { Scalar::U32 } else { column.scalar };
            let records = self.records(bytes).chunks_exact(self.header.stride());
            match is_wanted(index) && !self.rows.axes.contains(&index) {
                true => records.map(|record| scalar.get(record, column.offset)).collect(),
                false => Vec::new(),
            }
        };
        self.header.columns.iter().enumerate().map(values).collect()
    }
}
