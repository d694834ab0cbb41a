//! The types that an intrinsic takes and gives.
//!
//! A signature is written `results < parameters`, in PTX's names for types: `b32 pred < f16x2*4 p3 #b32`. `*4` repeats a
//! type, `v4f32` is a vector, `p3` a pointer into address space 3, `p` any pointer, `any` any type, and `#` marks a constant. More than
//! one result makes a struct. The parameters after a `/` came with LLVM 24. A call has all of them or none, and one that it
//! lacks counts as 0.

use std::fmt;

use warpsmith_ir::{Context, FloatKind, FunctionType, Type, TypeKind, address_space};

/// One type in a signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot {
    scalar: Scalar,
    /// 1 for what is not a vector.
    lanes: u32,
    /// Whether the argument must be a constant.
    pub constant: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Scalar {
    Int(u32),
    Float(FloatKind),
    Pointer(Option<u32>),
    Any,
}

impl Slot {
    fn parse(text: &str) -> Self {
        let (constant, text) = text.strip_prefix('#').map_or((false, text), |rest| (true, rest));
        let number = |digits: &str| digits.parse().expect("the table's signatures are well formed");
        let (lanes, text) = match (text.strip_prefix('v'), text.strip_suffix("x2")) {
            (Some(rest), _) => {
                let (digits, element) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
                (number(digits), element)
            }
            (_, Some(element)) => (2, element),
            _ => (1, text),
        };
        let scalar = match text {
            "any" => Scalar::Any,
            "pred" => Scalar::Int(1),
            "f16" => Scalar::Float(FloatKind::Half),
            "bf16" => Scalar::Float(FloatKind::BFloat),
            "f32" => Scalar::Float(FloatKind::Float),
            "f64" => Scalar::Float(FloatKind::Double),
            _ if text.starts_with('p') => Scalar::Pointer(text[1..].parse().ok()),
            _ => Scalar::Int(number(&text[1..])),
        };
        Slot { scalar, lanes, constant }
    }

    fn accepts(self, cx: &Context, ty: Type) -> bool {
        let (element, lanes) = cx.as_vector(ty).unwrap_or((ty, 1));
        match (self.scalar, cx.kind(element)) {
            (Scalar::Any, _) => true,
            // Before LLVM 17 a bfloat travelled as an integer.
            (Scalar::Float(FloatKind::BFloat), &TypeKind::Int(bits)) => lanes == 1 && bits == 16 * self.lanes,
            _ if lanes != self.lanes => false,
            (Scalar::Int(wanted), &TypeKind::Int(bits)) => wanted == bits,
            (Scalar::Float(wanted), &TypeKind::Float(kind)) => wanted == kind,
            // Before LLVM 21 a cluster's shared memory had no address space of its own.
            (Scalar::Pointer(Some(address_space::SHARED_CLUSTER)), &TypeKind::Pointer { space, .. }) => {
                matches!(space, address_space::SHARED | address_space::SHARED_CLUSTER)
            }
            (Scalar::Pointer(wanted), &TypeKind::Pointer { space, .. }) => wanted.is_none_or(|wanted| wanted == space),
            _ => false,
        }
    }
}

impl fmt::Display for Slot {
    /// As IR spells the type.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.lanes > 1 {
            return write!(f, "<{} x {}>", self.lanes, Slot { lanes: 1, ..*self });
        }
        match self.scalar {
            Scalar::Any => f.write_str("i32"),
            Scalar::Int(bits) => write!(f, "i{bits}"),
            Scalar::Float(FloatKind::Half) => f.write_str("half"),
            Scalar::Float(FloatKind::BFloat) => f.write_str("bfloat"),
            Scalar::Float(FloatKind::Float) => f.write_str("float"),
            Scalar::Float(_) => f.write_str("double"),
            Scalar::Pointer(None | Some(address_space::GENERIC)) => f.write_str("ptr"),
            Scalar::Pointer(Some(space)) => write!(f, "ptr addrspace({space})"),
        }
    }
}

/// The results and parameters of an intrinsic.
#[derive(Clone, Debug)]
pub(crate) struct Signature {
    pub results: Vec<Slot>,
    pub params: Vec<Slot>,
    /// How many of them it had at first.
    pub original_count: usize,
}

impl Signature {
    pub(super) fn parse(text: &str) -> Self {
        let slots = |list: &str| {
            let repeated = list.split_whitespace().flat_map(|item| {
                let (slot, count) = item.split_once('*').unwrap_or((item, "1"));
                std::iter::repeat_n(Slot::parse(slot), count.parse().expect("a count is a number"))
            });
            repeated.collect()
        };
        let (results, params) = text.split_once('<').unwrap_or((text, ""));
        let (original, later) = params.split_once('/').unwrap_or((params, ""));
        let [results, original, later]: [Vec<Slot>; 3] = [results, original, later].map(slots);
        Signature { results, original_count: original.len(), params: [original, later].concat() }
    }

    /// Whether a call of this type is a call of this intrinsic.
    pub(crate) fn accepts(&self, cx: &Context, ty: &FunctionType) -> bool {
        let all = |slots: &[Slot], types: &[Type]| {
            slots.len() == types.len() && slots.iter().zip(types).all(|(slot, &ty)| slot.accepts(cx, ty))
        };
        (all(&self.params[..self.original_count], &ty.params) || all(&self.params, &ty.params))
            && match cx.kind(ty.result) {
                TypeKind::Void => self.results.is_empty(),
                TypeKind::Struct(fields) => all(&self.results, &fields.fields),
                _ => all(&self.results, &[ty.result]),
            }
    }

    /// The type of the result, as IR spells it.
    pub(crate) fn result_type(&self) -> String {
        match &self.results[..] {
            [] => "void".to_owned(),
            [only] => only.to_string(),
            several => format!("{{ {} }}", list(several)),
        }
    }
}

fn list(slots: &[Slot]) -> String {
    slots.iter().map(Slot::to_string).collect::<Vec<_>>().join(", ")
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (original, later) = self.params.split_at(self.original_count);
        let later = if later.is_empty() { String::new() } else { format!("[, {}]", list(later)) };
        write!(f, "{} ({}{later})", self.result_type(), list(original))
    }
}
