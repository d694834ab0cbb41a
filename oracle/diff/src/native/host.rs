//! Runs the IR on this CPU through LLVM's JIT, one thread after another, so that the interpreter is held against
//! something that this project did not write. That is sound only where threads do not communicate.
//!
//! A `main` is added to the module. It maps each buffer at the address that the interpreter uses, calls the kernel for
//! each thread, and writes the buffers to standard output.

use std::fmt::Write;

use warpsmith_ir::{CallingConvention, ConstKind, Global, GlobalKind, Layouts, Module, SignatureData};
use warpsmith_launch::{End, Fault, FaultKind, Launch, Outcome, Place};
use warpsmith_machine::{Addressing, LaunchImage};

use super::gpu::keyed;
use crate::{Error, Failure, LlvmTool, Reference, Report, Settings, Verdict};

/// The sizes and alignments of x86-64 and AArch64.
pub(crate) const LAYOUT: &str = "e-i64:64-i128:128-n32:64";
const PAGE: u64 = 1 << 16;
/// On Linux: readable and writable; and private, anonymous, at exactly this address if that is free.
const PROTECTION: u32 = 3;
const MAPPING: u32 = 0x10_0022;
/// A `va_list` is laid out otherwise on each machine.
const NOT_PORTABLE: [&str; 3] = ["llvm.nvvm.", "llvm.ptx.", "llvm.va_"];
const REGISTER_PREFIXES: [&str; 2] = ["llvm.nvvm.read.ptx.sreg.", "llvm.ptx.read."];

pub(crate) fn judge(
    jit: &LlvmTool,
    module: &Module,
    reference: &Reference<'_>,
    launch: &Launch,
    settings: &Settings,
) -> Result<Report, Error> {
    if let Some(report) = reference.objection() {
        return Ok(report);
    }
    let refuse = |why: String| Ok(Failure::new(Verdict::Rejected, why).into());
    if !settings.target(module)?.1.is_64_bit || reference.outcome().order_dependent || !reference.outcome().finished() {
        return refuse("the host runs only 64-bit kernels that finish, and whose threads do not communicate".into());
    }
    let kernels = module.kernels();
    let kernel = kernels[launch.pick_kernel(&kernels.iter().map(|&kernel| module.name(kernel)).collect::<Vec<_>>())?];
    let image = LaunchImage::new(launch, &settings.run, Addressing::Wide)?;
    let (text, sizes) = match program(module, kernel, launch, &image) {
        Ok(program) => program,
        Err(what) => return refuse(format!("the host has no {what}")),
    };
    let run = settings.job(&jit.path).args(["-O0", "-"]).input(text).run()?;
    let mut outcome = Outcome::new(End::Finished);
    outcome.printed_varies = true;
    if run.succeeded() && run.stdout.len() == sizes.iter().sum::<usize>() {
        let mut rest = &run.stdout[..];
        outcome.buffers =
            keyed(launch, sizes.iter().filter_map(|&size| Some(rest.split_off(..size)?.to_vec())).collect());
    } else if matches!(run.exit, crate::Exit::Signal(_))
        && !run.stderr.contains("Running pass")
        && !run.stderr.contains("LLVM ERROR")
    {
        outcome.end = End::Fault(Box::new(Fault::new(FaultKind::BadAccess, Place::default(), run.exit.to_string())));
    } else {
        return refuse(format!("LLVM cannot run it on this CPU: {}", Failure::of(&run).message));
    }
    let report = reference.judge_runs(1, &|_| Ok::<_, Error>(outcome.clone()))?;
    Ok(if report.verdict == Verdict::Agree { report } else { report.elsewhere("on this CPU") })
}

