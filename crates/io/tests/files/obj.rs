use crate::{Scratch, edit, text};

#[test]
fn only_the_moved_number_changes() {
    let file = |z: &str| {
        let tail = format!("v\t1.0 0.0 \\\r\n {z} 0.5 0.5 1 # note\r\nv +0E0 1.0 0\r\nl 1 2\r\nf -3 -2 \\\r\n-1");
        [b"\xef\xbb\xbfv 0 0 0\r\n# C:\\scans\\\r\ng gr\xfcn\r\n", tail.as_bytes()].concat()
    };
    let lift = |k, [x, y, z]: [f64; 3]| [x, y, if k == 1 { 0.25 } else { z }];
    assert_eq!(edit("a.OBJ", file("0.0"), "b.obj", lift).bytes, file("0.25000"));
}

#[test]
fn digits_follow_the_file_and_the_movement() {
    let shifted = |file, by: f64| edit("a.obj", file, "b.obj", |_, [x, y, z]| [x + by, y, z]);
    assert!(text(&shifted("v 1.25 0.00 0.00\nv 900.00 0.00 0.00\n", 0.00123456)).starts_with("v 1.25123 0.00"));
    assert!(text(&shifted("v 1.250000 0.000000 0.000000\n", 0.0123456789)).starts_with("v 1.262346 "));
}

#[test]
fn concave_polygons_are_covered_exactly() {
    // An L with a corner on a straight side, and a dart; both defeat a fan from the first corner.
    let ell = "v 2 1 0\nv 1 1 0\nv 1 2 0\nv 0 2 0\nv 0 0 0\nv 1 0 0\nv 2 0 0\n";
    let dart = "v 0 0 0\nv 2 1 0\nv 4 0 0\nv 2 3 0\n";
    for (points, face, area) in [(ell, "1 2 3 4 5 6 7", 3.0), (ell, "7 6 5 4 3 2 1", -3.0), (dart, "1 2 3 4", 4.0)] {
        let document = Scratch::new().read("a.obj", format!("{points}f {face}\n")).unwrap();
        let areas = document.triangles().iter().map(|triangle| {
            let [a, b, c] = triangle.map(|k| document.positions()[k as usize]);
            ((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])) / 2.0
        });
        assert!(areas.clone().all(|part| part * area >= 0.0));
        assert_eq!(areas.sum::<f64>(), area);
        assert!((0..document.positions().len() as u32).all(|k| document.triangles().as_flattened().contains(&k)));
    }
}

#[test]
fn unused_vertices_may_be_nan() {
    let file = "v nan -1.#IND inf\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 2 3 4\n";
    assert!(
        text(&edit("a.obj", file, "b.obj", |_, [x, y, z]| [x + 1.0, y, z])).starts_with("v nan -1.#IND inf\nv 1.0")
    );
}

#[test]
fn unfit_positions_and_formats_are_refused() {
    let document = Scratch::new().read("a.obj", "v 0 0 0\n").unwrap();
    let refusal =
        |positions: &[[f64; 3]], name: &str| document.encode(positions, name.as_ref()).unwrap_err().to_string();
    assert!(refusal(&[], "b.obj").contains("0 positions"));
    assert!(refusal(&[[f64::NAN; 3]], "b.obj").contains("not finite"));
    assert!(refusal(&[[0.0; 3]], "b.abc").contains("Alembic is not supported; use the Blender"));
}
