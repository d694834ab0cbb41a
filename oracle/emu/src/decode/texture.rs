//! Decodes the instructions of textures (ISA 9.7.10) and surfaces (ISA 9.7.11).

use warpsmith_launch::{Geometry, ImageKind};
use warpsmith_machine::{HandleKind, Ordering, Property, Proxy, Rmw, Scope, Space};
use warpsmith_ptx::isa::{DataType, Mnemonic};
use warpsmith_ptx::{Ident, Operand};

use super::opcode::Inst;
use super::operand::Named;
use super::{Decoded, Decoder, Refusal};
use crate::alu::{Alu, BitOp, Format, Int, IntOp, Ty};
use crate::code::{Access, Action, Address, Atomic, Guard, Reg, Update};
use crate::texture::{Fetch, FetchMode, Outside, SurfacePlace, Texture};

const fn plain(axes: usize) -> Geometry {
    Geometry { axes, is_layered: false, is_cube: false, is_multisampled: false }
}

const fn layered(geometry: Geometry) -> Geometry {
    Geometry { is_layered: true, ..geometry }
}

const CUBE: Geometry = Geometry { is_cube: true, ..plain(2) };
const MULTISAMPLED: Geometry = Geometry { is_multisampled: true, ..plain(2) };

const GEOMETRIES: [(&str, Geometry); 9] = [
    ("1d", plain(1)),
    ("2d", plain(2)),
    ("3d", plain(3)),
    ("a1d", layered(plain(1))),
    ("a2d", layered(plain(2))),
    ("cube", CUBE),
    ("acube", layered(CUBE)),
    ("2dms", MULTISAMPLED),
    ("a2dms", layered(MULTISAMPLED)),
];

const PROPERTIES: [(&str, Property); 15] = [
    ("width", Property::Size(0)),
    ("height", Property::Size(1)),
    ("depth", Property::Size(2)),
    ("channel_data_type", Property::ChannelType),
    ("channel_order", Property::ChannelOrder),
    ("array_size", Property::Layers),
    ("num_mipmap_levels", Property::Levels),
    ("num_samples", Property::Samples),
    ("memory_layout", Property::MemoryLayout),
    ("normalized_coords", Property::NormalizedCoords),
    ("force_unnormalized_coords", Property::ForceUnnormalized),
    ("filter_mode", Property::Filter),
    ("addr_mode_0", Property::AddressMode(0)),
    ("addr_mode_1", Property::AddressMode(1)),
    ("addr_mode_2", Property::AddressMode(2)),
];

/// A vector of coordinates. What the geometry lacks is zero.
struct Position {
    layer: Reg,
    sample: Reg,
    coordinates: [Reg; 3],
}

/// How many coordinates, or derivatives, a geometry takes. Those of a cube are a direction.
fn coordinate_count(geometry: Geometry) -> usize {
    geometry.axes + usize::from(geometry.is_cube)
}

