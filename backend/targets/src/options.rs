//! What the caller can choose, and llc's spelling of it.

use warpsmith_ptx::Version;

use crate::Error;

/// How hard to optimise. The levels above [`OptLevel::O0`] run the same passes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum OptLevel {
    O0,
    O1,
    #[default]
    O2,
    O3,
}

/// When a multiplication and an addition may be fused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum FpContract {
    /// Only where both carry the `contract` flag.
    Off,
    /// Also in `llvm.fmuladd`.
    #[default]
    On,
    /// Everywhere.
    Fast,
}

/// The instruction for `fdiv float`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DivPrecision {
    /// `div.approx`
    Approximate,
    /// `div.full`, within two units in the last place.
    Full,
    /// `div.rn`
    Ieee,
    /// `div.rn`, which keeps subnormal numbers even where the function flushes them.
    IeeeNoFlush,
}

/// The choices for one compilation. The default is `-O2` for the module's own target.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Options {
    /// `-mtriple`. Default: the module's, else `nvptx64-nvidia-cuda`.
    pub triple: Option<String>,
    /// The pointer width that `-march` names, which overrides the triple's.
    pub is_64_bit: Option<bool>,
    /// `-mcpu`. Default: the module's `target-cpu`, else `sm_75`.
    pub cpu: Option<warpsmith_ptx::Target>,
    /// `-mattr=+ptx87`. Default: the lowest version that the cpu and the code need.
    pub ptx_version: Option<Version>,
    /// `-O0` to `-O3`.
    pub opt_level: OptLevel,
    /// `-fp-contract`.
    pub fp_contract: FpContract,
    /// `-nvptx-fma-level`, as whether it is above 0. It overrides `-fp-contract=fast`.
    pub fuse_all: Option<bool>,
    /// `-nvptx-prec-divf32`. Default: what each division's flags allow.
    pub div_precision: Option<DivPrecision>,
    /// `-nvptx-prec-sqrtf32`. Default: what each call's flags allow.
    pub precise_sqrt: Option<bool>,
    /// `-nvptx-approx-log2f32`.
    pub approximate_log2: bool,
    /// `-denormal-fp-math-f32=preserve-sign`, for functions that have no such attribute.
    pub flush_to_zero: bool,
    /// `-enable-unsafe-fp-math`.
    pub unsafe_math: bool,
    /// `-nvptx-short-ptr`: pointers to shared, constant and local memory have 32 bits.
    pub short_pointers: bool,
    /// `-nvptx-no-f16-math`: compute `half` in `float`.
    pub no_f16_math: bool,
    /// `-nvptx-emit-line-numbers`.
    pub emit_line_numbers: bool,
    /// `-nvptx-emit-src`: source lines as comments.
    pub emit_source: bool,
    /// `-nvvm-reflect-add=NAME=VALUE`.
    pub reflect: Vec<(String, i32)>,
    /// `-print-after=PASS`: the passes after which to report the IR. `all` stands for every one.
    pub print_after: Vec<String>,
    /// `-opt-bisect-limit`: how many of the optional passes run. Default: all.
    pub optional_passes: Option<u64>,
    /// `-verify-each`: check the IR after every pass.
    pub verify_each: bool,
    /// `-filetype=null`: whoever called the back end writes nothing.
    pub discards_output: bool,
}

/// One of llc's flags that [`Options::set_flag`] reads.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Flag {
    /// Its name, without a dash.
    pub name: &'static str,
    /// What its value looks like; `None` for a switch, which also takes `=true`, `=false`, `=1` and `=0`.
    pub value: Option<&'static str>,
    /// One line for `--help`.
    pub help: &'static str,
    set: fn(&mut Options, &str) -> Option<()>,
}

impl Flag {
    /// The flag that a word such as `--mcpu=sm_80` or `-O2` sets.
    pub fn spelt(word: &str) -> Option<&'static Flag> {
        let (name, _) = split(word);
        Options::FLAGS.iter().find(|flag| flag.name == name)
    }

    /// Whether it says which machine the code is for.
    pub fn names_the_machine(&self) -> bool {
        matches!(self.name, "mcpu" | "mattr" | "mtriple" | "march")
    }
}

/// The name and the value of a flag with one dash or two. A word with no dash has no name.
pub(crate) fn split(word: &str) -> (&str, &str) {
    let bare = word.strip_prefix("--").or_else(|| word.strip_prefix('-')).unwrap_or_default();
    let level = bare.strip_prefix('O').map(|level| ("O", level));
    bare.split_once('=').or(level).unwrap_or((bare, ""))
}

