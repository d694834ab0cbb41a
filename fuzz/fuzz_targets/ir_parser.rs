#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Err(fault) = warpsmith_campaign::targets::ir_parser(text) {
        panic!("{fault}");
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    warpsmith_campaign::targets::mutate::text(data, size, max_size, seed, libfuzzer_sys::fuzzer_mutate)
});