/// The text to run and the sizes of what it writes, or what the host lacks.
fn program(
    source: &Module,
    kernel: Global,
    launch: &Launch,
    image: &LaunchImage,
) -> Result<(String, Vec<usize>), String> {
    let mut module = source.clone();
    module.make_pointers_opaque();
    let kept: Vec<Global> = launch.globals.iter().filter_map(|global| module.find_global(&global.name)).collect();
    module.strip_debug_info();
    module.named_metadata.clear();
    module.keep_only(kept.iter().copied().chain([kernel]));
    (module.triple, module.data_layout, module.assembly) = (None, None, Vec::new());
    let mut harness = String::new();
    for (number, global) in module.order.clone().into_iter().enumerate() {
        harness += &adapt(&mut module, global, number, launch)?;
    }
    let layouts = Layouts::new(LAYOUT.parse().map_err(|_| "known layout")?);
    let variables = kept.iter().filter_map(|&global| {
        let size = layouts.size(&module.cx, module.globals[global].as_variable()?.value_type) as usize;
        Some((
            format!(
                "ptr addrspacecast ({} @{} to ptr)",
                module.cx.type_text(module.globals[global].pointer_type),
                module.name(global)
            ),
            size,
        ))
    });
    let variables =
        variables.map(|(pointer, size)| (pointer.replace("ptr addrspacecast (ptr @", "ptr bitcast (ptr @"), size));
    let buffers = image
        .buffers
        .iter()
        .map(|(address, buffer)| (format!("ptr inttoptr (i64 {address} to ptr)"), buffer.bytes.len()));
    let places: Vec<(String, usize)> = buffers.chain(variables).collect();
    harness += &main(&module, kernel, launch, image, &places);
    let declared: Vec<Global> =
        module.order.iter().copied().filter(|&global| module.name(global).starts_with("register.")).collect();
    let mut text = module.to_string();
    for global in declared {
        let name = format!("@{}(", module.name(global));
        text = text
            .lines()
            .filter(|line| !(line.starts_with("declare") && line.contains(&name)))
            .flat_map(|line| [line, "\n"])
            .collect();
    }
    Ok((text + &harness, places.into_iter().map(|(_, size)| size).collect()))
}

/// Makes `global` fit for the host, under a name that the C library does not use. Gives the text that it needs beside it.
fn adapt(module: &mut Module, global: Global, number: usize, launch: &Launch) -> Result<String, String> {
    let name = module.name(global).to_owned();
    if let Some(body) = &module.bodies[global] {
        let callees = body.all_insts().filter_map(|inst| module.cx.const_kind(*body[inst].operands.first()?));
        if callees.into_iter().any(|callee| matches!(callee, ConstKind::InlineAsm(_))) {
            return Err("inline PTX".into());
        }
    }
    let register = REGISTER_PREFIXES.iter().find_map(|prefix| name.strip_prefix(prefix));
    if register.is_none() && !module.is_defined(global) {
        let is_portable = name.starts_with("llvm.") && !NOT_PORTABLE.iter().any(|prefix| name.starts_with(prefix));
        return if is_portable { Ok(String::new()) } else { Err(format!("`{name}`")) };
    }
    let new_name = format!("{}.{number}", if register.is_some() { "register" } else { "device" });
    let symbol = module.cx.symbol(&new_name);
    module.rename(global, symbol);
    module.globals[global].comdat = None;
    make_portable(module, global)?;
    let Some(register) = register else { return Ok(String::new()) };
    let value = register_value(register, launch).ok_or_else(|| format!("`{name}`"))?;
    Ok(format!("define i32 @{new_name}() {{\n  %n = load i32, ptr @thread\n{value}  ret i32 %value\n}}\n"))
}

/// Drops the calling conventions and attributes of NVPTX.
fn make_portable(module: &mut Module, function: Global) -> Result<(), String> {
    let cx = &mut module.cx;
    let mut flushes = false;
    let mut portable = |signature: &mut warpsmith_ir::Signature| {
        let data = cx.signature(*signature).clone();
        let modes = ["denormal-fp-math", "denormal-fp-math-f32", "nvptx-f32ftz"]
            .map(|key| cx.attribute_text(data.function, key));
        flushes |= modes.iter().flatten().any(|mode| !mode.starts_with("ieee") && *mode != "false");
        *signature = cx.intern_signature(SignatureData {
            convention: CallingConvention::C,
            function: Default::default(),
            ..data
        });
    };
    if let GlobalKind::Function(data) = &mut module.globals[function].kind {
        portable(&mut data.signature);
    }
    for data in module.bodies[function].iter_mut().flat_map(|body| body.insts.values_mut()) {
        if let warpsmith_ir::Op::Call { signature, .. } = &mut data.op {
            portable(signature);
        }
    }
    if flushes { Err("flushing of subnormal numbers".into()) } else { Ok(()) }
}

