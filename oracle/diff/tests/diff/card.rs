//! `--gpu`, against the stand-in driver of `tests/mock`. The name of a kernel tells that what to do.

use warpsmith_compilers::{Card, Code};
use warpsmith_diff::{Case, Compiler, Report, Settings, Verdict, check, check_ptx, run_on_gpu};
use warpsmith_launch::Launch;
use warpsmith_process::Job;
use warpsmith_testkit::tool;

const IN_CHILD: &str = "WARPSMITH_TEST_MOCK_DRIVER";
const ARGS: &str = "arg = [{ type = 'u32', buffer = [0x80000000, 0] }, { type = 'u64', zeros = 1 }]";
const WIDEN: &str = "%word = load i32, ptr %in\n%wide = sext i32 %word to i64\nstore i64 %wide, ptr %out";

pub(crate) fn a_right_card_is_not_blamed_and_a_wrong_one_is() {
    if std::env::var_os(IN_CHILD).is_some() {
        return with_the_driver();
    }
    let Some(rustc) = tool("rustc") else { return };
    let folder = tempfile::tempdir().unwrap();
    let build = Job::new(rustc).args(["--edition=2024", "--crate-type=cdylib", "tests/mock/driver.rs", "-o"]);
    // The loader reads its path when a process starts, so the test goes on in a new one.
    let child = Job::new(std::env::current_exe().unwrap())
        .arg("a_right_card")
        .env(IN_CHILD, "1")
        .env("LD_LIBRARY_PATH", folder.path());
    for job in [build.arg(folder.path().join("libcuda.so.1")), child] {
        let run = job.run().unwrap();
        assert!(run.succeeded(), "{}{}", String::from_utf8_lossy(&run.stdout), run.stderr);
    }
}

fn launch(kernel: &str) -> Launch {
    Launch::parse(&format!("kernel = '{kernel}'\ntraps = {}\n{ARGS}", kernel == "traps")).unwrap()
}

/// `edit` gets the own back end's PTX.
fn on_card(kernel: &str, body: &str, edit: fn(String) -> String) -> Report {
    let callee = "define void @callee() noinline {\nret void\n}";
    let case =
        Case::parse(format!("define ptx_kernel void @{kernel}(ptr %in, ptr %out) {{\n{body}\nret void\n}}\n{callee}"))
            .unwrap();
    let mut settings = Settings::with_flags(["-O0"]);
    settings.gpu = true;
    settings.ptxas = false;
    let ptx = edit(Compiler::own().compile(&case, &settings).unwrap().unwrap());
    check(&case, Some(&launch(kernel)), &Compiler::from_ptx("given", ptx), &settings).unwrap()
}

fn with_the_driver() {
    let with_call = format!("call void @callee()\n{WIDEN}");
    let address_bits = "%address = ptrtoint ptr %in to i64\n%bits = lshr i64 %address, 4\nstore i64 %bits, ptr %out";
    let cases = [
        ("right", WIDEN, Verdict::Agree, ""),
        (
            "wrong_when_optimised",
            WIDEN,
            Verdict::Miscompile,
            "(agree at ptxas -O0, miscompile at ptxas -O3): argument 1[0]",
        ),
        ("faults", WIDEN, Verdict::Miscompile, "700"),
        ("prints", WIDEN, Verdict::Agree, ""),
        ("traps", "call void @llvm.trap()", Verdict::Agree, ""),
        ("meets_the_watchdog", WIDEN, Verdict::Inconclusive, "702"),
        ("shows_an_address", address_bits, Verdict::Inconclusive, "depends on the addresses"),
        ("is_not_loaded", WIDEN, Verdict::Inconclusive, "cuModuleLoadDataEx gave 218; the log"),
        ("is_not_launched", WIDEN, Verdict::Inconclusive, "cuLaunchKernel gave 701"),
        ("needs_a_stack", &with_call, Verdict::Agree, ""),
    ];
    for (kernel, body, verdict, message) in cases {
        let report = on_card(kernel, body, |ptx| ptx);
        assert!(report.verdict == verdict && report.message.contains(message), "{kernel}: {}", report.message);
    }
    let for_debugger =
        on_card("wrong_when_optimised", WIDEN, |ptx| ptx.replace(".target sm_75", ".target sm_75, debug"));
    assert_eq!(for_debugger.verdict, Verdict::Agree, "{}", for_debugger.message);
    assert_eq!(run_on_gpu("prints", &launch("prints"), &Settings::default()).unwrap().printed, b"with no line end");
    a_failure_spoils_no_later_run();
    a_card_has_the_last_word_on_ptxas();
    the_driver_is_told_of_clusters_maps_and_textures();
}

