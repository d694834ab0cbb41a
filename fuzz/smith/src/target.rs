//! The target of a case: what the fixed flags say, and a draw for the rest.

use warpsmith_ir::DataLayout;
use warpsmith_targets::Flags;

use crate::Config;
use crate::choices::Draw;

/// The newest release of LLVM whose constructs the generator knows.
const NEWEST_LLVM: u32 = 22;

struct Processor {
    sm: u32,
    /// The oldest version of PTX that is drawn for it.
    least_ptx: u32,
    /// The first release of LLVM that knows it.
    since: u32,
}

const fn processor(sm: u32, least_ptx: u32, since: u32) -> Processor {
    Processor { sm, least_ptx, since }
}

const PROCESSORS: &[Processor] = &[
    processor(80, 70, 11),
    processor(35, 42, 7),
    processor(50, 50, 7),
    processor(53, 60, 7),
    processor(60, 50, 7),
    processor(61, 60, 7),
    processor(70, 60, 7),
    processor(75, 63, 7),
    processor(86, 71, 13),
    processor(89, 78, 16),
    processor(90, 78, 16),
    processor(100, 86, 20),
    processor(120, 87, 20),
];

/// For a release or a version of PTX that is too old for all of those.
const FALLBACK_SM: u32 = 20;

/// The last assembler with 32-bit addresses stops at these.
const LAST_32_BIT_SM: u32 = 86;
const LAST_32_BIT_PTX: u32 = 78;

/// The levels of optimisation, each as often as it is to be drawn.
const LEVELS: [u32; 8] = [2, 2, 2, 2, 2, 3, 0, 0];

/// What the fixed flags of a config settle.
struct Given {
    cpu: Option<u32>,
    is_specific: bool,
    ptx: Option<u32>,
    is_64_bit: Option<bool>,
    short_pointers: Option<bool>,
    has_level: bool,
}

impl Given {
    /// Flags that are not valid settle nothing, and the compiler refuses them.
    fn new(words: &[String]) -> Self {
        let flags = Flags::parse(words).unwrap_or_default();
        let options = flags.options();
        Given {
            cpu: options.cpu.map(|cpu| cpu.sm.into()),
            is_specific: options.cpu.is_some_and(|cpu| cpu.to_string().ends_with(['a', 'f'])),
            ptx: options.ptx_version.map(|version| version.number()),
            is_64_bit: options.asks_for_64_bits(),
            short_pointers: flags.has("nvptx-short-ptr").then_some(options.short_pointers),
            has_level: flags.has("O"),
        }
    }

    fn allows(&self, processor: &Processor) -> bool {
        self.ptx.is_none_or(|ptx| processor.least_ptx <= ptx)
            && (self.is_64_bit != Some(false) || processor.sm <= LAST_32_BIT_SM)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub(crate) sm: u32,
    /// Whether the processor has a suffix, as `sm_90a` does.
    pub(crate) is_specific: bool,
    /// Ten times the version.
    pub(crate) ptx: u32,
    pub(crate) llvm: u32,
    /// Whether that release was asked for, as it is for an llc.
    pub(crate) is_for_llc: bool,
    pub(crate) is_for_nvvm: bool,
    pub(crate) is_64_bit: bool,
    pub(crate) short_pointers: bool,
    /// All of the above, and the level of optimisation, as llc's flags.
    pub(crate) flags: Vec<String>,
}

impl Target {
    pub(crate) fn draw(config: &Config, draw: &mut Draw) -> Self {
        let llvm = config.llvm.unwrap_or(NEWEST_LLVM);
        let given = Given::new(&config.flags);
        let possible: Vec<&Processor> = PROCESSORS.iter().filter(|it| it.since <= llvm && given.allows(it)).collect();
        let drawn = possible.get(draw.below(possible.len()));
        let narrow = draw.percent(15);
        let short = draw.percent(12);
        let old = draw.percent(25);
        let level = draw.pick(&LEVELS);

        let sm = given.cpu.or(drawn.map(|it| it.sm)).unwrap_or(FALLBACK_SM);
        // Whoever names a processor expects the usual pointers on it.
        let draws_pointers = given.cpu.is_none() && given.is_64_bit.is_none();
        let may_be_narrow = sm <= LAST_32_BIT_SM && given.ptx.is_none_or(|ptx| ptx <= LAST_32_BIT_PTX);
        let is_64_bit = given.is_64_bit.unwrap_or(!(draws_pointers && narrow && may_be_narrow));
        let short_pointers = given.short_pointers.unwrap_or(draws_pointers && short && is_64_bit);
        let newest = if is_64_bit { newest_ptx(llvm) } else { newest_ptx(llvm).min(LAST_32_BIT_PTX) };
        let least = drawn.filter(|_| old && given.cpu.is_none()).map(|it| it.least_ptx);
        let ptx = given.ptx.or(least).unwrap_or(newest);

        let mut flags = config.flags.clone();
        flags.extend(given.is_64_bit.is_none().then(|| format!("-mtriple={}", triple(is_64_bit))));
        flags.extend(given.cpu.is_none().then(|| format!("-mcpu=sm_{sm}")));
        flags.extend(given.ptx.is_none().then(|| format!("-mattr=+ptx{ptx}")));
        flags.extend((short_pointers && given.short_pointers.is_none()).then(|| "-nvptx-short-ptr".to_owned()));
        flags.extend((!given.has_level).then(|| format!("-O{level}")));
        Target {
            sm,
            is_specific: given.is_specific,
            ptx,
            llvm,
            is_for_llc: config.llvm.is_some(),
            is_for_nvvm: config.is_for_nvvm,
            is_64_bit,
            short_pointers,
            flags,
        }
    }

    /// Whether the target is at least this processor with at least this version of PTX.
    pub(crate) fn has(&self, sm: u32, ptx: u32) -> bool {
        self.sm >= sm && self.ptx >= ptx
    }

    /// The same, and whether the release of LLVM is at least this one.
    pub(crate) fn meets(&self, [sm, ptx, llvm]: [u32; 3]) -> bool {
        self.has(sm, ptx) && self.llvm >= llvm
    }

    pub(crate) fn triple(&self) -> &'static str {
        triple(self.is_64_bit)
    }

    pub(crate) fn layout(&self) -> DataLayout {
        DataLayout::nvptx(self.is_64_bit, self.short_pointers)
    }
}

fn triple(is_64_bit: bool) -> &'static str {
    if is_64_bit { "nvptx64-nvidia-cuda" } else { "nvptx-nvidia-cuda" }
}

fn newest_ptx(llvm: u32) -> u32 {
    match llvm {
        ..=10 => 63,
        11..=15 => 70,
        16..=18 => 78,
        19 => 85,
        20 => 87,
        _ => 88,
    }
}
