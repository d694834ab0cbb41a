//! Stands in for the CUDA driver, with host memory for the card's. Its one kernel widens a word from the first buffer into
//! the second, unless it has one of the names below, which each stand for something that a real driver may do.
//!
//! The test compiles this file by itself. It shows what is made of a driver's answers, and nothing about a real card.
#![allow(non_snake_case)]

use std::ffi::{CStr, c_char};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static KERNEL: Mutex<String> = Mutex::new(String::new());
/// After a kernel has failed, every call of the real driver gives its status.
static FAILURE: AtomicUsize = AtomicUsize::new(0);
static LEVEL: AtomicUsize = AtomicUsize::new(0);
static STACK: AtomicUsize = AtomicUsize::new(1024);

unsafe extern "C" {
    fn printf(format: *const c_char, ...) -> i32;
}

fn is(name: &str) -> bool {
    *KERNEL.lock().unwrap() == name
}

macro_rules! succeed {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> i32 {
            0
        }
    )*};
}

succeed!(cuInit cuDeviceGet cuDevicePrimaryCtxRetain cuCtxSetCurrent cuFuncSetAttribute cuGetErrorName);
succeed!(cuMemFree_v2 cuModuleUnload cuTexObjectDestroy cuArrayDestroy);

#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleLoadDataEx(_: usize, ptx: *const c_char, count: u32, options: &[i32; 3], values: &[usize; 3]) -> i32 {
    assert_eq!((count, *options), (3, [7, 5, 6]));
    LEVEL.store(values[0], Relaxed);
    // SAFETY: the PTX is a C string, and the second value is a buffer of the size that the third gives.
    let code = unsafe {
        (values[1] as *mut u8).copy_from(b"the log\0".as_ptr(), 8);
        CStr::from_ptr(ptx).to_string_lossy()
    };
    if code.contains("is_not_loaded") { 218 } else { FAILURE.load(Relaxed) as i32 }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleGetFunction(_: usize, _: usize, name: *const c_char) -> i32 {
    // SAFETY: the name is a C string.
    *KERNEL.lock().unwrap() = unsafe { CStr::from_ptr(name) }.to_string_lossy().into();
    0
}

/// It has room for a stack of 16 KiB.
#[unsafe(no_mangle)]
extern "C" fn cuCtxSetLimit(limit: i32, bytes: usize) -> i32 {
    if limit != 0 || bytes > 16 << 10 {
        return 2;
    }
    STACK.store(bytes, Relaxed);
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxSynchronize() -> i32 {
    let overflows = is("needs_a_stack") && STACK.load(Relaxed) < 16 << 10;
    let statuses = [(is("traps"), 715), (is("meets_the_watchdog"), 702), (is("faults") || overflows, 700)];
    FAILURE.store(statuses.into_iter().find(|&(applies, _)| applies).map_or(0, |(_, status)| status), Relaxed);
    FAILURE.load(Relaxed) as i32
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
        *output = match () {
            () if is("wrong") || is("wrong_when_optimised") && LEVEL.load(Relaxed) > 0 => (*input as u32).into(),
            () if is("shows_an_address") => input as i64 >> 4,
            () => (*input as i32).into(),
        };
        if is("prints") {
            printf(c"with no line end".as_ptr());
        }
    }
    if is("is_not_launched") { 701 } else { 0 }
}

// The rest print what they are told. They read structures as words, at the offsets that cuda.h gives.

#[unsafe(no_mangle)]
unsafe extern "C" fn cuLaunchKernelEx(configuration: &[u32; 14], _kernel: usize, arguments: &[&u64; 2]) -> i32 {
    // SAFETY: words 10 and 11 point at as many attributes as word 12 says.
    let attributes = unsafe {
        let first = (u64::from(configuration[11]) << 32 | u64::from(configuration[10])) as *const [u32; 18];
        std::slice::from_raw_parts(first, configuration[12] as usize)
    };
    let attributes: Vec<_> = attributes.iter().map(|it| (it[0], &it[2..5])).collect();
    println!("launch {:?} {attributes:?} of {arguments:?}", &configuration[..7]);
    0
}

#[unsafe(no_mangle)]
#[rustfmt::skip]
extern "C" fn cuTensorMapEncodeTiled(
    map: &mut u64, ty: u32, rank: u32, address: &u64, sizes: &[u64; 2], stride: &u64, of_box: &[u32; 2], steps: &[u32; 2],
    interleave: u32, swizzle: u32, _promotion: u32, fill: u32,
) -> i32 {
    println!("map {ty} {rank} at {address:#x} {sizes:?} {stride} {of_box:?} {steps:?} {interleave} {swizzle} {fill}");
    *map = 77;
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuModuleGetTexRef() -> i32 {
    500
}

#[unsafe(no_mangle)]
extern "C" fn cuModuleGetSurfRef() -> i32 {
    500
}

#[unsafe(no_mangle)]
extern "C" fn cuArray3DCreate_v2(array: &mut *mut u8, shape: &[u32; 9]) -> i32 {
    println!("array {shape:?}");
    *array = vec![0; 1024].leak().as_mut_ptr();
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuTexObjectCreate(handle: &mut u64, resource: &u32, sampling: &[u32; 5]) -> i32 {
    println!("texture {resource} {sampling:?}");
    *handle = 5;
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuMemcpy3D_v2(copy: &[usize; 25]) -> i32 {
    let [from, to] = [0, 11].map(|end| if copy[end + 4] as u32 == 1 { copy[end + 5] } else { copy[end + 7] });
    // SAFETY: each end is the host's texels, or an array from `cuArray3DCreate_v2`.
    unsafe { (to as *mut u8).copy_from(from as *const u8, copy[22..].iter().product()) };
    0
}
