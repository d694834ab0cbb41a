//! A record for each byte of an object, paid for only where the kernel goes. A page keeps one record for each 4-byte
//! word until something smaller touches it.

use std::ops::Range;

const PAGE: usize = 256;
const WORD: usize = 4;

#[derive(Clone, Debug, Default)]
pub(crate) struct Paged<T> {
    /// Each is empty, or has a record for each word, or has one for each byte.
    pages: Vec<Vec<T>>,
}

impl<T: Clone + Default> Paged<T> {
    /// Calls `visit` with each record of `bytes`, and the bytes that it stands for.
    #[inline]
    pub(crate) fn update(&mut self, bytes: Range<usize>, mut visit: impl FnMut(Range<usize>, &mut T)) {
        if self.pages.len() < bytes.end.div_ceil(PAGE) {
            self.pages.resize_with(bytes.end.div_ceil(PAGE), Vec::new);
        }
        let whole_words = (bytes.start | bytes.end).is_multiple_of(WORD);
        let mut at = bytes.start;
        while at < bytes.end {
            let page = &mut self.pages[at / PAGE];
            if page.is_empty() {
                page.resize(if whole_words { PAGE / WORD } else { PAGE }, T::default());
            } else if !whole_words && page.len() < PAGE {
                *page = page.iter().flat_map(|record| std::iter::repeat_n(record.clone(), WORD)).collect();
            }
            let (index, size) = if page.len() == PAGE { (at % PAGE, 1) } else { (at % PAGE / WORD, WORD) };
            visit(at..at + size, &mut page[index]);
            at += size;
        }
    }

    /// The records of all pages that were touched, in order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (Range<usize>, &T)> {
        self.pages.iter().enumerate().flat_map(|(number, page)| {
            let size = if page.len() == PAGE { 1 } else { WORD };
            page.iter().enumerate().map(move |(index, record)| {
                let start = number * PAGE + index * size;
                (start..start + size, record)
            })
        })
    }
}
