//! `warpsmith completions`

use clap::CommandFactory;
use clap_complete::Shell;

use super::Cli;
use crate::output;
use crate::status::Status;

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  warpsmith completions bash > ~/.local/share/bash-completion/completions/warpsmith")]
pub(crate) struct Arguments {
    shell: Shell,
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Cli::command(), "warpsmith", &mut script);
    output::print(String::from_utf8(script)?)?;
    Ok(Status::Clean)
}