const fn flag(
    name: &'static str,
    value: &'static str,
    help: &'static str,
    set: fn(&mut Options, &str) -> Option<()>,
) -> Flag {
    Flag { name, value: if value.is_empty() { None } else { Some(value) }, help, set }
}

fn switch(value: &str) -> Option<bool> {
    choice(value, &[("", true), ("1", true), ("true", true), ("0", false), ("false", false)])
}

fn choice<T: Copy>(value: &str, choices: &[(&str, T)]) -> Option<T> {
    choices.iter().find(|(name, _)| *name == value).map(|&(_, chosen)| chosen)
}

fn set_features(options: &mut Options, list: &str) -> Option<()> {
    for feature in list.split(',').filter(|feature| !feature.is_empty() && !feature.starts_with('-')) {
        let feature = feature.trim_start_matches('+');
        match feature.strip_prefix("ptx") {
            Some(number) => {
                let version = Some(Version::from_number(number.parse().ok()?)).filter(|version| version.exists())?;
                options.ptx_version = Some(version);
            }
            None => options.cpu = options.cpu.or(Some(feature.parse().ok()?)),
        }
    }
    Some(())
}

fn set_flush(options: &mut Options, mode: &str) -> Option<()> {
    let modes = [("ieee", false), ("preserve-sign", true), ("positive-zero", false), ("dynamic", false)];
    choice(mode, &modes).map(|flush| options.flush_to_zero = flush)
}

/// A switch that build systems and tests pass to llc, and that asks for nothing here.
const fn idle_switch(name: &'static str) -> Flag {
    flag(name, "", IDLE, |_, value| switch(value).map(drop))
}

const IDLE: &str = "Taken for llc's sake; the own back end needs none";

