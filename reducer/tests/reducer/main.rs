//! The tests of the reducer. Most are the files under `tests/cases`.

mod clusters;
mod commands;
mod files;
mod growth;
mod unset;
mod variables;

use std::path::Path;

use warpsmith_reducer::{Candidate, Options};
use warpsmith_testkit::{Failed, Trial, file_tests};

type Checked<T = ()> = Result<T, Failed>;

fn candidate(text: &str) -> Checked<Candidate> {
    Ok(Candidate::new(warpsmith_ir::parse(text)?))
}

fn with_jobs(jobs: usize) -> Options {
    let mut options = Options::default();
    options.jobs = jobs;
    options
}

fn main() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let mut tests = vec![
        Trial::test("commands::of_two_crashes_the_first_is_kept", commands::of_two_crashes_the_first_is_kept),
        Trial::test(
            "commands::a_hanging_test_is_cut_off_with_its_children",
            commands::a_hanging_test_is_cut_off_with_its_children,
        ),
        Trial::test(
            "clusters::a_peer_must_outlive_its_readers_in_each_order",
            clusters::a_peer_must_outlive_its_readers_in_each_order,
        ),
        Trial::test("commands::an_unfit_input_is_refused", commands::an_unfit_input_is_refused),
        Trial::test(
            "growth::tests_grow_with_the_logarithm_of_the_size",
            growth::tests_grow_with_the_logarithm_of_the_size,
        ),
        Trial::test(
            "unset::the_result_is_wrong_on_zeros_and_faults_with_no_ir_beside_it",
            unset::the_result_is_wrong_on_zeros_and_faults_with_no_ir_beside_it,
        ),
        Trial::test(
            "variables::the_result_shows_in_its_launch_and_agrees_under_a_right_compiler",
            variables::the_result_shows_in_its_launch_and_agrees_under_a_right_compiler,
        ),
    ];
    tests.extend(file_tests(cases.join("text"), "ll", files::keeps_text));
    tests.extend(file_tests(cases.join("wrong"), "ll", files::keeps_wrong_result));
    tests.extend(file_tests(cases.join("ptx"), "ptx", files::keeps_text_of_ptx));
    warpsmith_testkit::run(tests)
}
