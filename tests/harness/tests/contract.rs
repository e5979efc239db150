//! What the header promises, checked on the built library.

use std::ffi::c_char;
use std::ptr::{null, null_mut};
use std::sync::{Barrier, LazyLock};

use scanmend_harness::*;
use scanmend_io::{Document, Format, encode_mesh};

static LIBRARY: LazyLock<Library> =
    LazyLock::new(|| Library::load(&built_library()).expect("`cargo build` must come first"));

/// The plane z = 0 with noise. Every value is exact in 32 bits.
fn rough_square() -> (Vec<[f64; 3]>, Vec<[u32; 3]>) {
    const SIDE: u32 = 30;
    let mut state = 1u64;
    let mut noise = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        ((state >> 54) as f64 - 512.0) / 2048.0
    };
    let positions = (0..SIDE * SIDE).map(|v| [f64::from(v % SIDE), f64::from(v / SIDE), noise()]).collect();
    let corners = (0..SIDE * (SIDE - 1)).filter(|v| v % SIDE + 1 < SIDE);
    (positions, corners.flat_map(|v| [[v, v + 1, v + SIDE + 1], [v, v + SIDE + 1, v + SIDE]]).collect())
}

fn loaded_job() -> Job<'static> {
    let (job, (positions, triangles)) = (LIBRARY.job("denoise").unwrap(), rough_square());
    job.set_array("positions", &positions).unwrap();
    job.set_array("triangles", &triangles).unwrap();
    job
}

fn result_of(job: &Job) -> Vec<[f64; 3]> {
    job.run().unwrap();
    job.output("positions").unwrap()
}

#[track_caller]
fn assert_refused<T>(outcome: Result<T, Refusal>, status: i32, words: &str) {
    let (found, message) = outcome.err().expect("the call should fail");
    assert!(found == status && message.contains(words), "status {found}: {message}");
}

#[test]
fn every_described_operation_runs_at_its_described_defaults() {
    // SAFETY: it takes no arguments.
    assert_eq!(unsafe { (LIBRARY.abi_version)() }, ABI_VERSION);
    let (description, (positions, triangles)) = (LIBRARY.description(), rough_square());
    let operations = description["operations"].as_array().unwrap();
    assert!(!operations.is_empty());
    for operation in operations {
        let job = LIBRARY.job(operation["name"].as_str().unwrap()).unwrap();
        job.set_array("positions", &positions).unwrap();
        job.set_array("triangles", if operation["name"] == "reconstruct" { &[] } else { &triangles[..] }).unwrap();
        let untouched = result_of(&job);
        for number in operation["parameters"].as_array().unwrap().iter().filter(|p| p["kind"] == "number") {
            let name = number["name"].as_str().unwrap();
            job.set_number(name, number["default"].as_f64().unwrap()).unwrap();
            assert_refused(job.set_number(name, number["most"].as_f64().unwrap() + 1.0), BAD_ARGUMENT, name);
            assert_refused(job.set_number(name, f64::NAN), BAD_ARGUMENT, name);
        }
        assert_eq!(result_of(&job), untouched);
    }
}

#[test]
fn denoising_flattens_the_square_and_reports_it() {
    let (job, (positions, triangles)) = (loaded_job(), rough_square());
    let height = |positions: &[[f64; 3]]| positions.iter().map(|p| p[2].abs()).sum::<f64>();
    assert!(height(&result_of(&job)) < 0.3 * height(&positions));
    assert!(job.message().starts_with("found noise"));
    // Uniform noise of ±0.25 has an RMS size of 0.144.
    assert!((job.figure("noise").unwrap() - 0.144).abs() < 0.03);
    assert_eq!(job.output::<u32, 3>("triangles").unwrap(), triangles);
    for (map, count) in [("source_vertices", positions.len()), ("source_faces", triangles.len())] {
        assert_eq!(job.output::<i64, 1>(map).unwrap(), (0..count as i64).map(|k| [k]).collect::<Vec<_>>());
    }
}

#[test]
fn any_element_type_and_stride_gives_the_same_result() {
    let (job, (positions, triangles)) = (loaded_job(), rough_square());
    let expected = result_of(&job);
    let padded: Vec<[f32; 5]> =
        positions.iter().map(|&[x, y, z]| [x as f32, y as f32, z as f32, f32::NAN, 9.0]).collect();
    job.set_array("positions", &padded).unwrap();
    job.set_array("triangles", &triangles.iter().map(|t| t.map(i64::from)).collect::<Vec<_>>()).unwrap();
    job.set_threads(3).unwrap();
    assert_eq!(result_of(&job), expected);
    let narrowed: Vec<[f32; 4]> = expected.iter().map(|&[x, y, z]| [x as f32, y as f32, z as f32, 0.0]).collect();
    assert_eq!(job.output("positions"), Ok(narrowed));
}

