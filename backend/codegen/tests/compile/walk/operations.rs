//! The operations of each kind of type, as IR that computes `%r` from `%a`, `%b` and `%c`.
//!
//! A semicolon parts instructions, and names that start with `%_` belong to one operation.

use super::Ty;

pub(super) struct Operation {
    pub code: String,
    pub result: Ty,
}

struct List {
    ty: Ty,
    operations: Vec<Operation>,
}

const FLOATS: [&str; 5] = ["half", "bfloat", "float", "double", "fp128"];

fn mangled(ty: Ty) -> String {
    let names =
        [("half", "f16"), ("bfloat", "bf16"), ("float", "f32"), ("double", "f64"), ("fp128", "f128"), ("ptr", "p0")];
    let element = names.iter().find(|(name, _)| *name == ty.element).map_or(ty.element, |&(_, short)| short);
    ty.lanes.map_or(element.to_owned(), |lanes| format!("v{lanes}{element}"))
}

/// A constant with `value` in every lane.
fn constant(ty: Ty, value: impl std::fmt::Display) -> String {
    if ty.lanes.is_some() { format!("splat ({} {value})", ty.element) } else { value.to_string() }
}

impl List {
    fn add(&mut self, result: Ty, code: String) {
        self.operations.push(Operation { code, result });
    }

    /// The text of a call whose arguments all have the type of the list, followed by `more`.
    fn call(&self, result: impl std::fmt::Display, name: &str, arguments: &[&str], more: &str) -> String {
        let arguments: Vec<String> = arguments.iter().map(|argument| format!("{} {argument}", self.ty)).collect();
        format!("call {result} @llvm.{name}.{}({}{more})", mangled(self.ty), arguments.join(", "))
    }

    /// Adds each of `names`, which gives a value of the type of the list.
    fn intrinsics(&mut self, before: &str, names: &str, arguments: &[&str], more: &str) {
        for name in names.split(' ') {
            self.add(self.ty, format!("{before}%r = {}", self.call(self.ty, name, arguments, more)));
        }
    }

    fn instructions(&mut self, result: Ty, before: &str, names: &str, operands: &str) {
        for name in names.split(' ') {
            self.add(result, format!("{before}%r = {} {} {operands}", name.replace('_', " "), self.ty));
        }
    }

    /// Adds both members of what each of `names` gives.
    fn pairs(&mut self, names: &str, second: Ty, arguments: &[&str]) {
        let pair = format!("{{{}, {second}}}", self.ty);
        for name in names.split(' ') {
            let call = self.call(&pair, name, arguments, "");
            self.add(self.ty, format!("%_pair = {call}; %r = extractvalue {pair} %_pair, 0"));
            self.add(second, format!("%_pair = {call}; %r = extractvalue {pair} %_pair, 1"));
        }
    }

    /// Wide vectors and numbers are slow to assemble, and go through the same rules as the others.
    fn is_large(&self) -> bool {
        self.ty.bits() > 128 || self.ty.lanes.is_some_and(|lanes| lanes > 2)
    }