/// The instructions that make `%value` from `%n`, the thread's number in the grid.
fn register_value(register: &str, launch: &Launch) -> Option<String> {
    let digit = |below: u64, base: u64| format!("  %high = udiv i32 %n, {below}\n  %value = urem i32 %high, {base}\n");
    let constant = |value: u32| format!("  %value = add i32 0, {value}\n");
    let (name, axis) = register.split_once('.').map_or((register, None), |(name, axis)| (name, "xyz".find(axis)));
    let below = |sizes: [u32; 3], axis: usize| sizes[..axis].iter().map(|&size| u64::from(size)).product::<u64>();
    Some(match (name, axis) {
        ("tid", Some(axis)) => digit(below(launch.block, axis), launch.block[axis].into()),
        ("ctaid", Some(axis)) => digit(launch.threads_per_block() * below(launch.grid, axis), launch.grid[axis].into()),
        ("ntid", Some(axis)) => constant(launch.block[axis]),
        ("nctaid", Some(axis)) => constant(launch.grid[axis]),
        ("warpsize", None) => constant(32),
        ("laneid", None) => {
            format!("  %thread = urem i32 %n, {}\n  %value = and i32 %thread, 31\n", launch.threads_per_block())
        }
        _ => return None,
    })
}

fn constant(name: &str, bytes: &[u8]) -> String {
    let escaped = bytes.iter().fold(String::new(), |mut text, byte| {
        let _ = write!(text, "\\{byte:02X}");
        text
    });
    format!("@{name} = global [{} x i8] c\"{escaped}\", align 256\n", bytes.len())
}

/// `places` has the address and size of each buffer, and then of each global.
fn main(module: &Module, kernel: Global, launch: &Launch, image: &LaunchImage, places: &[(String, usize)]) -> String {
    let (mut data, mut before, mut after, mut arguments) = (String::new(), String::new(), String::new(), Vec::new());
    for (address, buffer) in &image.buffers {
        let (start, size) = (address - address % PAGE, address % PAGE + buffer.bytes.len() as u64 + 1);
        before +=
            &format!("  call ptr @mmap(i64 {start}, i64 {size}, i32 {PROTECTION}, i32 {MAPPING}, i32 -1, i64 0)\n");
    }
    let contents = image.buffers.iter().map(|(_, buffer)| &buffer.bytes).chain(&image.globals);
    for (index, ((place, size), bytes)) in places.iter().zip(contents).enumerate() {
        data += &constant(&format!("contents.{index}"), bytes);
        before += &format!("  call ptr @memcpy({place}, ptr @contents.{index}, i64 {})\n", bytes.len());
        after += &format!("  call i64 @fwrite({place}, i64 1, i64 {size}, ptr %out)\n");
    }
    let signature = module.globals[kernel].signature().map(|signature| module.cx.signature(signature));
    let parameters = module.bodies[kernel].iter().flat_map(|body| &body.params);
    for (index, (parameter, bytes)) in parameters.zip(&image.arguments).enumerate() {
        // A launch may leave padding out.
        data += &constant(&format!("argument.{index}"), &[&bytes[..], &vec![0; bytes.len()]].concat());
        let (ty, attributes) =
            (module.cx.type_text(parameter.ty), signature.map(|it| it.param(index)).unwrap_or_default());
        arguments.push(match module.cx.byval_type(attributes, parameter.ty) {
            Some(value) => {
                let align = module
                    .cx
                    .attribute_align(attributes, "align")
                    .map_or_else(String::new, |it| format!("align {} ", it.bytes()));
                format!("ptr byval({}) {align}@argument.{index}", module.cx.type_text(value))
            }
            None => {
                before += &format!("  %argument.{index} = load {ty}, ptr @argument.{index}\n");
                let extension = ["signext", "zeroext"].into_iter().find(|key| module.cx.has_attribute(attributes, key));
                format!("{ty} {} %argument.{index}", extension.unwrap_or_default())
            }
        });
    }
    let (kernel, arguments, threads) =
        (module.name(kernel), arguments.join(", "), launch.threads_per_block() * launch.blocks());
    format!(
        r#"{data}
@thread = global i32 0
@mode = constant [2 x i8] c"w\00"
declare ptr @mmap(i64, i64, i32, i32, i32, i64)
declare ptr @memcpy(ptr, ptr, i64)
declare ptr @fdopen(i32, ptr)
declare i64 @fwrite(ptr, i64, i64, ptr)
declare i32 @fflush(ptr)

define i32 @main() {{
start:
{before}  br label %run
run:
  %n = phi i32 [0, %start], [%next, %run]
  store i32 %n, ptr @thread
  call void @{kernel}({arguments})
  %next = add i32 %n, 1
  %more = icmp ult i32 %next, {threads}
  br i1 %more, label %run, label %done
done:
  %out = call ptr @fdopen(i32 1, ptr @mode)
{after}  %status = call i32 @fflush(ptr %out)
  ret i32 %status
}}
"#
    )
}
