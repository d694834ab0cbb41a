//! What a caller may ask of the generator.

use std::fmt;
use std::str::FromStr;

use crate::choices::{Draw, bytes_of_seed};
use crate::target::Target;
use crate::{Error, Traits};

/// What cases may hold. Start from `Config::default()`, which allows everything.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Config {
    /// The features of which each case draws a few.
    pub features: Features,
    /// Compiler flags that every case has, as llc spells them. A case draws those that are left open.
    pub flags: Vec<String>,
    /// The release of LLVM that must be able to read the case; `None` for the newest.
    pub llvm: Option<u32>,
    /// Whether libNVVM must be able to read the case. It has other intrinsics than LLVM for the cooperative features.
    pub is_for_nvvm: bool,
    /// Sets of traits. No case holds all the traits of one set. An empty set is ignored.
    pub avoid: Vec<Traits>,
}

impl Config {
    /// [`flags`](Self::flags) with nothing left open. Cases that are made with these can share a [`batch`](crate::batch).
    pub fn draw_flags(&self, seed: u64) -> Vec<String> {
        Target::draw(self, &mut Draw::new(&bytes_of_seed(seed), 0)).flags
    }

    /// Whether a case may have this trait, whatever else it has.
    pub(crate) fn allows(&self, name: &str) -> bool {
        !self.avoid.iter().any(|set| set.len() == 1 && set.contains(name))
    }
}

macro_rules! features {
    ($($variant:ident $name:literal $percent:literal $what:literal;)*) => {
        /// A family of types or constructs that a case has or lacks.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Feature {
            $(#[doc = $what] $variant,)*
        }

        impl Feature {
            /// Every feature.
            pub const ALL: &[Feature] = &[$(Feature::$variant),*];

            /// As `--features` spells it.
            pub fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }

            /// What it adds to a case, in a few words.
            pub fn description(self) -> &'static str {
                [$($what),*][self as usize]
            }

            /// How many cases in a hundred draw it.
            fn percent(self) -> usize {
                [$($percent),*][self as usize]
            }
        }
    };
}

features! {
    Booleans "i1" 25 "`i1` as a number";
    OddIntegers "odd-integers" 20 "integers of any width up to 64 bits";
    WideIntegers "wide-integers" 16 "integers of 65 to 256 bits";
    Half "half" 30 "the `half` type";
    BFloat "bfloat" 20 "the `bfloat` type";
    Vectors "vectors" 35 "vectors of 1 to 16 elements, shuffles and reductions";
    Flags "flags" 55 "`nsw`, `exact`, `inbounds` and their kin, where they only just hold";
    Integers "integers" 50 "integer arithmetic, compares and selects";
    Bits "bits" 28 "bit counts, funnel shifts, saturation, overflow, minimum and maximum";
    Idioms "idioms" 35 "shift, multiply, bit-field and select patterns that compilers match";
    Floats "floats" 35 "exact float arithmetic, compares and rounding";
    FastMath "fast-math" 8 "contraction and other results that may vary";
    Conversions "conversions" 35 "casts between all numbers, at their limits";
    Poison "poison" 8 "poison and undef that never reach an output";
    Aggregates "aggregates" 12 "structs and arrays as values";
    Memory "memory" 25 "stack slots and every address space, read and written as any type";
    Copies "copies" 10 "`memcpy`, `memmove`, `memset` and masked accesses";
    Initialisers "initialisers" 18 "global variables of every shape, with addresses";
    Parameters "parameters" 22 "kernel parameters of every type, and `byval`";
    Calls "calls" 22 "direct, indirect and recursive calls";
    Variadics "variadics" 8 "variadic calls";
    Branches "branches" 28 "branches, switches and early returns";
    Loops "loops" 16 "loops, also irreducible ones";
    Atomics "atomics" 19 "atomic operations and fences";
    Barriers "barriers" 10 "barriers, and exchange through shared memory";
    Warps "warps" 12 "shuffles, votes and matches, also under divergence";
    Nvvm "nvvm" 12 "NVVM's arithmetic intrinsics, also the approximate ones, and inline PTX";
    Grids "grids" 20 "launches of three dimensions";
    Attributes "attributes" 20 "flush to zero, launch bounds and other attributes";
    Fp128 "fp128" 3 "arithmetic on `fp128`";
    DebugInfo "debug-info" 3 "source locations and debug records";
    Messages "messages" 7 "data that threads and blocks pass to each other through atomics, fences and locks";
    Convergence "convergence" 4 "barriers and warp operations that invite a compiler to copy them";
    DynamicStack "dynamic-stack" 3 "an `alloca` that runs more than once";
    Matrices "matrices" 2 "`mma`, `wmma`, `ldmatrix` and `stmatrix`";
    Mbarriers "mbarriers" 2 "exchange through shared memory, in the phases of an mbarrier";
    AsyncCopies "async-copies" 2 "`cp.async`, and bulk and tensor copies";
    Clusters "clusters" 3 "blocks that reach each other's shared memory";
    Stencils "stencils" 4 "loads from neighbouring cells, by indices that share their terms and may wrap";
}