#[test]
fn polygons_give_the_result_of_their_triangles_and_are_named_in_the_face_map() {
    let (job, (_, triangles)) = (loaded_job(), rough_square());
    let expected = result_of(&job);
    let corners: Vec<_> =
        triangles.chunks(2).flat_map(|pair| [pair[0][0], pair[0][1], pair[0][2], pair[1][2]]).collect();
    job.set_array("corners", corners.as_chunks::<1>().0).unwrap();
    job.set_array("face_sizes", &[[4]; 3]).unwrap();
    assert_refused(job.run(), BAD_INPUT, "add up to 12");
    job.set_array("face_sizes", &vec![[4]; triangles.len() / 2]).unwrap();
    assert_eq!(result_of(&job), expected);
    assert_eq!(job.output("source_faces"), Ok((0..triangles.len() as u32 / 2).map(|k| [k]).collect()));
    assert_eq!(job.output::<u32, 1>("corners").unwrap().into_flattened(), corners);
    job.set_array("corners", &vec![[900]; corners.len()]).unwrap();
    assert_refused(job.run(), BAD_INPUT, "only 900 vertices");
}

#[test]
fn a_split_quad_names_the_corners_and_edges_that_its_pieces_come_from() {
    let (job, positions) =
        (LIBRARY.job("upsample").unwrap(), [[0.0, 0.0, 0.0], [2.0, 0.0, 0.0], [2.0, 2.0, 0.0], [0.0, 2.0, 0.0]]);
    job.set_array("positions", &positions).unwrap();
    job.set_array("corners", &[[0], [1], [2], [3]]).unwrap();
    job.set_array("face_sizes", &[[4]]).unwrap();
    let (result, list) = (result_of(&job), |name| job.output::<i64, 1>(name).unwrap().into_flattened());
    assert_eq!((list("new_faces"), list("source_faces")), ((0..4).collect(), vec![0; 4]));
    let places: Vec<[f64; 3]> = list("corners").iter().map(|&vertex| result[vertex as usize].map(f64::round)).collect();
    assert_eq!(job.carry("corners", &positions, 16).unwrap(), places);
    assert_refused(job.carry("corners", &positions[..3], 16), BAD_ARGUMENT, "the input has 4");
    for (corner, (edge, nearest)) in list("source_edges").into_iter().zip(list("source_corners")).enumerate() {
        let (from, to) = (places[corner], places[corner / 4 * 4 + (corner + 1) % 4]);
        let on_side = |&(axis, at): &(usize, f64)| from[axis] == at && to[axis] == at;
        let side = [(1, 0.0), (0, 2.0), (1, 2.0), (0, 0.0)].iter().position(on_side);
        assert_eq!(edge, side.map_or(-1, |side| side as i64));
        assert!((0..2).all(|axis| (positions[nearest as usize][axis] - from[axis]).abs() <= 1.0));
    }
}

#[test]
fn an_enlarged_depth_image_comes_with_its_size_its_camera_and_its_mesh() {
    let job = LIBRARY.job("upsample").unwrap();
    job.set_image("depth", &[1000f32; 24 * 32], 32).unwrap();
    assert_refused(job.set_numbers("intrinsics", &[50.0; 3]), BAD_ARGUMENT, "FX,FY,CX,CY");
    assert_refused(job.set_text("method", "best"), BAD_ARGUMENT, "one of");
    job.set_numbers("intrinsics", &[50.0, 50.0, 15.5, 11.5]).unwrap();
    assert_eq!(result_of(&job).len(), 48 * 64);
    assert_eq!((job.output_size(), job.output("intrinsics")), (Ok([48, 64]), Ok(vec![[100.0, 100.0, 31.5, 23.5]])));
    assert!(job.output::<f32, 1>("depth").unwrap().iter().all(|[depth]| (depth - 1000.0).abs() < 0.1));
}

