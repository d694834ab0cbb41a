//! One stretch of huge pages, which one thread hands out from its start. It is never freed.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::null_mut;
use std::sync::Once;
use std::sync::atomic::{AtomicPtr, Ordering};

/// Only what is touched takes memory. Once it is used up, the system's allocator takes over.
const BYTES: usize = 64 << 20;
const HUGE_PAGE_BYTES: usize = 2 << 20;

static START: AtomicPtr<u8> = AtomicPtr::new(null_mut());

/// What is left of the region. That is nothing, for every thread but the one that opened it.
pub(super) struct Region {
    next: Cell<*mut u8>,
    end: Cell<usize>,
}

/// A thread that was given `block` has also seen the store to `START`, which came before the block was made.
pub(super) fn holds(block: *mut u8) -> bool {
    let start = START.load(Ordering::Relaxed);
    !start.is_null() && block.addr().wrapping_sub(start.addr()) < BYTES
}

impl Region {
    pub(super) const fn none() -> Self {
        Region { next: Cell::new(null_mut()), end: Cell::new(0) }
    }

    /// Says whether this thread has the region, which goes to the first that asks.
    pub(super) fn open(&self) -> bool {
        static ONCE: Once = Once::new();
        ONCE.call_once(|| {
            let Ok(layout) = Layout::from_size_align(BYTES, HUGE_PAGE_BYTES) else { return };
            // SAFETY: the size is not zero.
            let start = unsafe { System.alloc(layout) };
            if !start.is_null() {
                ask_for_huge_pages(start, BYTES);
                START.store(start, Ordering::Relaxed);
                self.next.set(start);
                self.end.set(start.addr() + BYTES);
            }
        });
        self.is_open()
    }

    pub(super) fn is_open(&self) -> bool {
        self.end.get() != 0
    }

    #[inline(always)]
    pub(super) fn take(&self, layout: Layout) -> Option<*mut u8> {
        let block = self.next.get().map_addr(|next| (next + layout.align() - 1) & !(layout.align() - 1));
        let after = block.wrapping_add(layout.size());
        (after.addr() <= self.end.get()).then(|| {
            self.next.set(after);
            block
        })
    }

    /// The owner of the region gets a large block of the system's in huge pages too.
    pub(super) fn advise_for(&self, block: *mut u8, bytes: usize) {
        if bytes >= HUGE_PAGE_BYTES && !block.is_null() && self.is_open() {
            ask_for_huge_pages(block, bytes);
        }
    }
}

/// If the kernel refuses, the pages stay small.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages(block: *mut u8, bytes: usize) {
    const PAGE_BYTES: usize = 4096;
    let before = block.addr() % PAGE_BYTES;
    // SAFETY: the advice changes no byte.
    unsafe { libc::madvise(block.wrapping_sub(before).cast(), before + bytes, libc::MADV_HUGEPAGE) };
}

#[cfg(not(target_os = "linux"))]
fn ask_for_huge_pages(_: *mut u8, _: usize) {}
