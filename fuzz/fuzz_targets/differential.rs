#![no_main]

libfuzzer_sys::fuzz_target!(init: warpsmith_campaign::targets::schedule_evenly(), |case: warpsmith_smith::Case| {
    if let Err(fault) = warpsmith_campaign::targets::differential(&case) {
        panic!("{fault}");
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    warpsmith_campaign::targets::mutate::kernel(data, size, max_size, seed, libfuzzer_sys::fuzzer_mutate)
});

/// What `build.rs` puts in the place of libFuzzer's hooks for comparisons. No other symbol has this name.
#[unsafe(no_mangle)]
extern "C" fn ignore_comparison() {}