    fn integers(&mut self) {
        let (ty, flag, bits) = (self.ty, self.ty.with_element("i1"), self.ty.element_bits());
        let [zero, one, all] = [0, 1, -1].map(|value| constant(ty, value));
        self.instructions(ty, "", "add sub mul and or xor", "%a, %b");
        self.instructions(
            flag,
            "",
            "icmp_eq icmp_ne icmp_ult icmp_ule icmp_ugt icmp_uge icmp_slt icmp_sle icmp_sgt icmp_sge",
            "%a, %b",
        );
        let amount = format!("%_n = urem {ty} %b, {}; ", constant(ty, bits));
        self.instructions(ty, &amount, "shl lshr ashr", "%a, %_n");
        self.instructions(ty, "", "shl lshr ashr", &format!("%a, {}", constant(ty, bits * 2 / 3)));
        self.intrinsics(&amount, "sshl.sat ushl.sat", &["%a", "%_n"], "");

        let divisor = format!("%_zero = icmp eq {ty} %b, {zero}; %_d = select {flag} %_zero, {ty} {one}, {ty} %b; ");
        self.instructions(ty, &divisor, "udiv urem", "%a, %_d");
        let dividend =
            format!("{divisor}%_minus = icmp eq {ty} %_d, {all}; %_n = select {flag} %_minus, {ty} {zero}, {ty} %a; ");
        self.instructions(ty, &dividend, "sdiv srem", "%_n, %_d");
        let divisors: &[i32] =
            if !(7..=64).contains(&bits) || self.is_large() { &[] } else { &[2, 3, 7, 14, 25, -5, -32] };
        divisors.iter().for_each(|divisor| {
            self.instructions(ty, "", "udiv urem sdiv srem", &format!("%a, {}", constant(ty, divisor)))
        });

        self.intrinsics("", "smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat", &["%a", "%b"], "");
        self.intrinsics("", if bits % 16 == 0 { "ctpop bitreverse bswap" } else { "ctpop bitreverse" }, &["%a"], "");
        self.intrinsics("", "abs ctlz cttz", &["%a"], ", i1 false");
        self.intrinsics("", "fshl fshr", &["%a", "%b", "%c"], "");
        self.intrinsics("", "fshl fshr", &["%a", "%b", &constant(ty, bits * 2 / 3)], "");
        self.pairs("sadd.with.overflow uadd.with.overflow ssub.with.overflow usub.with.overflow", flag, &["%a", "%b"]);
        self.pairs("smul.with.overflow umul.with.overflow", flag, &["%a", "%b"]);
        let order = ty.with_element("i8");
        for name in ["scmp", "ucmp"] {
            self.add(
                order,
                format!("%r = {}", self.call(order, &format!("{name}.{}", mangled(order)), &["%a", "%b"], "")),
            );
        }
        for other in ["i1", "i5", "i16", "i32", "i47", "i64", "i130"].map(|element| ty.with_element(element)) {
            let names = if other.element_bits() < bits { "trunc" } else { "zext sext" };
            if other.element != ty.element && other.bits() <= 512 {
                self.instructions(other, "", names, &format!("%a to {other}"));
            }
        }
        for float in FLOATS[..if self.is_large() { 3 } else { 5 }].iter().map(|element| ty.with_element(element)) {
            self.instructions(float, "", "sitofp uitofp", &format!("%a to {float}"));
        }
        self.reductions("add mul and or xor smin smax umin umax");
    }

    fn floats(&mut self) {
        let (ty, flag) = (self.ty, self.ty.with_element("i1"));
        self.instructions(ty, "", "fadd fsub fmul fdiv", "%a, %b");
        // The remainder takes a step for each bit of the quotient, so the widest formats get a `float`'s range.
        let narrow = format!(
            "%_a = fptrunc {ty} %a to {0}; %_b = fptrunc {ty} %b to {0}; %_x = fpext {0} %_a to {ty}; %_y = fpext {0} %_b to {ty}; ",
            ty.with_element("float")
        );
        if ty.element == "fp128" {
            self.instructions(ty, &narrow, "frem", "%_x, %_y")
        } else {
            self.instructions(ty, "", "frem", "%a, %b")
        }
        self.instructions(ty, "", "fneg", "%a");
        for predicate in "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true".split(' ') {
            self.instructions(flag, "", &format!("fcmp_{predicate}"), "%a, %b");
        }
        self.intrinsics("", "fabs sqrt floor ceil trunc rint nearbyint round roundeven canonicalize", &["%a"], "");
        self.intrinsics("", "copysign minnum maxnum minimum maximum minimumnum maximumnum", &["%a", "%b"], "");
        self.intrinsics("", "fma fmuladd", &["%a", "%b", "%c"], "");
        self.intrinsics(&format!("%_p = fmul {ty} %a, %b; %_n = fneg {ty} %_p; "), "fma", &["%a", "%b", "%_n"], "");
        for classes in [0x003, 0x204, 0x0a8, 0x152] {
            self.add(flag, format!("%r = {}", self.call(flag, "is.fpclass", &["%a"], &format!(", i32 {classes}"))));
        }
        let word = ty.with_element("i32");
        let scale = format!("call {ty} @llvm.ldexp.{}.{}({ty} %a, {word} %_n)", mangled(ty), mangled(word));
        self.add(
            ty,
            format!("%_n = {}; %r = {scale}", self.call(word, &format!("fptosi.sat.{}", mangled(word)), &["%b"], "")),
        );
        let (pair, name) = (format!("{{{ty}, {word}}}"), format!("frexp.{}.{}", mangled(ty), mangled(word)));
        for (index, result) in [ty, word].into_iter().enumerate() {
            self.add(
                result,
                format!("%_pair = call {pair} @llvm.{name}({ty} %a); %r = extractvalue {pair} %_pair, {index}"),
            );
        }
        self.pairs("modf", ty, &["%a"]);
        for name in ["lround", "lrint"] {
            self.add(word, format!("%r = {}", self.call(word, &format!("{name}.{}", mangled(word)), &["%a"], "")));
        }
        for other in FLOATS[..if self.is_large() { 4 } else { 5 }].iter().map(|element| ty.with_element(element)) {
            if other.element_bits() != ty.element_bits() {
                let name = if other.element_bits() < ty.element_bits() { "fptrunc" } else { "fpext" };
                self.instructions(other, "", name, &format!("%a to {other}"));
            }
        }
        let integers = ["i1", "i8", "i32", "i16", "i47", "i64", "i128"];
        for other in integers[..if self.is_large() { 3 } else { 7 }].iter().map(|element| ty.with_element(element)) {
            self.instructions(other, "", "fptosi fptoui", &format!("%a to {other}"));
            for name in ["fptosi.sat", "fptoui.sat"] {
                self.add(
                    other,
                    format!("%r = {}", self.call(other, &format!("{name}.{}", mangled(other)), &["%a"], "")),
                );
            }
        }
        self.reductions("fmin fmax fminimum fmaximum");
    }

