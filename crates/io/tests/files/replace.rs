use std::{cell::Cell, fs};

use scanmend_io::{Error, check_target, replace_file};

use crate::Scratch;

#[test]
fn cancelling_in_mid_write_leaves_only_the_old_file() {
    let (scratch, started) = (Scratch::new(), Cell::new(false));
    let target = scratch.path("a.ply");
    fs::write(&target, "old").unwrap();
    check_target(&target).unwrap();
    assert!(matches!(replace_file(&target, b"new", &|| started.replace(true)), Err(Error::Cancelled { .. })));
    assert_eq!(fs::read(&target).unwrap(), b"old");
    assert_eq!(fs::read_dir(scratch.path("")).unwrap().count(), 1);
}

#[test]
fn hopeless_targets_are_refused_early() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("a.ply")).unwrap();
    assert!(check_target(&scratch.path("a.ply")).unwrap_err().to_string().contains("is a folder"));
    assert!(check_target(&scratch.path("no/a.ply")).unwrap_err().to_string().contains("does not exist"));
}

#[cfg(unix)]
#[test]
fn links_and_permissions_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let scratch = Scratch::new();
    let mode = |name| fs::metadata(scratch.path(name)).unwrap().permissions().mode() & 0o777;
    symlink("real.ply", scratch.path("link.ply")).unwrap();
    fs::write(scratch.path("plain"), "").unwrap();
    replace_file(&scratch.path("link.ply"), b"first", &|| false).unwrap();
    assert_eq!(mode("real.ply"), mode("plain"));
    fs::set_permissions(scratch.path("real.ply"), fs::Permissions::from_mode(0o640)).unwrap();
    replace_file(&scratch.path("link.ply"), b"second", &|| false).unwrap();
    assert!(scratch.path("link.ply").is_symlink());
    assert_eq!((fs::read(scratch.path("real.ply")).unwrap(), mode("real.ply")), (b"second".to_vec(), 0o640));
}

#[test]
fn a_read_only_file_is_refused_and_stays() {
    let scratch = Scratch::new();
    let path = scratch.path("master.ply");
    fs::write(&path, "raw").unwrap();
    let mut permissions = fs::metadata(&path).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();
    for refusal in [check_target(&path), replace_file(&path, b"new", &|| false)] {
        assert!(refusal.unwrap_err().to_string().contains("read-only"));
    }
    assert_eq!(fs::read(&path).unwrap(), b"raw");
}
