//! What only a long run reaches: the quick paths for a buffer that has had many loads and no store.

use warpsmith_diff::{Case, Compiler, Report, Settings, Verdict, check};
use warpsmith_launch::Launch;

/// More than it takes for a buffer to count as an input, where each lane makes a volatile load of it in each.
const ROUNDS: u64 = 100;
const BYTES: u64 = 4096;

fn byte(offset: u64) -> u64 {
    offset * offset % 251
}

fn word(offset: u64, size: u64) -> u64 {
    (0..size).map(|index| byte(offset + index) << (8 * index)).sum()
}

/// A warp runs each `round`, and stores the sum of its `%term`s. `%last` says whether `%k` is the last.
fn kernel(round: &str) -> Case {
    let text = format!(
        "@stage = internal addrspace(3) global [32 x <4 x i32>] undef, align 16
        define ptx_kernel void @k(ptr %in, ptr %out) {{
        start:
          %narrow = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
          %id = zext i32 %narrow to i64
          br label %round
        round:
          %k = phi i64 [0, %start], [%next, %latch]
          %sum = phi i64 [0, %start], [%more, %latch]
          %next = add i64 %k, 1
          %last = icmp eq i64 %next, {ROUNDS}
          %unused = load volatile i8, ptr %in
          {round}
          %more = add i64 %sum, %term
          br i1 %last, label %end, label %round
        end:
          %to = getelementptr i64, ptr %out, i64 %id
          store i64 %more, ptr %to
          ret void
        }}
        declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
        declare void @llvm.nvvm.barrier0()
        declare void @llvm.nvvm.cp.async.wait.all()
        declare void @llvm.nvvm.cp.async.cg.shared.global.16.s(ptr addrspace(3), ptr addrspace(1), i32)"
    );
    Case::parse(text).unwrap()
}

fn launch() -> Launch {
    let bytes: Vec<u64> = (0..BYTES).map(byte).collect();
    Launch::parse(&format!("block = 32\n[[arg]]\ntype = 'u8'\nbuffer = {bytes:?}\n[[arg]]\ntype = 'u64'\nzeros = 32"))
        .unwrap()
}

fn settings() -> Settings {
    let mut settings = Settings::with_flags(["-mcpu=sm_80"]);
    settings.ptxas = false;
    settings.schedules = 1;
    settings
}

fn report(case: &Case, compiler: &Compiler) -> Report {
    check(case, Some(&launch()), compiler, &settings()).unwrap()
}

/// The IR leaves these sums, and its PTX agrees.
fn gives(case: &Case, term: impl Fn(u64, u64) -> u64) {
    let outcome = warpsmith_diff::run_ir(case, &launch(), &settings()).unwrap();
    let sum = |id| (0..ROUNDS).fold(0u64, |sum, k| sum.wrapping_add(term(id, k)));
    assert_eq!(outcome.buffers[1].bytes, (0..32).flat_map(|id| sum(id).to_le_bytes()).collect::<Vec<_>>());
    let report = report(case, &Compiler::own());
    assert_eq!(report.verdict, Verdict::Agree, "{}", report.message);
}

/// The IR `wrong` is undefined, and its PTX is a miscompile of `right`.
fn is_caught(right: &Case, wrong: &Case, message: &str) {
    let ptx = Compiler::own().compile(wrong, &settings()).unwrap().unwrap();
    let reports = [report(wrong, &Compiler::own()), report(right, &Compiler::from_ptx("wrong", ptx))];
    for (report, verdict) in reports.into_iter().zip([Verdict::UndefinedBehaviour, Verdict::Miscompile]) {
        assert!(
            report.verdict == verdict && report.message.contains(message),
            "{}: {}",
            report.verdict,
            report.message
        );
    }
}

/// The lanes are `stride` words apart. In the last round, lane 17 goes `further` bytes on. Lanes below `first` sit out.
fn loading(size: u64, stride: u64, first: u64, further: u64) -> Case {
    let bits = 8 * size;
    let widen = if size == 8 { "bitcast" } else { "zext" };
    let round = format!(
        "%loads = icmp uge i64 %id, {first}
          br i1 %loads, label %load, label %latch
        load:
          %apart = mul i64 %id, {stride}
          %index = add i64 %apart, %k
          %right = getelementptr i{bits}, ptr %in, i64 %index
          %chosen = icmp eq i64 %id, 17
          %strays = and i1 %chosen, %last
          %extra = select i1 %strays, i64 {further}, i64 0
          %from = getelementptr i8, ptr %right, i64 %extra
          %word = load i{bits}, ptr %from
          %wide = {widen} i{bits} %word to i64
          br label %latch
        latch:
          %term = phi i64 [0, %round], [%wide, %load]"
    );
    kernel(&round)
}

pub(crate) fn each_way_to_load_from_an_input_gives_its_words() {
    for (size, stride, first) in [(4, 0, 0), (4, 1, 0), (2, 1, 5), (1, 7, 0), (8, 3, 5)] {
        let term = |id, k| if id < first { 0 } else { word((id * stride + k) * size, size) };
        gives(&loading(size, stride, first, 0), term);
    }
}

pub(crate) fn a_lane_that_strays_from_an_input_is_caught() {
    for (stride, further, message) in [(0, BYTES, "out of bounds"), (1, 1 << 40, "no memory"), (1, 2, "not aligned")] {
        is_caught(&loading(4, stride, 0, 0), &loading(4, stride, 0, further), message);
    }
}

/// Every fourth lane copies nothing. Each reads its neighbour's copy, which it waits for unless `%last` is `careless`.
fn copying(careless: bool) -> Case {
    let round = format!(
        "%index = add i64 %id, %k
          %global = addrspacecast ptr %in to ptr addrspace(1)
          %from = getelementptr <4 x i32>, ptr addrspace(1) %global, i64 %index
          %own = getelementptr <4 x i32>, ptr addrspace(3) @stage, i64 %id
          %low = and i64 %id, 3
          %fills = icmp eq i64 %low, 0
          %length = select i1 %fills, i32 0, i32 16
          call void @llvm.nvvm.barrier0()
          call void @llvm.nvvm.cp.async.cg.shared.global.16.s(ptr addrspace(3) %own, ptr addrspace(1) %from, i32 %length)
          %skips = and i1 %last, {careless}
          br i1 %skips, label %latch, label %wait
        wait:
          call void @llvm.nvvm.cp.async.wait.all()
          br label %latch
        latch:
          call void @llvm.nvvm.barrier0()
          %neighbour = xor i64 %id, 1
          %other = getelementptr [2 x i64], ptr addrspace(3) @stage, i64 %neighbour, i64 1
          %term = load i64, ptr addrspace(3) %other"
    );
    kernel(&round)
}

pub(crate) fn a_copy_from_an_input_needs_its_wait() {
    let term = |id: u64, k| if (id ^ 1).is_multiple_of(4) { 0 } else { word(((id ^ 1) + k) * 16 + 8, 8) };
    gives(&copying(false), term);
    is_caught(&copying(false), &copying(true), "race");
}
