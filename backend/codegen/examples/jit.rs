//! What a JIT does: builds IR text at run time, and gets PTX for the driver with one call.

use warpsmith_codegen::{Error, Options, compile};

/// A kernel that multiplies each thread's element by `factor`.
fn scale_kernel(factor: i32) -> String {
    format!(
        "declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()

         define ptx_kernel void @scale(ptr %data) {{
           %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
           %element = getelementptr i32, ptr %data, i32 %thread
           %old = load i32, ptr %element
           %new = mul i32 %old, {factor}
           store i32 %new, ptr %element
           ret void
         }}"
    )
}

fn main() -> Result<(), Error> {
    let options = Options::from_flags(["-mcpu=sm_80", "-O2"])?;
    print!("{}", compile(&scale_kernel(3), &options)?);
    Ok(())
}
