//! The checker of what is done to addresses: stores through random indices that are near each other, unless a part of
//! them wraps. A model works out each index, and a last constant step leads from there to the store's own byte.

use std::fmt::Write;

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;
use warpsmith_launch::Launch;
use warpsmith_testkit::{Failed, Trial};

use crate::support::{compile, run, showing};

const PROGRAMS: u64 = 120;
const STORES: i64 = 10;
const EDGES: [i32; 8] = [0, 1, -1, 6, i32::MAX, i32::MAX - 1, i32::MIN, 1 << 30];

/// A name or a constant of the IR, and its value.
type Known<T> = (String, T);

struct Kernel {
    rng: Pcg32,
    text: String,
    count: usize,
}

impl Kernel {
    fn define(&mut self, instruction: String) -> String {
        self.count += 1;
        _ = writeln!(self.text, "  %v{} = {instruction}", self.count);
        format!("%v{}", self.count)
    }

    /// Most of the flags that hold. A decoy has them all, so it may be poison.
    fn flags(&mut self, is_decoy: bool, flags: &[(&'static str, bool)]) -> String {
        flags.iter().filter(|&&(_, holds)| is_decoy || holds && self.rng.random_bool(0.9)).map(|flag| flag.0).collect()
    }

    fn binary(&mut self, op: &str, (left, a): Known<i32>, (right, b): &Known<i32>, is_decoy: bool) -> Known<i32> {
        let exact = |a: i128, b: i128| match op {
            "add" => a + b,
            "sub" => a - b,
            "mul" => a * b,
            _ => a << b,
        };
        let (signed, unsigned) =
            (exact(a.into(), (*b).into()), exact(a.cast_unsigned().into(), b.cast_unsigned().into()));
        let flags = [("nuw ", u32::try_from(unsigned).is_ok()), ("nsw ", i32::try_from(signed).is_ok())];
        let flags = self.flags(is_decoy, &flags);
        (self.define(format!("{op} {flags}i32 {left}, {right}")), signed as i32)
    }

    /// A pointer, and how far it is from `%p`.
    fn address(
        &mut self,
        first: &Known<i32>,
        steps: &[(&str, Known<i32>)],
        shape: Shape,
        is_decoy: bool,
    ) -> Known<i64> {
        let (narrow, value) =
            steps.iter().fold(first.clone(), |sum, (op, right)| self.binary(op, sum, right, is_decoy));
        let (cast, wide) = match shape.is_signed {
            true => ("sext ".to_owned(), i64::from(value)),
            false => (format!("zext {}", self.flags(is_decoy, &[("nneg ", value >= 0)])), value.cast_unsigned().into()),
        };
        let index = self.define(format!("{cast}i32 {narrow} to i64"));
        let rows = self.define(format!("mul i64 %row, {}", shape.rows));
        let index = self.define(format!("add i64 {index}, {rows}"));
        (self.define(format!("getelementptr i32, ptr %p, i64 {index}")), 4 * (wide + shape.rows * ROW))
    }
}

/// How an index of 32 bits is widened, and how many times `%row` is added to it.
#[derive(Clone, Copy)]
struct Shape {
    is_signed: bool,
    rows: i64,
}

const ROW: i64 = 1 << 33;

fn check(seed: u64) -> Result<(), Failed> {
    let mut rng = Pcg32::seed_from_u64(seed);
    let [x, y, z] = ["%x", "%y", "%z"].map(|name| (name.to_owned(), *EDGES.choose(&mut rng).unwrap_or(&0)));
    let constant = |number: i32| (number.to_string(), number);
    let scaling = *[("mul", 1), ("mul", 3), ("mul", -2), ("shl", 1)].choose(&mut rng).unwrap_or(&("mul", 1));
    let mut kernel = Kernel { rng: Pcg32::from_rng(&mut rng), text: String::new(), count: 0 };
    for store in 0..STORES {
        let mut steps = vec![("add", y.clone()), ("sub", z.clone()), ("add", constant(rng.random_range(-2..=2)))];
        steps.shuffle(&mut rng);
        steps.push((scaling.0, constant(scaling.1)));
        let shape = Shape { is_signed: rng.random_bool(0.6), rows: rng.random_range(-1..=1) };
        if rng.random_bool(0.3) {
            kernel.address(&x, &steps, shape, true);
        }
        let (pointer, offset) = kernel.address(&x, &steps, shape, false);
        let own = kernel.define(format!("getelementptr i8, ptr {pointer}, i64 {}", store - offset));
        _ = writeln!(kernel.text, "  store i8 {}, ptr {own}", store + 1);
    }
    let ir = format!(
        "define ptx_kernel void @k(ptr %p, i32 %x, i32 %y, i32 %z, i64 %row) {{\n{}  ret void\n}}\n",
        kernel.text
    );
    let words: String = [x, y, z].map(|(_, value)| format!(r#"{{ type = "i32", value = {value} }}, "#)).concat();
    let bytes = format!(r#"{{ type = "u8", zeros = {STORES}, expect = {:?} }}"#, Vec::from_iter(1..=STORES));
    let launch = format!(r#"arg = [{bytes}, {words}{{ type = "i64", value = {ROW} }}]"#);
    let ptx = showing(&ir, compile(&ir, &["-O2"]))?;
    showing(&format!("seed {seed}\n{launch}\n{ir}\n{ptx}"), run(&ptx, &Launch::parse(&launch)?)).map(drop)
}

pub(crate) fn tests() -> Vec<Trial> {
    vec![Trial::test("addresses", || (0..PROGRAMS).try_for_each(check))]
}
