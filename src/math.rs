//! The two functions that the programs would load the system's math library for, which takes a tenth of a short run.
//!
//! Only other crates call them, for estimates: of a progress bar's rate, and of a large number's digits. `build.rs` has
//! the linker send those calls here. Under their own names they would also replace the functions of a library that is
//! loaded later, such as libNVVM.
#![allow(unsafe_code, reason = "a foreign call: the linker finds them by their names")]

#[unsafe(no_mangle)]
extern "C" fn __wrap_pow(base: f64, exponent: f64) -> f64 {
    libm::pow(base, exponent)
}

#[unsafe(no_mangle)]
extern "C" fn __wrap_log2(number: f64) -> f64 {
    libm::log2(number)
}
