//! The back end's tests. Most are files under `tests/cases`; `cases.rs` says how to write one.

mod addresses;
mod atomics;
mod cases;
mod debug;
mod interop;
mod intrinsics;
mod large;
mod libdevice;
mod options;
mod phis;
mod signatures;
mod support;
mod walk;

fn main() {
    let suites = [
        addresses::tests,
        atomics::tests,
        cases::tests,
        debug::tests,
        intrinsics::tests,
        libdevice::tests,
        interop::tests,
        large::tests,
        options::tests,
        phis::tests,
        signatures::tests,
        walk::tests,
    ];
    warpsmith_testkit::run(suites.into_iter().flat_map(|suite| suite()).collect())
}
