#![no_main]

libfuzzer_sys::fuzz_target!(|case: warpsmith_smith::Case| {
    if let Err(fault) = warpsmith_campaign::targets::print_and_parse(&case) {
        panic!("{fault}");
    }
});
