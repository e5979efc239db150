//! LAS and LAZ, versions 1.0 to 1.4, in every point format. Points are copied as the bytes that they are.

mod columns;
mod compression;
mod container;
mod write;

use bstr::ByteSlice;

use crate::{
    attributes::{Attribute, Attributes, Field, whole_colours},
    change::Change,
    conventions::Conventions,
    error::Fault,
    format::Format,
    layout::{self, Source},
    mesh::Mesh,
    movement::{bounds, differs},
    normals,
    output::Output,
    polygons::Polygons,
    projection,
    scalar::Scalar,
    set_aside::{Reason, Remainder},
    vector::Vector,
};
use columns::{COLOUR, Column, NORMAL, WITHHELD, add_columns, columns, extra_columns, flags, mark_synthetic};
use container::{Container, at};
pub(crate) use write::write;

/// The record with the map projection as well-known text.
const PROJECTION: (&str, u16) = ("LASF_Projection", 2112);
/// The record with it as GeoTIFF's keys.
const GEO_KEYS: (&str, u16) = ("LASF_Projection", 34735);

pub(crate) struct Layout(Container);

pub(crate) fn read(bytes: &[u8]) -> Result<(Mesh, Layout), Fault> {
    let file = Container::read(bytes)?;
    let axes = file.axes();
    if !axes.iter().all(|axis| {
        axis.step().is_normal()
            && [i32::MIN, i32::MAX].iter().all(|&end| axis.stored(f64::from(end) * 1e299).is_finite())
    }) {
        return Err(Fault(format!("byte {}: a scale or an offset is zero, NaN or infinite", at::SCALES)));
    }
    Ok((Mesh::new(file.values(&axes), Polygons::default()), Layout(file)))
}

impl Container {
    fn axes(&self) -> [Column; 3] {
        [0, 1, 2].map(|axis| Column::axis(&self.header, axis))
    }

    fn values<const N: usize>(&self, columns: &[Column; N]) -> Vec<[f64; N]> {
        self.points
            .chunks_exact(self.point_size())
            .map(|point| columns.each_ref().map(|column| column.get(point)))
            .collect()
    }

    fn withheld(&self) -> Vec<bool> {
        self.values(&[flags(self)]).into_iter().map(|[flags]| flags as u8 & WITHHELD != 0).collect()
    }

    fn fill(&mut self, column: &Column, values: impl Iterator<Item = f64>) {
        let size = self.point_size();
        for (point, value) in self.points.chunks_exact_mut(size).zip(values) {
            if differs(column.get(point), value) {
                column.set(point, value);
            }
        }
    }

    fn fill_vectors(&mut self, columns: &[Column], values: &[Vector]) {
        columns.iter().enumerate().for_each(|(axis, column)| self.fill(column, values.iter().map(|value| value[axis])));
    }

    /// Brings the header's counts and bounds up to date.
    fn summarise(&mut self) {
        let ([low, high], is_long, format) = (bounds(&self.values(&self.axes())), self.is_long(), self.point_format());
        for (place, value) in (0..3).flat_map(|axis| [high[axis], low[axis]]).enumerate() {
            Scalar::F64.set(&mut self.header, at::BOUNDS + 8 * place, value);
        }
        // All points, and then those of each return.
        let mut counts = [0.0; 16];
        for point in self.points.chunks_exact(self.point_size()) {
            counts[usize::from(point[14] & if format < 6 { 7 } else { 15 })] += 1.0;
        }
        counts[0] = (self.points.len() / self.point_size()) as f64;
        for (place, count) in counts.into_iter().enumerate() {
            if place < 6 {
                Scalar::U32.set(
                    &mut self.header,
                    at::SHORT_COUNTS + 4 * place,
                    if is_long && format >= 6 { 0.0 } else { count },
                );
            }
            if is_long {
                Scalar::U64.set(&mut self.header, at::LONG_COUNTS + 8 * place, count);
            }
        }
    }

    /// Moves an offset if its 32 bits no longer reach the points.
    fn reach(&mut self, positions: &[Vector]) -> Result<(), Fault> {
        let [low, high] = bounds(positions);
        for axis in 0..3 {
            let reaches = |column: Column| {
                [low[axis], high[axis]].iter().all(|&end| (column.stored(end) - end).abs() <= column.step())
            };
            let column = Column::axis(&self.header, axis);
            if !reaches(column.clone()) {
                Scalar::F64.set(
                    &mut self.header,
                    at::OFFSETS + 8 * axis,
                    column.stored(low[axis].midpoint(high[axis])),
                );
            }
            if !reaches(Column::axis(&self.header, axis)) {
                return Err(Fault("the result is too wide for the file's scale; write another format".into()));
            }
        }
        Ok(())
    }
}

/// Removes the three columns of these names, if all are there.
fn take(columns: &mut Vec<Column>, names: [&str; 3]) -> Option<[Column; 3]> {
    let is = |column: &Column, name: &str| column.name.replace([' ', '_'], "").eq_ignore_ascii_case(name);
    let [Some(a), Some(b), Some(c)] = names.map(|name| columns.iter().find(|column| is(column, name)).cloned()) else {
        return None;
    };
    columns.retain(|column| !names.iter().any(|name| is(column, name)));
    Some([a, b, c])
}

