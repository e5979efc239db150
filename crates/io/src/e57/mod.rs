//! E57: scans with their poses. The points of all scans are read as one cloud, in the file's frame.

mod aliases;
mod rewrite;
mod scan;
mod write;
mod xml;

use std::{io::Cursor, ops::Range};

use e57::{E57Reader, PointCloud, RecordDataType, RecordName};

use crate::{
    attributes::{Attribute, Attributes, Field},
    change::Change,
    conventions::Conventions,
    error::{Fault, printable},
    format::Format,
    layout::{self, Source},
    limits,
    mesh::Mesh,
    movement::bounds,
    output::Output,
    projection,
    scalar::Scalar,
    vector::Vector,
};
use scan::{COLOUR, Scan, field_name, normal_names};
pub(crate) use write::write;

/// No colour channel has more steps.
const WIDEST_COLOUR: f64 = (1 << 24) as f64;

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
    /// A column's value for each vertex, NaN where it is invalid, and `missing` in scans that lack it.
    fn values(&self, name: &RecordName, missing: f64) -> Vec<f64> {
        let of_scan = self.scans.iter().flat_map(|(scan, vertices)| {
            let known = scan.column(name).map(|column| scan.known(column));
            self.rows[vertices.clone()]
                .iter()
                .map(move |&row| known.as_ref().map_or(missing, |known| known(row as usize)))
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
            let columns = scan.columns(names).map(|columns| columns.map(|column| scan.known(column)));
            let read = |&row: &u32| {
                columns.as_ref().map_or(missing, |all| finish(number, all.each_ref().map(|known| known(row as usize))))
            };
            vectors.extend(self.rows[vertices.clone()].iter().map(read));
        }
        Some(vectors)
    }

    fn normals(&self) -> Option<Vec<Vector>> {
        self.vectors(&normal_names(), [0.0; 3], |scan, normal| {
            self.scans[scan].0.pose.transform_vector(&normal.into()).into()
        })
    }

    /// The values of none and of all of a colour channel in a scan: by its limits, or else by its type.
    fn colour_range(&self, number: usize, channel: usize) -> [f64; 2] {
        let scan = &self.scans[number].0;
        let Some(column) = scan.column(&COLOUR[channel]) else { return [0.0, 1.0] };
        let kind = &scan.prototype[column].data_type;
        let limits = self.clouds[number].color_limits.as_ref().and_then(|all| {
            let (min, max) =
                [(&all.red_min, &all.red_max), (&all.green_min, &all.green_max), (&all.blue_min, &all.blue_max)]
                    [channel];
            Some([min.as_ref().and_then(|min| min.to_f64(kind).ok()).unwrap_or(0.0), max.as_ref()?.to_f64(kind).ok()?])
        });
        let declared = match *kind {
            RecordDataType::Integer { min, max } => Some([min as f64, max as f64]),
            RecordDataType::ScaledInteger { min, max, scale, offset } => {
                Some([min, max].map(|end| end as f64 * scale + offset))
            }
            RecordDataType::Single { min, max } => max.map(|max| [min.unwrap_or(0.0).into(), max.into()]),
            RecordDataType::Double { min, max } => max.map(|max| [min.unwrap_or(0.0), max]),
        };
        // A range that was left open is as wide as its type, and says nothing.
        let is_given = |[low, high]: &[f64; 2]| low < high && high - low < WIDEST_COLOUR;
        limits.into_iter().chain(declared).find(is_given).unwrap_or_else(|| {
            let channels = scan.columns(&COLOUR).unwrap_or([column; 3]);
            let most = (0..scan.len()).flat_map(|row| channels.map(|at| scan.get(row, at))).fold(0.0, f64::max);
            [0.0, [1.0, 255.0].into_iter().find(|&full| most < full + 1.0).unwrap_or(65535.0)]
        })
    }
}

impl layout::Layout for Layout {
    fn stations(&self) -> Vec<layout::Station> {
        self.scans.iter().map(|(scan, points)| (scan.pose.translation.vector.into(), points.clone())).collect()
    }

    /// Scans in metres may name the geographic system of their place, but span more than 1 in x or y.
    fn conventions(&self) -> Conventions {
        Conventions::of(Format::E57)
    }

    fn is_in_degrees(&self, mesh: &Mesh) -> bool {
        self.projection.as_deref().is_some_and(projection::is_geographic) && {
            let [low, high] = bounds(&mesh.positions);
            projection::may_be_degrees(&mesh.positions) && (0..2).all(|axis| high[axis] - low[axis] < 1.0)
        }
    }

    fn attributes(&self, _: Source) -> Result<Attributes, Fault> {
        let ranges: Vec<_> =
            (0..self.scans.len()).map(|scan| [0, 1, 2].map(|channel| self.colour_range(scan, channel))).collect();
        let share = |value: f64, [low, high]: [f64; 2]| (value - low) / (high - low);
        let mut found = Attributes {
            colours: self.vectors(&COLOUR, [f64::NAN; 3], |scan, colour| {
                [0, 1, 2].map(|at| share(colour[at], ranges[scan][at]))
            }),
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
