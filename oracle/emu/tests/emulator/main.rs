//! The emulator's tests. Most are files: see `kernels` and `values`.

mod floats;
mod harness;
mod inline;
mod kernels;
mod paths;
mod products;
mod tracing;
mod values;

/// A trial for each of these functions, which panic to fail.
#[macro_export]
macro_rules! trials {
    ($($test:ident),* $(,)?) => {
        [$(warpsmith_testkit::Trial::test(concat!(module_path!(), "::", stringify!($test)), || {
            $test();
            Ok(())
        })),*]
    };
}

fn main() {
    let all = [
        kernels::tests(),
        values::tests(),
        floats::tests(),
        paths::tests(),
        inline::tests(),
        products::tests(),
        tracing::tests(),
    ];
    warpsmith_testkit::run(all.into_iter().flatten().collect())
}
