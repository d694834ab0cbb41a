//! The options that several commands take in llc's spelling. The back end's table of them is the only list.

use std::ffi::OsString;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use warpsmith_targets::{Flag, Options};

const HEADING: &str = "Target options, as llc spells them, with one dash or two";

/// The flags that short help shows; `--help` shows all.
const COMMON: [&str; 5] = ["O", "mcpu", "mattr", "mtriple", "march"];

/// The target and code generation flags, kept as text: the back end reads them, and an outside compiler gets them.
#[derive(Clone, Debug, Default)]
pub(crate) struct TargetFlags {
    words: Vec<String>,
}

impl TargetFlags {
    /// The flags that were given, as llc takes them.
    pub(crate) fn words(&self) -> Vec<String> {
        self.words.clone()
    }
}

fn argument(flag: &Flag) -> Arg {
    let argument = Arg::new(flag.name).help(flag.help).help_heading(HEADING).action(ArgAction::Append);
    let argument = argument.hide_short_help(!COMMON.contains(&flag.name));
    let argument = if flag.name == "O" { argument.short('O') } else { argument.long(flag.name) };
    match flag.value {
        Some(value) => argument.value_name(value),
        None => argument.value_name("0|1").num_args(0..=1).require_equals(true).default_missing_value("1"),
    }
}

impl Args for TargetFlags {
    fn augment_args(command: Command) -> Command {
        command.args(Options::FLAGS.iter().map(argument))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for TargetFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut flags = TargetFlags::default();
        flags.update_from_arg_matches(matches)?;
        Ok(flags)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        for Flag { name, .. } in Options::FLAGS {
            let equals = if *name == "O" { "" } else { "=" };
            let values = matches.get_many::<String>(name).into_iter().flatten();
            self.words.extend(values.map(|value| format!("-{name}{equals}{value}")));
        }
        Ok(())
    }
}

/// The options whose value may start with a dash.
const TAKE_ANY_VALUE: [&str; 3] = ["--match", "--test-arg", "--features"];

/// The hidden option that takes the flags which only an outside compiler knows.
pub(crate) const FOREIGN: &str = "foreign-flag";

/// Respells llc's one-dash flags, and `--O2`, as the argument parser reads them. It would take one that it does not know
/// for a short option and its value: `-opt-disable=licm` for `-o`. Values, and what follows `--`, are left alone.
///
/// `describe` gives the command. It is asked only about a flag that is not in the back end's table, since it takes time.
pub(crate) fn for_parser(arguments: impl Iterator<Item = OsString>, describe: fn() -> Command) -> Vec<OsString> {
    let mut arguments: Vec<OsString> = arguments.collect();
    let subcommand = arguments.get(1).cloned().unwrap_or_default();
    let is_foreign = |word: &str| {
        let program = describe();
        let command = program.find_subcommand(&subcommand).unwrap_or(&program);
        let has = |name: &str| command.get_arguments().any(|argument| argument.get_long() == Some(name));
        let name = word[1..].split('=').next().unwrap_or_default();
        has(FOREIGN) && !has(name) && !matches!(name, "help" | "version")
    };
    let mut rest = arguments.iter_mut();
    while let Some(argument) = rest.next().filter(|argument| *argument != "--") {
        let Some(word) = argument.to_str() else { continue };
        if TAKE_ANY_VALUE.contains(&word) {
            rest.next();
        } else if word.starts_with("--O") {
            *argument = word[1..].into();
        } else if is_long_with_one_dash(word) && Flag::spelt(word).is_none() && is_foreign(word) {
            *argument = format!("--{FOREIGN}={word}").into();
        } else if is_long_with_one_dash(word) {
            *argument = format!("-{word}").into();
        }
    }
    arguments
}

/// `-mcpu=sm_80` is, and `-j4`, `-O2`, `-o=out` and `-oout.ptx` are not.
fn is_long_with_one_dash(word: &str) -> bool {
    let name = word.strip_prefix('-').and_then(|flag| flag.split('=').next()).unwrap_or_default();
    let is_word = name.chars().all(|it| it.is_ascii_alphanumeric() || matches!(it, '-' | '_'));
    is_word
        && matches!(name.as_bytes(), [first, second, ..] if first.is_ascii_lowercase() && second.is_ascii_alphabetic())
}
