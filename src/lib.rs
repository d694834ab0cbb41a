//! The command line of warpsmith: arguments in, text out. The work is done by the `warpsmith-*` library crates, which
//! are what another program should depend on.

mod allocator;
mod buffers;
mod commands;
mod diagnostic;
mod flags;
mod input;
mod math;
mod meter;
mod output;
mod overwrite;
mod running;
mod status;
mod summary;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

pub use crate::allocator::Allocator;
use crate::commands::{Cli, Command};

/// Runs `warpsmith` on the arguments of this process.
#[doc(hidden)]
pub fn warpsmith_main() -> ExitCode {
    warpsmith_diff::serve_if_helper();
    status::finish(Command::from_arguments(flags::for_parser(std::env::args_os(), Cli::command)).run())
}

/// Runs `reduce` on the arguments of this process.
#[doc(hidden)]
pub fn reduce_main() -> ExitCode {
    warpsmith_diff::serve_if_helper();
    let arguments = flags::for_parser(std::env::args_os(), commands::reduce::Arguments::command);
    status::finish(commands::reduce::run(&Parser::parse_from(arguments)))
}
