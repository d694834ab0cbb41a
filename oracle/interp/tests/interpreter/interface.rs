//! What a caller of the library sees besides the outcome: recordings, options and refusals.

use warpsmith_interp::{BlockLimits, Interpreter, Options, Recording, State};
use warpsmith_launch::{
    Allowed, Approximation, ElementType, End, FloatLog, FloatOperation, Launch, LaunchError, ThreadId,
};
use warpsmith_testkit::{Failed, Trial};

use crate::run;

pub(crate) fn tests() -> Vec<Trial> {
    vec![
        Trial::test("a recording has blocks and values", recording),
        Trial::test("options decide on contraction", contraction),
        Trial::test("a run follows the subject's choices", following),
        Trial::test("a long sum of atomics has a close bound", long_sum),
        Trial::test("a bound outlasts many other stores", many_stores),
        Trial::test("the caller gives the layout", layout),
        Trial::test("a launch must keep to the kernel's bounds", bounds),
        Trial::test("inline PTX needs an emulator", no_emulator),
    ]
}

const WORDS: &str = "block = 2\n[[arg]]\ntype = \"u32\"\nzeros = 2\n";

fn recording() -> Result<(), Failed> {
    let module = warpsmith_ir::parse(
        "define ptx_kernel void @k(ptr %out) {
           %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
           %less = sub nuw i32 %thread, 1
           br i1 true, label %ran, label %skipped
         ran:
           ret void
         skipped:
           ret void
         }",
    )?;
    let kernel = module.kernels()[0];
    let mut recording = Recording::default();
    Interpreter::new(&module, &Options::default()).observe(&Launch::parse(WORDS)?, &mut recording)?;
    let body = module.bodies[kernel].as_ref().ok_or("no body")?;
    assert_eq!(body.order.iter().map(|&block| recording.ran(kernel, block)).collect::<Vec<_>>(), [true, true, false]);
    let less = body[body.entry()].insts[1];
    let held = |x| {
        recording
            .held_by(kernel, less, ThreadId { block: [0; 3], thread: [x, 0, 0] })
            .map(|it| (it[0].state(), it[0].bits()))
    };
    assert_eq!(held(0).map(|(state, _)| state).collect::<Vec<_>>(), [State::Poison]);
    assert_eq!(held(1).collect::<Vec<_>>(), [(State::Exact, 0)]);
    assert!(recording.history(kernel, less).is_some_and(|history| history.count == 2 && history.varies));
    Ok(())
}

fn contraction() -> Result<(), Failed> {
    let module = warpsmith_ir::parse(
        "define ptx_kernel void @k(ptr %out) {
           %square = fmul float 4097.0, 4097.0
           %rest = fsub float %square, 16785408.0
           store float %rest, ptr %out
           ret void
         }",
    )?;
    let launch = Launch::parse(WORDS)?;
    let mut options = Options::default();
    assert_eq!(run(&module, &launch, &options)?.buffers[0].allowances, []);
    options.contract_all = true;
    let allowances = &run(&module, &launch, &options)?.buffers[0].allowances;
    assert!(
        matches!(allowances[0].allowed, Allowed::Interval { low: 0.0, high: 1.0, nan: false, .. }),
        "{allowances:?}"
    );
    options.bounds = false;
    assert_eq!(run(&module, &launch, &options)?.buffers[0].allowances, []);
    Ok(())
}

fn following() -> Result<(), Failed> {
    let module = warpsmith_ir::parse(
        "define ptx_kernel void @k(ptr %out) {
           %square = fmul contract float 4097.0, 4097.0
           %rest = fsub contract float %square, 16785408.0
           %power = call float @llvm.nvvm.ex2.approx.f(float %rest)
           store float %power, ptr %out
           ret void
         }",
    )?;
    let bits = |number: f32| u64::from(number.to_bits());
    let launch = Launch::parse(WORDS)?;
    // The bits that are shown, and whether they are the only ones allowed.
    let after = |operations: &[(FloatOperation, u64)]| {
        let mut log = FloatLog::default();
        operations.iter().for_each(|&(operation, result)| log.record(ElementType::F32, operation, result));
        let mut options = Options::default();
        options.subject_floats = Some(log.into());
        let buffer = run(&module, &launch, &options).expect("the launch fits").buffers.remove(0);
        (ElementType::F32.read(&buffer.bytes), buffer.allowances.is_empty())
    };
    let fused = (FloatOperation::FusedSum([4097.0, 4097.0, -16785408.0].map(bits)), 0);
    let apart = (FloatOperation::Sum([16785408.0, -16785408.0].map(bits)), 0);
    let power = |result| (FloatOperation::Approximate(Approximation::Exp2, [bits(1.0), 0]), result);
    assert_eq!(after(&[fused, power(bits(2.0) + 1)]), (bits(2.0) + 1, true));
    // The compiler may have folded the power.
    assert_eq!(after(&[fused]), (bits(2.0), false));
    assert_eq!(after(&[fused, power(bits(3.0))]), (bits(2.0), false));
    assert_eq!(after(&[fused, apart, power(bits(2.0))]), (bits(1.0), false));
    Ok(())
}

