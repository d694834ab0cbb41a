//! `spcompress` and `spdecompress`. A name ends in the types of its vectors, whose lanes PTX wants packed in words.

use warpsmith_ptx::{Needs, Target};

use super::{ANY, Decoded, Effects, Name, Row, decoded};

const SPARSE: Needs = Needs::only(&[Target::arch(107)], 94);

pub(super) const ROWS: &[Row] = &[
    decoded(Effects::Pure, "spcompress(.i32.v4i8.v8i8|.v2i32.v16i16.v32i16|)*", compress, SPARSE),
    decoded(Effects::Pure, "spdecompress(.v4i8.i32.v2i8|.v16i16.i32.v4i16|)*", decompress, SPARSE),
];

const WORD: Vector = Vector { lanes: 1, bits: 32 };
const MOST_WORDS: usize = 253;

#[derive(Clone, Copy)]
struct Vector {
    lanes: usize,
    bits: usize,
}

impl Vector {
    /// From `i32` or `v8i16`.
    fn parse(word: &str) -> Option<Self> {
        let (lanes, bits) = word.split_once('i')?;
        let lanes: u16 = if lanes.is_empty() { 1 } else { lanes.strip_prefix('v')?.parse().ok()? };
        Some(Self { lanes: lanes.into(), bits: bits.parse::<u8>().ok()?.into() }).filter(|it| it.lanes > 0)
    }

    const fn bytes(lanes: usize) -> Self {
        Self { lanes, bits: 8 }
    }

    fn words(self) -> usize {
        (self.lanes * self.bits).div_ceil(32)
    }

    fn slot(self) -> String {
        format!("v{}b{}", self.lanes, self.bits)
    }

    /// Whether it is in one register as it is.
    fn is_pair(self) -> bool {
        (self.lanes, self.bits) == (2, 16)
    }

    /// Instructions that pack the argument at `position` in the words from `first` on. The word after them is spoilt.
    fn pack(self, position: usize, first: usize) -> String {
        let spare = first + self.words();
        // What fills the last word is not read.
        let lane = |index: usize| format!("lane{position}_{}", index.min(self.lanes - 1));
        let pair = |word: usize, index: usize| format!("mov.b32 word{word},{{{},{}}};", lane(index), lane(index + 1));
        let fill = |index: usize| match (first + index, self.bits) {
            (word, _) if self.is_pair() => format!("mov.b32 word{word},reg{position};"),
            (word, 16) => pair(word, 2 * index),
            (word, _) => {
                let halves = pair(word, 4 * index) + &pair(spare, 4 * index + 2);
                format!("{halves}prmt.b32 word{word},word{word},word{spare},{};", 0x6420)
            }
        };
        (0..self.words()).map(fill).collect()
    }

    /// Instructions that spread the first words over the results from `first` on.
    fn unpack(self, first: usize) -> String {
        let spread = |word: usize| {
            let [a, b, c, d] = [0, 1, 2, 3].map(|lane| first + word * 32 / self.bits + lane);
            match self.bits {
                _ if self.is_pair() => format!(";mov.b32 d{a},word{word}"),
                16 => format!(";mov.b32 {{d{a},d{b}}},word{word}"),
                _ => format!(";mov.b32 {{d{a},d{c}}},word{word};shr.b16 d{b},d{a},8;shr.b16 d{d},d{c},8"),
            }
        };
        (0..self.words()).map(spread).collect()
    }
}

fn registers(stem: &str, numbers: std::ops::Range<usize>) -> String {
    format!("{{{}}}", numbers.map(|number| format!("{stem}{number}")).collect::<Vec<_>>().join(","))
}

fn types(name: &Name<'_>) -> Option<[Vector; 3]> {
    name.words().skip(1).map(Vector::parse).collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// The choice of the size of an index, at `position`. `None` if PTX has no instruction for these vectors.
fn index_size(metadata: Vector, sparse: Vector, dense: Vector, position: usize) -> Option<String> {
    let are_alike = metadata.bits == 32 && matches!(dense.bits, 8 | 16) && sparse.bits == dense.bits;
    let fits = metadata.words() + sparse.words() + dense.words() <= MOST_WORDS
        && (dense.lanes * dense.bits).is_multiple_of(32);
    let sizes = [2, 4].into_iter().filter(|size| (sparse.lanes * size).div_ceil(32) == metadata.lanes);
    choice(position, sizes.map(|size| format!("{size}=.b{size}"))).filter(|_| are_alike && fits)
}

fn choice(position: usize, alternatives: impl Iterator<Item = String>) -> Option<String> {
    let list = alternatives.collect::<Vec<_>>().join("|");
    (!list.is_empty()).then(|| format!("<{position}:{list}>"))
}

fn is_repeat_count(count: usize) -> bool {
    count.is_power_of_two() && count <= 64
}

/// With types that PTX has no instruction for, it is the smallest form, and the call then has the wrong type.
fn compress(name: &Name<'_>) -> Decoded {
    let form = |[metadata, sparse, dense]: [Vector; 3]| {
        let repeats = Some(sparse.words()).filter(|&count| is_repeat_count(count) && dense.words() == 2 * count)?;
        let size = index_size(metadata, sparse, dense, 2).filter(|_| dense.lanes == 2 * sparse.lanes)?;
        let opcode = format!("spcompress.b{}{size}.sp::2:<3:4=4>.x{repeats}", dense.bits);
        let results = [registers("d", 0..metadata.lanes), registers("word", 0..repeats)].join(",");
        let sources = registers("word", repeats..3 * repeats);
        let [before, after] = [dense.pack(0, repeats), sparse.unpack(metadata.lanes)];
        Some(Decoded {
            signature: format!("{} {} < {} b32 #b32*2", metadata.slot(), sparse.slot(), dense.slot()),
            template: format!("{before}{opcode} {results},{sources},reg1{after}"),
            needs: ANY,
        })
    };
    let smallest = || form([WORD, Vector::bytes(4), Vector::bytes(8)]);
    types(name).and_then(form).or_else(smallest).expect("PTX has the smallest form")
}

/// As [`compress`]. The last argument is the size of a group of dense lanes.
fn decompress(name: &Name<'_>) -> Decoded {
    let form = |[dense, metadata, sparse]: [Vector; 3]| {
        let shape = |group: usize| {
            let repeats = Some(dense.lanes / group).filter(|&count| is_repeat_count(count))?;
            let kept = sparse.lanes / repeats;
            let is_whole = repeats * group == dense.lanes && kept * repeats == sparse.lanes;
            (is_whole && kept.is_power_of_two() && kept < group && kept * dense.bits <= 32)
                .then(|| format!("{group}=.sp::{kept}:{group}.x{repeats}"))
        };
        let shape = choice(3, [2, 4, 8, 16].into_iter().filter_map(shape))?;
        let opcode = format!("spdecompress.b{}{}{shape}", dense.bits, index_size(metadata, sparse, dense, 2)?);
        let first = dense.words();
        let [results, sources] = [0..first, first..first + sparse.words()].map(|words| registers("word", words));
        Some(Decoded {
            signature: format!("{} < {} {} #b32*2", dense.slot(), metadata.slot(), sparse.slot()),
            template: format!("{}{opcode} {results},{{a0}},{sources}{}", sparse.pack(1, first), dense.unpack(0)),
            needs: ANY,
        })
    };
    let smallest = || form([Vector::bytes(4), WORD, Vector::bytes(2)]);
    types(name).and_then(form).or_else(smallest).expect("PTX has the smallest form")
}
