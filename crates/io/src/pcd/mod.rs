//! The Point Cloud Library's PCD: text, binary and compressed, organised or not.

mod header;
mod lzf;
mod read;
mod rewrite;
mod write;

use crate::{
    attributes::{Attribute, Attributes, Field, unit_colours, whole_colours},
    change::Change,
    error::Fault,
    layout::{self, Source},
    mesh::Mesh,
    output::Output,
    set_aside::{Reason, Remainder},
    text_rows::gathered,
    vector::is_finite,
};
use header::PADDING;
pub(crate) use read::read;
pub(crate) use write::write;

impl layout::Layout for read::Layout {
    fn stations(&self) -> Vec<layout::Station> {
        self.header.station.map(|place| (place, 0..self.header.points)).into_iter().collect()
    }

    fn remainder(&self, mesh: &Mesh) -> Option<Remainder> {
        let is_missing: Vec<bool> = mesh.positions.iter().map(|&position| !is_finite(position)).collect();
        Remainder::new(mesh, &is_missing, Reason::Unmeasured)
    }

    fn attributes(&self, source: Source) -> Result<Attributes, Fault> {
        let (header, mut columns) = (&self.header, self.columns(source.bytes, |_| true));
        let mut found = Attributes::default();
        let mut known = Vec::from(self.rows.axes);
        if let Some(axes) = self.rows.normal {
            let normals = gathered(&columns, axes).into_iter().map(|it| if is_finite(it) { it } else { [0.0; 3] });
            found.normals = Some(Attribute::per_vertex(normals.collect()));
            known.extend(axes);
        }
        if let Some((packed, _)) = self.rows.packed_colour {
            let channel = |value: f64, shift: u32| match value.is_nan() {
                true => value,
                false => f64::from((value as i64 as u32) >> shift & 255),
            };
            let values = &columns[packed];
            found.colours = Some(values.iter().map(|&it| [16, 8, 0].map(|shift| channel(it, shift) / 255.0)).collect());
            let alphas: Vec<f64> = values.iter().map(|&value| channel(value, 24)).collect();
            if header.columns[packed].name.len() == 4 && alphas.iter().any(|&alpha| alpha != alphas[0]) {
                found.fields.push(Field { name: "alpha".into(), values: alphas });
            }
            known.push(packed);
        } else if let Some(channels) = header.find(["red", "green", "blue"]).or(header.find(["r", "g", "b"])) {
            let scaled = if header.columns[channels[0]].scalar.is_float() { unit_colours } else { whole_colours };
            found.colours = Some(scaled(gathered(&columns, channels)));
            known.extend(channels);
        }
        for (index, column) in header.columns.iter().enumerate() {
            if !known.contains(&index) && column.name != PADDING {
                found.fields.push(Field { name: column.name.clone(), values: std::mem::take(&mut columns[index]) });
            }
        }
        found.left_out.extend(header.has_viewpoint.then(|| "the viewpoint".into()));
        found.left_out.extend(header.is_organised().then(|| "the points' rows and columns".into()));
        Ok(found)
    }

    fn rewrite(&self, source: Source, change: &Change, output: &mut Output) -> Result<Vec<u8>, Fault> {
        if change.is_nothing() {
            Ok(source.bytes.to_vec())
        } else {
            rewrite::rewrite(source.bytes, self, change, output)
        }
    }
}
