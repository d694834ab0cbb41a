//! The calls of the CUDA driver API that load a module, move memory and launch. Numbers and layouts are those of cuda.h.
#![expect(unsafe_code, reason = "the CUDA driver is a C library, loaded at run time")]

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::ptr;

use libloading::Library;
use warpsmith_launch::{Launch, volume};

use super::DRIVER;
use crate::native::{Shortfall, unable};

const JIT_ERROR_LOG_BUFFER: c_int = 5;
const JIT_ERROR_LOG_BUFFER_SIZE: c_int = 6;
const JIT_OPTIMIZATION_LEVEL: c_int = 7;
const MAX_DYNAMIC_SHARED_SIZE: c_int = 8;
const NON_PORTABLE_CLUSTER_SIZE_ALLOWED: c_int = 14;
const LIMIT_STACK_SIZE: c_int = 0;
const LAUNCH_COOPERATIVE: u64 = 2;
const LAUNCH_CLUSTER_DIMENSION: u64 = 4;
const LARGEST_PORTABLE_CLUSTER: u64 = 8;

const LOG_BYTES: usize = 16 << 10;

/// Why a run did not finish.
pub(super) enum Halt {
    /// A function of the driver gave this status.
    Status {
        function: &'static str,
        status: c_int,
        name: String,
        log: String,
    },
    /// The driver has no way to be told this.
    Inexpressible(&'static str),
    Shortfall(Shortfall),
}

impl<T: Into<Shortfall>> From<T> for Halt {
    fn from(error: T) -> Self {
        Self::Shortfall(error.into())
    }
}

pub(super) type Handle = *mut c_void;

pub(super) struct Driver {
    pub(super) library: Library,
}

/// `CUlaunchAttribute`.
#[repr(C)]
struct Attribute {
    id: u64,
    value: [c_uint; 16],
}

/// `CUlaunchConfig`.
#[repr(C)]
struct Configuration {
    grid: [c_uint; 3],
    block: [c_uint; 3],
    shared_bytes: c_uint,
    stream: Handle,
    attributes: *const Attribute,
    count: c_uint,
}

const _: () = assert!(size_of::<Attribute>() == 72 && size_of::<Configuration>() == 56);

/// Calls a function of the driver, whose parameters have the types of these arguments.
macro_rules! call {
    ($driver:expr, $name:literal($($argument:expr => $ty:ty),*)) => {{
        type Function = unsafe extern "C" fn($($ty),*) -> std::ffi::c_int;
        // SAFETY: the types are those of cuda.h, and each pointer is to a live value of the size that the call needs.
        let status = unsafe { $driver.library.get::<Function>($name)?($($argument),*) };
        $driver.check($name, status)
    }};
}
pub(super) use call;

pub(super) fn load() -> Result<Library, libloading::Error> {
    // SAFETY: the driver's initialisers only set up its own state.
    unsafe { Library::new(DRIVER) }
}

impl Driver {
    /// With the context of the first card.
    pub(super) fn open() -> Result<Self, Halt> {
        let driver = Self { library: load()? };
        let (mut device, mut context) = (0, ptr::null_mut());
        call!(driver, "cuInit"(0 => c_uint))?;
        call!(driver, "cuDeviceGet"(&mut device => *mut c_int, 0 => c_int))?;
        call!(driver, "cuDevicePrimaryCtxRetain"(&mut context => *mut Handle, device => c_int))?;
        call!(driver, "cuCtxSetCurrent"(context => Handle))?;
        Ok(driver)
    }

    pub(super) fn check(&self, function: &'static str, status: c_int) -> Result<(), Halt> {
        if status == 0 {
            return Ok(());
        }
        let mut name: *const c_char = ptr::null();
        // SAFETY: as cuda.h has it. The name stays null for an unknown status, and else is a static string.
        let name = unsafe {
            self.library.get::<unsafe extern "C" fn(c_int, *mut *const c_char) -> c_int>("cuGetErrorName")?(
                status, &mut name,
            );
            if name.is_null() { status.to_string() } else { CStr::from_ptr(name).to_string_lossy().into_owned() }
        };
        Err(Halt::Status { function, status, name, log: String::new() })
    }

    /// Gives each thread the first of these stacks that the driver grants, or leaves it the one that it had.
    pub(super) fn set_stack(&self, sizes: &[usize]) {
        let ask = |&bytes| call!(self, "cuCtxSetLimit"(LIMIT_STACK_SIZE => c_int, bytes => usize));
        let _granted = sizes.iter().any(|bytes| ask(bytes).is_ok());
    }

