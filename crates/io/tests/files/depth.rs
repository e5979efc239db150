use scanmend_geometry::depth::{Camera, DepthImage};
use scanmend_io::{Document, Error};

use crate::samples::read;

fn pfm(values: [f32; 4]) -> Vec<u8> {
    [b"Pf\n4 1\n-1\n".to_vec(), values.map(f32::to_le_bytes).concat()].concat()
}

fn encode(document: &Document, values: [f32; 4], target: &str) -> Result<Vec<u8>, Error> {
    let image = DepthImage { width: 4, height: 1, values: values.into() };
    Ok(document.encode_depth(&image, 0.0, &Camera::default(), target.as_ref())?.bytes)
}

#[test]
fn holes_stay_as_they_were_written() {
    let document = read("a.pfm", pfm([0.0, f32::INFINITY, 0.0, 2.0])).unwrap();
    assert!(document.depth().unwrap().values[..3].iter().all(|value| value.is_nan()));
    assert_eq!(
        encode(&document, [f32::NAN, f32::NAN, 1.0, 2.5], "b.pfm").unwrap(),
        pfm([0.0, f32::INFINITY, 1.0, 2.5])
    );
}

#[test]
fn a_restored_pixel_never_rounds_to_a_hole() {
    let png = encode(&read("a.pfm", pfm([1.0; 4])).unwrap(), [1.0; 4], "a.png").unwrap();
    let restored = encode(&read("a.png", png).unwrap(), [0.2, -3.0, 7.6, 7e4], "b.png").unwrap();
    assert_eq!(read("b.png", restored).unwrap().depth().unwrap().values, [1.0, 1.0, 8.0, 65535.0]);
}

#[test]
fn impossible_pairs_of_formats_are_refused_early() {
    let (metres, cloud) = (read("a.pfm", pfm([1.25; 4])).unwrap(), read("a.xyz", "1 2 3\n").unwrap());
    for (document, target, makes_faces, cause) in [
        (&metres, "b.png", false, "whole numbers"),
        (&metres, "b.ply", false, "intrinsics"),
        (&cloud, "b.tif", false, "depth images"),
        (&cloud, "b.stl", false, "only triangles"),
        (&cloud, "b.las", true, "cannot hold faces"),
    ] {
        let refusal = document.check_output(target.as_ref(), makes_faces, &Camera::default()).unwrap_err();
        assert!(refusal.to_string().contains(cause), "{refusal}");
    }
    cloud.check_output("b.stl".as_ref(), true, &Camera::default()).unwrap();
}
