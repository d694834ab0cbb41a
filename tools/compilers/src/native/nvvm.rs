//! The helper process that calls libNVVM.
#![expect(unsafe_code, reason = "libNVVM is a C library, loaded at run time")]

use std::ffi::{CString, OsString, c_char, c_int, c_void};
use std::ptr;

use libloading::Library;

use super::Shortfall;

type Program = *mut c_void;
type Create = unsafe extern "C" fn(*mut Program) -> c_int;
type AddModule = unsafe extern "C" fn(Program, *const u8, usize, *const c_char) -> c_int;
type Compile = unsafe extern "C" fn(Program, c_int, *const *const c_char) -> c_int;
type GetSize = unsafe extern "C" fn(Program, *mut usize) -> c_int;
type GetText = unsafe extern "C" fn(Program, *mut u8) -> c_int;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Task {
    /// Gives the PTX.
    Compile,
    /// Gives the verifier's complaints, if it has any.
    Verify,
}

const INVALID_IR: c_int = 6;
const INVALID_OPTION: c_int = 7;

/// `arguments` are the library's path and then its options.
pub(super) fn serve(task: Task, arguments: &[OsString], ir: &[u8]) -> Result<Vec<u8>, Shortfall> {
    let (path, options) = arguments.split_first().ok_or_else(|| Shortfall::Unable("no library was named".into()))?;
    let options: Vec<CString> =
        options.iter().filter_map(|option| CString::new(option.as_encoded_bytes()).ok()).collect();
    let pointers: Vec<*const c_char> = options.iter().map(|option| option.as_ptr()).collect();
    // SAFETY: the function types are those of nvvm.h. Each pointer is to a live buffer of the length that goes with it,
    // and the library outlives its symbols. The process ends afterwards, which frees the program.
    unsafe {
        let library = Library::new(path)?;
        let mut program = ptr::null_mut();
        let mut status = library.get::<Create>("nvvmCreateProgram")?(&mut program);
        if status == 0 {
            status =
                library.get::<AddModule>("nvvmAddModuleToProgram")?(program, ir.as_ptr(), ir.len(), c"in.ll".as_ptr());
        }
        if status == 0 {
            let function = if task == Task::Verify { "nvvmVerifyProgram" } else { "nvvmCompileProgram" };
            status = library.get::<Compile>(function)?(program, pointers.len() as c_int, pointers.as_ptr());
        }
        let getter = if status == 0 && task == Task::Compile { "nvvmGetCompiledResult" } else { "nvvmGetProgramLog" };
        let mut size = 0;
        library.get::<GetSize>(format!("{getter}Size").as_str())?(program, &mut size);
        let mut text = vec![0; size.max(1)];
        library.get::<GetText>(getter)?(program, text.as_mut_ptr());
        text.pop();
        // Unloading it runs destructors that may crash, and the process is about to end.
        std::mem::forget(library);
        match status {
            // It logs nothing for what LLVM's own verifier refuses.
            INVALID_IR if task == Task::Verify && text.trim_ascii().is_empty() => Ok(b"it gives no reason".to_vec()),
            INVALID_IR if task == Task::Verify => Ok(text),
            _ if task == Task::Verify => Ok(Vec::new()),
            0 => Ok(text),
            INVALID_OPTION => {
                Err(Shortfall::Failed(format!("error: unsupported option: {}", String::from_utf8_lossy(&text))))
            }
            _ => Err(Shortfall::Failed(String::from_utf8_lossy(&text).into_owned())),
        }
    }
}
