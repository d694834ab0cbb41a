//! The back end's tests. Most are files under `tests/cases`; `cases.rs` says how to write one.

mod cases;
mod interop;
mod large;
mod options;
mod phis;
mod support;

fn main() {
    let suites = [cases::tests, interop::tests, large::tests, options::tests, phis::tests];
    warpsmith_testkit::run(suites.into_iter().flat_map(|suite| suite()).collect())
}