fn the_driver_is_told_of_clusters_maps_and_textures() {
    let launch = Launch::parse(
        "kernel = 'k'\ngrid = 4\nblock = [8, 2]\ncluster = 2\ncooperative = true
         arg = [{ tensor_map = { memory = 'm', type = 'f64', offset = 16, shape = [4, 3], box = [2, 1], swizzle = 32 } },
                { type = 'u64', value = '&t' }]
         memory = [{ name = 'm', type = 'u64', buffer = [0, 0, 0xbeef] },
                   { name = 't', type = 'u8', buffer = [1, 2, 3, 4], texture = { size = [2], layers = 2, address = 'border' } }]",
    );
    let outcome = run_on_gpu("", &launch.unwrap(), &Settings::default()).unwrap();
    let told = "array [2, 0, 0, 0, 2, 0, 1, 1, 1]\n\
                texture 0 [3, 3, 3, 0, 33]\n\
                map 8 2 at 0xbeef [4, 3] 32 [2, 1] [1, 1] 0 1 0\n\
                launch [4, 1, 1, 8, 2, 1, 0] [(4, [2, 1, 1]), (2, [1, 0, 0])] of [77, 5]\n";
    assert_eq!(String::from_utf8_lossy(&outcome.printed), told);
    assert_eq!(outcome.buffers[1].bytes, [1, 2, 3, 4]);

    let texture = "memory = [{ name = 't', type = 'u8', zeros = 1, texture = { size = [1] } }]";
    let textured = Launch::parse(&format!("{ARGS}\n{texture}")).unwrap();
    let case =
        Case::parse(format!("define ptx_kernel void @wrong(ptr %in, ptr %out) {{\n{WIDEN}\nret void\n}}")).unwrap();
    let mut settings = Settings::default();
    (settings.gpu, settings.ptxas) = (true, false);
    let report = check(&case, Some(&textured), &Compiler::own(), &settings).unwrap();
    assert!(report.verdict == Verdict::Inconclusive && report.message.contains("in another way"), "{}", report.message);
}

fn a_failure_spoils_no_later_run() {
    let launches = ["right", "needs_a_stack", "faults", "wrong", "prints", "traps", "right"].map(launch);
    // The text says whether it may print, and whether it needs a stack.
    let code = |launch: &Launch| match launch.kernel.as_deref() {
        Some("prints") => Code::ptx("vprintf", 0),
        Some("needs_a_stack") => Code::ptx("call", 0),
        _ => Code::ptx("", 0),
    };
    let runs: Vec<_> = launches.iter().map(|launch| (code(launch), launch)).collect();
    let outcomes = Card::find().unwrap().run_all(&runs, &Settings::default().deadline()).unwrap();
    let results: Vec<_> = outcomes.iter().map(|it| (it.buffers.get(1).map(|it| it.hex()), it.printed.len())).collect();
    let (right, wrong) = (|| Some("00000080ffffffff".to_owned()), Some("0000008000000000".to_owned()));
    assert_eq!(results, [(right(), 0), (right(), 0), (None, 0), (wrong, 0), (right(), 16), (None, 0), (right(), 0)]);
}

fn a_card_has_the_last_word_on_ptxas() {
    let Some(ptxas) = crate::machine_code::ptxas() else { return };
    let mut settings = Settings::default();
    settings.gpu = true;
    let cases = [
        ("right", "ld.s32 x, [from];", Verdict::Agree, "the card agrees too"),
        ("wrong", "ld.s32 x, [from];", Verdict::Miscompile, "on the card: argument 1[0] is 0x0000000080000000"),
        ("faults", "ld.s32 x, [from];", Verdict::Miscompile, "on the card: 700"),
        ("shows_an_address", "shr.u64 x, from, 4;", Verdict::Inconclusive, "depends on the addresses"),
        ("wrong", "mov.u64 x, %clock64;", Verdict::Inconclusive, "only the hardware decides"),
    ];
    for (kernel, body, verdict, message) in cases {
        let ptx = format!(
            ".version 7.0 .target sm_80 .address_size 64 .entry {kernel}(.param .u64 a, .param .u64 b) {{
               .reg .b64 from, to, x; ld.param.u64 from, [a]; ld.param.u64 to, [b]; {body} st.u64 [to], x; }}"
        );
        let report = check_ptx(&ptx, Some(&launch(kernel)), &ptxas, &settings).unwrap();
        let said = format!("{} {:?}", report.message, report.notes);
        assert!(report.verdict == verdict && said.contains(message), "{kernel}: {}: {said}", report.verdict);
    }
}
