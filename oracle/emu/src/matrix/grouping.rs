//! Moves the words of a matrix between registers and their own order. Most layouts give neighbouring words to four
//! neighbouring lanes, which are then one vector.

use warpsmith_machine::LANES;

use crate::rows::Row;

const QUAD: usize = 4;

/// How each eight words lie in two quads of lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Grouping {
    EndToEnd,
    /// The quads take turns.
    Interleaved,
    /// They do not.
    None,
}

impl Grouping {
    /// `places` are as in [`Source::Registers`](super::Source::Registers).
    pub(crate) fn of(places: &[u32]) -> Self {
        let (groups, rest) = places.as_chunks();
        let fits = |grouping: &Self| {
            let is_quad =
                |quad: [u32; QUAD]| (0..QUAD).all(|lane| quad[lane] as usize == quad[0] as usize / QUAD * QUAD + lane);
            rest.is_empty() && groups.iter().all(|group| grouping.split(group).into_iter().all(is_quad))
        };
        [Self::EndToEnd, Self::Interleaved].into_iter().find(fits).unwrap_or(Self::None)
    }

    #[inline(always)]
    fn split(self, &[a, b, c, d, e, f, g, h]: &[u32; 2 * QUAD]) -> [[u32; QUAD]; 2] {
        if self == Self::Interleaved { [[a, c, e, g], [b, d, f, h]] } else { [[a, b, c, d], [e, f, g, h]] }
    }

    pub(crate) fn read(self, rows: &[Row], places: &[u32]) -> Vec<u32> {
        let quad = |place: u32| rows[place as usize / LANES].as_chunks::<QUAD>().0[place as usize % LANES / QUAD];
        let groups = places.as_chunks::<{ 2 * QUAD }>().0.iter();
        match self {
            Self::EndToEnd => groups
                .map(|group| [quad(group[0]), quad(group[QUAD])])
                .collect::<Vec<_>>()
                .into_flattened()
                .into_flattened(),
            Self::Interleaved => {
                let words = |group: &[u32; 2 * QUAD]| {
                    let ([a, c, e, g], [b, d, f, h]) = (quad(group[0]), quad(group[1]));
                    [a, b, c, d, e, f, g, h]
                };
                groups.map(words).collect::<Vec<_>>().into_flattened()
            }
            Self::None => places.iter().map(|&place| rows[place as usize / LANES][place as usize % LANES]).collect(),
        }
    }

    pub(crate) fn write(self, rows: &mut [Row], places: &[u32], words: &[u32]) {
        match self {
            Self::EndToEnd => Self::EndToEnd.write_quads(rows, places, words),
            Self::Interleaved => Self::Interleaved.write_quads(rows, places, words),
            Self::None => {
                for (&place, &word) in places.iter().zip(words) {
                    rows[place as usize / LANES][place as usize % LANES] = word;
                }
            }
        }
    }

    #[inline(always)]
    fn write_quads(self, rows: &mut [Row], places: &[u32], words: &[u32]) {
        for (places, words) in places.as_chunks().0.iter().zip(words.as_chunks().0) {
            for ([place, ..], quad) in self.split(places).into_iter().zip(self.split(words)) {
                rows[place as usize / LANES].as_chunks_mut().0[place as usize % LANES / QUAD] = quad;
            }
        }
    }
}
