//! Calls. The steps of a function are built and run in place, and then moved out of the kernel.

use std::fmt::Write;

use super::Builder;

impl Builder<'_> {
    /// A function of the newest value, which goes there and back in a register or in a parameter.
    pub(super) fn call(&mut self) {
        let argument = self.as_number(self.newest());
        let pool = std::mem::replace(&mut self.pool, vec![argument]);
        let start = self.part.code.len();
        self.depth += 1;
        self.is_in_function = true;
        self.steps(1, 3);
        let last = self.as_number(self.newest());
        self.is_in_function = false;
        self.depth -= 1;
        self.pool = pool;

        let body = self.part.code.split_off(start);
        let name = format!("f{}", self.label());
        let [from, to] = [argument.bits(), last.bits()];
        let (space, read, write) = if from == 16 || to == 16 || self.dice.percent(60) {
            ("param", format!("ld.param.b{from} {argument}, [given]"), format!("st.param.b{to} [gives], {last}"))
        } else {
            ("reg", format!("mov.b{from} {argument}, given"), format!("mov.b{to} gives, {last}"))
        };
        let mut function = format!("\n.func (.{space} .b{to} gives) {name}(.{space} .b{from} given)\n{{\n");
        self.part.declare_registers(&mut function);
        _ = writeln!(self.part.functions, "{function}\t{read};\n{body}\t{write};\n\tret;\n}}");

        let result = self.fresh(last.ty);
        if space == "reg" {
            self.emit(format_args!("call ({result}), {name}, ({argument})"));
        } else {
            self.emit(format_args!("{{ .param .b{from} given; .param .b{to} gives"));
            self.emit(format_args!("st.param.b{from} [given], {argument}"));
            self.emit(format_args!("call (gives), {name}, (given)"));
            _ = writeln!(self.part.code, "\tld.param.b{to} {result}, [gives]; }}");
        }
        self.pool.push(result);
    }
}