    fn pointers(&mut self) {
        let (ty, flag) = (self.ty, self.ty.with_element("i1"));
        self.instructions(flag, "", "icmp_eq icmp_ne icmp_ult icmp_sge", "%a, %b");
        for index in ["i1", "i8", "i32", "i64", "i100"].map(|element| ty.with_element(element)) {
            let number = format!("%_n = ptrtoint {ty} %b to {index}; ");
            self.add(index, format!("%r = ptrtoint {ty} %a to {index}"));
            self.add(ty, format!("{number}%r = inttoptr {index} %_n to {ty}"));
            self.add(
                ty,
                format!("{number}%r = getelementptr {{i8, [3 x i16]}}, {ty} %a, {index} %_n, i32 1, {index} %_n"),
            );
        }
    }

    fn reductions(&mut self, names: &str) {
        let element = Ty { lanes: None, ..self.ty };
        for name in names.split(' ').filter(|_| element.lanes != self.ty.lanes).collect::<Vec<_>>() {
            self.add(element, format!("%r = {}", self.call(element, &format!("vector.reduce.{name}"), &["%a"], "")));
        }
    }

    fn lanes(&mut self, lanes: u32) {
        let (ty, element) = (self.ty, Ty { lanes: None, ..self.ty });
        let index = format!("%_i = urem i32 %thread, {lanes}; ");
        self.add(element, format!("{index}%r = extractelement {ty} %a, i32 %_i"));
        self.add(
            ty,
            format!("{index}%_e = extractelement {ty} %b, i32 0; %r = insertelement {ty} %a, {element} %_e, i32 %_i"),
        );
        let mask = format!("<3 x i32> <i32 {}, i32 0, i32 {lanes}>", 2 * lanes - 1);
        self.add(Ty { lanes: Some(3), ..ty }, format!("%r = shufflevector {ty} %a, {ty} %b, {mask}"));
        self.intrinsics("", "vector.reverse", &["%a"], "");
    }

    /// What any type can do: be chosen, frozen, put in an aggregate, and kept in memory at any alignment.
    fn data(&mut self) {
        let ty = self.ty;
        self.add(ty, format!("%_odd = trunc i32 %thread to i1; %r = select i1 %_odd, {ty} %a, {ty} %b"));
        self.instructions(ty, "", "freeze", "%a");
        let record = format!("<{{i8, {ty}}}>");
        for kind in ["", "volatile "] {
            let stored = format!(
                "%_s = alloca {record}; %_v = insertvalue {record} zeroinitializer, {ty} %a, 1; store {kind}{record} %_v, ptr %_s, align 1"
            );
            self.add(
                ty,
                format!("{stored}; %_p = getelementptr i8, ptr %_s, i32 1; %r = load {kind}{ty}, ptr %_p, align 1"),
            );
        }
        if ty.element != "ptr" {
            let bits = Ty { element: "i1", lanes: Some(ty.bits()) };
            let reversed = format!("call {bits} @llvm.vector.reverse.{}({bits} %_bits)", mangled(bits));
            self.add(bits, format!("%_bits = bitcast {ty} %a to {bits}; %r = {reversed}"));
        }
    }
}

pub(super) fn operations(ty: Ty) -> Vec<Operation> {
    let mut list = List { ty, operations: Vec::new() };
    list.data();
    match ty.element {
        "ptr" => list.pointers(),
        float if FLOATS.contains(&float) => list.floats(),
        _ => list.integers(),
    }
    ty.lanes.into_iter().for_each(|lanes| list.lanes(lanes));
    // The interpreter lacks these for `fp128`, so `cases/legalize/quadruple-precision.ll` has their results instead.
    let unmodelled = [".sqrt.", ".canonicalize.", ".fmuladd.", ".is.fpclass.", ".ldexp.", ".frexp.", ".modf."];
    list.operations.retain(|each| ty.element != "fp128" || !unmodelled.iter().any(|name| each.code.contains(name)));
    list.operations
}
