//! Debug information as an optimised build has it, which must change no result. Each step is one line.

use warpsmith_ir::{Body, Global, InstData, Meta, MetaData, MetaField, Module, Op, Type, Value};

/// One value in so many gets a debug record.
const VALUES_PER_RECORD: usize = 3;
/// The first release of LLVM that reads debug records.
const RECORDS_SINCE: u32 = 19;

/// A module flag's behaviour: modules that differ in it link with a warning.
const WARNING: i128 = 2;
const DEBUG_INFO_VERSION: i128 = 3;

/// Gives each instruction of `function` a location, and some of its values a record.
pub(super) fn describe(module: &mut Module, function: Global, body: &mut Body, llvm: u32) {
    let mut nodes = Nodes { module };
    let scope = nodes.subprogram(function);
    let mut locations = rustc_hash::FxHashMap::default();
    for data in body.insts.values_mut() {
        let line = data.place.line + 1;
        data.debug_location = Some(*locations.entry(line).or_insert_with(|| nodes.location(line, scope)));
    }
    if llvm >= RECORDS_SINCE {
        add_records(&mut nodes, body, scope);
    }
}

fn add_records(nodes: &mut Nodes<'_>, body: &mut Body, scope: Meta) {
    let (variable, expression) = (nodes.variable(scope), nodes.record(false, "DIExpression", &[]));
    let op = Op::DebugRecord { kind: nodes.module.cx.symbol("value"), list: None };
    for block in body.order.clone() {
        for (position, inst) in std::mem::take(&mut body[block].insts).into_iter().enumerate() {
            body[block].insts.push(inst);
            let data = &body[inst];
            let may_be_followed = data.ty != Type::VOID && data.op != Op::Phi && !data.op.is_terminator();
            if let Some(location) = data.debug_location.filter(|_| may_be_followed && position % VALUES_PER_RECORD == 0)
            {
                let operands = [inst.into(), Value::Meta(variable), Value::Meta(expression), Value::Meta(location)];
                body.append(block, InstData::new(op, Type::VOID, &operands));
            }
        }
    }
}

/// Makes the metadata.
struct Nodes<'a> {
    module: &'a mut Module,
}

impl Nodes<'_> {
    fn record(&mut self, distinct: bool, kind: &str, fields: &[(&str, MetaField)]) -> Meta {
        let cx = &mut self.module.cx;
        let fields = fields.iter().map(|&(name, value)| (cx.symbol(name), value)).collect();
        self.module.metadata.push(MetaData::Record { distinct, kind: cx.symbol(kind), fields })
    }

    fn text(&mut self, text: &str) -> MetaField {
        MetaField::Text(self.module.cx.symbol(text))
    }

    fn keyword(&mut self, keyword: &str) -> MetaField {
        MetaField::Tokens(self.module.cx.symbol(keyword))
    }

    fn file(&mut self) -> MetaField {
        let fields = [("filename", self.text("steps")), ("directory", self.text(""))];
        MetaField::Node(self.record(false, "DIFile", &fields))
    }

    /// The module's one compile unit, which the cases of a batch share.
    fn unit(&mut self) -> Meta {
        if let Some(unit) = self.module.named_nodes("llvm.dbg.cu").next() {
            return unit;
        }
        let fields = [
            ("language", self.keyword("DW_LANG_C99")),
            ("file", self.file()),
            ("isOptimized", self.keyword("true")),
            // Any fuller kind puts `debug` in `.target`, which ptxas takes only with `-g`.
            ("emissionKind", self.keyword("DebugDirectivesOnly")),
        ];
        let unit = self.record(true, "DICompileUnit", &fields);
        self.module.add_named_nodes("llvm.dbg.cu", &[unit]);
        let cx = &mut self.module.cx;
        let version = [
            MetaData::Const(cx.int(Type::I32, WARNING)),
            MetaData::Text(cx.symbol("Debug Info Version")),
            MetaData::Const(cx.int(Type::I32, DEBUG_INFO_VERSION)),
        ];
        let flag = super::tuple(self.module, version);
        self.module.add_named_nodes("llvm.module.flags", &[flag]);
        unit
    }

    fn subprogram(&mut self, function: Global) -> Meta {
        let types = MetaField::Node(super::tuple(self.module, []));
        let fields = [
            ("name", MetaField::Text(self.module.globals[function].name)),
            ("file", self.file()),
            ("line", MetaField::Int(1)),
            ("type", MetaField::Node(self.record(false, "DISubroutineType", &[("types", types)]))),
            ("spFlags", self.keyword("DISPFlagDefinition")),
            ("unit", MetaField::Node(self.unit())),
        ];
        let subprogram = self.record(true, "DISubprogram", &fields);
        let kind = self.module.cx.symbol("dbg");
        self.module.globals[function].attachments = self.module.cx.intern_attachments(&[(kind, subprogram)]);
        subprogram
    }

    fn location(&mut self, line: u32, scope: Meta) -> Meta {
        self.record(false, "DILocation", &[("line", MetaField::Int(line.into())), ("scope", MetaField::Node(scope))])
    }

    fn variable(&mut self, scope: Meta) -> Meta {
        let word =
            [("name", self.text("word")), ("size", MetaField::Int(32)), ("encoding", self.keyword("DW_ATE_unsigned"))];
        let ty = MetaField::Node(self.record(false, "DIBasicType", &word));
        let fields = [("name", self.text("latest")), ("scope", MetaField::Node(scope)), ("type", ty)];
        self.record(false, "DILocalVariable", &fields)
    }
}
