//! Writes to the standard streams.

use std::io::{self, Write};
use std::path::Path;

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

pub fn unwritable(path: &Path, error: &io::Error) -> Error {
    Error::new(format!("cannot write {}: {error}", path.display()))
}
