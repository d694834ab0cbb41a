//! The allocator of the program. It is the system's, except on a thread that has called [`open`].
//!
//! `compile` makes many small allocations and ends within milliseconds. Under the system's allocator a fifth of that time
//! goes to `malloc` and to faulting the heap in, a page at a time. An allocator that is built for long runs, such as
//! mimalloc, starts too slowly and takes twice the memory. So `compile` gets one region of huge pages, which is handed out
//! from its start in blocks of a power of two bytes. A freed block goes on a list for its size, and is used first.
#![allow(unsafe_code, reason = "a measured hot spot, and an allocator cannot be written without it")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};

/// Only what is touched takes memory. Once it is used up, the system's allocator takes over.
const REGION_BYTES: usize = 64 << 20;
const HUGE_PAGE_BYTES: usize = 2 << 20;

/// The smallest block, which is also the alignment of all.
const SMALLEST: usize = 16;

/// The system grows a larger block without copying it, and takes it back when it is freed.
const LARGEST: usize = 1 << 20;

/// The start of the region, once there is one. It is never freed.
static REGION: AtomicPtr<u8> = AtomicPtr::new(null_mut());

/// What a thread may hand out: nothing, unless it owns the region.
struct Stock {
    next: Cell<*mut u8>,
    end: Cell<usize>,
    /// The last block of each size that was freed, by the logarithm of that size. Its first word names the one before.
    freed: [Cell<*mut u8>; LARGEST.ilog2() as usize + 1],
}

thread_local! {
    static STOCK: Stock = const {
        Stock { next: Cell::new(null_mut()), end: Cell::new(0), freed: [const { Cell::new(null_mut()) }; _] }
    };
}

/// The allocator of the `warpsmith` program.
#[doc(hidden)]
pub struct Allocator;

/// Makes the region, and gives it to this thread. A second call does nothing.
pub(crate) fn open() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| {
        let Ok(layout) = Layout::from_size_align(REGION_BYTES, HUGE_PAGE_BYTES) else { return };
        // SAFETY: the size is not zero.
        let start = unsafe { System.alloc(layout) };
        if start.is_null() {
            return;
        }
        ask_for_huge_pages(start, REGION_BYTES);
        REGION.store(start, Ordering::Relaxed);
        STOCK.with(|stock| {
            stock.next.set(start);
            stock.end.set(start.addr() + REGION_BYTES);
        });
    });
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

/// Passes on a block of the system's. The owner of the region gets a large one in huge pages too.
fn from_system(block: *mut u8, bytes: usize) -> *mut u8 {
    if bytes >= HUGE_PAGE_BYTES && !block.is_null() && STOCK.with(Stock::is_open) {
        ask_for_huge_pages(block, bytes);
    }
    block
}

/// The logarithm of the size of the block that holds `bytes`.
fn size_class(bytes: usize) -> usize {
    (bytes.max(SMALLEST) - 1).ilog2() as usize + 1
}

/// A thread that was given `block` has also seen the store to `REGION`, which came before the block was made.
fn is_in_region(block: *mut u8) -> bool {
    let start = REGION.load(Ordering::Relaxed);
    !start.is_null() && block.addr().wrapping_sub(start.addr()) < REGION_BYTES
}

impl Stock {
    fn is_open(&self) -> bool {
        self.end.get() != 0
    }

    fn take(&self, layout: Layout) -> Option<*mut u8> {
        if !self.is_open() || layout.size() > LARGEST || layout.align() > SMALLEST {
            return None;
        }
        let class = size_class(layout.size());
        let freed = self.freed[class].get();
        if !freed.is_null() {
            // SAFETY: `give_back` wrote this word, and nothing has had the block since.
            self.freed[class].set(unsafe { freed.cast::<*mut u8>().read() });
            return Some(freed);
        }
        let after = self.next.get().wrapping_add(1 << class);
        (after.addr() <= self.end.get()).then(|| self.next.replace(after))
    }

