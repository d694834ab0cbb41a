//! A launch's textures and surfaces, as arrays of the driver. Numbers and layouts are those of cuda.h.
#![expect(unsafe_code, reason = "the CUDA driver is a C library, loaded at run time")]

use std::ffi::{CString, c_char, c_uint};
use std::ptr;

use warpsmith_launch::{AddressMode, ElementType, Filter, Image, ImageKind};

use super::driver::{Driver, Halt, Handle, call};
use crate::native::unable;

const LAYERED: c_uint = 1;
const SURFACE: c_uint = 2;
const CUBE: c_uint = 4;
const GATHER: c_uint = 8;
const READ_AS_INTEGER: c_uint = 1;
const NORMALIZED_COORDINATES: c_uint = 2;
/// Else the blend between two levels is cut short near each.
const NO_TRILINEAR_OPTIMIZATION: c_uint = 0x20;
const IN_HOST: u64 = 1;
const IN_ARRAY: u64 = 3;

/// `CUDA_ARRAY3D_DESCRIPTOR`.
#[repr(C)]
struct Shape {
    size: [usize; 3],
    format: c_uint,
    channels: c_uint,
    flags: c_uint,
}

/// `CUDA_RESOURCE_DESC`.
#[repr(C)]
struct Resource {
    is_mipmap: u64,
    array: Handle,
    unused: [u64; 16],
}

/// `CUDA_TEXTURE_DESC`.
#[repr(C)]
#[derive(Default)]
struct Sampling {
    address: [c_uint; 3],
    filter: c_uint,
    flags: c_uint,
    anisotropy: c_uint,
    level_filter: c_uint,
    level_bias: f32,
    levels: [f32; 2],
    border: [f32; 4],
    unused: [c_uint; 12],
}

/// The source or the destination in a `CUDA_MEMCPY3D`.
#[repr(C)]
#[derive(Default)]
struct End {
    start: [usize; 4],
    memory: u64,
    host: *mut u8,
    device: u64,
    array: Handle,
    unused: usize,
    pitch: usize,
    height: usize,
}

/// `CUDA_MEMCPY3D`.
#[repr(C)]
struct Transfer {
    from: End,
    to: End,
    /// The first is in bytes.
    size: [usize; 3],
}

const _: () = assert!(size_of::<Shape>() == 40 && size_of::<Resource>() == 144);
const _: () = assert!(size_of::<Sampling>() == 104 && size_of::<Transfer>() == 200);

/// An image on the card.
pub(super) struct Array {
    pub(super) handle: u64,
    image: Image,
    ty: ElementType,
    /// An array, or with several levels a mipmapped one.
    whole: Handle,
    levels: Vec<Handle>,
}

fn format(ty: ElementType) -> Result<c_uint, Halt> {
    Ok(match ty {
        ElementType::U8 => 1,
        ElementType::U16 => 2,
        ElementType::U32 => 3,
        ElementType::I8 => 8,
        ElementType::I16 => 9,
        ElementType::I32 => 10,
        ElementType::F16 => 0x10,
        ElementType::F32 => 0x20,
        _ => return Err(Halt::Inexpressible("an image of this type")),
    })
}

fn shape(image: &Image, ty: ElementType) -> Result<Shape, Halt> {
    let geometry = image.geometry;
    let mut size = std::array::from_fn(|axis| if axis < geometry.axes { image.size[axis] as usize } else { 0 });
    let has_planes = geometry.is_layered || geometry.is_cube;
    if has_planes {
        size[2] = image.layers as usize * geometry.faces() as usize;
    }
    let is_surface = image.kind == ImageKind::Surface;
    let gathers = !is_surface && geometry.axes == 2 && !has_planes && image.levels == 1;
    let flags = [(geometry.is_layered, LAYERED), (geometry.is_cube, CUBE), (is_surface, SURFACE), (gathers, GATHER)];
    let flags = flags.into_iter().filter(|it| it.0).map(|it| it.1).sum();
    Ok(Shape { size, format: format(ty)?, channels: image.channels, flags })
}

fn sampling(image: &Image, ty: ElementType) -> Sampling {
    let as_integer = if ty.is_float() || image.normalized_values { 0 } else { READ_AS_INTEGER };
    let normalized = if image.normalized_coords { NORMALIZED_COORDINATES } else { 0 };
    Sampling {
        address: image.sampler.address.map(|mode| match mode {
            AddressMode::Wrap => 0,
            AddressMode::Clamp => 1,
            AddressMode::Mirror => 2,
            AddressMode::Border => 3,
        }),
        filter: (image.sampler.filter == Filter::Linear).into(),
        flags: as_integer | normalized | NO_TRILINEAR_OPTIMIZATION,
        level_filter: (image.sampler.level_filter == Filter::Linear).into(),
        levels: [0.0, (image.levels - 1) as f32],
        ..Sampling::default()
    }
}

