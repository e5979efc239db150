//! One scan of an E57 file, with its values as they are stored.

use e57::{PointCloud, Record, RecordDataType, RecordName, RecordName::*, RecordValue};
use nalgebra::{Isometry3, Quaternion, UnitQuaternion};

use crate::vector::{Vector, length};

pub(super) const CARTESIAN: [RecordName; 3] = [CartesianX, CartesianY, CartesianZ];
pub(super) const SPHERICAL: [RecordName; 3] = [SphericalRange, SphericalAzimuth, SphericalElevation];
pub(super) const COLOUR: [RecordName; 3] = [ColorRed, ColorGreen, ColorBlue];
/// The prefix and address of the extension for normals.
pub(super) const NORMALS: (&str, &str) = ("nor", "http://www.libe57.org/E57_NOR_surface_normals.txt");

pub(super) fn normal_names() -> [RecordName; 3] {
    ["normalX", "normalY", "normalZ"].map(|name| Unknown { namespace: NORMALS.0.into(), name: name.into() })
}

#[derive(Default)]
pub(super) struct Scan {
    pub prototype: Vec<Record>,
    /// Row by row.
    pub values: Vec<RecordValue>,
    /// From the scanner's frame to the file's.
    pub pose: Isometry3<f64>,
}

impl Scan {
    /// With no rows yet.
    pub fn new(cloud: &PointCloud) -> Self {
        let pose = cloud.transform.as_ref().map_or(Isometry3::identity(), |pose| {
            let (turn, shift) = (&pose.rotation, &pose.translation);
            let turn =
                UnitQuaternion::try_new(Quaternion::new(turn.w, turn.x, turn.y, turn.z), 1e-9).unwrap_or_default();
            Isometry3::from_parts([shift.x, shift.y, shift.z].into(), turn)
        });
        Self { prototype: cloud.prototype.clone(), values: Vec::new(), pose }
    }

    pub fn len(&self) -> usize {
        self.values.len().checked_div(self.prototype.len()).unwrap_or(0)
    }

    pub fn row(&self, row: usize) -> &[RecordValue] {
        &self.values[row * self.prototype.len()..][..self.prototype.len()]
    }

    pub fn column(&self, name: &RecordName) -> Option<usize> {
        self.prototype.iter().position(|record| record.name == *name)
    }

    pub fn columns(&self, [a, b, c]: &[RecordName; 3]) -> Option<[usize; 3]> {
        Some([self.column(a)?, self.column(b)?, self.column(c)?])
    }

    #[inline]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        self.row(row)[column].to_f64(&self.prototype[column].data_type).unwrap_or(f64::NAN)
    }

    /// Gives a column's values by row, with NaN where a flag marks them as invalid.
    pub fn known(&self, column: usize) -> impl Fn(usize) -> f64 {
        let flag = match self.prototype[column].name {
            Intensity => self.column(&IsIntensityInvalid),
            ColorRed | ColorGreen | ColorBlue => self.column(&IsColorInvalid),
            TimeStamp => self.column(&IsTimeStampInvalid),
            _ => None,
        };
        move |row| if flag.is_some_and(|flag| self.get(row, flag) != 0.0) { f64::NAN } else { self.get(row, column) }
    }

    /// Stores the nearest value, and widens the column's declared range to hold it.
    pub fn set(&mut self, row: usize, column: usize, value: f64) {
        fn widened(whole: f64, min: &mut i64, max: &mut i64) -> i64 {
            // The range's width must fit 64 bits too.
            let whole = (whole.round() as i64).clamp(i64::MIN / 4, i64::MAX / 4);
            (*min, *max) = (whole.min(*min), whole.max(*max));
            whole
        }
        let at = row * self.prototype.len() + column;
        self.values[at] = match &mut self.prototype[column].data_type {
            RecordDataType::Single { min, max } => {
                (*min, *max) = (min.map(|min| min.min(value as f32)), max.map(|max| max.max(value as f32)));
                RecordValue::Single(value as f32)
            }
            RecordDataType::Double { min, max } => {
                (*min, *max) = (min.map(|min| min.min(value)), max.map(|max| max.max(value)));
                RecordValue::Double(value)
            }
            RecordDataType::ScaledInteger { min, max, scale, offset } => {
                RecordValue::ScaledInteger(widened((value - *offset) / *scale, min, max))
            }
            RecordDataType::Integer { min, max } => RecordValue::Integer(widened(value, min, max)),
        };
    }

    pub fn places(&self) -> Places {
        let states = [CartesianInvalidState, SphericalInvalidState].map(|name| self.column(&name));
        Places { cartesian: self.columns(&CARTESIAN), spherical: self.columns(&SPHERICAL), states }
    }

    /// In the file's frame; `None` where the scanner measured nothing.
    pub fn position(&self, row: usize, places: &Places) -> Option<Vector> {
        let valid = |columns: Option<[usize; 3]>, kind: usize| {
            let is_valid = places.states[kind].is_none_or(|state| self.get(row, state) == 0.0);
            columns.filter(|_| is_valid).map(|columns| columns.map(|column| self.get(row, column)))
        };
        let local = valid(places.cartesian, 0).or_else(|| {
            let [range, azimuth, elevation] = valid(places.spherical, 1)?;
            Some(
                [elevation.cos() * azimuth.cos(), elevation.cos() * azimuth.sin(), elevation.sin()]
                    .map(|it| it * range),
            )
        })?;
        Some(self.pose.transform_point(&local.into()).into())
    }

    pub fn set_position(&mut self, row: usize, places: &Places, position: Vector) {
        let local: Vector = self.pose.inverse_transform_point(&position.into()).into();
        if let Some(columns) = places.cartesian {
            columns.into_iter().zip(local).for_each(|(column, value)| self.set(row, column, value));
        }
        if let Some(columns) = places.spherical {
            let ([x, y, z], turn) = (local, std::f64::consts::TAU);
            // Some scanners count from 0 to a full turn.
            let turns = ((self.get(row, columns[1]) - y.atan2(x)) / turn).round();
            let values =
                [length(local), y.atan2(x) + turn * if turns.is_finite() { turns } else { 0.0 }, z.atan2(x.hypot(y))];
            columns.into_iter().zip(values).for_each(|(column, value)| self.set(row, column, value));
        }
    }
}

/// The columns that say where a point is.
pub(super) struct Places {
    pub cartesian: Option<[usize; 3]>,
    pub spherical: Option<[usize; 3]>,
    states: [Option<usize>; 2],
}

/// What other formats call a column that is neither position, colour, normal nor a flag.
pub(super) fn field_name(name: &RecordName) -> Option<&str> {
    Some(match name {
        Intensity => "intensity",
        RowIndex => "row",
        ColumnIndex => "column",
        ReturnCount => "return_count",
        ReturnIndex => "return_index",
        TimeStamp => "time",
        Unknown { namespace, name } if namespace != NORMALS.0 => name,
        _ => return None,
    })
}
