// nvcc reads this before the user's file, for the edits that `mend.rs` makes.
void __warpsmith_host_only();
#define __warpsmith_for_clang(...)
#define __warpsmith_for_nvcc(...) __VA_ARGS__
