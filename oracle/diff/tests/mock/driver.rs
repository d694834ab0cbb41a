//! Stands in for the CUDA driver, with host memory for the card's. Whatever the PTX says, its one kernel widens a word
//! from the first buffer into the second. It does so wrongly at ptxas -O3, as a card with a faulty assembler would.
//!
//! The test compiles this file by itself. It shows that buffers and options get through, and nothing about a real card.
#![allow(non_snake_case)]

use std::sync::atomic::{AtomicUsize, Ordering};

static LEVEL: AtomicUsize = AtomicUsize::new(0);

macro_rules! succeed {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> i32 {
            0
        }
    )*};
}

succeed!(cuInit cuDeviceGet cuDevicePrimaryCtxRetain cuCtxSetCurrent cuModuleGetFunction cuFuncSetAttribute cuCtxSynchronize);

#[unsafe(no_mangle)]
extern "C" fn cuModuleLoadDataEx(_module: usize, _ptx: usize, count: u32, option: &i32, value: &usize) -> i32 {
    LEVEL.store(*value, Ordering::Relaxed);
    i32::from((count, *option) != (1, 7))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemAlloc_v2(address: &mut *mut u64, size: usize) -> i32 {
    *address = vec![0; size.div_ceil(8)].leak().as_mut_ptr();
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuMemcpyHtoD_v2(to: *mut u8, from: *const u8, size: usize) -> i32 {
    // SAFETY: the caller passes two buffers of that size.
    unsafe { to.copy_from(from, size) };
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuMemcpyDtoH_v2(to: *mut u8, from: *const u8, size: usize) -> i32 {
    // SAFETY: the same.
    unsafe { cuMemcpyHtoD_v2(to, from, size) }
}

#[unsafe(no_mangle)]
#[rustfmt::skip]
unsafe extern "C" fn cuLaunchKernel(
    _kernel: usize, _: u32, _: u32, _: u32, _: u32, _: u32, _: u32, _shared: u32, _stream: usize, arguments: &[*const *mut i64; 2],
) -> i32 {
    // SAFETY: each argument is the address of a buffer from `cuMemAlloc_v2`.
    unsafe {
        let [input, output] = arguments.map(|argument| argument.read_unaligned());
        *output = if LEVEL.load(Ordering::Relaxed) == 0 { (*input as i32).into() } else { (*input as u32).into() };
    }
    0
}
