//! The commands, one to a file.

mod compile;
mod completions;
mod corpus;
mod diff;
mod fuzz;
mod generate;
mod merge;
mod print;
pub(crate) mod reduce;
mod report;
mod run;
mod tools;

use std::ffi::OsString;

use clap::{Parser, Subcommand};

use crate::status::Status;

const EXAMPLES: &str = "\
Examples:
  warpsmith diff kernel.ll                      check every installed compiler on a kernel
  warpsmith compile kernel.ll -mcpu=sm_80       write kernel.s
  warpsmith fuzz --compiler llc-22 --time 600   hunt for bugs in llc
  reduce crash.ll                               shrink a failing case

Exit codes: 0 nothing is wrong, 1 a finding, 2 bad input or a missing tool, 3 inconclusive.";

/// An NVPTX back end, and the tools that check it or any other with no GPU.
#[derive(Parser)]
#[command(name = "warpsmith", version, after_help = EXAMPLES)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
}

/// [`Cli`] with one command. Describing them all to the argument parser takes longer than compiling a small kernel.
#[derive(Parser)]
#[command(name = "warpsmith")]
enum OnlyCompile {
    Compile(Box<compile::Arguments>),
}

impl Command {
    /// Reads a whole command line. It ends the process on bad usage, and after `--help`.
    pub(crate) fn from_arguments(mut arguments: Vec<OsString>) -> Self {
        let program = arguments.first().map(|path| warpsmith_process::file_name(path.as_ref())).unwrap_or_default();
        if program == "llc" || program.starts_with("llc-") {
            arguments.insert(1, "compile".into());
        }
        if arguments.get(1).is_some_and(|name| name == "compile") {
            crate::allocator::use_huge_pages();
            let OnlyCompile::Compile(arguments) = OnlyCompile::parse_from(arguments);
            return Command::Compile(arguments);
        }
        Cli::parse_from(arguments).command
    }
}

macro_rules! commands {
    ($($(#[$attribute:meta])* $variant:ident $module:ident;)*) => {
        #[derive(Subcommand)]
        pub(crate) enum Command {
            $($(#[$attribute])* $variant(Box<$module::Arguments>),)*
        }

        impl Command {
            pub(crate) fn run(self) -> anyhow::Result<Status> {
                match self {
                    $(Command::$variant(arguments) => $module::run(&arguments),)*
                }
            }
        }
    };
}

commands! {
    Compile compile;
    Print print;
    Run run;
    Diff diff;
    #[command(name = "gen")]
    Generate generate;
    Fuzz fuzz;
    Reduce reduce;
    Merge merge;
    Report report;
    Corpus corpus;
    Tools tools;
    Completions completions;
}
