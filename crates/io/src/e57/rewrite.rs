//! Writes an E57 file's scans again with the change made, each in its own frame and number types.

use std::io::Cursor;

use e57::{E57Reader, E57Writer, Record, RecordDataType, RecordName, RecordValue};
use foldhash::HashMap;

use super::{
    Layout,
    aliases::Aliases,
    fault,
    scan::{COLOUR, Scan, field_name, normal_names},
    write::add_scan,
    xml,
};
use crate::{change::Change, error::Fault, normals, output::Output, vector::Vector};

pub(super) fn rewrite(bytes: &[u8], layout: &Layout, change: &Change, output: &mut Output) -> Result<Vec<u8>, Fault> {
    let (mut reader, mut file) = (E57Reader::new(Cursor::new(bytes)).map_err(fault)?, Cursor::new(Vec::new()));
    let mut writer = E57Writer::new(&mut file, "replaced with the rest of the XML").map_err(fault)?;
    writer.register_extension(Aliases::extension()).map_err(fault)?;

    let stored = layout.normals();
    let mut result = Rewrite {
        layout,
        change,
        survivors: change.survivors(),
        normals: normals::follow_vertices(stored, change),
        mixed: HashMap::default(),
        stored: change.positions.to_vec(),
    };
    let mut added = vec![Vec::new(); layout.scans.len()];
    for vertex in change.old_vertices()..change.positions.len() {
        added[layout.scans.partition_point(|(_, vertices)| vertices.end <= change.source(vertex))].push(vertex);
    }
    let mut aliases = Aliases::default();
    for (number, added) in added.iter().enumerate() {
        add_scan(&mut writer, "replaced too", aliases.disguise(result.scan(number, added)))?;
    }
    let is_gridded = |number: usize| layout.scans[number].0.column(&RecordName::RowIndex).is_some();
    if added.iter().enumerate().any(|(number, added)| !added.is_empty() && is_gridded(number)) {
        output
            .notes
            .push("left out: the rows and columns of the scanner's grid, as new points lie between them".into());
    }
    output.notes.extend(change.movement().rounding_note("coordinates", |vertex| result.stored[vertex]));
    xml::finish(&mut reader, &mut writer, &aliases, output)?;
    drop(writer);
    Ok(file.into_inner())
}

struct Rewrite<'a> {
    layout: &'a Layout,
    change: &'a Change<'a>,
    survivors: Vec<u32>,
    normals: Option<Vec<Vector>>,
    mixed: HashMap<RecordName, Option<Vec<f64>>>,
    /// The result's positions as the file holds them.
    stored: Vec<Vector>,
}

impl Rewrite<'_> {
    fn scan(&mut self, number: usize, added: &[usize]) -> Scan {
        let (Layout { scans, rows, .. }, change) = (self.layout, self.change);
        let (old, vertices) = &scans[number];
        // Each new row's old one, and its vertex in the result if it has one.
        let mut inputs = vertices.clone().peekable();
        let kept = (0..old.len()).filter_map(|row| match inputs.next_if(|&input| rows[input] as usize == row) {
            Some(input) => Some(self.survivors[input] as usize).filter(|&v| !change.is_new(v)).map(|v| (row, Some(v))),
            None => Some((row, None)),
        });
        let plan: Vec<_> =
            kept.chain(added.iter().map(|&vertex| (rows[change.source(vertex)] as usize, Some(vertex)))).collect();

        let is_grid = |name: &RecordName| matches!(name, RecordName::RowIndex | RecordName::ColumnIndex);
        let columns: Vec<usize> =
            (0..old.prototype.len()).filter(|&at| added.is_empty() || !is_grid(&old.prototype[at].name)).collect();
        let mut scan = Scan {
            prototype: columns.iter().map(|&at| old.prototype[at].clone()).collect(),
            values: Vec::new(),
            pose: old.pose,
        };
        if change.normals.is_some() && old.columns(&normal_names()).is_none() {
            scan.prototype.extend(normal_names().map(|name| Record { name, data_type: RecordDataType::F32 }));
        }
        for (new, &(row, _)) in plan.iter().enumerate() {
            scan.values.extend(columns.iter().map(|&at| old.row(row)[at].clone()));
            scan.values.resize((new + 1) * scan.prototype.len(), RecordValue::Single(0.0));
        }

        let (places, normal) = (scan.places(), scan.columns(&normal_names()));
        let placed = || plan.iter().enumerate().filter_map(|(row, &(_, vertex))| Some((row, vertex?)));
        for (row, vertex) in placed() {
            let has_moved = change.movement().moved(vertex);
            if has_moved {
                scan.set_position(row, &places, change.positions[vertex]);
                self.stored[vertex] = scan.position(row, &places).unwrap_or(self.stored[vertex]);
            }
            if let Some((columns, normals)) =
                normal.zip(self.normals.as_ref()).filter(|_| has_moved || change.normals.is_some())
            {
                let local = scan.pose.inverse_transform_vector(&normals[vertex].into());
                (0..3).for_each(|axis| scan.set(row, columns[axis], local[axis]));
            }
        }
        for column in (0..scan.prototype.len()).filter(|_| !added.is_empty()) {
            let name = scan.prototype[column].name.clone();
            let Some(field) = field_name(&name).or(COLOUR.contains(&name).then_some("red")) else { continue };
            let mixed = self
                .mixed
                .entry(name.clone())
                .or_insert_with(|| change.mix(field, &self.layout.values(&name, f64::NAN)));
            for (row, vertex) in placed().filter(|&(_, vertex)| change.is_new(vertex)) {
                mixed
                    .iter()
                    .map(|values| values[vertex])
                    .filter(|value| value.is_finite())
                    .for_each(|value| scan.set(row, column, value));
            }
        }
        scan
    }
}
