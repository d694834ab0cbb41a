//! `warpsmith print`

use std::path::PathBuf;

use crate::input::{IrLimits, Source};
use crate::output;
use crate::status::Status;

const EXAMPLES: &str = "\
Examples:
  warpsmith print kernel.ll
  warpsmith print kernel.ll --dialect llvm7";

/// Parse, verify and print a module
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Arguments {
    /// The module (.ll or .bc), or - for standard input
    #[arg(default_value = "-")]
    input: PathBuf,
    #[command(flatten)]
    limits: IrLimits,
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<Status> {
    let module = arguments.limits.module(&Source::read(&arguments.input)?)?;
    output::print(module)?;
    Ok(Status::Clean)
}