impl Feature {
    fn is_in_first_release(self) -> bool {
        self as u32 <= Feature::DebugInfo as u32
    }

    /// For a feature that only some targets have: the least processor, version of PTX and release of LLVM.
    fn needs(self) -> Option<[u32; 3]> {
        match self {
            Feature::Matrices => Some([70, 63, 16]),
            Feature::Mbarriers | Feature::AsyncCopies => Some([80, 70, 16]),
            Feature::Clusters => Some([90, 80, 17]),
            _ => None,
        }
    }

    /// Whether it is about tensor cores, asynchronous operations or clusters.
    pub fn is_cooperative(self) -> bool {
        self.needs().is_some()
    }
}

/// A set of features. It reads and prints as names with commas between them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Features(u64);

/// A list this short is taken whole: whoever names so few wants them in every case.
const TAKEN_WHOLE: u32 = 4;
/// Whoever names a processor such as `sm_90a` wants what sets it apart, so there this many cases in a hundred draw each
/// cooperative feature.
const ARCHITECTURE_PERCENT: usize = 30;

impl Features {
    /// Every feature.
    pub fn all() -> Self {
        Feature::ALL.iter().copied().collect()
    }

    /// Whether `feature` is one of them.
    pub(crate) fn contains(self, feature: Feature) -> bool {
        self.0 >> feature as u32 & 1 == 1
    }

    /// Those that the first release had. With no others, a seed gives the case that it gave then, which is how the
    /// pending seeds of that release's campaigns are read.
    pub fn in_first_release(self) -> Self {
        self.iter().filter(|feature| feature.is_in_first_release()).collect()
    }

    /// The members.
    pub fn iter(self) -> impl Iterator<Item = Feature> {
        Feature::ALL.iter().copied().filter(move |&feature| self.contains(feature))
    }

    /// The subset for one case. Few features at a time find more than all at once, as each then occurs often.
    pub(crate) fn draw(self, draw: &mut Draw, later: &mut Draw, target: &Target) -> Self {
        let is_drawn = |feature: &Feature| match feature.is_in_first_release() {
            true => draw.percent(feature.percent()),
            false if feature.is_cooperative() && target.is_specific => later.percent(ARCHITECTURE_PERCENT),
            false => later.percent(feature.percent()),
        };
        let drawn: Self = Feature::ALL.iter().copied().filter(is_drawn).collect();
        let taken = if self.0.count_ones() <= TAKEN_WHOLE { self } else { Features(self.0 & drawn.0) };
        let is_there = |needs| target.meets(needs) && !target.is_for_nvvm;
        taken.iter().filter(|feature| feature.needs().is_none_or(is_there)).collect()
    }
}

impl Default for Features {
    fn default() -> Self {
        Self::all()
    }
}

impl FromIterator<Feature> for Features {
    fn from_iter<I: IntoIterator<Item = Feature>>(features: I) -> Self {
        Features(features.into_iter().fold(0, |set, feature| set | 1 << feature as u32))
    }
}

impl FromStr for Features {
    type Err = Error;

    /// Names add to an empty set. If the first has a `-` before it, the list starts from every feature.
    fn from_str(list: &str) -> Result<Self, Error> {
        let mut set = if list.trim_start().starts_with('-') { Self::all().0 } else { 0 };
        for word in list.split(',').map(str::trim) {
            let name = word.strip_prefix('-').unwrap_or(word);
            let found = Feature::ALL.iter().find(|feature| feature.name() == name);
            let bit = 1 << *found.ok_or_else(|| Error::UnknownFeature(name.to_owned()))? as u32;
            set = if name == word { set | bit } else { set & !bit };
        }
        Ok(Features(set))
    }
}

impl fmt::Display for Features {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.iter().map(Feature::name).collect::<Vec<_>>().join(","))
    }
}

impl fmt::Debug for Features {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
