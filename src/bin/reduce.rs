//! The `reduce` program, which is `warpsmith reduce` under its own name.

#[global_allocator]
static ALLOCATOR: warpsmith::Allocator = warpsmith::Allocator;

fn main() -> std::process::ExitCode {
    warpsmith::reduce_main()
}