    /// `code` is a cubin, or PTX that is assembled at `level`.
    pub(super) fn load_module(&self, mut code: Vec<u8>, level: usize) -> Result<Handle, Halt> {
        code.push(0);
        let mut module = ptr::null_mut();
        let mut said = vec![0u8; LOG_BYTES];
        let mut options = [JIT_OPTIMIZATION_LEVEL, JIT_ERROR_LOG_BUFFER, JIT_ERROR_LOG_BUFFER_SIZE];
        let mut values = [level, said.as_mut_ptr().expose_provenance(), LOG_BYTES];
        let mut loaded = call!(self, "cuModuleLoadDataEx"(
            &mut module => *mut Handle, code.as_ptr() => *const u8, options.len() as c_uint => c_uint,
            options.as_mut_ptr() => *mut c_int, values.as_mut_ptr() => *mut usize
        ));
        if let Err(Halt::Status { log, .. }) = &mut loaded {
            let said = CStr::from_bytes_until_nul(&said).unwrap_or_default().to_string_lossy();
            log.extend(said.lines().flat_map(|line| ["; ", line.trim()]));
        }
        loaded.map(|()| module)
    }

    pub(super) fn unload(&self, module: Handle) -> Result<(), Halt> {
        call!(self, "cuModuleUnload"(module => Handle))
    }

    /// Its address and size.
    pub(super) fn variable(&self, module: Handle, name: &str) -> Result<(u64, usize), Halt> {
        let (name, mut address, mut size) = (CString::new(name).map_err(unable)?, 0, 0);
        call!(self, "cuModuleGetGlobal_v2"(
            &mut address => *mut u64, &mut size => *mut usize, module => Handle, name.as_ptr() => *const c_char
        ))?;
        Ok((address, size))
    }

    pub(super) fn allocate(&self, size: usize) -> Result<u64, Halt> {
        let mut address = 0;
        call!(self, "cuMemAlloc_v2"(&mut address => *mut u64, size => usize)).map(|()| address)
    }

    pub(super) fn free(&self, address: u64) -> Result<(), Halt> {
        call!(self, "cuMemFree_v2"(address => u64))
    }

    pub(super) fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Halt> {
        call!(self, "cuMemcpyHtoD_v2"(address => u64, bytes.as_ptr() => *const u8, bytes.len() => usize))
    }

    pub(super) fn read(&self, address: u64, size: usize) -> Result<Vec<u8>, Halt> {
        let mut bytes = vec![0; size];
        call!(self, "cuMemcpyDtoH_v2"(bytes.as_mut_ptr() => *mut u8, address => u64, size => usize)).map(|()| bytes)
    }

    /// Returns once the kernel has ended.
    pub(super) fn launch(&self, module: Handle, launch: &Launch, mut arguments: Vec<Vec<u8>>) -> Result<(), Halt> {
        let (name, mut kernel) =
            (CString::new(launch.kernel.clone().unwrap_or_default()).map_err(unable)?, ptr::null_mut());
        call!(self, "cuModuleGetFunction"(
            &mut kernel => *mut Handle, module => Handle, name.as_ptr() => *const c_char
        ))?;
        let set =
            |attribute, value| call!(self, "cuFuncSetAttribute"(kernel => Handle, attribute => c_int, value => c_uint));
        set(MAX_DYNAMIC_SHARED_SIZE, launch.shared_bytes)?;
        if launch.cluster.is_some_and(|cluster| volume(cluster) > LARGEST_PORTABLE_CLUSTER) {
            set(NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1)?;
        }
        // The driver reads a parameter's padding too, which a launch may leave out.
        arguments.iter_mut().for_each(|bytes| bytes.resize(2 * bytes.len() + 8, 0));
        let mut pointers: Vec<*mut u8> = arguments.iter_mut().map(Vec::as_mut_ptr).collect();
        let attribute = |id, first: &[c_uint]| Attribute {
            id,
            value: std::array::from_fn(|at| first.get(at).copied().unwrap_or(0)),
        };
        let cluster = launch.cluster.map(|cluster| attribute(LAUNCH_CLUSTER_DIMENSION, &cluster));
        let cooperative = launch.cooperative.then(|| attribute(LAUNCH_COOPERATIVE, &[1]));
        let attributes: Vec<Attribute> = cluster.into_iter().chain(cooperative).collect();
        let (&Launch { grid, block, shared_bytes, .. }, none) = (launch, ptr::null_mut());
        // Only drivers from CUDA 11.8 on take attributes.
        if attributes.is_empty() {
            let ([gx, gy, gz], [bx, by, bz]) = (grid, block);
            call!(self, "cuLaunchKernel"(
                kernel => Handle, gx => c_uint, gy => c_uint, gz => c_uint, bx => c_uint, by => c_uint, bz => c_uint,
                shared_bytes => c_uint, none => Handle, pointers.as_mut_ptr() => *mut *mut u8, none => Handle
            ))?;
        } else {
            let (attributes, count) = (attributes.as_ptr(), attributes.len() as c_uint);
            let configuration = Configuration { grid, block, shared_bytes, stream: none, attributes, count };
            call!(self, "cuLaunchKernelEx"(
                &configuration => *const Configuration, kernel => Handle, pointers.as_mut_ptr() => *mut *mut u8,
                none => Handle
            ))?;
        }
        call!(self, "cuCtxSynchronize"())
    }
}
