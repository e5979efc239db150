//! Up axes and units on the way from one format to another.

use scanmend_geometry::depth::Camera;
use scanmend_io::{Document, Frame, Up};

use crate::{assert_close, ply_columns, ply_rs, samples::read};

const OPEN: Frame = Frame { up: None, unit: None };
const Z_IN_MILLIMETRES: Frame = Frame { up: Some(Up::Z), unit: Some(0.001) };

fn points() -> Document {
    read("a.csv", "x,y,z,nx,ny,nz\n1000,2000,3000,0,0,1\n0,0,500,0,1,0\n").unwrap()
}

fn convert(document: &Document, stated: Frame, target: &str) -> (Document, String) {
    let encoded = document.convert_stating(&Camera::default(), stated, target.as_ref()).unwrap();
    let notes = encoded.notes.join("\n");
    (Document::from_encoded(encoded, target.as_ref()).unwrap(), notes)
}

#[test]
fn a_stated_frame_is_that_of_the_file_that_leaves_it_open() {
    let (scene, notes) = convert(&points(), Z_IN_MILLIMETRES, "b.glb");
    assert_close(scene.positions(), &[[1.0, 3.0, -2.0], [0.0, 0.5, 0.0]], 1e-9);
    assert!(notes.contains("turned so that Y is up, and scaled by 0.001"), "{notes}");
    let ply = ply_rs(&scene.convert(&Camera::default(), "c.ply".as_ref()).unwrap().bytes);
    assert_close(&ply_columns(&ply, "vertex", ["nx", "ny", "nz"]), &[[0.0, 1.0, 0.0], [0.0, 0.0, -1.0]], 1e-9);
    assert_close(convert(&scene, Z_IN_MILLIMETRES, "c.ply").0.positions(), points().positions(), 1e-9);
}

#[test]
fn only_what_both_formats_declare_is_converted() {
    for target in ["b.glb", "b.las", "b.e57"] {
        assert_eq!(convert(&points(), OPEN, target).0.positions(), points().positions());
    }
    let survey = convert(&points(), OPEN, "b.las").0;
    assert_eq!(convert(&survey, OPEN, "c.glb").0.positions()[0], [1000.0, 3000.0, -2000.0]);
    assert_eq!(convert(&survey, OPEN, "c.ply").0.positions(), points().positions());
}

#[test]
fn a_stated_frame_that_changes_nothing_gets_a_note() {
    let scene = convert(&points(), OPEN, "b.glb").0;
    for (document, target, reason) in
        [(&points(), "c.ply", "neither format"), (&scene, "c.e57", "both files"), (&scene, "c.glb", "its own format")]
    {
        let (stated, notes) = convert(document, Z_IN_MILLIMETRES, target);
        assert_eq!(stated.positions(), convert(document, OPEN, target).0.positions());
        assert_eq!(notes.matches(reason).count(), 2, "{notes}");
    }
}
