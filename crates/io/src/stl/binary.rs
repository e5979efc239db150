//! Binary STL: a title, a count, and for each triangle a normal, three corners and two spare bytes.

use bstr::ByteSlice;

use super::Welder;
use crate::{
    attributes::{Attributes, WHITE},
    change::Change,
    error::Fault,
    layout::Source,
    limits,
    mesh::Mesh,
    movement::differs,
    normals,
    output::Output,
    polygons::area_normal,
    scalar::Scalar,
    vector::{Vector, is_finite, single, unit},
};

const TITLE: usize = 80;
const HEADER: usize = 84;
const RECORD: usize = 50;

fn declared(bytes: &[u8]) -> Option<usize> {
    (bytes.len() >= HEADER).then(|| Scalar::U32.get(bytes, TITLE) as usize)
}

pub(super) fn has_exact_size(bytes: &[u8]) -> bool {
    declared(bytes).is_some_and(|count| HEADER + RECORD * count == bytes.len())
}

/// The normal is vector 0.
#[inline]
fn vector(record: &[u8; RECORD], number: usize) -> Vector {
    [0, 4, 8].map(|at| Scalar::F32.get(record, 12 * number + at))
}

fn records(source: Source<'_>) -> &[[u8; RECORD]] {
    &source.bytes[HEADER..].as_chunks().0[..source.mesh.polygons.len()]
}

pub(super) fn read(bytes: &[u8]) -> Result<Mesh, Fault> {
    let mut count =
        declared(bytes).ok_or_else(|| Fault("the file is cut short: it ends within an STL's header".into()))?;
    let (records, rest) = bytes[HEADER..].as_chunks::<RECORD>();
    if count > records.len() {
        return Err(Fault(format!(
            "byte {TITLE}: the header declares {count} triangles, but there is room for {}; the file is cut short or not an STL",
            records.len()
        )));
    }
    // Programs that write as they go leave the count at zero.
    if count == 0 && rest.is_empty() {
        count = records.len();
    } else if rest.is_empty() && records[count..].iter().any(|record| record[12..48] != [0; 36]) {
        let found = records.len();
        return Err(Fault(format!(
            "byte {TITLE}: the header declares {count} triangles, but {found} follow; its count is wrong"
        )));
    }
    limits::check_corners(3 * count as u64, 16)?;
    let mut welder = Welder::default();
    welder.known.reserve(count / 2);
    for (number, record) in records[..count].iter().enumerate() {
        for position in [1, 2, 3].map(|corner| vector(record, corner)) {
            if !is_finite(position) {
                let at = HEADER + RECORD * number;
                return Err(Fault(format!("byte {at}: triangle {} has a corner that is NaN or infinite", number + 1)));
            }
            welder.add_corner(position);
        }
        welder.mesh.polygons.close_face();
    }
    Ok(welder.mesh)
}

/// The spare bytes may hold a colour of five bits a channel. Materialise, which says so in the
/// title, puts red lowest and clears the top bit; VisCAM puts blue lowest and sets it.
pub(super) fn attributes(source: Source) -> Attributes {
    let spare = || records(source).iter().map(|record| u16::from_le_bytes([record[48], record[49]]));
    let (shifts, flag) = if source.bytes[..TITLE].contains_str("COLOR=") { ([0, 5, 10], 0) } else { ([10, 5, 0], 1) };
    let colour =
        |bits: u16| if bits >> 15 == flag { shifts.map(|by| f64::from(bits >> by & 31) / 31.0) } else { WHITE };
    let mut found = Attributes::default();
    if spare().any(|bits| bits != 0 && bits >> 15 == flag) {
        found.face_colours = Some(spare().map(colour).collect());
    } else if spare().any(|bits| bits != 0) {
        found.leave_out("the triangles' attribute bytes");
    }
    found
}

pub(super) fn rewrite(source: Source, change: &Change, output: &mut Output) -> Vec<u8> {
    let (records, polygons, movement) = (records(source), change.polygons(), change.movement());
    let stored: Vec<Vector> = records.iter().map(|record| vector(record, 0)).collect();
    let mut bytes = Vec::with_capacity(HEADER + RECORD * polygons.len());
    bytes.extend_from_slice(&source.bytes[..HEADER]);
    if polygons.len() != records.len() {
        Scalar::U32.set(&mut bytes, TITLE, polygons.len() as f64);
    }
    for (face, normal) in normals::follow_faces(&stored, change).into_iter().enumerate() {
        let mut record = change.origin(face).face.map_or([0; RECORD], |like| records[like]);
        let corners = polygons.face(face).iter().map(|&vertex| movement.new[vertex as usize]);
        for (value, at) in [normal].into_iter().chain(corners).flatten().zip((0..).step_by(4)) {
            if differs(Scalar::F32.get(&record, at), value) {
                Scalar::F32.set(&mut record, at, value);
            }
        }
        bytes.extend_from_slice(&record);
    }
    bytes.extend_from_slice(&source.bytes[HEADER + RECORD * records.len()..]);
    output.notes.extend(movement.rounding_note("32-bit coordinates", |vertex| single(movement.new[vertex])));
    output.notes.extend(change.group().map(|_| "the new faces are in no group, as binary STL has none".into()));
    bytes
}

pub(super) fn write(positions: &[Vector], triangles: &[[u32; 3]]) -> Vec<u8> {
    let mut bytes = format!("{:TITLE$}", "binary STL from scanmend").into_bytes();
    bytes.extend((triangles.len() as u32).to_le_bytes());
    for triangle in triangles {
        let corners = triangle.map(|vertex| positions[vertex as usize]);
        for value in [unit(area_normal(triangle, positions))].into_iter().chain(corners).flatten() {
            bytes.extend_from_slice(&(value as f32).to_le_bytes());
        }
        bytes.extend([0, 0]);
    }
    bytes
}