#[test]
fn a_zero_weight_pins_a_vertex_until_the_weights_are_removed() {
    let (job, (positions, _)) = (loaded_job(), rough_square());
    let free = result_of(&job);
    job.set_array("weights", &(0..positions.len()).map(|v| [(v % 2) as f32]).collect::<Vec<_>>()).unwrap();
    for (vertex, position) in result_of(&job).iter().enumerate() {
        assert_eq!(*position, [&positions, &free][vertex % 2][vertex]);
    }
    // SAFETY: the header allows null with no rows.
    job.check(unsafe { (LIBRARY.job_set_array)(job.handle, c"weights".as_ptr(), null(), 1, 0, 0) }).unwrap();
    assert_eq!(result_of(&job), free);
}

#[test]
fn unknown_names_and_calls_out_of_order_are_refused_with_the_choices() {
    assert_refused(LIBRARY.job("polish"), BAD_ARGUMENT, "denoise");
    let job = LIBRARY.job("denoise").unwrap();
    assert_refused(job.set_number("strenght", 1.0), BAD_ARGUMENT, "strength");
    assert_refused(job.set_number("dictionary", 1.0), BAD_ARGUMENT, "path");
    assert_refused(job.set_array("points", &[[0f32; 3]]), BAD_ARGUMENT, "positions");
    assert_refused(job.set_array("positions", &[[0u32; 3]]), BAD_ARGUMENT, "FLOAT32");
    assert_refused(job.set_array("positions", &[[0f32; 2]]), BAD_ARGUMENT, "stride");
    assert_refused(job.run(), BAD_ARGUMENT, "positions were not set");
    assert_refused(job.output::<f32, 3>("positions"), BAD_ARGUMENT, "has not run");
}

#[test]
fn bad_geometry_is_refused_and_leaves_no_stale_result() {
    let (job, (mut positions, triangles)) = (loaded_job(), rough_square());
    let expected = result_of(&job);
    assert_refused(job.set_array("triangles", &[[0, 1, -1i32]]), BAD_INPUT, "-1");
    assert_refused(job.set_array("triangles", &[[0, 1, 1i64 << 32]]), BAD_INPUT, "4294967296");
    job.set_array("triangles", &[[0, 1, u32::MAX]]).unwrap();
    assert_refused(job.run(), BAD_INPUT, "only 900 vertices");
    assert_refused(job.output::<f64, 3>("positions"), BAD_ARGUMENT, "failed");
    job.set_array("triangles", &triangles).unwrap();
    assert_eq!(result_of(&job), expected);

    job.set_array("weights", &[[1f32]]).unwrap();
    assert_refused(job.run(), BAD_INPUT, "1 weights");
    job.set_array("weights", &vec![[f32::NAN]; 900]).unwrap();
    assert_refused(job.run(), BAD_INPUT, "NaN");
    positions[7][1] = f64::NAN;
    job.set_array("positions", &positions).unwrap();
    assert_refused(job.run(), BAD_INPUT, "vertex 7");
}

#[test]
fn null_pointers_and_impossible_counts_are_refused() {
    let (job, library, name) = (loaded_job(), &*LIBRARY, c"positions".as_ptr());
    job.run().unwrap();
    let (handle, mut room) = (job.handle, [0f64; 3]);
    // SAFETY: every pointer is null or alive, and the library must refuse before it uses a count.
    unsafe {
        let statuses = [
            (library.job_new)(c"denoise".as_ptr(), null_mut()),
            (library.job_run)(null_mut()),
            (library.job_set_threads)(null_mut(), 1),
            (library.job_set_progress)(null_mut(), None, null_mut()),
            (library.job_set_number)(handle, null(), 1.0),
            (library.job_set_number)(handle, c"\xff".as_ptr(), 1.0),
            (library.job_set_file)(handle, c"dictionary".as_ptr(), null()),
            (library.job_set_array)(handle, name, null(), 2, 5, 0),
            (library.job_set_array)(handle, name, room.as_ptr().cast(), 2, usize::MAX, 0),
            (library.job_set_array)(handle, name, room.as_ptr().cast(), 2, 2, usize::MAX),
            (library.job_set_array)(handle, name, room.as_ptr().cast(), 99, 1, 0),
            (library.job_output_rows)(handle, name, null_mut()),
            (library.job_read_output)(handle, name, null_mut(), 2, 900, 0),
            (library.job_read_output)(handle, name, room.as_mut_ptr().cast(), 2, 1, 0),
            (library.job_figure)(handle, c"noise".as_ptr(), null_mut()),
            (library.job_set_numbers)(handle, c"view".as_ptr(), null(), 3),
            (library.job_set_text)(handle, c"method".as_ptr(), null()),
            (library.job_set_image)(handle, c"depth".as_ptr(), null(), 2, 4, 4, 0),
            (library.job_set_image)(handle, c"depth".as_ptr(), room.as_ptr().cast(), 2, 2, usize::MAX, 0),
            (library.job_set_image)(handle, c"grid".as_ptr(), room.as_ptr().cast(), 3, 2, 0, 0),
            (library.job_output_size)(handle, null_mut(), null_mut()),
            (library.job_carry)(handle, c"vertices".as_ptr(), null(), 2, 900, 1, null_mut(), 900),
            (library.job_carry)(handle, c"vertices".as_ptr(), room.as_ptr().cast(), 2, 900, 0, null_mut(), 900),
            (library.job_add_scan)(handle, null()),
            (library.job_run_learn)(handle, null(), null()),
            (library.job_run_file)(handle, null(), null()),
        ];
        assert_eq!(statuses, [BAD_ARGUMENT; 26]);
        (library.job_cancel)(null_mut());
        (library.job_free)(null_mut());
        assert_eq!((library.job_progress)(null_mut()), 0.0);

        let mut short = [b'x' as c_char; 6];
        assert_eq!((library.job_message)(null_mut(), short.as_mut_ptr(), 4), "the job is null".len() + 1);
        assert_eq!(short.map(|byte| byte as u8), *b"the\0xx");
    }
}

