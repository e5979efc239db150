//! Alone in its program, so that no other test's threads hold locks at the fork.
#![cfg(unix)]

use scanmend_harness::{Library, built_library};

#[test]
fn a_job_runs_in_a_child_forked_after_a_run() {
    let library = Library::load(&built_library()).unwrap();
    let run = || {
        let job = library.job("denoise")?;
        job.set_array("positions", &[[0.0, 0.0, 0.1], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 1.0, 0.3f64]])?;
        job.set_array("triangles", &[[0, 1, 2], [2, 1, 3u32]])?;
        job.run()?;
        job.output::<f64, 3>("positions")
    };
    let in_parent = run().unwrap();
    let mut status = -1;
    // SAFETY: the child only runs the job and exits; the alarm ends it if it hangs.
    unsafe {
        match libc::fork() {
            0 => {
                libc::alarm(60);
                libc::_exit(i32::from(run() != Ok(in_parent)))
            }
            child => assert_eq!(libc::waitpid(child, &mut status, 0), child),
        }
    }
    assert_eq!(status, 0);
}