impl Decoder<'_> {
    fn push_texture(&mut self, action: Texture) {
        self.push(Action::Texture(Box::new(action)));
    }

    /// A register or an opaque variable. llc also names a parameter that holds a handle.
    fn handle(&mut self, operand: Operand) -> Decoded<Reg> {
        let (Operand::Ident(ident) | Operand::Address(Some(ident), 0)) = operand else { return Err(Refusal::Form) };
        self.handle_in(ident)
    }

    fn handle_in(&mut self, ident: Ident) -> Decoded<Reg> {
        match self.named(ident)? {
            Named::Register(reg, 1) | Named::Value(reg) if reg.bits() == 64 => Ok(reg),
            Named::Memory { address, space: Some(Space::Param), .. } => {
                let handle = self.temporary(64);
                let access = self.plain_access(Space::Param, address, Int::unsigned(64), &[handle]);
                self.push(Action::Load(access));
                Ok(handle)
            }
            Named::Memory { address, space: Some(Space::Global), .. } => Ok(address),
            _ => Err(Refusal::Form),
        }
    }

    fn plain_access(&mut self, space: Space, base: Reg, element: Int, values: &[Reg]) -> Access {
        let address = Address { space, base, offset: 0 };
        Access { address, element, values: self.list(values), ordering: Ordering::WEAK, proxy: Proxy::Generic }
    }

    /// The first `count` words of a vector, which may have more.
    fn leading(&mut self, vector: Operand, count: usize) -> Decoded<Vec<Reg>> {
        let body = self.body;
        match vector {
            // The others may be unset, and take no part.
            Operand::Vector(list) => {
                let used = body.operands(list).get(..count).ok_or(Refusal::Form)?;
                used.iter().map(|&element| self.source(element, Ty::U32)).collect()
            }
            _ => {
                let all = self.source_list(vector, Ty::U32, self.vector_length(vector))?;
                Ok(all.get(..count).ok_or(Refusal::Form)?.to_vec())
            }
        }
    }

    fn triple(&mut self, vector: Operand, count: usize) -> Decoded<[Reg; 3]> {
        let words = self.leading(vector, count)?;
        Ok([0, 1, 2].map(|axis| words.get(axis).copied().unwrap_or(Reg::ZERO)))
    }

    /// The ISA's example has the layer before the sample, as hardware does, and its text the other way round.
    fn position(&mut self, vector: Operand, geometry: Geometry) -> Decoded<Position> {
        let indices = usize::from(geometry.is_layered) + usize::from(geometry.is_multisampled);
        let mut words = self.leading(vector, indices + coordinate_count(geometry))?.into_iter();
        let mut next_if = |is_there: bool| if is_there { words.next() } else { None }.unwrap_or(Reg::ZERO);
        let layer = next_if(geometry.is_layered);
        let sample = next_if(geometry.is_multisampled);
        Ok(Position { layer, sample, coordinates: [(); 3].map(|()| next_if(true)) })
    }

    /// `tex` and `tld4`.
    pub(super) fn fetch(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        let geometry = inst.require(&GEOMETRIES)?;
        let (lanes, result_ty, is_integral) = (inst.lanes(), inst.ty()?, matches!(inst.ty()?, Ty::Int(_)));
        let channel_bits = match (lanes, result_ty) {
            (4, Ty::Float(Format::F16)) | (2, Ty::FloatPair(Format::F16)) => 16,
            (4, _) if result_ty.bits() == 32 => 32,
            _ => return Err(Refusal::Form),
        };
        let body = self.body;
        let &[results, Operand::Brackets(place), ref rest @ ..] = inst.operands else { return Err(Refusal::Form) };
        let (handle, sampler, vector) = match *body.operands(place) {
            [handle, vector] => (self.handle(handle)?, None, vector),
            [handle, sampler, vector] => (self.handle(handle)?, Some(self.handle(sampler)?), vector),
            _ => return Err(Refusal::Form),
        };
        let Position { layer, sample, coordinates } = self.position(vector, geometry)?;
        let (mode, rest) = self.fetch_mode(inst, geometry, rest)?;
        let offsets = match *rest {
            [] => [Reg::ZERO; 3],
            [offsets] if matches!(offsets, Operand::Vector(_)) || self.vector_length(offsets) > 1 => {
                self.triple(offsets, geometry.axes)?
            }
            _ => return Err(Refusal::Because("with a depth to compare".into())),
        };
        let (results, is_resident) = match results {
            Operand::Pair(pair) if let &[results, flag] = body.operands(pair) => {
                (results, Some(self.dest(flag, Ty::PRED)?))
            }
            _ => (results, None),
        };
        let results = self.dest_list(results, result_ty, lanes)?.to_vec();
        let fetch = Fetch {
            geometry,
            handle,
            sampler,
            layer,
            sample,
            coordinates,
            is_integral,
            offsets,
            mode,
            results,
            channel_bits,
        };
        self.push_texture(Texture::Fetch(fetch));
        if let Some(flag) = is_resident {
            let always = self.constant(1, 1);
            self.copy(flag, always, 1);
        }
        Ok(())
    }

    /// Also gives the `operands` that it does not take.
    fn fetch_mode<'o>(
        &mut self,
        inst: &mut Inst<'_>,
        geometry: Geometry,
        operands: &'o [Operand],
    ) -> Decoded<(FetchMode, &'o [Operand])> {
        Ok(match *operands {
            _ if inst.mnemonic == Mnemonic::Tld4 && geometry.axes == 2 => {
                (FetchMode::Gather(inst.require(&[("r", 0), ("g", 1), ("b", 2), ("a", 3)])?), operands)
            }
            [level, ref rest @ ..] if inst.has("level") => (FetchMode::Level(self.source(level, Ty::U32)?), rest),
            [along_x, along_y, ref rest @ ..] if inst.has("grad") => {
                let count = coordinate_count(geometry);
                (FetchMode::Gradient([self.triple(along_x, count)?, self.triple(along_y, count)?]), rest)
            }
            _ => {
                inst.has("base");
                (FetchMode::Level(Reg::ZERO), operands)
            }
        })
    }

    /// `txq` and `suq`.
    pub(super) fn query(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        let kind = if inst.mnemonic == Mnemonic::Txq { ImageKind::Texture } else { ImageKind::Surface };
        let property = inst.require(&PROPERTIES)?;
        inst.int()?;
        let operands = inst.operands;
        let (result, handle, level) = match *operands {
            [result, handle] => (result, handle, Reg::ZERO),
            [result, handle, level] if inst.has("level") => (result, handle, self.source(level, Ty::U32)?),
            _ => return Err(Refusal::Form),
        };
        let (handle, result) = (self.handle(handle)?, self.dest(result, Ty::U32)?);
        self.push_texture(Texture::Query { kind, property, handle, level, result });
        Ok(())
    }

    pub(super) fn is_handle(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        let kind = inst.require(&[
            ("texref", HandleKind::Image(ImageKind::Texture)),
            ("surfref", HandleKind::Image(ImageKind::Surface)),
            ("samplerref", HandleKind::Sampler),
        ])?;
        let [result, handle] = inst.exactly()?;
        let (handle, result) = (self.source(handle, Ty::U64)?, self.dest(result, Ty::PRED)?);
        self.push_texture(Texture::IsKind { kind, handle, result });
        Ok(())
    }

    fn surface_place(&mut self, inst: &mut Inst<'_>, operand: Operand) -> Decoded<SurfacePlace> {
        let geometry = inst.require(&GEOMETRIES)?;
        let modes = [("trap", Outside::Trap), ("clamp", Outside::Clamp), ("zero", Outside::Zero)];
        let outside = inst.choose(&modes).unwrap_or(Outside::Trap);
        let Operand::Brackets(list) = operand else { return Err(Refusal::Form) };
        let &[handle, vector] = self.body.operands(list) else { return Err(Refusal::Form) };
        let Position { layer, coordinates, .. } = self.position(vector, geometry)?;
        Ok(SurfacePlace { geometry, handle: self.handle(handle)?, layer, coordinates, outside })
    }

    /// Finds the bytes of an access. Gives their address, and the predicates of [`Texture::Locate`], which are false in
    /// the lanes that the instruction's guard leaves out.
    fn locate_on_surface(&mut self, place: SurfacePlace, size: u32, step: u32) -> [Reg; 3] {
        let [address, is_inside, is_signed] = [64, 1, 1].map(|bits| self.temporary(bits));
        let guard = self.guard.take();
        self.copy(is_inside, Reg::ZERO, 1);
        self.guard = guard;
        self.push_texture(Texture::Locate { place, size, step, address, is_inside, is_signed });
        [address, is_inside, is_signed]
    }

    /// `suld` and `sust`.
    pub(super) fn surface_access(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        let is_store = inst.mnemonic == Mnemonic::Sust;
        let is_formatted = inst.require(&[("b", false), ("p", true)])?;
        inst.ignore(&["ca", "cg", "cs", "cv", "wb", "wt"]);
        let (lanes, ty) = (inst.lanes(), inst.ty()?);
        let [first, second] = inst.exactly()?;
        let place = self.surface_place(inst, if is_store { first } else { second })?;
        let values = if is_store { self.source_list(second, ty, lanes)? } else { self.dest_list(first, ty, lanes)? };
        let size = ty.bits() / 8 * lanes as u32;
        if !(1..=16).contains(&size) || is_formatted && (!is_store || ty.bits() != 32) {
            return Err(Refusal::Form);
        } else if is_formatted {
            self.push_texture(Texture::StoreFormatted { place, values: values.to_vec() });
            return Ok(());
        }
        let [address, is_inside, _] = self.locate_on_surface(place, size, 1);
        if place.outside == Outside::Zero {
            values.iter().filter(|_| !is_store).for_each(|&value| self.copy(value, Reg::ZERO, value.bits().into()));
            self.guard = Some(Guard { predicate: is_inside, negated: false });
        }
        let access = self.plain_access(Space::Global, address, Int::unsigned(ty.bits() as u8), &values);
        self.push(if is_store { Action::Store(access) } else { Action::Load(access) });
        Ok(())
    }

    /// `sured`
    pub(super) fn surface_reduction(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        let by_sample = inst.require(&[("b", false), ("p", true)])?;
        let untyped = inst.pick_type(|ty| [DataType::B32, DataType::B64].iter().position(|&it| it == ty));
        let int = untyped.map_or_else(|| inst.int(), |is_wide| Ok(Int::unsigned(32 << is_wide)))?;
        let arithmetic = inst.choose(&[
            ("add", IntOp::Add),
            ("min", IntOp::Min { relu: false }),
            ("max", IntOp::Max { relu: false }),
        ]);
        let logical = inst.choose(&[("and", BitOp::And), ("or", BitOp::Or)]);
        let [place, value] = inst.exactly()?;
        let (place, value) = (self.surface_place(inst, place)?, self.source(value, Ty::Int(int))?);
        let size = u32::from(int.bits / 8);
        let [address, is_inside, is_signed] = self.locate_on_surface(place, size, if by_sample { size } else { 1 });
        let alu = |int: Int| {
            arithmetic.map(|op| Alu::Int(op, int)).or(logical.map(|op| Alu::Bits(op, int))).ok_or(Refusal::Form)
        };
        self.guard = None;
        if untyped.is_none() {
            self.reduce_where(is_inside, address, value, int, alu(int)?);
            return Ok(());
        }
        // The format of the surface says whether the numbers have a sign.
        let [as_signed, as_unsigned] = [(); 2].map(|()| self.temporary(1));
        self.alu(Alu::Bits(BitOp::And, Int::unsigned(1)), as_signed, &[is_inside, is_signed]);
        self.alu(Alu::Bits(BitOp::Xor, Int::unsigned(1)), as_unsigned, &[is_inside, as_signed]);
        self.reduce_where(as_signed, address, value, int, alu(Int { signed: true, ..int })?);
        self.reduce_where(as_unsigned, address, value, int, alu(int)?);
        Ok(())
    }

    fn reduce_where(&mut self, predicate: Reg, address: Reg, value: Reg, int: Int, alu: Alu) {
        let unused = self.temporary(int.bits);
        let access = self.plain_access(Space::Global, address, Int::unsigned(int.bits), &[unused]);
        let atomic = Atomic {
            access: Access { ordering: Ordering::relaxed(Scope::Gpu), ..access },
            kind: Rmw::Reduce,
            operands: self.list(&[value]),
            replacement: value,
            update: Update::Compute(alu),
            flushes_in_global: false,
        };
        self.guard = Some(Guard { predicate, negated: false });
        self.push(Action::Atomic(Box::new(atomic)));
    }
}