impl Driver {
    /// Whether `module` has a `.texref` or a `.surfref` of this name.
    pub(super) fn has_reference(&self, module: Handle, name: &str) -> Result<bool, Halt> {
        let (name, mut found) = (CString::new(name).map_err(unable)?, ptr::null_mut());
        let name = name.as_ptr();
        Ok(call!(self, "cuModuleGetTexRef"(&mut found => *mut Handle, module => Handle, name => *const c_char)).is_ok()
            || call!(self, "cuModuleGetSurfRef"(&mut found => *mut Handle, module => Handle, name => *const c_char))
                .is_ok())
    }
}

impl Array {
    pub(super) fn new(driver: &Driver, image: &Image, ty: ElementType) -> Result<Self, Halt> {
        let (shape, mut whole, mut handle) = (shape(image, ty)?, ptr::null_mut(), 0);
        let mut levels = vec![ptr::null_mut(); image.levels as usize];
        if let [only] = &mut levels[..] {
            call!(driver, "cuArray3DCreate_v2"(&mut whole => *mut Handle, &shape => *const Shape))?;
            *only = whole;
        } else {
            call!(driver, "cuMipmappedArrayCreate"(&mut whole => *mut Handle, &shape => *const Shape, image.levels => c_uint))?;
            for (array, level) in levels.iter_mut().zip(0..) {
                call!(driver, "cuMipmappedArrayGetLevel"(array => *mut Handle, whole => Handle, level => c_uint))?;
            }
        }
        let resource = Resource { is_mipmap: (image.levels > 1).into(), array: whole, unused: [0; 16] };
        match image.kind {
            ImageKind::Surface => {
                call!(driver, "cuSurfObjectCreate"(&mut handle => *mut u64, &resource => *const Resource))
            }
            ImageKind::Texture => call!(driver, "cuTexObjectCreate"(
                &mut handle => *mut u64, &resource => *const Resource, &sampling(image, ty) => *const Sampling,
                ptr::null_mut() => Handle
            )),
        }?;
        Ok(Self { handle, image: *image, ty, whole, levels })
    }

    pub(super) fn write(&self, driver: &Driver, bytes: &[u8]) -> Result<(), Halt> {
        self.transfer(driver, bytes.into(), |host, array| (host, array)).map(drop)
    }

    /// Its texels. The array is then gone.
    pub(super) fn take(self, driver: &Driver) -> Result<Vec<u8>, Halt> {
        let bytes = self.transfer(driver, Vec::new(), |host, array| (array, host))?;
        match self.image.kind {
            ImageKind::Surface => call!(driver, "cuSurfObjectDestroy"(self.handle => u64)),
            ImageKind::Texture => call!(driver, "cuTexObjectDestroy"(self.handle => u64)),
        }?;
        match self.image.levels {
            1 => call!(driver, "cuArrayDestroy"(self.whole => Handle)),
            _ => call!(driver, "cuMipmappedArrayDestroy"(self.whole => Handle)),
        }?;
        Ok(bytes)
    }

    /// Copies each level. Of its two ends, in the host and in the array, `direction` puts the source first.
    fn transfer(
        &self,
        driver: &Driver,
        mut bytes: Vec<u8>,
        direction: fn(End, End) -> (End, End),
    ) -> Result<Vec<u8>, Halt> {
        let (image, element) = (&self.image, self.ty.size());
        bytes.resize(image.elements() as usize * element, 0);
        for (&array, level) in self.levels.iter().zip(0..) {
            let [width, height, depth] = image.size_at(level).map(|size| size as usize);
            let pitch = width * image.channels as usize * element;
            let host = bytes[image.elements_below(level) as usize * element..].as_mut_ptr();
            let (from, to) = direction(
                End { memory: IN_HOST, host, pitch, height, ..End::default() },
                End { memory: IN_ARRAY, array, ..End::default() },
            );
            let size = [pitch, height, depth * image.layers as usize * image.geometry.faces() as usize];
            call!(driver, "cuMemcpy3D_v2"(&Transfer { from, to, size } => *const Transfer))?;
        }
        Ok(bytes)
    }
}
