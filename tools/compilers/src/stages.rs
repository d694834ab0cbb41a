//! The passes of llc that work on IR. llc can stop or start between any two of them.

use std::collections::HashMap;

/// Each pass runs on it once, also those for loops.
pub(crate) const PROBE: &str =
    "define void @f(i1 %c) {\n  br label %l\nl:\n  br i1 %c, label %l, label %e\ne:\n  ret void\n}\n";

/// They run because a later pass needs them, and llc cannot stop at them.
const IMPLIED: [&str; 2] = ["loop-simplify", "lcssa"];

/// A place in llc's pipeline, up to instruction selection.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stage {
    /// As llc's flags name it.
    pub pass: String,
    /// How often that pass has run before.
    instance: usize,
    /// `before` or `after` that pass.
    side: &'static str,
}

impl Stage {
    /// Before each pass, and then after the last one, from what `-print-before-all` prints for the [`PROBE`]:
    /// `*** IR Dump Before Early CSE (early-cse) ***`. The lines for machine code start with `#`.
    pub(crate) fn all_in(log: &str) -> Vec<Self> {
        let titles = log.lines().filter_map(|line| line.strip_prefix("*** IR Dump Before ")?.strip_suffix(") ***"));
        let passes = titles.filter_map(|title| title.rsplit('(').next()).filter(|pass| !IMPLIED.contains(pass));
        // A name goes into a flag and into the name of a file.
        let passes = passes.filter(|pass| pass.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it)));
        let mut counts = HashMap::new();
        let mut stages = Vec::new();
        for pass in passes {
            let count = counts.entry(pass).or_default();
            stages.push(Self { pass: pass.to_owned(), instance: *count, side: "before" });
            *count += 1;
        }
        stages.extend(stages.last().cloned().map(|last| Self { side: "after", ..last }));
        stages
    }

    fn flag(&self, verb: &str) -> String {
        let instance = if self.instance == 0 { String::new() } else { format!(",{}", self.instance) };
        format!("-{verb}-{}={}{instance}", self.side, self.pass)
    }

    /// The flag with which llc takes IR that has come so far.
    pub fn start_flag(&self) -> String {
        self.flag("start")
    }

    /// The flag with which llc goes only so far.
    pub fn stop_flag(&self) -> String {
        self.flag("stop")
    }

    /// The IR in the `output` of an llc that has stopped, which is the first document of a YAML file.
    pub fn ir_in(output: &str) -> Option<String> {
        let lines = output.strip_prefix("--- |\n")?.lines().take_while(|line| *line != "...");
        Some(lines.flat_map(|line| [line.strip_prefix("  ").unwrap_or(line), "\n"]).collect())
    }
}
