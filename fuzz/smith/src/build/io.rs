//! Inputs and outputs. Each is a column of a table: a buffer with one row for each thread, and one element type.

use warpsmith_ir::{
    AttributeValue, Attributes, CastOp, Flags, FloatKind, Inst, InstData, IntPredicate, MetaData, Op, Type, Value,
    address_space,
};
use warpsmith_launch::{Arg, Buffer, ElementType, Expect};

use super::{Certainty, Lanes, Reach, Smith, Val};
use crate::Feature;
use crate::choices::Draw;
use crate::number::{Ty, int, to_bytes};

/// No access claims more alignment than this.
const MOST_ALIGN: usize = 32;
/// What the driver promises of each buffer.
const BUFFER_ALIGN: u64 = 256;
/// How many columns in a hundred are aligned only as their table's elements are.
const UNDER_ALIGNED_PERCENT: usize = 9;

/// How a value is written out. It is drawn with the value, so that no later step changes it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Style {
    /// Most used values stay unwritten, as a second use stops a compiler from matching a pattern.
    pub(super) even_if_used: bool,
    /// Whether a width such as 24 is stored as it is.
    keeps_width: bool,
    /// How any other odd width is widened.
    is_signed: bool,
    widens_to_word: bool,
    is_under_aligned: bool,
}

