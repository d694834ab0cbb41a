//! The one function that the programs would load the system's math library for, which takes a tenth of a short run.
//!
//! The progress bars estimate their rate with it. `build.rs` has the linker send their calls of `pow` here. Under its
//! own name it would also replace that of a library which is loaded later, such as libNVVM.
#![allow(unsafe_code, reason = "a foreign call: the linker finds it by its name")]

#[unsafe(no_mangle)]
extern "C" fn __wrap_pow(base: f64, exponent: f64) -> f64 {
    libm::pow(base, exponent)
}
