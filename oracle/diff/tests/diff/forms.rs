//! Each form of instruction in `tests/lowering/forms.txt`, as a kernel that applies it to boundary values.

use std::fmt::{self, Write};

use warpsmith_launch::{Arg, Buffer, ElementType, Launch};
use warpsmith_ptx::Target;
use warpsmith_ptx::isa::{Modifier, Opcode};

const VALUES: usize = 32;
/// For each warp, how far the second source's value lies from the first's in their lists.
const DISTANCES: [usize; 8] = [0, 1, 2, 3, 5, 9, 16, 23];
const THREADS: usize = VALUES * DISTANCES.len();
const MOST_SOURCES: usize = 4;

/// An instruction, and the types of its operands.
pub(crate) struct Form {
    pub(crate) opcode: String,
    operands: Vec<String>,
    /// Whether ptxas is known to lower it wrongly.
    pub(crate) departs: bool,
}

/// Each choice among the braces of `pattern`.
fn expand(pattern: &str) -> Vec<String> {
    let Some((before, rest)) = pattern.split_once('{') else { return vec![pattern.into()] };
    let (choices, after) = rest.split_once('}').expect("a closing brace");
    choices.split(',').flat_map(|choice| expand(&format!("{before}{choice}{after}"))).collect()
}

pub(crate) fn forms() -> impl Iterator<Item = Form> {
    let patterns =
        include_str!("../lowering/forms.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    patterns.flat_map(expand).map(|line| {
        let (opcode, operands) = line.trim_start_matches('!').split_once(' ').expect("operands");
        let words = Opcode::new(opcode).words().zip(Opcode::new(opcode).modifiers());
        let types: Vec<&str> = words.filter(|(_, it)| matches!(it, Modifier::Type(_))).map(|(word, _)| word).collect();
        let last = types[types.len() - 1];
        let wide = format!("b{}", 2 * bits(last));
        let operands = operands.split(' ').map(|it| it.replace('T', last).replace('U', types[0]).replace('W', &wide));
        Form { opcode: opcode.into(), operands: operands.collect(), departs: line.starts_with('!') }
    })
}

fn bits(ty: &str) -> u32 {
    match ty.strip_suffix("x2") {
        Some(element) => 2 * bits(element),
        None if ty == "pred" => 1,
        None if ty.starts_with('e') => 8,
        None => ty.trim_start_matches(char::is_alphabetic).parse().expect("a width"),
    }
}

/// Value number `index` of `ty`. Each stands beside its negation.
fn value(ty: &str, index: usize) -> u64 {
    let (magnitude, is_negative) = (index % VALUES / 2, index % 2 == 1);
    let width = bits(ty);
    let mask = u64::MAX >> (64 - width);
    let float = match ty {
        "f16" => ElementType::F16,
        "bf16" => ElementType::Bf16,
        "f32" => ElementType::F32,
        "f64" => ElementType::F64,
        _ if let Some(element) = ty.strip_suffix("x2") => {
            return value(element, 7 * index + 3) << (width / 2) | value(element, index);
        }
        _ => {
            let top = 1 << (width - 1);
            let small = [0, 1, 2, 7, 16, 31, 32, 63, 127, 255, 0x8000, 0x0100_0001, 0x1234_5678_9abc_def1];
            let number = [&small[..], &[top - 1, top, top >> (width / 2)]].concat()[magnitude];
            return (if is_negative { !number } else { number }) & mask;
        }
    };
    let of = |number: f64| float.float_bits(number).expect("a float");
    let infinity = of(f64::INFINITY);
    let least_normal = 1 << infinity.trailing_zeros();
    let numbers = [0.0, 0.5, 1.0, 2.5, 0.1, 255.5, 65519.0, 2147483648.0, 1.8446744073709552e19].map(of);
    let patterns = [1, least_normal - 1, least_normal, of(1.0) + 1, infinity - 1, infinity, infinity + 5];
    [&numbers[..], &patterns].concat()[magnitude] | u64::from(is_negative) << (width - 1)
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.opcode, self.operands.join(" "))
    }
}

