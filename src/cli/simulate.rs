//! `simulate`.

use clap::Args;

use super::Exit;
use super::args::Shared;
use crate::error::{Error, Result};

#[derive(Args)]
pub struct Simulate {
    #[command(flatten)]
    shared: Shared,
}

pub fn run(_arguments: &Simulate) -> Result<Exit> {
    Err(Error::new("simulate is not built yet"))
}
