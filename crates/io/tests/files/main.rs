//! The crate as a caller sees it, checked against tobj, ply-rs and exact geometry.

mod beside;
mod clouds;
mod compressed;
mod conventions;
mod conversion;
mod damaged;
mod depth;
mod generated;
mod large;
mod normals;
mod obj;
mod other_parsers;
mod packages;
mod ply;
mod replace;
#[path = "../samples/mod.rs"]
mod samples;
mod tables;

use std::{fs, path::PathBuf};

use ply_rs_bw::{
    parser::Parser,
    ply::{DefaultElement, Ply, Property},
};
use scanmend_io::{Document, Encoded, Error};
use tempfile::TempDir;

type Vector = [f64; 3];

/// A folder that is removed after the test.
struct Scratch(TempDir);

impl Scratch {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<Document, Error> {
        // Overwriting makes some file systems wait for the disk, thousands of times over.
        fs::remove_file(self.path(name)).ok();
        fs::write(self.path(name), bytes).unwrap();
        Document::read(&self.path(name))
    }
}

/// Reads `bytes` as `source`, moves each vertex, and encodes for `target` in the same folder.
fn edit(source: &str, bytes: impl AsRef<[u8]>, target: &str, shift: impl Fn(usize, Vector) -> Vector) -> Encoded {
    let scratch = Scratch::new();
    let document = scratch.read(source, bytes).unwrap();
    let moved: Vec<_> = document.positions().iter().enumerate().map(|(k, &p)| shift(k, p)).collect();
    document.encode(&moved, &scratch.path(target)).unwrap()
}

fn text(encoded: &Encoded) -> &str {
    str::from_utf8(&encoded.bytes).unwrap()
}

fn tobj_mesh(mut bytes: &[u8]) -> tobj::Mesh {
    let no_materials = |_: &_| Ok(Default::default());
    tobj::load_obj_buf(&mut bytes, &Default::default(), no_materials).unwrap().0.remove(0).mesh
}

fn ply_rs(mut bytes: &[u8]) -> Ply<DefaultElement> {
    Parser::<DefaultElement>::new().read_ply(&mut bytes).unwrap()
}

fn ply_columns<const N: usize>(ply: &Ply<DefaultElement>, element: &str, names: [&str; N]) -> Vec<[f64; N]> {
    let number = |property: &Property| match *property {
        Property::UChar(value) => value.into(),
        Property::Short(value) => value.into(),
        Property::Float(value) => value.into(),
        Property::Double(value) => value,
        ref other => panic!("unexpected {other:?}"),
    };
    ply.payload[element].iter().map(|row| names.map(|name| number(&row[name]))).collect()
}

#[track_caller]
fn assert_close(found: &[Vector], expected: &[Vector], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert!((0..3).all(|k| (found[k] - expected[k]).abs() <= tolerance), "{found:?} is not {expected:?}");
    }
}
