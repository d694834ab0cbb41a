//! Textures and surfaces, in both executors.

use std::fs;
use std::path::Path;

use warpsmith_diff::{Case, Compiler, Program, Reference, Settings, Verdict, check};
use warpsmith_launch::Launch;
use warpsmith_testkit::{Failed, tool};

/// Both executors leave what the launch expects. With the change of each `; wrong: A => B` the PTX is a miscompile, and
/// with that of each `; right: A => B` it still agrees. So does llc's.
pub(crate) fn tells_right_from_wrong(path: &Path) -> Result<(), Failed> {
    crate::tensor::gives_what_is_expected(path)?;
    let text = fs::read_to_string(path)?;
    let launch = Launch::parse(&fs::read_to_string(path.with_extension("toml"))?)?;
    assert_eq!(Launch::parse(&launch.to_string())?, launch);
    let (own, settings) = (Compiler::own(), settings());
    let case = Case::read(path, &settings)?;
    let ptx = own.compile(&case, &settings)?.map_err(|_| "it does not compile")?;
    let outcome = Program::parse(&ptx)?.run(&launch, &settings.run)?;
    assert_eq!(launch.check(&outcome).first(), None);

    let reference = Reference::new(case.module(), &launch, &own, &settings)?;
    for (key, verdict) in [("; wrong: ", Verdict::Miscompile), ("; right: ", Verdict::Agree)] {
        for (from, to) in text.lines().filter_map(|line| line.strip_prefix(key)?.split_once(" => ")) {
            assert!(ptx.contains(from), "no `{from}` in:\n{ptx}");
            let report = reference.judge(&Program::parse(&ptx.replace(from, to))?);
            assert_eq!(report.verdict, verdict, "with `{to}`: {}", report.message);
        }
    }
    if tool("llc-22").is_some() {
        let report = check(&case, Some(&launch), &Compiler::find("llc-22")?, &settings)?;
        assert_eq!(report.verdict, Verdict::Agree, "{}", report.message);
    }
    Ok(())
}

/// With no launch file, each handle gets an image that suits its use.
pub(crate) fn agrees_under_a_derived_launch(path: &Path) -> Result<(), Failed> {
    if path.extension().is_some_and(|extension| extension == "cu") && tool("clang-22").and(tool("ptxas")).is_none() {
        return Ok(());
    }
    let settings = settings();
    let report = check(&Case::read(path, &settings)?, None, &Compiler::own(), &settings)?;
    assert_eq!(report.verdict, Verdict::Agree, "{}", report.message);
    let launch = report.launch.ok_or("no launch")?;
    assert!(launch.has_images());
    assert_eq!(Launch::parse(&launch.to_string())?, launch);
    Ok(())
}

pub(crate) fn handles_of_intrinsics_and_variables_get_images() {
    for name in ["geometries", "independent", "variables"] {
        agrees_under_a_derived_launch(Path::new(&format!("tests/textures/{name}.ll"))).unwrap();
    }
}

/// Each thread fetches at random coordinates, which are whole eighths in half of the threads.
fn random_fetches(form: &str, arguments: usize) -> String {
    let is_layered = form.contains("array");
    let mut body = String::new();
    let mut operands = vec!["i64 %handle".to_owned()];
    operands.extend(is_layered.then(|| "i32 %layer".to_owned()));
    for number in 0..arguments {
        body += &format!(
            "%at{number} = getelementptr [32 x float], ptr %in, i32 {number}, i32 %thread
            %any{number} = load float, ptr %at{number}
            %scaled{number} = fmul float %any{number}, 8.0
            %whole{number} = call float @llvm.floor.f32(float %scaled{number})
            %eighths{number} = fmul float %whole{number}, 0.125
            %x{number} = select i1 %is_odd, float %any{number}, float %eighths{number}\n"
        );
        operands.push(format!("float %x{number}"));
    }
    format!(
        "define ptx_kernel void @k(i64 %handle, ptr %in, ptr %out) {{
            %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
            %is_odd = trunc i32 %thread to i1
            %layer = lshr i32 %thread, 4
            {body}
            %texel = call {{float, float, float, float}} @llvm.nvvm.{form}.v4f32.f32({})
            %slot = getelementptr [4 x float], ptr %out, i32 %thread
            store {{float, float, float, float}} %texel, ptr %slot
            ret void
        }}",
        operands.join(", ")
    )
}

pub(crate) fn the_emulator_stays_within_the_bounds_of_the_interpreter() {
    let forms = [
        ("tex.unified.1d.array", 1, "size = 5, layers = 2", 10),
        ("tex.unified.2d", 2, "size = [3, 4]", 12),
        ("tex.unified.3d", 3, "size = [2, 3, 2]", 12),
        ("tex.unified.cube", 3, "size = [3, 3], cube = true", 54),
        ("tex.unified.2d.level", 3, "size = [5, 4], levels = 3, level_filter = 'linear'", 25),
        ("tex.unified.1d.grad", 3, "size = 6, levels = 3", 10),
        ("tld4.unified.b.2d", 2, "size = [3, 4]", 12),
    ];
    let (own, mut settings) = (Compiler::own(), settings());
    // Where the weights of two levels, or derivatives, meet, the bounds are wide.
    settings.min_compared = 0.5;
    for (form, arguments, shape, texels) in forms {
        let case = Case::parse(random_fetches(form, arguments)).unwrap();
        let program = Program::parse(&own.compile(&case, &settings).unwrap().unwrap()).unwrap();
        for (address, is_normalized) in
            [("clamp", false), ("border", false), ("border", true), ("wrap", true), ("mirror", true)]
        {
            for filter in ["nearest", "linear"] {
                let launch = format!(
                    "block = 32
                    [[memory]]\nname = 'photo'\ntype = 'f32'\nrandom = {}\nrange = [-100, 100]
                    texture = {{ {shape}, channels = 4, filter = '{filter}', address = '{address}', \
                        normalized_coords = {is_normalized} }}
                    [[arg]]\ntype = 'u64'\nvalue = '&photo'
                    [[arg]]\ntype = 'f32'\nrandom = 96\nrange = [-1.5, 3]
                    [[arg]]\ntype = 'f32'\nzeros = 128",
                    4 * texels
                );
                let launch = Launch::parse(&launch).unwrap();
                let report = Reference::new(case.module(), &launch, &own, &settings).unwrap().judge(&program);
                assert_eq!(report.verdict, Verdict::Agree, "{form}, {address}, {filter}: {}", report.message);
            }
        }
    }
}

fn settings() -> Settings {
    let mut settings = Settings::with_flags(["-mcpu=sm_75"]);
    settings.ptxas = false;
    settings
}
