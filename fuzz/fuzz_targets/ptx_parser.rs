#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Err(fault) = warpsmith_campaign::targets::ptx_parser(text) {
        panic!("{fault}");
    }
});