impl layout::Layout for Layout {
    fn conventions(&self) -> Conventions {
        Conventions::of(Format::Las)
    }

    fn is_in_degrees(&self, mesh: &Mesh) -> bool {
        let is_geographic = self.0.records.iter().chain(&self.0.late_records).any(|record| {
            let keys = || record.data.as_chunks().0.iter().map(|&raw| u16::from_le_bytes(raw)).collect::<Vec<_>>();
            let is_text = record.is(PROJECTION.0, PROJECTION.1) || record.is("liblas", PROJECTION.1);
            is_text && projection::is_geographic(record.data.to_str_lossy().trim_end_matches('\0'))
                || record.is(GEO_KEYS.0, GEO_KEYS.1) && projection::are_geographic(&keys())
        });
        is_geographic && projection::may_be_degrees(&mesh.positions)
    }

    fn remainder(&self, mesh: &Mesh) -> Option<Remainder> {
        Remainder::new(mesh, &self.0.withheld(), Reason::Withheld)
    }

    fn attributes(&self, _: Source) -> Result<Attributes, Fault> {
        let (file, mut found) = (&self.0, Attributes::default());
        let mut columns = columns(file);
        let colours = take(&mut columns, COLOUR).map(|channels| file.values(&channels));
        found.colours = colours.filter(|colours| colours.iter().any(|&colour| colour != [0.0; 3])).map(whole_colours);
        found.normals = take(&mut columns, NORMAL).map(|axes| Attribute::per_vertex(file.values(&axes)));
        for column in columns {
            let values = file.values(std::array::from_ref(&column)).into_flattened();
            // Every point has every field, whether the scanner measured it or not.
            let unset = if column.name.contains("return") { 1.0 } else { 0.0 };
            if column.is_extra || values.iter().any(|&value| value != 0.0 && value != unset) {
                found.fields.push(Field { name: column.name, values });
            }
        }
        let records = || file.records.iter().chain(&file.late_records);
        let text = records().find(|record| record.is(PROJECTION.0, PROJECTION.1));
        found.projection = text.map(|record| record.data.trim_end_with(|c| c == '\0').to_str_lossy().into());
        for record in records().filter(|record| !record.is_from(laz::LazVlr::USER_ID) && !record.is("LASF_Spec", 4)) {
            match record.is_from(PROJECTION.0) {
                true if text.is_some() => {}
                true => found.leave_out("the map projection"),
                false => found.leave_out("LAS metadata"),
            }
        }
        found.left_out.extend(matches!(file.point_format(), 4 | 5 | 9 | 10).then(|| "waveforms".into()));
        found.left_out.extend((extra_columns(file).1 < file.point_size()).then(|| "extra bytes with no name".into()));
        Ok(found)
    }

    fn rewrite(&self, source: Source, change: &Change, output: &mut Output) -> Result<Vec<u8>, Fault> {
        let (old, compresses, movement) = (&self.0, output.format == Format::Laz, change.movement());
        if change.is_nothing() && compresses == old.is_compressed() {
            return Ok(source.bytes.to_vec());
        }
        let (mut file, size, mut columns) = (old.clone(), old.point_size(), columns(old));
        file.points.clear();
        change
            .vertices()
            .for_each(|vertex| file.points.extend_from_slice(&old.points[change.source(vertex) * size..][..size]));
        file.reach(movement.new)?;
        let axes = file.axes();
        file.fill_vectors(&axes, movement.new);
        let stored = |vertex: usize| [0, 1, 2].map(|axis| axes[axis].stored(movement.new[vertex][axis]));
        output.notes.extend(movement.rounding_note(&format!("steps of {}", axes[0].step()), stored));

        let normal = take(&mut columns, NORMAL);
        for column in
            columns.iter().filter(|column| change.is_new(change.positions.len() - 1) && column.name != "scan_angle")
        {
            if let Some(mixed) = change.mix(&column.name, old.values(std::array::from_ref(column)).as_flattened()) {
                file.fill(column, mixed.into_iter());
            }
        }
        mark_synthetic(&mut file, |point| change.is_new(point));
        if let Some(mut fresh) = normals::follow_vertices(normal.as_ref().map(|axes| old.values(axes)), change) {
            let axes = match normal {
                Some(axes) => axes,
                None => {
                    let added = add_columns(&mut file, &NORMAL.map(|name| (name, Scalar::F32)))?;
                    [0, 1, 2].map(|axis| added[axis].clone())
                }
            };
            for ((fresh, stored), is_withheld) in fresh.iter_mut().zip(file.values(&axes)).zip(file.withheld()) {
                if is_withheld {
                    *fresh = stored;
                }
            }
            file.fill_vectors(&axes, &fresh);
        }
        if file.records.iter().any(|record| record.is_from("copc")) {
            output.notes.push("left out: the COPC index, which no longer matches the points".into());
            [&mut file.records, &mut file.late_records]
                .into_iter()
                .for_each(|all| all.retain(|it| !it.is_from("copc")));
        }
        file.summarise();
        file.write(compresses)
    }
}