impl Style {
    pub(super) fn draw(draw: &mut Draw) -> Self {
        Style {
            even_if_used: draw.percent(19),
            keeps_width: draw.percent(25),
            is_signed: draw.coin(),
            widens_to_word: draw.coin(),
            is_under_aligned: draw.percent(UNDER_ALIGNED_PERCENT),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Input,
    /// An input whose parameter always says that nothing writes to it.
    ReadOnly,
    Output,
}

pub(super) struct Table {
    element: ElementType,
    role: Role,
    param: usize,
    /// The address of the thread's row. Its stride is filled in at the end.
    row: Inst,
    width: usize,
    align: usize,
    columns: Vec<Column>,
}

#[derive(Clone)]
struct Column {
    offset: usize,
    ty: Ty,
    lanes: Option<Lanes>,
    reach: Reach,
}

/// The element type of the launch file that shows `ty` best.
pub(crate) fn element_type(ty: Ty) -> ElementType {
    match ty.float_kind() {
        Some(FloatKind::Half) => ElementType::F16,
        Some(FloatKind::BFloat) => ElementType::Bf16,
        Some(FloatKind::Float) => ElementType::F32,
        Some(FloatKind::Double) => ElementType::F64,
        _ if !ty.is_whole_bytes() => ElementType::U8,
        _ => ElementType::unsigned(1 << (ty.bits() / 8).trailing_zeros().min(3)).unwrap_or(ElementType::U8),
    }
}

impl Smith<'_> {
    /// A value that holds these bits in each thread, and that no compiler can know.
    pub(crate) fn input(&mut self, ty: Ty, lanes: Lanes) -> Val {
        if !self.in_kernel() {
            let argument = self.in_caller(|caller| caller.input(ty, lanes));
            return self.pass(&argument);
        }
        if ty.is_whole_bytes() || (ty == Ty::I1 && self.draw.percent(25)) {
            let mut draw = self.draw.fork();
            let column = self.new_column(ty, Some(lanes.clone()));
            let (pointer, align) = self.place_column(column, Role::Input, ty, draw.percent(UNDER_ALIGNED_PERCENT));
            let loaded = self.ty(ty);
            let value = self.load(loaded, pointer, align);
            if self.has(Feature::Attributes) && draw.percent(14) {
                self.promise(value, ty, &lanes);
            }
            return Val::exact(value, ty, Some(lanes));
        }
        let least = if ty.len.is_none() && self.draw.coin() { 32 } else { 8 };
        let carrier = ty.with_bits(ty.bits().next_power_of_two().max(least));
        if ty.bits() == 1 && self.draw.coin() {
            let (wide, zero) = (self.input(carrier, lanes), self.splat(carrier, 0));
            return self.icmp(IntPredicate::Ne, &wide, &zero);
        }
        // Junk above the value shows a lowering that forgets to cut it off.
        let wide = self.input_with(carrier, &mut |draw, at| draw.bits() & !int::mask(ty.bits()) | lanes[at]);
        self.cast(CastOp::Trunc, &wide, ty)
    }

    /// The address and alignment of these bits, in a buffer that a compiler can tell is never written.
    pub(crate) fn read_only_input(&mut self, ty: Ty, lanes: Lanes) -> (Value, u64) {
        let column = self.new_column(ty, Some(lanes));
        self.place_column(column, Role::ReadOnly, ty, false)
    }

    /// Tells the compiler something true of a load: the range of its values, or that its memory never changes.
    fn promise(&mut self, load: Value, ty: Ty, lanes: &[u128]) {
        let (least, most) = (lanes.iter().min().copied().unwrap_or(0), lanes.iter().max().copied().unwrap_or(0));
        let ends = [least, most.wrapping_add(1) & int::mask(ty.bits())];
        let has_range = !ty.is_float() && ty.len.is_none() && ends[0] != ends[1];
        let ends = ends.map(|end| MetaData::Const(self.constant_of(ty.element(), &[end])));
        let node = super::tuple(self.module, ends.into_iter().filter(|_| has_range));
        let kind = self.module.cx.symbol(if has_range { "range" } else { "invariant.load" });
        if let Value::Inst(load) = load {
            self.frame.body[load].attachments = self.module.cx.intern_attachments(&[(kind, node)]);
        }
    }

    /// The caller's `argument` as a new parameter, at times with an attribute that widens it.
    pub(crate) fn pass(&mut self, argument: &Val) -> Val {
        let attributes = self.extension(argument.ty);
        argument.moved(self.import(argument.value, attributes))
    }

    pub(crate) fn extension(&mut self, ty: Ty) -> Attributes {
        if ty.is_float() || ty.len.is_some() || ty.bits() > 32 || self.draw.coin() {
            return Attributes::EMPTY;
        }
        let key = self.draw.pick(&["signext", "zeroext"]);
        self.attribute(Attributes::EMPTY, key)
    }

    /// Stores `val` in a slot of its own.
    pub(crate) fn output(&mut self, val: &Val, style: Style) {
        let ty = val.ty;
        if !ty.is_whole_bytes() || (!ty.bits().is_power_of_two() && !style.keeps_width) {
            let least = if ty.len.is_none() && style.widens_to_word { 32 } else { 8 };
            let op = if style.is_signed { CastOp::SExt } else { CastOp::ZExt };
            let wide = self.cast(op, val, ty.with_bits(ty.bits().next_power_of_two().max(least)));
            return self.output(&wide, style);
        }
        // A launch file takes all NaNs of a float buffer to be alike, which is right only where they may vary.
        let shown = if val.certainty == Certainty::Exact { ty.with_bits(ty.bits()) } else { ty };
        let column = self.new_column(ty, val.known.clone());
        let (pointer, align) = self.place_column(column, Role::Output, shown, style.is_under_aligned);
        self.store(val.value, pointer, align);
    }

    fn new_column(&self, ty: Ty, lanes: Option<Lanes>) -> Column {
        Column { offset: 0, ty, lanes, reach: self.reach }
    }

    /// Adds `column` to the table whose elements suit `shown`, and gives its address and alignment.
    fn place_column(&mut self, column: Column, role: Role, shown: Ty, is_under_aligned: bool) -> (Value, u64) {
        let (element, bytes) = (element_type(shown), column.ty.bytes());
        let align = if is_under_aligned { element.size() } else { bytes.next_power_of_two().min(MOST_ALIGN) };
        let mut offset = 0;
        let row = self.hand_down(&mut |kernel| {
            let table = kernel.table(element, role);
            offset = table.width.next_multiple_of(align);
            (table.width, table.align) = (offset + bytes, table.align.max(align));
            table.columns.push(Column { offset, ..column.clone() });
            table.row.into()
        });
        (self.offset(row, offset), align as u64)
    }

    fn table(&mut self, element: ElementType, role: Role) -> &mut Table {
        let found = self.tables.iter().position(|table| (table.element, table.role) == (element, role));
        let index = found.unwrap_or_else(|| {
            let param = self.launch.args.len();
            let row = self.buffer_rows(Buffer::zeros(element, 0), 0, role);
            self.tables.push(Table { element, role, param, row, width: 0, align: 1, columns: Vec::new() });
            self.tables.len() - 1
        });
        &mut self.tables[index]
    }

    /// Adds a kernel parameter for `buffer`, and gives the address of the thread's row of `stride` bytes in it.
    pub(super) fn buffer_rows(&mut self, buffer: Buffer, stride: usize, role: Role) -> Inst {
        let mut draw = self.draw.fork();
        let space = if draw.percent(35) { address_space::GLOBAL } else { address_space::GENERIC };
        let mut attributes = Attributes::EMPTY;
        if role == Role::ReadOnly || draw.percent(35) {
            attributes = self.attribute(attributes, "noalias");
            if role != Role::Output {
                attributes = self.attribute(attributes, "readonly");
            }
        }
        if self.has(Feature::Attributes) && draw.coin() {
            attributes = self.module.cx.with_attribute(attributes, "align", AttributeValue::Int(BUFFER_ALIGN));
        }
        let ty = self.module.cx.pointer_type(space);
        let base = self.add_param(ty, attributes);
        self.launch.args.push(Arg::Buffer(buffer));
        let op = self.row_step(stride);
        self.emit_early(InstData::new(op, ty, &[base, self.thread_in_grid]).with_flags(Flags::INBOUNDS))
    }

    pub(crate) fn row_step(&mut self, stride: usize) -> Op {
        Op::GetElementPtr { source: self.module.cx.array_type(Type::I8, stride as u64) }
    }

    /// Gives each table its stride and its buffer.
    pub(super) fn finish_tables(&mut self) {
        for table in std::mem::take(&mut self.tables) {
            let stride = table.width.next_multiple_of(table.align.max(table.element.size()));
            self.frame.body[table.row].op = self.row_step(stride);
            self.launch.args[table.param] = Arg::Buffer(table.buffer(stride, self.threads));
        }
    }
}

impl Table {
    fn buffer(&self, stride: usize, threads: usize) -> Buffer {
        let (size, is_output) = (self.element.size(), self.role == Role::Output);
        let (mut bytes, mut unknown) = (vec![0; stride * threads], vec![false; stride * threads / size]);
        for Column { offset, ty, lanes, reach } in &self.columns {
            for thread in (0..threads).filter(|&thread| !is_output || reach.has(thread)) {
                let start = thread * stride + offset;
                match lanes.as_ref().filter(|_| !is_output || reach.certain) {
                    Some(lanes) => {
                        let row = to_bytes(*ty, &lanes[thread * ty.lanes()..][..ty.lanes()]);
                        bytes[start..].iter_mut().zip(row).for_each(|(byte, value)| *byte = value);
                    }
                    None => unknown[start / size..(start + ty.bytes()).div_ceil(size)].fill(true),
                }
            }
        }
        if !is_output {
            return Buffer::from_bytes(self.element, &bytes);
        }
        let known = bytes.chunks(size).zip(&unknown).map(|(bits, unknown)| (!unknown).then(|| self.element.read(bits)));
        let expect = Some(Expect { elements: known.collect(), tolerance: None });
        Buffer { expect, ..Buffer::zeros(self.element, unknown.len() as u64) }
    }
}
