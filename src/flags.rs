//! The options that several commands take in llc's spelling.

use std::ffi::OsString;

use clap::{ArgAction, Args};

/// Each flag is kept as text: the back end reads it, and an outside compiler gets it unchanged.
macro_rules! llc_flags {
    ($($(#[$doc:meta])* $field:ident $name:literal $value:literal $(, bare = $bare:literal)?;)*) => {
        /// The target and code generation flags.
        #[derive(Args, Clone, Debug, Default)]
        #[command(next_help_heading = "Target options, as llc spells them, with one dash or two")]
        pub(crate) struct TargetFlags {
            /// Optimisation level [default: 2]
            #[arg(short = 'O', value_name = "0-3", value_parser = clap::value_parser!(u8).range(0..=3))]
            #[arg(overrides_with = "level")]
            level: Option<u8>,
            $(
                $(#[$doc])*
                #[arg(long = $name, value_name = $value, action = ArgAction::Append)]
                $(#[arg(num_args = 0..=1, require_equals = true, default_missing_value = $bare)])?
                $field: Vec<String>,
            )*
        }

        const NAMES: &[&str] = &[$($name),*];

        impl TargetFlags {
            /// The flags that were given, as llc takes them.
            pub(crate) fn words(&self) -> Vec<String> {
                let mut words = Vec::new();
                $(words.extend(self.$field.iter().map(|value| format!("-{}={value}", $name)));)*
                words.extend(self.level.map(|level| format!("-O{level}")));
                words
            }
        }
    };
}

llc_flags! {
    /// Target triple [default: the module's, else nvptx64-nvidia-cuda]
    triple "mtriple" "TRIPLE";
    /// nvptx or nvptx64
    arch "march" "ARCH";
    /// Target GPU [default: the module's target-cpu, else sm_75]
    cpu "mcpu" "sm_N";
    /// PTX version [default: the lowest that the GPU and the code need]
    features "mattr" "+ptxN";
    /// Which multiplies and adds may fuse: fast, on or off
    fp_contract "fp-contract" "MODE";
    /// Fusing: 0 never, 1 or 2 wherever possible
    fma_level "nvptx-fma-level" "0-2";
    /// f32 division: 0 approximate, 1 full range, 2 IEEE, 3 IEEE and never flushed
    divide "nvptx-prec-divf32" "0-3";
    /// f32 square root: 0 approximate, 1 IEEE
    square_root "nvptx-prec-sqrtf32" "0|1", bare = "1";
    /// 32-bit pointers into shared, constant and local memory
    short_pointers "nvptx-short-ptr" "BOOL", bare = "true";
}

/// Flags of single commands that llc also spells with one dash.
const OTHER_NAMES: &[&str] =
    &["filetype", "print-after", "print-after-all", "verify-each", "nvptx-emit-src", "nvptx-emit-line-numbers"];

/// Respells llc's one-dash flags, and `--O2`, as the argument parser reads them. What follows `--` is left alone.
pub(crate) fn with_two_dashes(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut arguments: Vec<OsString> = arguments.collect();
    for argument in arguments.iter_mut().take_while(|argument| *argument != "--") {
        let Some(flag) = argument.to_str().and_then(|text| text.strip_prefix('-')) else { continue };
        let name = flag.split_once('=').map_or(flag, |(name, _)| name);
        if NAMES.contains(&name) || OTHER_NAMES.contains(&name) {
            *argument = format!("--{flag}").into();
        } else if flag.starts_with("-O") {
            *argument = flag.into();
        }
    }
    arguments
}
