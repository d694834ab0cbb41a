//! Which pass, and which known deviation, is named for a fault. The compilers are real ones, spoilt from outside.

use std::sync::Arc;

use warpsmith_compilers::{Compiled, Error, Family, Input, Invocation, Translator};
use warpsmith_diff::{Case, Compiler, Report, Settings, Verdict, blame_pass, check};
use warpsmith_ir::Type;
use warpsmith_launch::Launch;

/// Passes for the compiler that it wraps, and changes what that reads or writes.
#[derive(Debug)]
struct Spoilt {
    compiler: Arc<dyn Translator>,
    spoil_input: fn(&mut warpsmith_ir::Module),
    /// A piece of the output, and what takes its place.
    replaced: [&'static str; 2],
}

impl Translator for Spoilt {
    fn name(&self) -> &str {
        self.compiler.name()
    }

    fn family(&self) -> Family {
        self.compiler.family()
    }

    fn release(&self) -> Option<u32> {
        self.compiler.release()
    }

    fn translate(&self, input: &Input<'_>, invocation: &Invocation) -> Result<Compiled, Error> {
        let mut module = input.module.clone();
        (self.spoil_input)(&mut module);
        let mut compiled = self.compiler.translate(&Input::new(&module), invocation)?;
        let [from, to] = self.replaced;
        compiled.iter_mut().for_each(|translation| translation.output = translation.output.replace(from, to));
        Ok(compiled)
    }
}

fn spoilt(name: &str, spoil_input: fn(&mut warpsmith_ir::Module), replaced: [&'static str; 2]) -> Compiler {
    let compiler = warpsmith_compilers::find(name).unwrap();
    (Arc::new(Spoilt { compiler, spoil_input, replaced }) as Arc<dyn Translator>).into()
}

const COPY: &str = "define ptx_kernel void @k(ptr %in, ptr %out) {
      %byte = load i8, ptr %in
      %word = sext i8 %byte to i32
      %sum = add i32 %word, 1
      store i32 %sum, ptr %out
      ret void
    }";

fn blamed(compiler: &Compiler, flags: &[&str]) -> (Verdict, Option<String>) {
    let case = Case::parse(COPY).unwrap();
    let launch = Launch::parse("[[arg]]\ntype = 'u8'\nbuffer = [200]\n[[arg]]\ntype = 'u32'\nzeros = 1").unwrap();
    let mut settings = Settings::with_flags(flags.iter().copied());
    settings.ptxas = false;
    let report = check(&case, Some(&launch), compiler, &settings).unwrap();
    let pass = blame_pass(&case, Some(&launch), compiler, &settings, &report).unwrap();
    (report.verdict, pass.map(|pass| pass.name))
}

pub(crate) fn a_wrong_result_of_the_own_back_end_is_laid_to_the_pass_that_brings_it() {
    assert_eq!(blamed(&Compiler::own(), &[]), (Verdict::Agree, None));
    // Only once it has inferred the spaces does it store to global memory.
    let after_spaces = spoilt("own", |_| (), ["st.global.b32", "st.global.b8"]);
    assert_eq!(blamed(&after_spaces, &[]), (Verdict::Miscompile, Some("spaces".into())));
    let in_selection = spoilt("own", |_| (), ["add.s32", "sub.s32"]);
    assert_eq!(blamed(&in_selection, &[]), (Verdict::Miscompile, None));
}

pub(crate) fn a_crash_of_the_own_back_end_names_the_pass_that_was_running() {
    let mistype = |module: &mut warpsmith_ir::Module| {
        let kernel = module.kernels()[0];
        let body = module.bodies[kernel].as_mut().unwrap();
        let sum = body.all_insts().nth(2).unwrap();
        body[sum].ty = Type::I64;
    };
    let ill_typed = spoilt("own", mistype, ["", ""]);
    assert_eq!(blamed(&ill_typed, &["-verify-each"]), (Verdict::Crash, Some("convergence".into())));
}

/// Each of two threads takes remainders in a loop, and shifts their sum.
const REMAINDERS: &str = "@unused = addrspace(1) global half 1.0
    define ptx_kernel void @k(float %x, ptr %out) memory(argmem: readwrite) {
    entry:
      %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
      br label %loop
    loop:
      %turn = phi i32 [ %thread, %entry ], [ %next, %loop ]
      %sum = phi i32 [ 0, %entry ], [ %less, %loop ]
      %next = add i32 %turn, 3
      %divisor = uitofp i32 %next to float
      %rest = frem float %x, %divisor
      %whole = fptosi float %rest to i32
      %less = sub i32 %sum, %whole
      %again = icmp ult i32 %next, 8
      br i1 %again, label %loop, label %end
    end:
      %result = ashr i32 %less, %thread
      %own = getelementptr i32, ptr %out, i32 %thread
      store i32 %result, ptr %own
      ret void
    }
    declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()";

pub(crate) fn a_deviation_that_does_no_harm_does_not_label_the_fault_of_an_installed_compiler() {
    if warpsmith_testkit::tool("llc-22").is_none() {
        return;
    }
    let label = |x: f32, replaced| {
        let launch = format!("block = 2\n[[arg]]\ntype = 'f32'\nvalue = {x:e}\n[[arg]]\ntype = 'u32'\nzeros = 2");
        let (case, launch) = (Case::parse(REMAINDERS).unwrap(), Launch::parse(&launch).unwrap());
        let report: Report = crate::report(&case, Some(&launch), &spoilt("llc-22", |_| (), replaced));
        assert_eq!(report.verdict, Verdict::Miscompile);
        report.known.map(|known| known.name.as_str())
    };
    // The remainder of 23 is right, and that of 1e30 is not.
    assert_eq!(label(23.0, ["shr.s32", "shr.u32"]), None);
    assert_eq!(label(1e30, ["", ""]), Some("frem-is-inexact"));
}