    /// # Safety
    ///
    /// `block` must have come from [`Stock::take`] in the size class of `bytes`, and be out of use.
    unsafe fn give_back(&self, block: *mut u8, bytes: usize) {
        // SAFETY: every block has room for a pointer, and is aligned for one.
        unsafe { block.cast::<*mut u8>().write(self.freed[size_class(bytes)].replace(block)) }
    }
}

// SAFETY: a block of the region has the size and alignment that were asked for, and is on at most one list, of its own
// size class, between two uses. Only the owner of the region touches its lists. All other blocks are the system's.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let own = STOCK.with(|stock| stock.take(layout));
        // SAFETY: the caller's promises are the same.
        own.unwrap_or_else(|| from_system(unsafe { System.alloc(layout) }, layout.size()))
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        let Some(block) = STOCK.with(|stock| stock.take(layout)) else {
            // SAFETY: the caller's promises are the same.
            return from_system(unsafe { System.alloc_zeroed(layout) }, layout.size());
        };
        // SAFETY: the block is at least that large.
        unsafe { block.write_bytes(0, layout.size()) };
        block
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if is_in_region(block) {
            // On another thread than the owner's, the block is never used again. The region's size bounds that loss.
            // SAFETY: `realloc` keeps a block only within its size class, and the caller is done with it.
            STOCK.with(|stock| unsafe { stock.give_back(block, layout.size()) });
        } else {
            // SAFETY: the block is the system's.
            unsafe { System.dealloc(block, layout) }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        if !is_in_region(block) {
            // SAFETY: the block is the system's.
            return from_system(unsafe { System.realloc(block, layout, bytes) }, bytes);
        }
        if size_class(bytes) == size_class(layout.size()) {
            return block;
        }
        // SAFETY: the caller promises that `bytes` makes a layout. Both blocks are live, so they do not overlap.
        unsafe {
            let moved = self.alloc(Layout::from_size_align_unchecked(bytes, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, bytes.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A block that is filled with one byte.
    struct Filled(*mut u8, Layout, u8);

    impl Filled {
        fn is_intact(&self, bytes: usize) -> bool {
            // SAFETY: the block is live, and was filled that far.
            let contents = unsafe { std::slice::from_raw_parts(self.0, bytes) };
            self.0.addr().is_multiple_of(self.1.align()) && contents == vec![self.2; bytes]
        }
    }

    #[test]
    fn blocks_stay_apart_and_whole_until_the_region_is_used_up_and_after() {
        open();
        let sizes = [1, 16, 17, 100, 4096, 5000, LARGEST - 1, LARGEST, LARGEST + 1];
        let mut live: Vec<Filled> = Vec::new();
        for round in 0..900 {
            let layout = Layout::from_size_align(sizes[round % 9], [1, 16, 8, 64][round % 4]).unwrap();
            // SAFETY: no size is zero, and each block is used with its layout, while it is live.
            unsafe {
                let mut new = Filled(Allocator.alloc_zeroed(layout), layout, 0);
                assert!(new.is_intact(layout.size()));
                new.2 = round as u8 | 1;
                new.0.write_bytes(new.2, layout.size());
                live.push(new);
                let mut old = live.swap_remove(round * 7 % live.len());
                if round % 5 == 0 {
                    assert!(old.is_intact(old.1.size()));
                    Allocator.dealloc(old.0, old.1);
                    continue;
                }
                let bytes = sizes[round / 2 % 9];
                old.0 = Allocator.realloc(old.0, old.1, bytes);
                assert!(old.is_intact(bytes.min(old.1.size())));
                old.1 = Layout::from_size_align(bytes, old.1.align()).unwrap();
                old.0.write_bytes(old.2, bytes);
                live.push(old);
            }
        }
        assert!(live.iter().all(|block| block.is_intact(block.1.size())));
        assert!(live.iter().any(|block| is_in_region(block.0)));
        assert!(STOCK.with(|stock| stock.end.get() - stock.next.get().addr() < LARGEST));
    }
}
