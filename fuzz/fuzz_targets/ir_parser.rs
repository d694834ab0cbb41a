#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Err(fault) = warpsmith_campaign::targets::ir_parser(text) {
        panic!("{fault}");
    }
});
