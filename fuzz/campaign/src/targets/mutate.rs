//! Mutators for libFuzzer. Each changes the first `size` bytes of `data` into at most `max_size`, and returns how many
//! there are then. Each leaves a share of the inputs to `otherwise`, which is libFuzzer's own.

use std::ops::Range;

use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_pcg::Pcg32;

type Otherwise = fn(&mut [u8], usize, usize) -> usize;

/// Numbers are moved to one of these powers of two, or next to it.
const POWERS: [u32; 15] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 16, 31, 32, 61, 63, 64];

/// For the bytes of a generated kernel: every second input is a fresh one. Left alone, libFuzzer spends minutes on
/// inputs that are too short to hold one step.
pub fn kernel(data: &mut [u8], size: usize, max_size: usize, seed: u32, otherwise: Otherwise) -> usize {
    if size > 0 && seed.is_multiple_of(2) {
        return otherwise(data, size, max_size);
    }
    replace(data, max_size, &warpsmith_smith::bytes_of_seed(seed.into()))
}

/// For source text: changes a whole word, number or line, since a changed byte seldom gets past the parser.
pub fn text(data: &mut [u8], size: usize, max_size: usize, seed: u32, otherwise: Otherwise) -> usize {
    let random = &mut Pcg32::seed_from_u64(seed.into());
    match [Edit::Bytes, Edit::Word, Edit::Word, Edit::Number, Edit::Line].choose(random) {
        Some(edit) if let Some(changed) = edit.apply(&data[..size], random) => replace(data, max_size, &changed),
        _ => otherwise(data, size, max_size),
    }
}

enum Edit {
    Bytes,
    Word,
    Number,
    Line,
}

impl Edit {
    fn apply(&self, text: &[u8], random: &mut Pcg32) -> Option<Vec<u8>> {
        let put = |at: &Range<usize>, new: &[u8]| [&text[..at.start], new, &text[at.end..]].concat();
        match self {
            Self::Bytes => None,
            // The byte before a word tells its kind: a value, a global, a modifier.
            Self::Word => {
                let mut words = runs(text, |byte| byte.is_ascii_alphanumeric() || byte == b'_');
                let at = words.choose(random)?.clone();
                let before = |word: &Range<usize>| text[..word.start].last();
                words.retain(|word| before(word) == before(&at));
                let new = &text[words.choose(random)?.clone()];
                let alike = words.iter().filter(|&word| text[word.clone()] == text[at.clone()]);
                // A type must change in all its places at once to stay valid.
                let places: Vec<_> = if *[true, false].choose(random)? { alike.collect() } else { vec![&at] };
                let mut changed = text.to_vec();
                places.into_iter().rev().for_each(|place| drop(changed.splice(place.clone(), new.iter().copied())));
                Some(changed)
            }
            Self::Number => {
                let number = (1_i128 << POWERS.choose(random)?) + [-1, 0, 0, 1].choose(random)?;
                let number = number * [1, 1, 1, -1].choose(random)?;
                Some(put(runs(text, |byte| byte.is_ascii_digit()).choose(random)?, number.to_string().as_bytes()))
            }
            Self::Line => {
                let lines = runs(text, |byte| byte != b'\n');
                let other = &text[lines.choose(random)?.clone()];
                Some(put(lines.choose(random)?, [other, b""].choose(random)?))
            }
        }
    }
}

/// The longest stretches of `text` whose bytes all `belong`.
fn runs(text: &[u8], belong: fn(u8) -> bool) -> Vec<Range<usize>> {
    let mut end = 0;
    let stretches = text.chunk_by(|&left, &right| belong(left) == belong(right)).map(|stretch| {
        end += stretch.len();
        end - stretch.len()..end
    });
    stretches.filter(|stretch| belong(text[stretch.start])).collect()
}

fn replace(data: &mut [u8], max_size: usize, new: &[u8]) -> usize {
    let size = new.len().min(max_size);
    data[..size].copy_from_slice(&new[..size]);
    size
}
