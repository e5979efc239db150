//! Writes a file so that it is either all there or as it was.

use std::{
    fs,
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use tempfile::{NamedTempFile, TempPath};

use crate::{error::Error, folder::folder_of};

/// Bytes written between two looks at the cancel flag.
const CHUNK: usize = 4 << 20;
/// Linux's own limit on a chain of symbolic links.
const MOST_LINKS: usize = 40;

/// How often, and how long, to wait for another writer to fill a name that it has reserved.
const PATIENCE: (usize, Duration) = (20, Duration::from_millis(50));

const DRAFT_PREFIX: &str = ".scanmend-";
const DRAFT_SUFFIX: &str = ".tmp";

/// Whether `path` is named like the temporary file that a killed [`replace_file`] leaves.
pub fn is_draft(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str());
    name.is_some_and(|name| name.starts_with(DRAFT_PREFIX) && name.ends_with(DRAFT_SUFFIX))
}

/// Refuses a target that [`replace_file`] could not write, before long work is spent on it.
pub fn check_target(path: &Path) -> Result<(), Error> {
    check_writable(path)?;
    prepare(path).map(drop).map_err(|cause| Error::Write { path: path.into(), cause })
}

/// Replaces or creates `path` atomically, through any symbolic link.
///
/// An existing file keeps its permissions. On an error, or once `cancelled` returns true, the
/// target is untouched and nothing is left behind.
pub fn replace_file(path: &Path, bytes: &[u8], cancelled: &dyn Fn() -> bool) -> Result<(), Error> {
    check_writable(path)?;
    let (target, draft) = write_draft(path, bytes, cancelled)?;
    rename(draft, &target).map_err(|cause| Error::Write { path: path.into(), cause })
}

/// Unlike tempfile's `persist`, the standard library takes paths of 260 characters and more on Windows.
fn rename(mut draft: TempPath, target: &Path) -> io::Result<()> {
    fs::rename(&draft, target)?;
    draft.disable_cleanup(true);
    Ok(())
}

/// A rename needs only the folder's permission, but whoever locked a file wants it kept.
fn check_writable(path: &Path) -> Result<(), Error> {
    if fs::metadata(path).is_ok_and(|found| found.is_file() && found.permissions().readonly()) {
        let cause = io::Error::new(ErrorKind::PermissionDenied, "it is read-only");
        return Err(Error::Write { path: path.into(), cause });
    }
    Ok(())
}

/// Creates `path` atomically, and says whether it did: a file with the same content may be there.
/// Any other file is an error, and stays as it is.
pub(crate) fn create_file(path: &Path, bytes: &[u8], cancelled: &dyn Fn() -> bool) -> Result<bool, Error> {
    let created = match write_draft(path, bytes, cancelled)?.1.persist_noclobber(path) {
        // Network shares and FAT may have neither an exclusive rename nor hard links, and on
        // Windows tempfile fails on a long path.
        Err(refusal) if refusal.error.kind() != ErrorKind::AlreadyExists => reserve_and_rename(refusal.path, path),
        outcome => outcome.map_err(|refusal| refusal.error),
    };
    let Err(cause) = created else { return Ok(true) };
    let is_reserved = || !bytes.is_empty() && fs::metadata(path).is_ok_and(|found| found.len() == 0);
    (0..PATIENCE.0).take_while(|_| is_reserved()).for_each(|_| std::thread::sleep(PATIENCE.1));
    if holds(path, bytes) { Ok(false) } else { Err(Error::Write { path: path.into(), cause }) }
}

/// Takes the name with an empty file, which only one writer can do, and then replaces that.
fn reserve_and_rename(draft: TempPath, path: &Path) -> io::Result<()> {
    fs::File::create_new(path)?;
    rename(draft, path).inspect_err(|_| drop(fs::remove_file(path)))
}

/// Whether the file system lacks a call, rather than having failed at it.
fn is_unsupported(fault: &io::Error) -> bool {
    #[cfg(unix)]
    let codes = {
        use rustix::io::Errno;
        [Errno::NOTSUP, Errno::NOTTY, Errno::INVAL].map(Errno::raw_os_error)
    };
    // ERROR_INVALID_FUNCTION and ERROR_NOT_SUPPORTED.
    #[cfg(not(unix))]
    let codes = [1, 50];
    fault.kind() == ErrorKind::Unsupported || fault.raw_os_error().is_some_and(|code| codes.contains(&code))
}

fn unless_unsupported(outcome: io::Result<()>) -> io::Result<()> {
    outcome.or_else(|fault| if is_unsupported(&fault) { Ok(()) } else { Err(fault) })
}

/// Gets the content as near to the disk as the file system can.
fn sync(file: &fs::File) -> io::Result<()> {
    unless_unsupported(match file.sync_all() {
        // On macOS that was `F_FULLFSYNC`, which most SMB servers refuse.
        #[cfg(unix)]
        Err(fault) if is_unsupported(&fault) => rustix::fs::fsync(file).map_err(Into::into),
        outcome => outcome,
    })
}

/// Whether `path` is a file with just this content.
pub(crate) fn holds(path: &Path, bytes: &[u8]) -> bool {
    fs::metadata(path).is_ok_and(|found| found.is_file() && found.len() == bytes.len() as u64)
        && fs::read(path).is_ok_and(|content| content == bytes)
}

fn write_draft(path: &Path, bytes: &[u8], cancelled: &dyn Fn() -> bool) -> Result<(PathBuf, TempPath), Error> {
    let failed = |cause| Error::Write { path: path.into(), cause };
    let proceed = || {
        if cancelled() { Err(Error::Cancelled { path: path.into() }) } else { Ok(()) }
    };
    let (target, mut draft) = prepare(path).map_err(failed)?;
    for chunk in bytes.chunks(CHUNK) {
        proceed()?;
        draft.as_file_mut().write_all(chunk).map_err(failed)?;
    }
    sync(draft.as_file()).map_err(failed)?;
    // Closed, as some servers rename no open file.
    let draft = draft.into_temp_path();
    proceed()?;
    Ok((target, draft))
}

/// The real target, and an empty temporary file beside it with the permissions it should have.
fn prepare(path: &Path) -> io::Result<(PathBuf, NamedTempFile)> {
    let target = follow_links(path)?;
    let existing = fs::metadata(&target).ok();
    match &existing {
        Some(found) if found.is_dir() => {
            return Err(io::Error::new(ErrorKind::IsADirectory, "it is a folder"));
        }
        Some(found) if !found.is_file() => {
            return Err(io::Error::other("it is not a regular file"));
        }
        _ => {}
    }
    let folder = folder_of(&target);
    if !folder.is_dir() {
        let cause = format!("the folder {} does not exist", folder.display());
        return Err(io::Error::new(ErrorKind::NotFound, cause));
    }
    // Opened like any new file, so that the umask applies instead of tempfile's private mode.
    let draft = tempfile::Builder::new()
        .prefix(DRAFT_PREFIX)
        .suffix(DRAFT_SUFFIX)
        .make_in(folder, |name| fs::File::create_new(name))?;
    if let Some(existing) = existing
        && existing.permissions() != draft.as_file().metadata()?.permissions()
    {
        unless_unsupported(draft.as_file().set_permissions(existing.permissions()))?;
    }
    Ok((target, draft))
}

/// Unlike `canonicalize`, this also follows a link to a file that does not exist yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_path_buf();
    for _ in 0..MOST_LINKS {
        let Ok(link) = fs::read_link(&path) else {
            return Ok(path);
        };
        path = folder_of(&path).join(link);
    }
    Err(io::Error::other("its symbolic links form a loop"))
}
