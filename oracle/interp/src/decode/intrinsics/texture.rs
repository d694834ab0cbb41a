//! Textures and surfaces. A name gives the geometry and the types, and these give the order of the arguments: the
//! handles, a layer, the coordinates, and then a level, derivatives or the values to store.

use warpsmith_launch::{Geometry, ImageKind};
use warpsmith_machine::{HandleKind, Property, Space};

use super::{Emitter, Invocation, Lowered, NVVM, Row, effect, look_up, malformed, need, one, require};
use crate::code::{Item, Items, Kind, Op, Pure, Reg};
use crate::texture::{Boundary, Detail, Fetch, ImagePlace, SurfacePlace, Texture};

pub(super) const ROWS: &[Row] = &[
    (NVVM, "tex tld4", fetch),
    (NVVM, "suld sust.b", transfer),
    (NVVM, "sust.p", store_formatted),
    (NVVM, "txq suq", query),
    (NVVM, "istypep", is_kind),
    (NVVM, "texsurf.handle", handle),
];

const PROPERTIES: [(&str, Property); 8] = [
    ("width", Property::Size(0)),
    ("height", Property::Size(1)),
    ("depth", Property::Size(2)),
    ("channel.data.type", Property::ChannelType),
    ("channel.order", Property::ChannelOrder),
    ("array.size", Property::Layers),
    ("num.mipmap.levels", Property::Levels),
    ("num.samples", Property::Samples),
];

fn op(texture: Texture) -> Op {
    Op::Texture(Box::new(texture))
}

/// The arguments from `first` on, which must have 32 bits.
fn words(call: Invocation<'_>, first: usize, count: usize) -> Lowered<Vec<Reg>> {
    (first..first + count).map(|position| Ok(call.sized(position, 32)?.reg)).collect()
}

/// The place that follows so many `handles`, and the position of the argument after it.
fn place(call: Invocation<'_>, handles: usize) -> Lowered<(ImagePlace, usize)> {
    let is_cube = call.has("cube");
    let count = if is_cube { 3 } else { 1 + need(["1d", "2d", "3d"].iter().position(|word| call.has(word)))? };
    let is_layered = call.has("array");
    let geometry = Geometry { axes: if is_cube { 2 } else { count }, is_layered, is_cube, is_multisampled: false };
    let layer = if is_layered { call.sized(handles, 32)?.reg } else { Reg::ZERO };
    let first = handles + usize::from(is_layered);
    let place = ImagePlace { geometry, handle: call.sized(0, 64)?.reg, layer, coordinates: words(call, first, count)? };
    Ok((place, first + count))
}

fn fetch(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let sampler = (!call.has("unified")).then(|| call.sized(1, 64)).transpose()?.map(|sampler| sampler.reg);
    let (place, next) = place(call, 1 + usize::from(sampler.is_some()))?;
    let detail = if call.word() == "tld4" {
        Detail::Gather(need(["r", "g", "b", "a"].iter().position(|word| call.has(word)))?)
    } else if call.has("grad") {
        Detail::Gradients(words(call, next, 2 * place.coordinates.len())?)
    } else {
        Detail::Level(if call.has("level") { call.sized(next, 32)?.reg } else { Reg::ZERO })
    };
    let results = [(); 4].map(|()| emit.fresh(Kind::Int, 32));
    let has_float_coordinates = call.has("f32");
    emit.push(op(Texture::Fetch(Fetch {
        place,
        sampler,
        has_float_coordinates,
        detail,
        results: results.map(|it| it.reg),
    })));
    Ok(results.into_iter().collect())
}

/// Also gives the values that are stored.
fn surface_place(call: Invocation<'_>) -> Lowered<(SurfacePlace, Vec<Item>)> {
    let boundaries = [("trap", Boundary::Trap), ("clamp", Boundary::Clamp), ("zero", Boundary::Zero)];
    let boundary = look_up(&boundaries, call.suffix.rsplit('.').next().unwrap_or_default())?;
    let (place, next) = place(call, 1)?;
    Ok((SurfacePlace { place, boundary }, call.scalars()?[next..].to_vec()))
}

/// Bytes travel in registers of 16 bits.
fn transfer(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let (place, stored) = surface_place(call)?;
    let data = need(call.suffix.rsplit('.').nth(1))?;
    let width = need([8, 16, 32, 64].into_iter().find(|width| data.ends_with(&format!("i{width}"))))?;
    let step = u64::from(width / 8);
    let size = width / 8 * (stored.len() + call.leaves.len()) as u32;
    require(size > 0)?;
    let address = emit.fresh(Kind::Pointer(Space::Global), 64);
    let is_inside = emit.fresh(Kind::Int, 1);
    emit.push(op(Texture::Locate { place, size, address: address.reg, is_inside: is_inside.reg }));
    let memory = emit.plain_place(address, 1)?;
    let stored: Vec<Item> = stored.into_iter().map(|value| emit.resize(value, width, false)).collect();
    let zero = emit.literal(width, 0);
    let loaded: Vec<Item> =
        call.leaves.iter().map(|_| emit.each_word(zero, |dst, src| Pure::Copy { dst, src: src.reg })).collect();
    emit.guard(is_inside, |emit| {
        (0..).zip(&stored).for_each(|(index, &value)| emit.store_item(value, memory, index * step));
        (0..).zip(&loaded).for_each(|(index, &dst)| emit.load_into(dst, memory, index * step));
    });
    Ok(loaded.into_iter().zip(call.leaves).map(|(value, leaf)| emit.resize(value, leaf.width, false)).collect())
}

fn store_formatted(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let (place, stored) = surface_place(call)?;
    require(stored.iter().all(|value| value.width == 32))?;
    effect(emit, op(Texture::StoreFormatted { place, values: stored.iter().map(|value| value.reg).collect() }))
}

fn query(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let kind = if call.word() == "txq" { ImageKind::Texture } else { ImageKind::Surface };
    let (property, handle) = (look_up(&PROPERTIES, call.suffix)?, call.sized(0, 64)?.reg);
    let dst = emit.fresh(Kind::Int, 32);
    emit.push(op(Texture::Query { kind, property, handle, dst: dst.reg }));
    one(dst)
}

fn is_kind(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let kind = match call.suffix {
        "texture" => HandleKind::Image(ImageKind::Texture),
        "surface" => HandleKind::Image(ImageKind::Surface),
        "sampler" => HandleKind::Sampler,
        _ => return malformed(),
    };
    let dst = emit.fresh(Kind::Int, 1);
    emit.push(op(Texture::IsKind { kind, handle: call.sized(0, 64)?.reg, dst: dst.reg }));
    one(dst)
}

/// An opaque variable has its handle for an address.
fn handle(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let variable = call.pointer(call.args.len().saturating_sub(1))?;
    let handle = need(emit.known(variable))?;
    one(emit.literal(64, handle))
}