impl Form {
    /// Each operand that is no literal, with its place.
    fn registers(&self) -> impl Iterator<Item = (usize, &str)> {
        let typed = self.operands.iter().enumerate().filter(|(_, it)| it.starts_with(char::is_alphabetic));
        typed.map(|(place, it)| (place, it.split(['%', '.']).next().unwrap_or(it)))
    }

    pub(crate) fn exists_on(&self, sm: u16) -> bool {
        let has_three_floats = self.opcode.starts_with('m') && self.opcode.ends_with("f32") && self.operands.len() == 4;
        Opcode::new(&self.opcode).needs(&[], Target::portable(sm)).runs_on(Target::portable(sm))
            && (sm >= 100 || !has_three_floats)
    }

    /// Each thread stores the result, and the carry that is left after it.
    pub(crate) fn kernel(&self, name: &str) -> String {
        let mut body = String::new();
        let mut operands = self.operands.clone();
        let mut store = String::new();
        for (place, ty) in self.registers() {
            let (register, offset) = (format!("x{place}"), 8 * place.saturating_sub(1));
            let _ = match (bits(ty), place) {
                (1, 0) => {
                    write!(store, "selp.u32 t, 1, 2, x0; st.global.u32 [out], t;").and(write!(body, ".reg .pred x0;"))
                }
                (1, _) => {
                    write!(body, ".reg .pred {register}; ld.global.u32 t, [in+{offset}]; setp.ne.u32 {register}, t, 0;")
                }
                (width, 0) => {
                    write!(store, "st.global.b{width} [out], x0;").and(write!(body, ".reg .b{} x0;", width.max(16)))
                }
                (width, _) => {
                    write!(body, ".reg .b{0} {register}; ld.global.b{0} {register}, [in+{offset}];", width.max(16))
                }
            };
            let selector = operands[place].find('.').map_or("", |dot| &self.operands[place][dot..]);
            operands[place] = register + selector;
        }
        let (carry_in, carry_out) = match self.opcode.contains("c.") {
            true => (
                "shr.u32 t, lane, 5; and.b32 t, t, 1; add.cc.u32 t, t, -1;",
                "addc.u32 t, 0, 0; st.global.u32 [out+8], t;",
            ),
            false => ("", ""),
        };
        format!(
            ".entry {name}(.param .u64 sources, .param .u64 results) {{
               .reg .b64 in, out; .reg .b32 lane, t;
               mov.u32 lane, %tid.x;
               ld.param.u64 in, [sources]; mad.wide.u32 in, lane, {}, in;
               ld.param.u64 out, [results]; mad.wide.u32 out, lane, 16, out;
               {body} {carry_in}
               {} {};
               {carry_out} {store}
             }}\n",
            8 * MOST_SOURCES,
            self.opcode,
            operands.join(", ")
        )
    }

    pub(crate) fn sources_of(&self, thread: usize) -> Vec<u64> {
        let (lane, warp) = (thread % VALUES, thread / VALUES);
        let indices = [lane, lane + DISTANCES[warp], 5 * lane + 3 * warp, 11 * lane + warp];
        let source = |(place, ty): (usize, &str)| {
            let value = value(ty, indices[place - 1]);
            self.operands[place].split_once('%').map_or(value, |(_, it)| value % it.parse::<u64>().expect("a modulus"))
        };
        self.registers().skip(1).map(source).collect()
    }

    pub(crate) fn launch(&self, name: &str) -> Launch {
        let padded = |thread| self.sources_of(thread).into_iter().chain([0; MOST_SOURCES]).take(MOST_SOURCES);
        let sources = (0..THREADS).flat_map(padded);
        let mut launch = Launch::default();
        launch.kernel = Some(name.into());
        launch.block = [THREADS as u32, 1, 1];
        launch.args.push(Arg::Buffer(Buffer::from_bits(ElementType::U64, sources)));
        launch.args.push(Arg::Buffer(Buffer::zeros(ElementType::U64, 2 * THREADS as u64)));
        launch
    }
}
