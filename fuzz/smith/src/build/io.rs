//! Inputs and outputs. Each is a column of a table: a buffer with one row for each thread, and one element type.

use warpsmith_ir::{
    AttributeValue, Attributes, CastOp, Flags, FloatKind, Inst, InstData, IntPredicate, MetaData, Op, Type, Value,
    address_space,
};
use warpsmith_launch::{Arg, Buffer, ElementType, Expect};

use super::{Certainty, Lanes, Reach, Smith, Val};
use crate::Feature;
use crate::number::{Ty, int, to_bytes};

/// No access claims more alignment than this.
const MOST_ALIGN: usize = 32;

pub(super) struct Table {
    element: ElementType,
    is_output: bool,
    param: usize,
    /// The address of the thread's row. Its stride is filled in at the end.
    row: Inst,
    width: usize,
    align: usize,
    columns: Vec<Column>,
}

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
            let style = self.draw.fork().below(256) as u8;
            let (pointer, align) = self.column(ty, element_type(ty), false, Some(lanes.clone()), style);
            let loaded = self.ty(ty);
            let value = self.load(loaded, pointer, align);
            if self.has(Feature::Attributes) && style.is_multiple_of(7) {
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

    /// Tells the compiler something true of a load: the range of its values, or that its memory never changes.
    fn promise(&mut self, load: Value, ty: Ty, lanes: &[u128]) {
        let (least, most) = (lanes.iter().min().copied().unwrap_or(0), lanes.iter().max().copied().unwrap_or(0));
        let ends = [least, most.wrapping_add(1) & int::mask(ty.bits())];
        let has_range = !ty.is_float() && ty.len.is_none() && ends[0] != ends[1];
        let ends = ends.map(|end| MetaData::Const(self.constant_of(ty.element(), &[end])));
        let items = ends.into_iter().filter(|_| has_range).map(|end| Some(self.module.metadata.push(end))).collect();
        let node = self.module.metadata.push(MetaData::Tuple { distinct: false, items });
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

    /// Stores `val` in a slot of its own. `style` picks the way.
    pub(crate) fn output(&mut self, val: &Val, style: u8) {
        let ty = val.ty;
        if !ty.is_whole_bytes() || (!ty.bits().is_power_of_two() && style & 6 != 0) {
            let least = if ty.len.is_none() && style & 8 == 0 { 32 } else { 8 };
            let op = if style & 1 == 0 { CastOp::ZExt } else { CastOp::SExt };
            let wide = self.cast(op, val, ty.with_bits(ty.bits().next_power_of_two().max(least)));
            return self.output(&wide, style);
        }
        // A launch file takes all NaNs of a float buffer to be alike, which is right only where they may vary.
        let shown = if val.certainty == Certainty::Exact { ty.with_bits(ty.bits()) } else { ty };
        let (pointer, align) = self.column(ty, element_type(shown), true, val.known.clone(), style);
        self.store(val.value, pointer, align);
    }

    /// The address and alignment of a new column.
    fn column(
        &mut self,
        ty: Ty,
        element: ElementType,
        is_output: bool,
        lanes: Option<Lanes>,
        style: u8,
    ) -> (Value, u64) {
        let natural = ty.bytes().next_power_of_two().min(MOST_ALIGN);
        let align = if style.is_multiple_of(11) { element.size() } else { natural };
        let (reach, mut offset) = (self.reach, 0);
        let row = self.hand_down(&mut |kernel| {
            let table = kernel.table(element, is_output);
            offset = table.width.next_multiple_of(align);
            (table.width, table.align) = (offset + ty.bytes(), table.align.max(align));
            table.columns.push(Column { offset, ty, lanes: lanes.clone(), reach });
            table.row.into()
        });
        (self.offset(row, offset), align as u64)
    }

    fn table(&mut self, element: ElementType, is_output: bool) -> &mut Table {
        let found = self.tables.iter().position(|table| (table.element, table.is_output) == (element, is_output));
        let index = found.unwrap_or_else(|| {
            let param = self.launch.args.len();
            let row = self.buffer_rows(Buffer::zeros(element, 0), 0, !is_output);
            self.tables.push(Table { element, is_output, param, row, width: 0, align: 1, columns: Vec::new() });
            self.tables.len() - 1
        });
        &mut self.tables[index]
    }

    /// Adds a kernel parameter for `buffer`, and gives the address of the thread's row of `stride` bytes in it.
    pub(crate) fn buffer_rows(&mut self, buffer: Buffer, stride: usize, is_read_only: bool) -> Inst {
        let mut draw = self.draw.fork();
        let space = if draw.percent(35) { address_space::GLOBAL } else { address_space::GENERIC };
        let mut attributes = Attributes::EMPTY;
        if draw.percent(35) {
            attributes = self.attribute(attributes, "noalias");
            if is_read_only {
                attributes = self.attribute(attributes, "readonly");
            }
        }
        if self.has(Feature::Attributes) && draw.coin() {
            attributes = self.module.cx.with_attribute(attributes, "align", AttributeValue::Int(256));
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
        let size = self.element.size();
        let (mut bytes, mut unknown) = (vec![0; stride * threads], vec![false; stride * threads / size]);
        for Column { offset, ty, lanes, reach } in &self.columns {
            for thread in (0..threads).filter(|&thread| !self.is_output || reach.has(thread)) {
                let start = thread * stride + offset;
                match lanes.as_ref().filter(|_| !self.is_output || reach.certain) {
                    Some(lanes) => {
                        let row = to_bytes(*ty, &lanes[thread * ty.lanes()..][..ty.lanes()]);
                        bytes[start..].iter_mut().zip(row).for_each(|(byte, value)| *byte = value);
                    }
                    None => unknown[start / size..(start + ty.bytes()).div_ceil(size)].fill(true),
                }
            }
        }
        if !self.is_output {
            return Buffer::from_bytes(self.element, &bytes);
        }
        let known = bytes.chunks(size).zip(&unknown).map(|(bits, unknown)| (!unknown).then(|| self.element.read(bits)));
        let expect = Some(Expect { elements: known.collect(), tolerance: None });
        Buffer { expect, ..Buffer::zeros(self.element, unknown.len() as u64) }
    }
}
