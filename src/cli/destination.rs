//! Where an output goes. A stream is added to, and an ordinary file is only ever replaced by a whole one.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;
use tempfile::NamedTempFile;

use super::output::{print, unwritable};
use crate::error::{Error, Result};

/// The symbolic links that a path may lead through, as on Linux.
const LINKS: usize = 40;

#[derive(PartialEq)]
pub enum Destination {
    StandardOutput,
    StandardError,
    /// A device, a pipe, or a descriptor that the caller opened.
    Stream(PathBuf),
    /// An ordinary file, or the place for one. The path leads through no link.
    File(PathBuf),
}

impl Destination {
    /// What `path` names. Fails if writing there would fail, or would change one of the `inputs`.
    pub fn new(path: &Path, inputs: &[PathBuf]) -> Result<Self> {
        let destination = Self::of(path).map_err(|error| unwritable(path, &error.kind().into()))?;
        let refuse = |what: &str, file: &Path| {
            let error = Error::new(format!("the results would replace the {what} {}", file.display()));
            Err(error.help("name another file, right after its option"))
        };
        if let Self::File(file) = &destination
            && [path, file]
                .iter()
                .any(|it| it.extension().is_some_and(|end| end.eq_ignore_ascii_case("claims")))
        {
            return refuse("claim file", path);
        }
        let written = destination.identity();
        match inputs.iter().find(|input| written.is_some() && input_identity(input) == written) {
            Some(input) if input == Path::new("-") => refuse("input", path),
            Some(input) => refuse("input", input),
            None => Ok(destination),
        }
    }

    fn of(path: &Path) -> io::Result<Self> {
        if path == Path::new("-") {
            return Ok(Self::StandardOutput);
        }
        if path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        let destination = Self::behind_links(path)?;
        // Replacing the file that a standard stream is redirected to would lose what that holds.
        let written = destination.identity();
        let is_redirected = |stream: &Self| written.is_some() && stream.identity() == written;
        if let Some(stream) = [Self::StandardOutput, Self::StandardError].into_iter().find(is_redirected) {
            return Ok(stream);
        }
        match &destination {
            Self::File(file) => draft(file).map(drop),
            Self::Stream(stream) => stream.metadata().map(drop),
            Self::StandardOutput | Self::StandardError => Ok(()),
        }
        .map(|()| destination)
    }

    /// Links are followed one at a time, since the last may name no file yet, and one of a descriptor must not be
    /// taken for the file that is open there.
    fn behind_links(path: &Path) -> io::Result<Self> {
        let descriptors = Path::new("/dev/fd").canonicalize().ok();
        let mut path = Path::new(".").join(path);
        for _ in 0..LINKS {
            let (folder, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::NotFound)?;
            let folder = folder.canonicalize()?;
            let (place, is_descriptor) = (folder.join(name), descriptors.as_ref() == Some(&folder));
            return Ok(match place.symlink_metadata() {
                _ if is_descriptor && name == "1" => Self::StandardOutput,
                _ if is_descriptor && name == "2" => Self::StandardError,
                _ if is_descriptor || folder.starts_with("/proc") => Self::Stream(place),
                Ok(found) if found.is_symlink() => {
                    path = folder.join(place.read_link()?);
                    continue;
                }
                Ok(found) if !found.is_file() => Self::Stream(place),
                _ => Self::File(place),
            });
        }
        Err(io::ErrorKind::InvalidFilename.into())
    }

    /// Whether both go to one ordinary file, by whatever names.
    pub fn is_same_file(&self, other: &Self) -> bool {
        matches!(self, Self::File(_)) && self == other
            || self.identity().is_some_and(|file| other.identity() == Some(file))
    }

    /// That of the ordinary file which this goes to, if it exists.
    fn identity(&self) -> Option<Handle> {
        match self {
            Self::StandardOutput => ordinary(Handle::stdout()),
            Self::StandardError => ordinary(Handle::stderr()),
            Self::Stream(path) | Self::File(path) => identity(path),
        }
    }

    pub fn write(&self, text: &str) -> Result<()> {
        let (path, written) = match self {
            Self::StandardOutput => return print(text),
            Self::StandardError => (Path::new("standard error"), io::stderr().write_all(text.as_bytes())),
            Self::Stream(path) => (path.as_path(), append(path, text)),
            Self::File(path) => (path.as_path(), replace(path, text)),
        };
        written.map_err(|error| unwritable(path, &error))
    }
}

fn input_identity(path: &Path) -> Option<Handle> {
    if path == Path::new("-") { ordinary(Handle::stdin()) } else { identity(path) }
}

/// Only an ordinary file is opened: opening a pipe waits for its other end.
fn identity(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok())?
}

fn ordinary(handle: io::Result<Handle>) -> Option<Handle> {
    handle.ok().filter(|handle| handle.as_file().metadata().is_ok_and(|found| found.is_file()))
}

fn append(path: &Path, text: &str) -> io::Result<()> {
    File::options().append(true).open(path)?.write_all(text.as_bytes())
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let mut draft = draft(path)?;
    draft.write_all(text.as_bytes())?;
    if let Ok(existing) = fs::metadata(path) {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.persist(path)?.sync_all()
}

/// A new file beside `path`, with the permissions that any new file gets.
fn draft(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().ok_or(io::ErrorKind::NotFound)?;
    tempfile::Builder::new().make_in(folder, |path| File::create_new(path))
}
