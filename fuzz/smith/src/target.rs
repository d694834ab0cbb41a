//! The target of a case: what the fixed flags say, and a draw for the rest.

use warpsmith_ir::DataLayout;

use crate::Config;
use crate::choices::Draw;

/// The newest release of LLVM whose constructs the generator knows.
const NEWEST_LLVM: u32 = 22;

/// Each processor that is drawn, the least PTX version to go with it, and the first LLVM that knows it.
const PROCESSORS: &[(u32, u32, u32)] = &[
    (80, 70, 11),
    (35, 42, 7),
    (50, 50, 7),
    (53, 60, 7),
    (60, 50, 7),
    (61, 60, 7),
    (70, 60, 7),
    (75, 63, 7),
    (86, 71, 13),
    (89, 78, 16),
    (90, 78, 16),
    (100, 86, 20),
    (120, 87, 20),
];

/// The last assembler with 32-bit addresses stops at these.
const LAST_32_BIT: (u32, u32) = (86, 78);

#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub(crate) sm: u32,
    /// Ten times the version.
    pub(crate) ptx: u32,
    pub(crate) llvm: u32,
    pub(crate) is_64_bit: bool,
    pub(crate) short_pointers: bool,
    /// All of the above, and the level of optimisation, as llc's flags.
    pub(crate) flags: Vec<String>,
}

impl Target {
    pub(crate) fn draw(config: &Config, draw: &mut Draw) -> Self {
        let llvm = config.llvm.unwrap_or(NEWEST_LLVM);
        let given =
            |key: &str| config.flags.iter().rev().find_map(|flag| flag.trim_start_matches('-').strip_prefix(key));
        let (cpu, architecture) = (given("mcpu="), given("march=").or(given("mtriple=")));
        let version = given("mattr=").and_then(|list| number_after(list, "+ptx"));
        let fits = |&&(sm, least, since): &&(u32, u32, u32)| {
            let narrow = architecture.is_some_and(|name| !name.starts_with("nvptx64"));
            since <= llvm && least <= version.unwrap_or(least) && (!narrow || sm <= LAST_32_BIT.0)
        };
        let processors: Vec<u32> = PROCESSORS.iter().filter(fits).map(|entry| entry.0).collect();
        let drawn_sm = processors.get(draw.below(processors.len())).copied().unwrap_or(20);
        let (narrow, short, old, level) = (draw.percent(15), draw.percent(12), draw.percent(25), draw.below(8));

        let sm = cpu.and_then(|name| number_after(name, "sm_")).unwrap_or(drawn_sm);
        // Whoever names a processor expects the usual pointers on it.
        let open = cpu.is_none() && architecture.is_none();
        let narrow = open && narrow && sm <= LAST_32_BIT.0 && version.is_none_or(|ptx| ptx <= LAST_32_BIT.1);
        let is_64_bit = architecture.map_or(!narrow, |name| name.starts_with("nvptx64"));
        let newest = newest_ptx(llvm).min(if is_64_bit { u32::MAX } else { LAST_32_BIT.1 });
        let least = PROCESSORS.iter().find(|entry| entry.0 == sm && cpu.is_none()).map(|entry| entry.1);
        let ptx = version.or(least.filter(|_| old)).unwrap_or(newest);
        let short_given = given("nvptx-short-ptr").map(|value| !matches!(value, "=0" | "=false"));
        let short_pointers = short_given.unwrap_or(open && short && is_64_bit);

        let mut flags = config.flags.clone();
        flags.extend(architecture.is_none().then(|| format!("-mtriple={}", triple(is_64_bit))));
        flags.extend(cpu.is_none().then(|| format!("-mcpu=sm_{sm}")));
        flags.extend(version.is_none().then(|| format!("-mattr=+ptx{ptx}")));
        flags.extend((short_pointers && short_given.is_none()).then(|| "-nvptx-short-ptr".to_owned()));
        flags.extend(given("O").is_none().then(|| format!("-O{}", [2, 2, 2, 2, 2, 3, 0, 0][level])));
        Target { sm, ptx, llvm, is_64_bit, short_pointers, flags }
    }

    /// Whether the target is at least this processor with at least this version of PTX.
    pub(crate) fn has(&self, sm: u32, ptx: u32) -> bool {
        self.sm >= sm && self.ptx >= ptx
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

fn number_after(text: &str, prefix: &str) -> Option<u32> {
    text.split_once(prefix)?.1.split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()
}
