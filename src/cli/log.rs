//! What the engines are doing, on standard error, for whoever sets `SPIKECHECK_LOG`.

use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::error::{Error, Result};

const VARIABLE: &str = "SPIKECHECK_LOG";

/// Without the variable there is no subscriber, and an event costs one comparison.
pub fn start() -> Result<()> {
    let Some(filter) = std::env::var_os(VARIABLE).filter(|filter| !filter.is_empty()) else { return Ok(()) };
    let refuse = |why: String| {
        Error::new(format!("cannot read {VARIABLE}: {why}"))
            .help("write a level, as in `debug`, or modules with levels, as in `spikecheck::prove=trace`")
    };
    let targets = filter.to_string_lossy().parse::<Targets>().map_err(|error| refuse(error.to_string()))?;
    // A misspelt level is read as the name of a module, and would log nothing.
    if let Some((name, _)) = targets.iter().find(|(name, _)| !name.starts_with("spikecheck")) {
        return Err(refuse(format!("`{name}` is neither a level nor a module of spikecheck")));
    }
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_timer(tracing_subscriber::fmt::time::uptime())
        .log_internal_errors(false);
    tracing_subscriber::registry().with(lines).with(targets).init();
    Ok(())
}
