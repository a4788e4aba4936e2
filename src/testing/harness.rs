//! A folder of claims as a test binary.

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use libtest_mimic::{Arguments, Failed, Trial};

use crate::{Checker, Claim, Options, load};

/// Runs each claim of a file or a folder as a test called `file::claim`, under `cargo test` or `cargo nextest`.
///
/// It is the whole `main` of a test target that has `harness = false`. It takes the usual arguments, such as
/// a filter, `--exact`, `--skip` and `--list`. A failing test prints the verdict and its evidence. If a claim
/// cannot be read, or there is none, the run fails with a message that points at the cause.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     spikecheck::testing::test_claims("claims", &spikecheck::Options::default())
/// }
/// ```
#[must_use = "return it from `main`, or a failed claim does not fail the run"]
pub fn test_claims(path: impl AsRef<Path>, options: &Options) -> ExitCode {
    let arguments = Arguments::from_args();
    match load(path) {
        Ok(claims) => {
            let checker = Arc::new(Checker::default());
            let tests =
                claims.into_iter().map(|claim| test(claim, checker.clone(), options.clone())).collect();
            libtest_mimic::run(&arguments, tests).exit_code()
        }
        Err(error) => {
            eprintln!("{error}");
            ExitCode::from(2)
        }
    }
}

fn test(claim: Claim, checker: Arc<Checker>, options: Options) -> Trial {
    let file = Path::new(&claim.source.name).file_stem().unwrap_or_default().to_string_lossy();
    // nextest reads one name from each line.
    let name = format!("{file}::{}", claim.name).replace(char::is_control, " ");
    Trial::test(name, move || {
        let outcome = checker.check(&claim, &options)?;
        if outcome.passed {
            return Ok(());
        }
        Err(Failed::from(format_args!("{}:{}\n{outcome}", outcome.file, outcome.line)))
    })
}
