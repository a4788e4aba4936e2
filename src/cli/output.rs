//! Where results go: standard output, or a file that is only ever replaced by a whole one.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::{Error, Result};

/// Writes to standard output, with colours only where they are wanted. Once the reader has gone, it
/// writes nothing, so that the exit status still tells how the run went.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = anstream::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(unwritable(Path::new("standard output"), &error))
        }
        _ => Ok(()),
    }
}

/// Writes a line to standard error, if that can be done.
pub fn diagnose(text: &str) {
    writeln!(anstream::stderr(), "{text}").ok();
}

pub fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("every key of a report is a string") + "\n"
}

/// A file that was found writable before the work began.
pub struct OutputFile(PathBuf);

impl OutputFile {
    pub fn new(path: &Path) -> Result<Self> {
        if path.extension().is_some_and(|end| end.eq_ignore_ascii_case("claims")) {
            let error = Error::new(format!("the results would replace the claim file {}", path.display()));
            return Err(error.help("name the output file right after its option"));
        }
        // Through a link, it is the target that is replaced.
        let file = Self(path.canonicalize().unwrap_or_else(|_| path.to_owned()));
        if file.0.is_dir() {
            return Err(unwritable(path, &io::ErrorKind::IsADirectory.into()));
        }
        if !file.is_device() {
            file.draft().map_err(|error| unwritable(path, &error.kind().into()))?;
        }
        Ok(file)
    }

    pub fn write(&self, text: &str) -> Result<()> {
        let replace = || {
            let mut draft = self.draft()?;
            draft.write_all(text.as_bytes())?;
            if let Ok(existing) = self.0.metadata() {
                draft.as_file().set_permissions(existing.permissions())?;
            }
            draft.persist(&self.0)?.sync_all()
        };
        if self.is_device() { fs::write(&self.0, text) } else { replace() }
            .map_err(|error| unwritable(&self.0, &error))
    }

    /// A pipe or the like, which is written to and never replaced.
    fn is_device(&self) -> bool {
        self.0.exists() && !self.0.is_file()
    }

    fn draft(&self) -> io::Result<NamedTempFile> {
        let folder = self.0.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))
    }
}

fn unwritable(path: &Path, error: &io::Error) -> Error {
    Error::new(format!("cannot write {}: {error}", path.display()))
}
