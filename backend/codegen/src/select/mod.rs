//! Selection: one function of legal IR becomes PTX instructions. It reads the module and changes nothing in it.
//!
//! # Legal IR
//!
//! **Register types** are `i1`, `i16`, `i32`, `i64`, `half`, `bfloat`, `float`, `double`, pointers, and the *pairs*
//! `<2 x half>`, `<2 x bfloat>` and `<2 x i16>`. On every target, each can be an operand of `phi`, `select` (with a
//! scalar condition), `freeze` and `bitcast`, and all but `i1` of `load` and `store`. A pair is also built by
//! `insertelement` and read by `extractelement`, at a constant index. Registers have no type, so `bitcast` is free.
//!
//! **Narrow integers** are the other widths below 64, `i8` among them. One sits in the next wider register, whose
//! other bits are unspecified. It is only made by `trunc`, only read by `zext` and `sext`, and otherwise only crosses a
//! boundary. An `i8` also crosses `load` and `store`.
//!
//! **Glue** is any other vector, any struct or array, and any integer or float of more than 64 bits. It is a list of
//! *leaves*, each of a register type or a narrow integer; a wide number has one `i64` for every 64 bits, lowest first.
//! It is only made and read by `insertvalue`, `extractvalue`, and `insertelement` and `extractelement` at a constant
//! index, by `bitcast` between a wide number and `<N x i64>` or another wide number, and by `trunc` and `zext` between
//! wide integers with as many leaves. Otherwise it only crosses a boundary, where it may also be a constant. It crosses
//! `load` and `store` as a vector of 2 or 4 elements of 8 to 64 bits, aligned to its size of at most 16 bytes.
//!
//! **Boundaries** are parameters, arguments, results, and the operands and results of inline assembly and of NVVM's
//! intrinsics. They keep the types that they were written with, so one function lays out all parameters.
//!
//! **Constants** as operands are numbers, `undef`, `poison`, zero, the address of a global, and vectors and aggregates
//! of those. No constant expression is left, except as a callee.
//!
//! | Operation | On |
//! | --- | --- |
//! | `and`, `or`, `xor` | `i1`, `i16`, `i32`, `i64`, `<2 x i16>` |
//! | other integer arithmetic, shifts | `i16`, `i32`, `i64`. A shift by the width or more is as in PTX, so it clamps |
//! | `icmp` | those, and pointers |
//! | `fadd`, `fsub`, `fmul`, `fneg`, `fcmp` | `float`, `double`; `half` from sm_53; `bfloat` from sm_90. All but `fcmp` on their pairs too |
//! | `fdiv` | `float`, `double` |
//! | `trunc`, `zext`, `sext` | any two integers of at most 64 bits, `i1` included |
//! | `fpext`, `fptrunc` | any two of `half`, `float`, `double`; `bfloat` to and from `float` from sm_80 |
//! | `fptosi`, `fptoui`, `sitofp`, `uitofp` | `i16`, `i32`, `i64` with `half`, `float`, `double` |
//! | `ptrtoint`, `inttoptr` | a pointer and the integer of its width |
//! | `addrspacecast` | any two spaces |
//! | `getelementptr` | `i8` and one index of the pointer's width |
//! | `alloca` | any type. A count that is not constant has the width of a generic pointer |
//! | `load`, `store` | aligned to their size. A `load` from global memory with `!invariant.load` is `ld.global.nc` |
//! | `br`, `switch`, `ret`, `unreachable` | `switch` on `i16`, `i32`, `i64`. Blocks that cannot be reached are skipped |
//! | `smin`, `smax`, `umin`, `umax`, `abs` | `i16`, `i32`, `i64` |
//! | `ctpop`, `ctlz`, `cttz`, `bitreverse` | `i32`, `i64` |
//! | `fshl`, `fshr` | `i32` from sm_32 |
//! | `fma`, `fmuladd`, `fabs` | as `fadd`; `fma` and `fabs` on `bfloat` and its pair from sm_80 |
//! | `minnum`, `maxnum` | `float`, `double`; `half`, `bfloat` and their pairs from sm_80 |
//! | `minimum`, `maximum` | as `minnum` but for `double`, all from sm_80 |
//! | `sqrt`, `copysign` | `float`, `double` |
//! | `floor`, `ceil`, `trunc`, `roundeven` | `half`, `float`, `double` |
//! | `sin`, `cos`, `tanh`, `exp2`, `log2` | `float`, as the approximate instruction |
//! | `trap`, `debugtrap`, `stacksave`, `stackrestore`, `readcyclecounter`, `readsteadycounter` | |
//!
//! `fneg`, `fabs` and `copysign` become PTX's instructions, which need not keep the bits of a NaN. Debug records and
//! instructions whose results are not used cost nothing. Any other instruction or `llvm.*` call gets an error that
//! names it.
//!
//! Selection folds `mul` of two extensions (`mul.wide`), `add` of a `mul` (`mad`), `fadd` and `fsub` of an `fmul` where
//! flags allow (`fma`), constant offsets and symbols into addresses, extensions into loads and truncations into stores,
//! and `addrspacecast` of a stack slot or a variable to the space where it lives.
