//! The parts of the machine that an executor turns to for one kind of job. Each borrows the whole.

use std::ops::{Deref, DerefMut};

use crate::Machine;

/// The machine before its first step, as [`InstructionSet::load`](crate::InstructionSet::load) gets it.
pub struct Loader<'m, 'a>(pub(crate) &'m mut Machine<'a>);

/// Questions about memory that are no accesses.
pub struct MemoryMap<'m, 'a>(&'m Machine<'a>);

/// The numbers of the running warp's threads.
pub struct ThreadIds<'m, 'a>(&'m Machine<'a>);

/// The stacks of the running warp's threads.
pub struct Stacks<'m, 'a>(&'m mut Machine<'a>);

/// What CUDA's driver gives to a kernel: the heap, and printing.
pub struct Driver<'m, 'a>(pub(crate) &'m mut Machine<'a>);

/// The asynchronous copies of the running warp's threads.
pub struct Copies<'m, 'a>(&'m mut Machine<'a>);

/// The asynchronous operations of sm_90 and later, and the mbarriers that track them.
pub struct Operations<'m, 'a>(&'m mut Machine<'a>);

/// The running block's tensor memory.
pub struct TensorMemory<'m, 'a>(&'m mut Machine<'a>);

impl<'a> Machine<'a> {
    #[inline(always)]
    pub fn map(&self) -> MemoryMap<'_, 'a> {
        MemoryMap(self)
    }

    #[inline(always)]
    pub fn ids(&self) -> ThreadIds<'_, 'a> {
        ThreadIds(self)
    }

    #[inline(always)]
    pub fn stacks(&mut self) -> Stacks<'_, 'a> {
        Stacks(self)
    }

    pub fn driver(&mut self) -> Driver<'_, 'a> {
        Driver(self)
    }

    pub fn copies(&mut self) -> Copies<'_, 'a> {
        Copies(self)
    }

    pub fn operations(&mut self) -> Operations<'_, 'a> {
        Operations(self)
    }

    pub fn tensor_memory(&mut self) -> TensorMemory<'_, 'a> {
        TensorMemory(self)
    }
}

macro_rules! deref_to_machine {
    ($($view:ident),*; $($mutable:ident),*) => {
        $(impl<'a> Deref for $view<'_, 'a> {
            type Target = Machine<'a>;

            #[inline(always)]
            fn deref(&self) -> &Machine<'a> {
                self.0
            }
        })*

        $(impl<'a> DerefMut for $mutable<'_, 'a> {
            #[inline(always)]
            fn deref_mut(&mut self) -> &mut Machine<'a> {
                self.0
            }
        })*
    };
}

deref_to_machine!(Loader, MemoryMap, ThreadIds, Stacks, Driver, Copies, Operations, TensorMemory; Loader, Stacks, Driver, Copies, Operations, TensorMemory);
