//! The number of tests against the size of the input. With `--nocapture` it prints the counts, and `LARGEST=100000`
//! adds a size that takes a minute in a debug build.

use std::fmt::Write;

use warpsmith_reducer::{Candidate, reduce};

use crate::{Checked, candidate, with_jobs};

/// One chain of values through a row of diamonds. The failure needs a `udiv` a third of the way down, and an `srem` two
/// thirds down, in one function, so that no single instruction shows it.
fn module(instructions: usize) -> Checked<String> {
    let steps = instructions / 10;
    let mut text = "define i32 @f(i32 %v0, ptr %p) {\n  br label %head0\n".to_owned();
    for step in 0..steps {
        let op = [(steps / 3, "udiv"), (2 * steps / 3, "srem")]
            .into_iter()
            .find(|entry| entry.0 == step)
            .map_or("xor", |entry| entry.1);
        let next = step + 1;
        write!(
            text,
            "head{step}:\n  %a{step} = add i32 %v{step}, {step}\n  %c{step} = icmp ult i32 %a{step}, 9\n  br i1 %c{step}, label %side{step}, label %join{step}\n\
             side{step}:\n  %b{step} = mul i32 %a{step}, 3\n  %d{step} = {op} i32 %b{step}, 7\n  store i32 %d{step}, ptr %p\n  br label %join{step}\n\
             join{step}:\n  %e{step} = phi i32 [ %a{step}, %head{step} ], [ %d{step}, %side{step} ]\n  %v{next} = shl i32 %e{step}, 1\n  br label %head{next}\n"
        )?;
    }
    Ok(text + &format!("head{steps}:\n  ret i32 %v{steps}\n}}\n"))
}

pub(crate) fn tests_grow_with_the_logarithm_of_the_size() -> Checked {
    let largest = std::env::var("LARGEST").map_or(Ok(10_000), |size| size.parse())?;
    let fails = |candidate: &Candidate| {
        candidate.text().split("define").any(|function| function.contains("udiv") && function.contains("srem"))
    };
    for size in [100, 1_000, 10_000, 100_000].into_iter().filter(|&size: &usize| size <= largest) {
        let reduced = reduce(candidate(&module(size)?)?, &fails, &with_jobs(1))?;
        println!("{size} instructions: {} tests", reduced.tests);
        assert_eq!(reduced.best.instructions(), 3);
        assert!(reduced.tests <= 15 * u64::from(size.ilog2()), "{} tests for {size} instructions", reduced.tests);
    }
    Ok(())
}