#[test]
fn progress_rises_to_one_and_the_running_job_is_busy() {
    let (job, mut seen) = (loaded_job(), Vec::new());
    job.run_watched(|done| {
        seen.push((done, job.progress(), job.set_number("strength", 0.0).map_err(|(status, _)| status)));
        true
    })
    .unwrap();
    assert!(seen.len() > 3 && seen.is_sorted_by_key(|call| call.0) && seen[seen.len() - 1].0 == 1.0);
    assert!(seen.iter().all(|&(done, polled, status)| done == polled && status == Err(BUSY)));
}

#[test]
fn each_way_of_cancelling_stops_one_run_only() {
    let job = loaded_job();
    let expected = result_of(&job);
    assert_refused(job.run_watched(|done| done < 0.4), CANCELLED, "cancelled");
    assert!(job.progress() < 0.7);
    let from_another_thread = |_| std::thread::scope(|scope| scope.spawn(|| job.cancel()).join().is_ok());
    assert_refused(job.run_watched(from_another_thread), CANCELLED, "cancelled");
    job.cancel();
    assert_refused(job.run(), CANCELLED, "cancelled");
    assert_eq!(result_of(&job), expected);
}

#[test]
fn two_jobs_run_at_once() {
    let (expected, both_started) = (result_of(&loaded_job()), Barrier::new(2));
    let run = || {
        let (job, mut waited) = (loaded_job(), false);
        // Neither goes on until the other is under way.
        let meet = |_| {
            if !std::mem::replace(&mut waited, true) {
                both_started.wait();
            }
            true
        };
        job.run_watched(meet).and_then(|()| job.output("positions"))
    };
    let results = std::thread::scope(|scope| [scope.spawn(run), scope.spawn(run)].map(|thread| thread.join().unwrap()));
    assert_eq!(results, [Ok(expected.clone()), Ok(expected)]);
}

#[test]
fn a_file_run_matches_the_arrays_and_a_failed_one_writes_nothing() {
    let (folder, job, (positions, triangles)) = (tempfile::tempdir().unwrap(), loaded_job(), rough_square());
    let (input, output) = (folder.path().join("rough é.ply"), folder.path().join("out.ply"));
    assert_refused(job.run_file(&input, &output), FILE_ERROR, "rough é.ply");
    std::fs::write(&input, "ply\nformat").unwrap();
    assert_refused(job.run_file(&input, &output), BAD_INPUT, "rough é.ply");
    assert_refused(job.set_file("dictionary", &input), BAD_INPUT, "not a usable dictionary");
    std::fs::write(&input, encode_mesh(&positions, &triangles, Format::Ply)).unwrap();
    job.cancel();
    assert_refused(job.run_file(&input, &output), CANCELLED, "cancelled");
    assert!(!output.exists());

    job.run_file(&input, &output).unwrap();
    let narrowed: Vec<_> = result_of(&job).iter().map(|position| position.map(|x| f64::from(x as f32))).collect();
    assert_eq!(Document::read(&output).unwrap().positions(), narrowed);
}
