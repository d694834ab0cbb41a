//! The allocator of the programs: a list of freed blocks for each size and thread, in front of the system's allocator.
//!
//! A campaign makes and drops the same small tables for every case, and the system takes an eighth of its time for that.
//! `compile` ends within milliseconds, of which a fifth go to `malloc` and to faulting the heap in, a page at a time. So it
//! gets its blocks from one region of huge pages. An allocator that is built for long runs, such as mimalloc, starts too
//! slowly for `compile`, and takes twice the memory.
#![allow(unsafe_code, reason = "a measured hot spot, and an allocator cannot be written without it")]

mod region;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::null_mut;

use self::region::Region;

/// The sizes of blocks are multiples of this. It is also their alignment, unless they need that of a vector.
const GRAIN: usize = 16;
const VECTOR_ALIGN: usize = 64;

/// Each power of two is cut into so many sizes, so a block wastes at most a fifth of itself.
const STEPS: usize = 4;

/// The system grows a larger block without copying it, and takes it back when it is freed.
const LARGEST: usize = 1 << 20;
const LISTS: usize = 2 * STEPS * ((LARGEST / GRAIN / STEPS).ilog2() as usize + 1);

/// How much one list may keep from the system.
const LIST_BYTES: usize = 512 << 10;

/// Blocks that can stand in for each other.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Class {
    list: usize,
    layout: Layout,
}

impl Class {
    /// `None` for a block that is left to the system.
    #[inline(always)]
    fn of(wanted: Layout) -> Option<Class> {
        if wanted.size() > LARGEST || wanted.align() > VECTOR_ALIGN {
            return None;
        }
        // As in a float, the size is a few leading bits and an exponent.
        let last = wanted.size().saturating_sub(1) / GRAIN;
        let exponent = ((last | STEPS).ilog2() - STEPS.ilog2()) as usize;
        let leading = last >> exponent;
        let is_vector = wanted.align() > GRAIN;
        let (size, align) = (((leading + 1) << exponent) * GRAIN, if is_vector { VECTOR_ALIGN } else { GRAIN });
        // SAFETY: both alignments are powers of two, and the size is at most `LARGEST`.
        let layout = unsafe { Layout::from_size_align_unchecked(size, align) };
        Some(Class { list: 2 * (exponent * STEPS + leading) + usize::from(is_vector), layout })
    }
}

/// The layout that the system knows a block by.
fn whole(wanted: Layout) -> Layout {
    Class::of(wanted).map_or(wanted, |class| class.layout)
}

/// Every class, once.
fn classes() -> impl Iterator<Item = Class> {
    [GRAIN, VECTOR_ALIGN].into_iter().flat_map(|align| {
        let class_of = move |size| Class::of(Layout::from_size_align(size, align).ok()?);
        std::iter::successors(class_of(1), move |class| class_of(class.layout.size() + 1))
    })
}

/// Freed blocks of one class. The first word of each names the one that was freed before it.
struct List {
    last: Cell<*mut u8>,
    /// How many more blocks it may take.
    room: Cell<usize>,
}

/// What one thread can hand out without asking the system.
struct Stock {
    lists: [List; LISTS],
    region: Region,
}

/// Gives the lists of its thread their room, and empties them when the thread ends. It stands apart from the [`Stock`],
/// which then needs no test of whether it is alive.
struct Keeper;

thread_local! {
    static STOCK: Stock = const {
        Stock { lists: [const { List { last: Cell::new(null_mut()), room: Cell::new(0) } }; LISTS], region: Region::none() }
    };
    static KEEPER: Keeper = {
        STOCK.with(|stock| classes().for_each(|class| stock.lists[class.list].room.set(LIST_BYTES / class.layout.size())));
        Keeper
    };
}

/// The allocator of the `warpsmith` and `reduce` programs.
#[doc(hidden)]
pub struct Allocator;

/// From now on, this thread takes its memory in huge pages. Only the first thread that asks gets them.
pub(crate) fn use_huge_pages() {
    KEEPER.with(|_| ());
    STOCK.with(|stock| {
        if stock.region.open() {
            // The system cannot take back a block of the region.
            stock.lists.iter().for_each(|list| list.room.set(usize::MAX / 2));
        }
    });
}

impl List {
    #[inline(always)]
    fn take(&self) -> Option<*mut u8> {
        let block = Some(self.last.get()).filter(|block| !block.is_null())?;
        // SAFETY: `keep` wrote this word, and nothing has had the block since.
        self.last.set(unsafe { block.cast::<*mut u8>().read() });
        self.room.set(self.room.get() + 1);
        Some(block)
    }

    /// Says whether there was room for the block.
    ///
    /// # Safety
    ///
    /// `block` must be of this list's class, and out of use.
    #[inline(always)]
    unsafe fn keep(&self, block: *mut u8) -> bool {
        let Some(room) = self.room.get().checked_sub(1) else { return false };
        self.room.set(room);
        // SAFETY: every block has room for a pointer, and is aligned for one.
        unsafe { block.cast::<*mut u8>().write(self.last.replace(block)) };
        true
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        STOCK.with(|stock| {
            // To walk through the blocks of the region would only delay the end of the program.
            for class in classes().take_while(|_| !stock.region.is_open()) {
                let list = &stock.lists[class.list];
                while let Some(block) = list.take() {
                    // SAFETY: a block on a list is of that class, and out of use.
                    unsafe { release(block, class.layout) };
                }
                list.room.set(0);
            }
        });
    }
}

