//! What a reduction writes: a live line, the best case so far on disk, and the result.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use warpsmith_launch::Launch;
use warpsmith_process::Job;
use warpsmith_reducer::{Options, Predicate, Reduced, Reducible};

use super::Arguments;
use crate::{output, overwrite};

/// How long a test may go on after `--time`.
const GRACE: Duration = Duration::from_secs(1);
/// A larger case is written to its file, but not shown.
const MAX_SHOWN_LINES: usize = 100;

pub(super) struct Reduction<'a> {
    pub arguments: &'a Arguments,
    output: PathBuf,
    launch_output: PathBuf,
    /// What was read for the case, and what the test names.
    inputs: Vec<PathBuf>,
    /// The `.npy` files that the last save wrote.
    data: RefCell<Vec<PathBuf>>,
    started: Instant,
}

impl<'a> Reduction<'a> {
    /// Makes sure that the result replaces none of `inputs`, nor any file that the test names.
    pub(super) fn new<C: Reducible>(arguments: &'a Arguments, mut inputs: Vec<PathBuf>) -> anyhow::Result<Self> {
        let output = arguments.output.clone().unwrap_or_else(|| format!("reduced.{}", C::EXTENSION).into());
        inputs.extend(arguments.test.clone());
        inputs.extend(arguments.test_arguments.iter().chain(&arguments.command).map(PathBuf::from));
        inputs.extend(arguments.compilers.iter().flat_map(|name| name.split_whitespace()).map(PathBuf::from));
        overwrite::refuse([&output], &inputs)?;
        let launch_output = output.with_extension("toml");
        Ok(Reduction { arguments, output, launch_output, inputs, data: RefCell::default(), started: Instant::now() })
    }

    pub(super) fn output_as_argument(&self) -> String {
        output::as_argument(&self.output)
    }

    pub(super) fn launch_as_argument(&self) -> String {
        output::as_argument(&self.launch_output)
    }

    /// Writes the `ir` from before `pass` beside the result, and gives its name as an argument. It replaces no input.
    pub(super) fn save_before(&self, pass: &str, ir: &str) -> anyhow::Result<Option<String>> {
        let path = self.output.with_extension(format!("before-{pass}.ll"));
        if let Err(error) = overwrite::refuse([&path], &self.inputs) {
            output::note(format_args!("the fault comes with the pass {pass}, but {error}"));
            return Ok(None);
        }
        output::write(&path, ir)?;
        Ok(Some(output::as_argument(&path)))
    }

    /// Whether a launch file stands where that of the result goes. Other TOML, such as a `Cargo.toml`, is none.
    fn has_old_launch(&self) -> bool {
        let path = &self.launch_output;
        let options = self.arguments.case.run.settings(0).run;
        path.is_file() && fs::read_to_string(path).is_ok_and(|text| Launch::parse_file(&text, path, &options).is_ok())
    }

    fn check_launch_output(&self) -> anyhow::Result<()> {
        ensure!(self.launch_output != self.output, "the output cannot end in .toml, since the launch does");
        overwrite::refuse([&self.launch_output], &self.inputs)?;
        ensure!(
            !self.launch_output.is_file() || self.has_old_launch(),
            "{} is no launch file, and would be overwritten by one; choose another output",
            self.launch_output.display()
        );
        Ok(())
    }

    /// Whether the launch of an earlier result stands there, which `run` and `diff` would take for that of this one.
    fn has_stale_launch(&self) -> bool {
        self.check_launch_output().is_ok() && self.has_old_launch()
    }

    /// Reduces, with a live line, and with the best case so far always on disk.
    pub(super) fn run<C: Reducible>(
        &self,
        input: C,
        predicate: &dyn Predicate<C>,
        options: &Options,
    ) -> anyhow::Result<Reduced<C>> {
        if input.launch().is_some() {
            self.check_launch_output()?;
        }
        if let Some(limit) = options.time_limit {
            thread::Builder::new().spawn(move || {
                thread::sleep(limit.saturating_add(GRACE));
                Job::end_all();
            })?;
        }
        let line =
            ProgressBar::new_spinner().with_style(ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}")?);
        line.enable_steady_tick(Duration::from_millis(200));
        let first = input.instructions();
        let mut saved = Ok(());
        let reduced = input.reduce_with_progress(predicate, options, &mut |progress| {
            let left = progress.best.instructions();
            line.set_message(format!("{left} of {first} instructions, {} tests: {}", progress.tests, progress.pass));
            if progress.is_new {
                saved = line.suspend(|| self.save(progress.best));
            }
            saved.is_ok()
        });
        line.finish_and_clear();
        saved?;
        reduced.with_context(|| format!("cannot reduce {}", self.arguments.file.display()))
    }

    /// The `.npy` files of the last save that this one does not need are removed.
    pub(super) fn save(&self, best: &impl Reducible) -> anyhow::Result<()> {
        let data = &mut *self.data.borrow_mut();
        let case = (self.output.as_path(), best.text());
        match best.launch() {
            Some(launch) => {
                let earlier = std::mem::replace(data, output::write_case(case, (&self.launch_output, launch))?);
                let remove =
                    |path| fs::remove_file(path).with_context(|| format!("cannot remove {}", Path::display(path)));
                earlier.iter().filter(|path| !data.contains(path)).map(PathBuf::as_path).try_for_each(remove)
            }
            None if self.has_stale_launch() => {
                output::write_without_launch(case, &self.launch_output)?;
                output::note(format_args!("removed {}, the launch of an earlier case", self.launch_output.display()));
                Ok(())
            }
            None => output::write(&self.output, best.text()),
        }
    }

    /// `command` shows the failure of the result.
    pub(super) fn show(&self, reduced: &Reduced<impl Reducible>, command: &str) -> anyhow::Result<()> {
        let best = &reduced.best;
        let path = self.output.display();
        if self.arguments.json {
            return output::print_json(&serde_json::json!({
                "path": path.to_string(),
                "launch": best.launch().map(|_| self.launch_output.display().to_string()),
                "instructions": best.instructions(),
                "tests": reduced.tests,
                "minimal": reduced.is_minimal,
                "command": command,
            }));
        }
        let end = if reduced.is_minimal { "" } else { "; the time ran out, so it may shrink further" };
        output::note(format_args!(
            "wrote {path}: {} instructions, after {} tests in {:.1?}{end}\n",
            best.instructions(),
            reduced.tests,
            self.started.elapsed()
        ));
        let launch = best.launch().map(|launch| output::saved_launch(&self.launch_output, launch).text);
        let launch = launch.map(|text| format!("# {}\n{text}\n", self.launch_output.display()));
        let case = format!("{}\n{}", best.text(), launch.unwrap_or_default());
        output::print(format_args!("{}$ {command}\n", if case.lines().count() <= MAX_SHOWN_LINES { &case } else { "" }))
    }
}
