//! Global variables with initial values of every shape, read back leaf by leaf and as raw bytes.

use warpsmith_ir::{BinaryOp, CastOp, Const, ConstKind, Flags, Global, Op, Type, Value, address_space};

use crate::build::region::Region;
use crate::build::shape::{Leaf, Shape};
use crate::build::spot::align_at;
use crate::build::{Smith, Val};
use crate::number::Ty;

/// The bytes of a variable that others point into.
const ANCHOR_BYTES: usize = 16;

/// A field of a record, and how to check it.
enum Field {
    Number(Val),
    /// A pointer to this byte.
    Pointer(u8),
    /// An address as an integer: `base` and so many bytes more.
    Address {
        base: Const,
        past: usize,
    },
    /// The address of the record itself, whose first field is a number.
    Link,
    /// Part of an address, which no run can predict.
    Unread,
}

impl Smith<'_> {
    fn data_space(&mut self) -> u32 {
        self.draw.pick(&[address_space::GLOBAL, address_space::GLOBAL, address_space::CONSTANT, address_space::GENERIC])
    }

    pub(super) fn initialised_data(&mut self) {
        let (shape, parts, contents) =
            if self.draw.percent(25) { self.look_up_table() } else { self.record_of_numbers() };
        let natural = self.align_of(shape.ty);
        let (space, align) = (self.data_space(), self.draw.pick(&[natural, natural, natural.max(16)]));
        let global = self.variable(space, contents, align as u64);
        self.variable_mut(global).is_constant = self.draw.percent(35);
        let pointer = self.module.address_of(global).into();
        let cells = self.image(&shape, &parts);
        let region =
            Region { home: None, size: cells.len(), align, writable: false, cells: cells.repeat(self.threads) };
        let handle = self.add_region(region, pointer);
        if shape.leaves.len() > 8 {
            return (0..2).for_each(|_| self.read_from(handle));
        }
        self.load_leaves(&shape, &parts, pointer, align);
        if self.draw.percent(40) {
            self.read_from(handle);
        }
    }

    fn record_of_numbers(&mut self) -> (Shape, Vec<Val>, Const) {
        let shape = self.some_shape(65);
        let part = |leaf: &Leaf| {
            if self.draw.percent(10) { self.splat(leaf.ty, 0) } else { self.scattered(leaf.ty) }
        };
        let parts: Vec<Val> = shape.leaves.iter().map(part).collect();
        let contents = self.nest(shape.ty, &mut parts.iter().filter_map(|part| part.value.as_const()));
        (shape, parts, contents)
    }

    /// A look-up table or a string.
    fn look_up_table(&mut self) -> (Shape, Vec<Val>, Const) {
        let element = if self.draw.coin() { Ty::I8 } else { self.any_scalar() };
        let shape = self.array_shape(element);
        let parts: Vec<Val> = shape.leaves.iter().map(|_| self.scattered(element)).collect();
        let contents = if element == Ty::I8 {
            let bytes = parts.iter().filter_map(|part| Some(part.of_thread(0)?[0] as u8)).collect();
            self.module.cx.intern_const(shape.ty, ConstKind::Bytes(bytes))
        } else {
            self.nest(shape.ty, &mut parts.iter().filter_map(|part| part.value.as_const()))
        };
        (shape, parts, contents)
    }

    /// The constant of type `ty` with these leaves.
    fn nest(&mut self, ty: Type, leaves: &mut dyn Iterator<Item = Const>) -> Const {
        if !self.module.cx.is_aggregate(ty) {
            return leaves.next().expect("there is a constant for each leaf");
        }
        let types: Vec<Type> =
            (0..self.module.cx.member_count(ty)).filter_map(|at| self.module.cx.member_type(ty, at)).collect();
        let members: Box<[Const]> = types.into_iter().map(|member| self.nest(member, leaves)).collect();
        self.module
            .cx
            .intern_const(ty, if members.is_empty() { ConstKind::Zero } else { ConstKind::Aggregate(members) })
    }

    fn expression(&mut self, op: Op, ty: Type, operands: &[Const]) -> Const {
        self.module.cx.intern_const(ty, ConstKind::Expr { op, flags: Flags::empty(), operands: operands.into() })
    }

    /// Whether an initialiser can hold an address that does not fill an aligned word.
    fn has_byte_addresses(&self) -> bool {
        self.target.ptx >= 71
    }

    /// The address of `global`, at times as a generic pointer.
    fn some_address(&mut self, global: Global) -> Const {
        let address = self.module.address_of(global);
        let must_be_generic = self.target.short_pointers && !self.has_byte_addresses();
        if self.type_of(address.into()) == Type::PTR || (!must_be_generic && self.draw.coin()) {
            return address;
        }
        self.expression(Op::Cast(CastOp::AddrSpaceCast), Type::PTR, &[address])
    }

    /// A record in which numbers stand between addresses of all kinds.
    pub(super) fn initialised_addresses(&mut self) {
        let bytes = self.draw.bits().to_le_bytes();
        let anchor_type = self.module.cx.array_type(Type::I8, ANCHOR_BYTES as u64);
        let contents = self.module.cx.intern_const(anchor_type, ConstKind::Bytes(bytes.into()));
        let (anchor_space, space) =
            (self.data_space(), self.draw.pick(&[address_space::GLOBAL, address_space::CONSTANT]));
        let anchor = self.variable(anchor_space, contents, 8);
        let record = self.variable(space, contents, 8);

        let first = self.scattered(Ty::I32);
        let fields = self.record_fields(&first, anchor, record, &bytes);
        let members: Vec<Const> = fields.iter().map(|field| field.0).collect();
        let types: Vec<Type> = members.iter().map(|&member| self.type_of(member.into())).collect();
        let packed = self.has_byte_addresses() && self.draw.percent(12);
        let ty = if let [only] = types[..] { only } else { self.module.cx.struct_type(&types, packed) };
        let contents = self.nest(ty, &mut members.into_iter());
        let variable = self.variable_mut(record);
        (variable.value_type, variable.initializer) = (ty, Some(contents));
        let start = self.module.address_of(record).into();
        for (index, (_, field)) in fields.iter().enumerate().filter(|(_, (_, field))| !matches!(field, Field::Unread)) {
            let offset = self.layouts.member_offset(&self.module.cx, ty, index as u64) as usize;
            let place = self.offset(start, offset);
            let loaded = self.load(types[index], place, align_at(8, offset));
            let checked = self.check_field(field, loaded, &first);
            self.keep(checked);
        }
    }

    /// A few addresses with numbers between them, after `first` unless one address stands alone.
    fn record_fields(&mut self, first: &Val, anchor: Global, record: Global, bytes: &[u8]) -> Vec<(Const, Field)> {
        let number_field = |number: Val| Some((number.value.as_const()?, Field::Number(number)));
        let mut fields = Vec::new();
        for _ in 0..self.draw.between(1, 3) {
            fields.push(self.address_field(anchor, record, bytes));
            if self.draw.percent(60) {
                let ty = Ty::int(self.draw.pick(&[32, 32, 8, 16, 64]));
                fields.extend(number_field(self.scattered(ty)));
            }
        }
        if fields.len() > 1 || matches!(fields[0].1, Field::Link | Field::Unread) {
            fields.splice(..0, number_field(first.clone()));
        }
        fields
    }

    fn address_field(&mut self, anchor: Global, record: Global, bytes: &[u8]) -> (Const, Field) {
        let (base, past) = (self.some_address(anchor), self.draw.pick(&[0, 0, 1, 4, 8, ANCHOR_BYTES - 1]));
        let (pointer_type, integer) =
            (self.type_of(base.into()), self.ty(self.address_type(self.space_of(base.into()))));
        let amount = self.module.cx.int(integer, past as i128);
        let moved = if past == 0 {
            base
        } else {
            self.expression(Op::GetElementPtr { source: Type::I8 }, pointer_type, &[base, amount])
        };
        let to_int = Op::Cast(CastOp::PtrToInt);
        match self.draw.below(10) {
            0 => (self.some_address(record), Field::Link),
            1 if integer == Type::I64 && self.has_byte_addresses() => {
                (self.expression(to_int, Type::I32, &[base]), Field::Unread)
            }
            2 => (self.module.cx.zero(pointer_type), Field::Unread),
            3 => (self.expression(to_int, integer, &[moved]), Field::Address { base, past }),
            4 | 5 if past != 0 => {
                let address = self.expression(to_int, integer, &[base]);
                (self.expression(Op::Binary(BinaryOp::Add), integer, &[address, amount]), Field::Address { base, past })
            }
            _ => (moved, Field::Pointer(bytes[past])),
        }
    }

    fn check_field(&mut self, field: &Field, loaded: Value, first: &Val) -> Val {
        match *field {
            Field::Number(ref number) => number.moved(loaded),
            Field::Pointer(byte) => self.splat(Ty::I8, byte.into()).moved(self.load(Type::I8, loaded, 1)),
            Field::Address { base, past } => {
                let (ty, integer) = (self.address_type(self.space_of(base.into())), self.type_of(loaded));
                let start = self.emit(Op::Cast(CastOp::PtrToInt), integer, &[base.into()]);
                self.splat(ty, past as u128).moved(self.emit(Op::Binary(BinaryOp::Sub), integer, &[loaded, start]))
            }
            Field::Link | Field::Unread => first.moved(self.load(Type::I32, loaded, 4)),
        }
    }
}
