//! Outside programs as the predicate, and inputs that cannot be reduced.

use std::ffi::OsString;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;
use std::{fs, thread};

use warpsmith_launch::Launch;
use warpsmith_reducer::{Candidate, Command, Error, Predicate, reduce};

use crate::{Checked, candidate, with_jobs};

const TWO_FAULTS: &str =
    "define i32 @f(i32 %x) {\n  %a = udiv i32 %x, 3\n  %b = srem i32 %a, 5\n  %c = add i32 %b, 1\n  ret i32 %c\n}\n";

fn shell(script: &str) -> Vec<OsString> {
    ["sh", "-c", script, "sh"].map(OsString::from).into()
}

pub(crate) fn of_two_crashes_the_first_is_kept() -> Checked {
    for (first, second) in [("udiv", "srem"), ("srem", "udiv")] {
        let script = format!(
            r#"for op in {first} {second}; do grep -q $op "$1" && echo "LLVM ERROR: no $op" >&2 && exit 1; done; exit 0"#
        );
        let input = candidate(TWO_FAULTS)?;
        let command = Command::failing(shell(&script), &input, Duration::from_secs(60))?;
        let best = reduce(input, &command, &with_jobs(2))?.best;
        assert!(best.text().contains(first) && !best.text().contains(second), "{}", best.text());
    }
    Ok(())
}

pub(crate) fn a_hanging_test_is_cut_off_with_its_children() -> Checked {
    let folder = tempfile::tempdir()?;
    let mut words = shell(r#"sleep 600 & echo $! > "$1"; wait"#);
    words.push(folder.path().join("child").into());
    assert_eq!(Command::script(words, Duration::from_secs(2)).test(&candidate(TWO_FAULTS)?)?, None);
    let status = format!("/proc/{}/stat", fs::read_to_string(folder.path().join("child"))?.trim());
    let has_ended = |_| {
        thread::sleep(Duration::from_millis(50));
        !fs::read_to_string(&status).is_ok_and(|status| !status.contains(") Z "))
    };
    assert!((0..200).any(has_ended), "the child still runs");
    Ok(())
}

pub(crate) fn an_unfit_input_is_refused() -> Checked {
    let mut options = with_jobs(1);
    options.confirmations = 4;
    let runs = AtomicU32::new(0);
    let refusal = |predicate: &dyn Predicate| {
        candidate(TWO_FAULTS).ok().and_then(|input| reduce(input, predicate, &options).err())
    };
    assert!(matches!(refusal(&|_: &Candidate| false), Some(Error::DoesNotFail(_))));
    assert!(matches!(refusal(&|_: &Candidate| true), Some(Error::FailsOnAnything)));
    assert!(matches!(
        refusal(&|_: &Candidate| runs.fetch_add(1, Ordering::Relaxed) != 2),
        Some(Error::Flaky { failures: 3, runs: 4 })
    ));
    let undefined = warpsmith_ir::parse("define ptx_kernel void @k() {\n  store i8 0, ptr null\n  ret void\n}\n")?;
    let refused = reduce(Candidate::with_launch(undefined, Launch::default()), &|_: &Candidate| true, &options);
    assert!(matches!(refused, Err(Error::NotDefined(_))));
    Ok(())
}
