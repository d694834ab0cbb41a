//! Each `.ptx` file under `kernels` runs with the launch file beside it, under several schedules.
//!
//! Each of its kernels must leave what the launch expects, print what a comment `// prints: TEXT` says, and finish,
//! unless a comment `// KERNEL ends: TEXT` says how else it ends. An undefined result counts as an end.
//!
//! A line that ends in `// without this: TEXT` is also taken out, and then some schedule must end as the text says.
//! One that ends in `// not needed: REASON` is taken out too, and then each must finish. In a kernel that has such a
//! line, each wait, fence and barrier must have one mark or the other.

use std::fs;
use std::path::Path;
use std::process::Command;

use warpsmith_emu::Program;
use warpsmith_launch::{Launch, RunOptions, ThreadId};
use warpsmith_testkit::{Failed, Trial, file_tests, files_under, tool};

use crate::harness::{TESTS, noise};

const NOT_NEEDED: &str = "// not needed: ";

pub(crate) fn tests() -> Vec<Trial> {
    let mut tests = file_tests(Path::new(TESTS).join("kernels"), "ptx", runs_as_stated);
    tests.extend(crate::trials![ptxas_takes_every_kernel, damaged_kernels_never_panic]);
    tests
}

fn launch_of(path: &Path) -> Launch {
    Launch::parse(&fs::read_to_string(path.with_extension("toml")).expect("a launch file")).expect("a valid launch")
}

fn runs_as_stated(path: &Path) -> Result<(), Failed> {
    let (text, mut launch) = (fs::read_to_string(path)?, launch_of(path));
    let program = Program::parse(&text)?;
    let comment = |key: &str| text.lines().find_map(|line| line.strip_prefix("// ")?.strip_prefix(key));
    for (kernel, seed) in program.kernels().flat_map(|kernel| (0..4).map(move |seed| (kernel, seed))) {
        launch.kernel = Some(kernel.to_owned());
        let mut options = RunOptions::default();
        (options.seed, options.limits.steps, options.trace) = (seed, 100_000, (seed == 3).then(ThreadId::default));
        let outcome = program.run(&launch, &options)?;
        let end = comment(&format!("{kernel} ends: ")).unwrap_or("finished");
        let taint = outcome.taint_beyond_padding().filter(|_| outcome.finished());
        let got = taint.map_or_else(|| outcome.end.to_string(), |fault| fault.to_string());
        assert!(got.contains(end), "{kernel}, seed {seed}: {got}");
        assert_eq!(String::from_utf8_lossy(&outcome.printed), comment("prints: ").unwrap_or(""));
        if let Some(unmet) = launch.check(&outcome).first().filter(|_| end == "finished") {
            return Err(format!("{kernel}, seed {seed}: {unmet}").into());
        }
    }
    each_marked_line_is_needed(&text, &launch)
}

fn each_marked_line_is_needed(text: &str, launch: &Launch) -> Result<(), Failed> {
    let lines: Vec<&str> = text.lines().collect();
    for (index, line) in lines.iter().enumerate() {
        let end = line.split_once("// without this: ").map(|(_, end)| end);
        if end.is_none() && !line.contains(NOT_NEEDED) {
            let code = line.split("//").next().unwrap_or_default();
            let synchronises = ["wait", "fence", "bar.", "barrier.", "commit"].iter().any(|word| code.contains(word));
            assert!(!(synchronises && text.contains(NOT_NEEDED)), "line {} has no mark", index + 1);
            continue;
        }
        let program = Program::parse(&[&lines[..index], &[""], &lines[index + 1..]].concat().join("\n"))?;
        let run = |seed| {
            let mut options = RunOptions::default();
            options.seed = seed;
            program.run(launch, &options).map(|outcome| outcome.end.to_string())
        };
        let ends = (0..4).map(run).collect::<Result<Vec<_>, _>>()?;
        let is_as_stated = match end {
            Some(end) => ends.iter().any(|got| got.contains(end)),
            None => ends.iter().all(|got| got == "finished"),
        };
        assert!(is_as_stated, "without line {}: {ends:#?}", index + 1);
    }
    Ok(())
}

/// But for those with 32-bit addresses, which it no longer reads.
fn ptxas_takes_every_kernel() {
    let Some(ptxas) = tool("ptxas") else { return };
    let object = Path::new(env!("CARGO_TARGET_TMPDIR")).join("kernel.cubin");
    for path in files_under(Path::new(TESTS), "ptx") {
        let text = fs::read_to_string(&path).expect("the file can be read");
        if text.contains(".address_size 64") {
            let specific = text.lines().find_map(|line| line.strip_prefix(".target ").filter(|it| it.ends_with('a')));
            let arch = format!("-arch={}", specific.unwrap_or("sm_90"));
            let mut command = Command::new(&ptxas);
            let output = command.args(["-c", "-O0", &arch, "-o"]).args([&object, &path]).output().expect("ptxas runs");
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        }
    }
}

/// Puts a few of each file's own words in the place of others.
fn damaged_kernels_never_panic() {
    let (mut random, mut ran) = (noise(1), 0);
    let mut options = RunOptions::default();
    (options.limits.steps, options.limits.memory) = (2000, 1 << 22);
    for path in files_under(Path::new(TESTS), "ptx") {
        let (text, mut launch) = (fs::read_to_string(&path).expect("the file can be read"), launch_of(&path));
        let words: Vec<&str> = text.split_inclusive(|c: char| !c.is_alphanumeric() && !"%_".contains(c)).collect();
        for _ in 0..150 {
            let mut damaged = words.clone();
            for _ in 0..2 {
                let place = random() as usize % words.len();
                let alike: Vec<_> =
                    words.iter().filter(|word| word.chars().last() == words[place].chars().last()).collect();
                damaged[place] = alike[random() as usize % alike.len()];
            }
            let Ok(program) = Program::parse(&damaged.concat()) else { continue };
            launch.kernel = program.kernels().next().map(str::to_owned);
            ran += usize::from(program.run(&launch, &options).is_ok());
        }
    }
    assert!(ran > 500, "only {ran} damaged kernels ran");
}