fn long_sum() -> Result<(), Failed> {
    let module = warpsmith_ir::parse(
        "define ptx_kernel void @k(ptr %sum) {
           %old = atomicrmw fadd ptr %sum, float 0x3FB99999A0000000 monotonic
           ret void
         }",
    )?;
    let launch = Launch::parse("grid = 400\nblock = 250\n[[arg]]\ntype = 'f32'\nzeros = 1")?;
    let allowances = &run(&module, &launch, &Options::default())?.buffers[0].allowances;
    let Allowed::Interval { low, high, .. } = allowances[0].allowed else {
        return Err(format!("{allowances:?}").into());
    };
    assert!((9950.0..9999.0).contains(&low) && (10001.0..10050.0).contains(&high), "{low} to {high}");
    Ok(())
}

fn many_stores() -> Result<(), Failed> {
    let module = warpsmith_ir::parse(
        "define ptx_kernel void @k(ptr %out) {
         entry:
           %slots = alloca [2 x float]
           %other = getelementptr float, ptr %slots, i32 1
           %root = call float @llvm.nvvm.ex2.approx.f(float 0.5)
           store float %root, ptr %slots
           br label %loop
         loop:
           %count = phi i32 [0, %entry], [%next, %loop]
           store float %root, ptr %other
           %next = add i32 %count, 1
           %more = icmp ult i32 %next, 20000
           br i1 %more, label %loop, label %end
         end:
           %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
           %mine = getelementptr [2 x float], ptr %out, i32 %thread
           call void @llvm.memcpy.p0.p0.i32(ptr %mine, ptr %slots, i32 8, i1 false)
           ret void
         }",
    )?;
    let launch = Launch::parse("block = 32\n[[arg]]\ntype = 'f32'\nzeros = 64")?;
    let allowances = &run(&module, &launch, &Options::default())?.buffers[0].allowances;
    assert_eq!(
        allowances.iter().filter(|it| matches!(it.allowed, Allowed::Interval { .. })).count(),
        64,
        "{allowances:?}"
    );
    Ok(())
}

fn layout() -> Result<(), Failed> {
    let module = warpsmith_ir::parse(
        "target datalayout = \"e-i128:32\"
         define ptx_kernel void @k(ptr %out) {
           store i32 ptrtoint (ptr getelementptr ({i8, i128}, ptr null, i32 0, i32 1) to i32), ptr %out
           ret void
         }",
    )?;
    let launch = Launch::parse(WORDS)?;
    let mut options = Options::default();
    assert_eq!(run(&module, &launch, &options)?.buffers[0].bytes[0], 16);
    options.layout = "e-i64:64".parse()?;
    assert_eq!(run(&module, &launch, &options)?.buffers[0].bytes[0], 8);
    Ok(())
}

fn bounds() -> Result<(), Failed> {
    let module = warpsmith_ir::parse(
        "define ptx_kernel void @required(ptr %out) \"nvvm.reqntid\"=\"4,2\" { ret void }
         define ptx_kernel void @most(ptr %out) { ret void }
         !nvvm.annotations = !{!0}
         !0 = !{ptr @most, !\"maxntidx\", i32 1}",
    )?;
    assert_eq!(BlockLimits::of(&module, module.kernels()[0]).required, Some([4, 2, 1]));
    for kernel in ["required", "most"] {
        let launch = Launch::parse(&format!("kernel = \"{kernel}\"\n{WORDS}"))?;
        assert!(matches!(Interpreter::new(&module, &Options::default()).run(&launch), Err(LaunchError::Mismatch(_))));
    }
    Ok(())
}

fn no_emulator() -> Result<(), Failed> {
    let module =
        warpsmith_ir::parse("define ptx_kernel void @k() {\ncall void asm \"membar.gl;\", \"\"()\nret void\n}")?;
    let outcome = Interpreter::new(&module, &Options::default()).run(&Launch::default())?;
    assert_eq!(outcome.end, End::NotModelled { what: "inline PTX".into(), line: 2 });
    Ok(())
}
