//! E57: scans with their poses. The points of all scans are read as one cloud, in the file's frame.

mod rewrite;
mod scan;
mod write;
mod xml;

use std::{io::Cursor, ops::Range};

use e57::{E57Reader, PointCloud, RecordDataType, RecordName};

use crate::{
    attributes::{Attribute, Attributes, Field, WHITE},
    change::Change,
    error::{Fault, printable},
    layout::{self, Source},
    limits,
    mesh::Mesh,
    output::Output,
    scalar::Scalar,
    vector::Vector,
};
use scan::{COLOUR, Scan, field_name, normal_names};
pub(crate) use write::write;

pub(crate) struct Layout {
    /// With the vertices that each gave.
    scans: Vec<(Scan, Range<usize>)>,
    clouds: Vec<PointCloud>,
    /// Each vertex's row in its scan. Rows where the scanner measured nothing are no vertices.
    rows: Vec<u32>,
    projection: Option<String>,
    has_images: bool,
}

fn fault(cause: e57::Error) -> Fault {
    Fault(printable(cause.to_string()))
}

pub(crate) fn read(bytes: &[u8]) -> Result<(Mesh, Layout), Fault> {
    let declared = if bytes.len() < 48 { f64::INFINITY } else { Scalar::U64.get(bytes, 16) };
    if bytes.starts_with(b"ASTM-E57") && declared > bytes.len() as f64 {
        return Err(Fault(format!(
            "byte {}: the file is cut short: it ends before the size in its header",
            bytes.len()
        )));
    }
    let mut reader = E57Reader::new(Cursor::new(bytes)).map_err(fault)?;
    let clouds = reader.pointclouds();
    let total = clouds.iter().fold(0u64, |sum, cloud| sum.saturating_add(cloud.records));
    if total > 8 * bytes.len() as u64 {
        return Err(Fault(format!("its scans declare {total} points, which the file cannot hold")));
    }
    limits::check_vertices(total, 28 + 16 * clouds.iter().map(|cloud| cloud.prototype.len()).max().unwrap_or(0))?;
    let (mut mesh, mut scans, mut rows) = (Mesh::default(), Vec::new(), Vec::new());
    for (cloud, number) in clouds.iter().zip(1..) {
        let in_scan = |Fault(cause)| Fault(format!("scan {number}: {cause}"));
        let (mut scan, first) = (Scan::new(cloud), mesh.positions.len());
        let places = scan.places();
        // The decoder never ends on points that take no room.
        let is_fixed = |kind: &RecordDataType| matches!(kind, RecordDataType::Integer { min, max } | RecordDataType::ScaledInteger { min, max, .. } if min >= max);
        if places.cartesian.or(places.spherical).is_none()
            || cloud.prototype.iter().all(|record| is_fixed(&record.data_type))
        {
            return Err(in_scan(Fault("its points have no coordinates".into())));
        }
        if cloud.records > 0 {
            for point in reader.pointcloud_raw(cloud).map_err(fault).map_err(in_scan)? {
                scan.values.extend(point.map_err(fault).map_err(in_scan)?);
            }
        }
        for (row, position) in (0..scan.len()).filter_map(|row| Some((row, scan.position(row, &places)?))) {
            mesh.positions.push(position);
            rows.push(row as u32);
        }
        scans.push((scan, first..mesh.positions.len()));
    }
    let projection = reader.coordinate_metadata().filter(|text| !text.trim().is_empty()).map(String::from);
    Ok((mesh, Layout { scans, clouds, rows, projection, has_images: !reader.images().is_empty() }))
}

impl Layout {
    /// A column's value for each vertex, and `missing` in scans that lack it.
    fn values(&self, name: &RecordName, missing: f64) -> Vec<f64> {
        let of_scan = self.scans.iter().flat_map(|(scan, vertices)| {
            let column = scan.column(name);
            self.rows[vertices.clone()].iter().map(move |&row| column.map_or(missing, |at| scan.get(row as usize, at)))
        });
        of_scan.collect()
    }

    /// Three columns, if any scan has them, after `finish` has had the scan's number and the values.
    fn vectors(
        &self,
        names: &[RecordName; 3],
        missing: Vector,
        finish: impl Fn(usize, Vector) -> Vector,
    ) -> Option<Vec<Vector>> {
        self.scans.iter().find_map(|(scan, _)| scan.columns(names))?;
        let mut vectors = Vec::with_capacity(self.rows.len());
        for (number, (scan, vertices)) in self.scans.iter().enumerate() {
            let columns = scan.columns(names);
            let read =
                |&row: &u32| columns.map_or(missing, |at| finish(number, at.map(|at| scan.get(row as usize, at))));
            vectors.extend(self.rows[vertices.clone()].iter().map(read));
        }
        Some(vectors)
    }

    fn normals(&self) -> Option<Vec<Vector>> {
        self.vectors(&normal_names(), [0.0; 3], |scan, normal| {
            self.scans[scan].0.pose.transform_vector(&normal.into()).into()
        })
    }

    /// The value of a full colour channel in a scan.
    fn full_colour(&self, number: usize) -> f64 {
        let scan = &self.scans[number].0;
        let Some(kind) = scan.column(&RecordName::ColorRed).map(|red| &scan.prototype[red].data_type) else {
            return 1.0;
        };
        let limit =
            self.clouds[number].color_limits.as_ref().and_then(|limits| limits.red_max.as_ref()?.to_f64(kind).ok());
        limit.filter(|&limit| limit > 0.0).unwrap_or(match *kind {
            RecordDataType::Integer { max, .. } if max > 255 => 65535.0,
            RecordDataType::Integer { .. } => 255.0,
            _ => 1.0,
        })
    }
}

impl layout::Layout for Layout {
    fn attributes(&self, _: Source) -> Result<Attributes, Fault> {
        let full: Vec<f64> = (0..self.scans.len()).map(|scan| self.full_colour(scan)).collect();
        let mut found = Attributes {
            colours: self.vectors(&COLOUR, WHITE, |scan, colour| colour.map(|channel| channel / full[scan])),
            normals: self.normals().map(Attribute::per_vertex),
            projection: self.projection.clone(),
            ..Attributes::default()
        };
        for record in self.scans.iter().flat_map(|(scan, _)| &scan.prototype) {
            if let Some(name) =
                field_name(&record.name).filter(|&name| found.fields.iter().all(|field| field.name != name))
            {
                found.fields.push(Field { name: printable(name), values: self.values(&record.name, 0.0) });
            }
        }
        if self.scans.len() > 1 {
            let numbers = self
                .scans
                .iter()
                .zip(0..)
                .flat_map(|((_, vertices), number)| vertices.clone().map(move |_| f64::from(number)));
            found.fields.push(Field { name: "scan".into(), values: numbers.collect() });
        }
        let lost = [
            (
                self.clouds.iter().any(|cloud| cloud.transform.is_some() || cloud.name.is_some()),
                "the scans' poses and descriptions",
            ),
            (
                self.scans.iter().any(|(scan, vertices)| scan.len() > vertices.len()),
                "points that are marked as invalid",
            ),
            (self.has_images, "photos"),
        ];
        found.left_out.extend(lost.into_iter().filter(|entry| entry.0).map(|entry| entry.1.into()));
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