/// A block that the system need not be asked for.
#[inline(always)]
fn from_stock(wanted: Layout) -> Option<*mut u8> {
    let class = Class::of(wanted)?;
    STOCK.with(|stock| stock.lists[class.list].take().or_else(|| stock.region.take(class.layout)))
}

/// The block that `ask` gets from the system, for the whole of `wanted`.
#[inline(never)]
fn from_system(wanted: Layout, ask: impl FnOnce(Layout) -> *mut u8) -> *mut u8 {
    // A thread that is ending has no keeper, and keeps nothing.
    _ = KEEPER.try_with(|_| ());
    let block = ask(whole(wanted));
    STOCK.with(|stock| stock.region.advise_for(block, wanted.size()));
    block
}

/// # Safety
///
/// `block` must have been asked for with a layout of this class, and be out of use.
#[inline(never)]
unsafe fn release(block: *mut u8, layout: Layout) {
    if !region::holds(block) {
        // SAFETY: all other blocks are the system's.
        unsafe { System.dealloc(block, whole(layout)) }
    }
}

// SAFETY: a block has the whole layout of its class, which is at least what was asked for, whether it came from the
// region or from the system. Between two uses it is on at most one list, of that class, which only one thread touches.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the size is not zero, as the caller promises.
        from_stock(layout).unwrap_or_else(|| from_system(layout, |whole| unsafe { System.alloc(whole) }))
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        let Some(block) = from_stock(layout) else {
            // SAFETY: the size is not zero, as the caller promises.
            return from_system(layout, |whole| unsafe { System.alloc_zeroed(whole) });
        };
        // SAFETY: the block is at least that large.
        unsafe { block.write_bytes(0, layout.size()) };
        block
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: `realloc` keeps a block only within its class, and the caller is done with it.
        unsafe {
            let is_kept = |class: Class| STOCK.with(|stock| stock.lists[class.list].keep(block));
            if !Class::of(layout).is_some_and(is_kept) {
                release(block, layout);
            }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: the caller promises that `bytes` makes a layout. A block with no class is the system's. Two live blocks
        // do not overlap.
        unsafe {
            let wanted = Layout::from_size_align_unchecked(bytes, layout.align());
            match (Class::of(layout), Class::of(wanted)) {
                (None, None) => from_system(wanted, |_| System.realloc(block, layout, bytes)),
                (old, new) if old == new => block,
                _ => {
                    let moved = self.alloc(wanted);
                    if !moved.is_null() {
                        moved.copy_from_nonoverlapping(block, bytes.min(layout.size()));
                        self.dealloc(block, layout);
                    }
                    moved
                }
            }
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
    fn each_class_has_a_list_of_its_own_and_wastes_little() {
        let mut layouts = [None; LISTS];
        for (size, align) in (1..=LARGEST).step_by(GRAIN - 1).chain([LARGEST]).flat_map(|size| [(size, 8), (size, 32)])
        {
            let class = Class::of(Layout::from_size_align(size, align).unwrap()).unwrap();
            assert!((size..size + GRAIN.max(size / STEPS + 1)).contains(&class.layout.size()), "{size}");
            assert!(class.layout.align() >= align);
            assert_eq!(*layouts[class.list].get_or_insert(class.layout), class.layout);
        }
        assert!(classes().all(|class| layouts[class.list].take() == Some(class.layout)));
        assert_eq!(classes().count(), LISTS);
    }

    #[test]
    fn blocks_of_the_system_stay_apart_and_whole_and_few_are_kept() {
        for Filled(block, layout, _) in churn() {
            // SAFETY: the block is live, and has that layout.
            unsafe { Allocator.dealloc(block, layout) };
        }
        let kept = |stock: &Stock, class: Class| {
            let list = &stock.lists[class.list];
            let blocks: Vec<_> = std::iter::from_fn(|| list.take()).collect();
            // SAFETY: they were on that list.
            blocks.iter().for_each(|&block| unsafe { release(block, class.layout) });
            blocks.len() * class.layout.size()
        };
        let most = STOCK.with(|stock| classes().map(|class| kept(stock, class)).max());
        assert!(most.is_some_and(|bytes| (1..=LIST_BYTES).contains(&bytes)));
    }

    #[test]
    fn blocks_stay_apart_and_whole_until_the_region_is_used_up_and_after() {
        use_huge_pages();
        let live = churn();
        assert!(live.iter().any(|block| region::holds(block.0)));
        assert!(STOCK.with(|stock| stock.region.take(Layout::new::<[u8; LARGEST]>()).is_none()));
    }

    /// Allocates, resizes and frees blocks of many classes, and gives those that are left.
    fn churn() -> Vec<Filled> {
        let sizes = [1, 16, 17, 100, 4096, 5000, LARGEST - 1, LARGEST, LARGEST + 1];
        let mut live: Vec<Filled> = Vec::new();
        for round in 0..900 {
            let layout = Layout::from_size_align(sizes[round % 9], [1, 16, 128, 64][round % 4]).unwrap();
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
        live
    }
}