impl Options {
    /// Every flag that [`Options::set_flag`] reads.
    pub const FLAGS: &[Flag] = &[
        flag("O", "0|1|2|3", "The level of optimisation [default: 2]", |options, value| {
            let levels = [("0", OptLevel::O0), ("1", OptLevel::O1), ("2", OptLevel::O2), ("3", OptLevel::O3)];
            choice(value, &levels).map(|level| options.opt_level = level)
        }),
        flag("mcpu", "sm_10..sm_121", "The target [default: the module's, else sm_75]", |options, value| {
            value.parse().ok().map(|cpu| options.cpu = Some(cpu))
        }),
        flag("mattr", "+ptxNN", "The PTX version [default: the lowest that will do]", set_features),
        flag("mtriple", "nvptx[64]-VENDOR-OS", "The triple [default: the module's]", |options, value| {
            crate::target::triple_is_64_bit(value).map(|_| options.triple = Some(value.to_owned()))
        }),
        flag("march", "nvptx|nvptx64", "The width of a pointer, over the triple's", |options, value| {
            crate::target::triple_is_64_bit(value).map(|is_64_bit| options.is_64_bit = Some(is_64_bit))
        }),
        flag("filetype", "asm|null", "Write PTX text, or nothing", |options, value| {
            choice(value, &[("asm", false), ("null", true)]).map(|discards| options.discards_output = discards)
        }),
        flag("fp-contract", "off|on|fast", "When to fuse a multiplication and an addition", |options, value| {
            let modes = [("off", FpContract::Off), ("on", FpContract::On), ("fast", FpContract::Fast)];
            choice(value, &modes).map(|mode| options.fp_contract = mode)
        }),
        flag("nvptx-fma-level", "0|1|2", "Above 0, fuse whatever the flags say", |options, value| {
            choice(value, &[("0", false), ("1", true), ("2", true)]).map(|on| options.fuse_all = Some(on))
        }),
        flag(
            "nvptx-prec-divf32",
            "0|1|2|3",
            "div.approx, div.full, div.rn, or div.rn with no .ftz",
            |options, value| {
                use DivPrecision::*;
                let precisions = [("0", Approximate), ("1", Full), ("2", Ieee), ("3", IeeeNoFlush)];
                choice(value, &precisions).map(|precision| options.div_precision = Some(precision))
            },
        ),
        flag("nvptx-prec-sqrtf32", "", "Use sqrt.rn, or with =0 sqrt.approx", |options, value| {
            switch(value).map(|on| options.precise_sqrt = Some(on))
        }),
        flag("nvptx-approx-log2f32", "", "Use lg2.approx for llvm.log2", |options, value| {
            switch(value).map(|on| options.approximate_log2 = on)
        }),
        flag("denormal-fp-math-f32", "ieee|preserve-sign", "Whether float flushes subnormal numbers", set_flush),
        flag("denormal-fp-math", "ieee|preserve-sign", "The same, as PTX only flushes float and half", set_flush),
        flag(
            "enable-unsafe-fp-math",
            "",
            "Allow approximate division and square root, and fusing",
            |options, value| switch(value).map(|on| options.unsafe_math = on),
        ),
        flag("nvptx-short-ptr", "", "32-bit pointers to shared, constant and local memory", |options, value| {
            switch(value).map(|on| options.short_pointers = on)
        }),
        flag("nvptx-no-f16-math", "", "Compute half in float", |options, value| {
            switch(value).map(|on| options.no_f16_math = on)
        }),
        flag("nvptx-emit-line-numbers", "", "Write .loc for every debug location", |options, value| {
            switch(value).map(|on| options.emit_line_numbers = on)
        }),
        flag("nvptx-emit-src", "", "Write source lines as comments", |options, value| {
            switch(value).map(|on| options.emit_source = on)
        }),
        flag("nvvm-reflect-add", "NAME=INT", "The value of __nvvm_reflect(NAME)", |options, value| {
            let (name, number) = value.split_once('=')?;
            number.parse().ok().map(|number| options.reflect.push((name.to_owned(), number)))
        }),
        flag("print-after", "PASS,...", "Print the IR after these passes", |options, value| {
            (!value.is_empty()).then(|| options.print_after.extend(value.split(',').map(str::to_owned)))
        }),
        flag("print-after-all", "", "Print the IR after every pass", |options, value| {
            switch(value).map(|on| options.print_after.extend(on.then(|| "all".to_owned())))
        }),
        flag("opt-bisect-limit", "N", "Run only the first N optional passes; -1 for all", |options, value| {
            value.parse::<i64>().ok().map(|limit| options.optional_passes = limit.try_into().ok())
        }),
        flag("verify-each", "", "Check the IR after every pass", |options, value| {
            switch(value).map(|on| options.verify_each = on)
        }),
        flag("relocation-model", "static|pic|dynamic-no-pic", IDLE, |_, value| {
            ["static", "pic", "dynamic-no-pic"].contains(&value).then_some(())
        }),
        flag("frame-pointer", "all|non-leaf|none", IDLE, |_, value| {
            ["all", "non-leaf", "none"].contains(&value).then_some(())
        }),
        idle_switch("verify-machineinstrs"),
        idle_switch("asm-verbose"),
        idle_switch("disable-post-ra"),
        idle_switch("function-sections"),
        idle_switch("data-sections"),
    ];

    /// The defaults, changed by each of `flags` in turn; see [`Options::set_flag`].
    pub fn from_flags(flags: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, Error> {
        let mut options = Options::default();
        flags.into_iter().try_for_each(|flag| options.set_flag(flag.as_ref()))?;
        Ok(options)
    }

    /// Applies one flag as llc spells it, with one dash or two: `-O0`, `-mcpu=sm_80`, `--nvptx-short-ptr`.
    pub fn set_flag(&mut self, text: &str) -> Result<(), Error> {
        let (name, value) = split(text);
        let flag = Flag::spelt(text).ok_or_else(|| Error(format!("`{text}` is not a flag of the back end")))?;
        (flag.set)(self, value).ok_or_else(|| {
            let expected = flag.value.unwrap_or("true|false");
            Error(format!("`{value}` is not a value of `-{name}`, which takes {expected}"))
        })
    }

    /// Whether a generic pointer has 64 bits, if `-march` or `-mtriple` says.
    pub fn asks_for_64_bits(&self) -> Option<bool> {
        self.is_64_bit.or_else(|| crate::target::triple_is_64_bit(self.triple.as_deref()?))
    }

    pub fn optimizes(&self) -> bool {
        self.opt_level > OptLevel::O0
    }

    /// Whether a multiplication and an addition may be fused with no flag on either.
    pub fn may_fuse_all(&self) -> bool {
        self.fuse_all == Some(true) || self.unsafe_math || self.fp_contract == FpContract::Fast
    }

    /// Whether a division of `float` may be approximate with no flag on it.
    pub fn may_approximate_division(&self) -> bool {
        self.unsafe_math || matches!(self.div_precision, Some(DivPrecision::Approximate | DivPrecision::Full))
    }
}
