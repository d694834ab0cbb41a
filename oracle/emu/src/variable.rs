//! The size, alignment and first bytes of a variable.

use warpsmith_launch::{AddressMode, Filter, Sampler};
use warpsmith_machine::Space;
use warpsmith_ptx::{self as ptx, Expr, Initializer, Type, Variable};

/// The machine's name for a state space that is memory.
pub(crate) fn memory_space(space: ptx::Space) -> Option<Space> {
    match space {
        ptx::Space::Global => Some(Space::Global),
        ptx::Space::Const => Some(Space::Const),
        ptx::Space::Shared => Some(Space::Shared),
        ptx::Space::Local => Some(Space::Local),
        ptx::Space::Param => Some(Space::Param),
        ptx::Space::Reg | ptx::Space::Tex => None,
    }
}

/// Whether it stands for a texture, a surface or a sampler, and has no bytes (ISA 5.3).
pub(crate) fn is_opaque(variable: &Variable) -> bool {
    matches!(variable.ty, Type::TexRef | Type::SamplerRef | Type::SurfRef) || variable.space == ptx::Space::Tex
}

/// What the initialiser of a `.samplerref` says. The error is a field that is not modelled.
pub(crate) fn initial_sampler(variable: &Variable) -> Result<Option<Sampler>, &str> {
    let Some(Initializer::Fields(fields)) = &variable.initializer else { return Ok(None) };
    let mut sampler = Sampler::default();
    for (field, value) in fields {
        let axis = ["addr_mode_0", "addr_mode_1", "addr_mode_2"].iter().position(|name| name == field);
        match (field.as_str(), axis, mentioned(value)) {
            _ if variable.ty != Type::SamplerRef => return Err(field),
            ("filter_mode", _, Some("nearest")) => sampler.filter = Filter::Nearest,
            ("filter_mode", _, Some("linear")) => sampler.filter = Filter::Linear,
            ("force_unnormalized_coords", _, None) => sampler.force_unnormalized = *value != Expr::Int(0),
            (_, Some(axis), Some("wrap")) => sampler.address[axis] = AddressMode::Wrap,
            (_, Some(axis), Some("mirror")) => sampler.address[axis] = AddressMode::Mirror,
            (_, Some(axis), Some("clamp_to_edge")) => sampler.address[axis] = AddressMode::Clamp,
            (_, Some(axis), Some("clamp_to_border")) => sampler.address[axis] = AddressMode::Border,
            _ => return Err(field),
        }
    }
    Ok(Some(sampler))
}

pub(crate) fn element_size(variable: &Variable) -> u32 {
    variable.ty.size() * u32::from(variable.lanes)
}

pub(crate) fn alignment(variable: &Variable) -> u32 {
    variable.align.unwrap_or(1).max(element_size(variable))
}

/// In bytes, saturating. `None` for an array that has neither a length nor an initialiser.
pub(crate) fn size(variable: &Variable) -> Option<u64> {
    let listed = match &variable.initializer {
        Some(Initializer::List(items)) => Some(items.len() as u64),
        Some(Initializer::Bytes(bytes)) => Some(bytes.len() as u64),
        _ => None,
    };
    let element = u64::from(element_size(variable));
    variable.dimensions.iter().try_fold(element, |size, length| Some(size.saturating_mul(length.or(listed)?)))
}

/// The bits of a literal in a place that is `bits` wide. As in ptxas, only a double in 32 bits is converted.
pub(crate) fn double_literal(double: u64, bits: u32) -> u64 {
    let value = f64::from_bits(double);
    match bits {
        32 if value.is_nan() => double >> 32 & 1 << 31 | 0x7fc0_0000 | double >> 29 & 0x7f_ffff,
        32 => (value as f32).to_bits().into(),
        _ => double,
    }
}

/// Calls `each` with every value of `initializer`. As in ptxas, a short inner list is not padded.
pub(crate) fn for_each_value(initializer: &Initializer, each: &mut impl FnMut(&Expr)) {
    match initializer {
        Initializer::Value(value) => each(value),
        Initializer::List(items) => items.iter().for_each(|item| for_each_value(item, each)),
        Initializer::Bytes(bytes) => bytes.iter().for_each(|&byte| each(&Expr::Int(byte.into()))),
        Initializer::Fields(_) => {}
    }
}

/// The symbol whose address `value` holds.
pub(crate) fn mentioned(value: &Expr) -> Option<&str> {
    match value {
        Expr::Symbol { name, .. } => Some(name),
        Expr::Byte(_, inner) => mentioned(inner),
        _ => None,
    }
}

/// The bytes that the initialiser gives; those after them are zero. `address` gives a symbol's address, generic or
/// not. The error is a value that has no bits here.
pub(crate) fn initial_bytes(variable: &Variable, address: impl Fn(&str, bool) -> Option<u64>) -> Result<Vec<u8>, Expr> {
    let size = variable.ty.size();
    let mut bytes = Ok(Vec::new());
    match &variable.initializer {
        None => {}
        Some(Initializer::Bytes(given)) if size == 1 => return Ok(given.clone()),
        Some(initializer) => {
            for_each_value(initializer, &mut |value| match (&mut bytes, evaluate(value, 8 * size, &address)) {
                (Ok(bytes), Some(bits)) => bytes.extend_from_slice(&u128::from(bits).to_le_bytes()[..size as usize]),
                (Ok(_), None) => bytes = Err(value.clone()),
                (Err(_), _) => {}
            })
        }
    }
    bytes
}

fn evaluate(value: &Expr, bits: u32, address: &impl Fn(&str, bool) -> Option<u64>) -> Option<u64> {
    Some(match value {
        Expr::Int(value) => *value as u64,
        Expr::F32(single) => (*single).into(),
        Expr::F64(double) => double_literal(*double, bits),
        Expr::Symbol { name, generic, offset } => address(name, *generic)?.wrapping_add_signed(*offset),
        Expr::Byte(position, inner) => evaluate(inner, 64, address)? >> (8 * position) & 0xff,
        Expr::Difference(..) => return None,
    })
}
