//! What attributes and metadata promise of a value. A value that breaks the promise is poison, and poison or undef
//! that is promised to be defined is undefined behaviour.

use warpsmith_ir::{Attachments, AttributeValue, Attributes, IntPredicate};

use super::emit::Emitter;
use crate::audit::Check;
use crate::code::{Item, Kind, Op, Reg};
use crate::scalar::float::{FloatFn, FloatOp};
use crate::scalar::int::IntOp;

/// The words of `nofpclass`, with the bits of `llvm.is.fpclass` that they stand for.
const CLASSES: [(&str, u16); 16] = [
    ("all", 0x3ff),
    ("nan", 0x003),
    ("snan", 0x001),
    ("qnan", 0x002),
    ("inf", 0x204),
    ("ninf", 0x004),
    ("pinf", 0x200),
    ("norm", 0x108),
    ("nnorm", 0x008),
    ("pnorm", 0x100),
    ("sub", 0x090),
    ("nsub", 0x010),
    ("psub", 0x080),
    ("zero", 0x060),
    ("nzero", 0x020),
    ("pzero", 0x040),
];

#[derive(Default)]
pub(super) struct Promises {
    /// From the first of each pair up to the second, wrapping round.
    ranges: Vec<[u128; 2]>,
    excluded_classes: u16,
    not_null: bool,
    pub(super) defined: bool,
    /// Only an audit holds a pointer to these.
    align: Option<u64>,
    dereferenceable: Option<u64>,
    dereferenceable_or_null: Option<u64>,
}

impl Emitter<'_> {
    pub(super) fn promised_by(&self, attributes: Attributes) -> Promises {
        let mut promises = Promises::default();
        for attribute in self.cx.attributes(attributes) {
            let tokens = if let AttributeValue::Tokens(text) = attribute.value { self.cx.text(text) } else { "" };
            let words = tokens.split([' ', ',']).filter(|word| !word.is_empty());
            let number = if let AttributeValue::Int(number) = attribute.value { Some(number) } else { None };
            match self.cx.text(attribute.key) {
                // That of a `byval` parameter is the alignment of its copy.
                "align" if !self.cx.has_attribute(attributes, "byval") => promises.align = number,
                "dereferenceable" => promises.dereferenceable = number,
                "dereferenceable_or_null" => promises.dereferenceable_or_null = number,
                "noundef" => promises.defined = true,
                "nonnull" => promises.not_null = true,
                "range" => promises.ranges.extend(self.cx.attribute_range(attributes)),
                "nofpclass" => {
                    let classes = words.filter_map(|word| CLASSES.iter().find(|(name, _)| *name == word));
                    promises.excluded_classes = classes.fold(0, |all, (_, bits)| all | bits);
                }
                _ => {}
            }
        }
        promises
    }

    pub(super) fn promised_by_metadata(&self, attachments: Attachments) -> Promises {
        let module = self.scope.module;
        let find = |kind| self.cx.attachment(attachments, kind);
        let number = |kind| module.attached_numbers(attachments, kind).next().map(|number| number as u64);
        Promises {
            ranges: module.attached_ranges(attachments),
            excluded_classes: 0,
            not_null: find("nonnull").is_some(),
            defined: find("noundef").is_some(),
            align: number("align"),
            dereferenceable: number("dereferenceable"),
            dereferenceable_or_null: number("dereferenceable_or_null"),
        }
    }

    /// `what` names the value in a report of undefined behaviour.
    pub(super) fn hold_to(&mut self, promises: &Promises, items: &mut [Item], what: &'static str) {
        for item in items {
            if let Some(kept) = self.is_kept(promises, *item) {
                *item = self.provided(kept, *item);
            }
            if promises.defined {
                item.words().for_each(|word| self.push(Op::Defined { word, what }));
            }
            if matches!(item.kind, Kind::Pointer(_)) {
                self.check_pointer(promises, *item);
            }
        }
    }

    fn check_pointer(&mut self, promises: &Promises, pointer: Item) {
        if let Some(align) = promises.align {
            self.check(Check::Aligned { pointer, offset: Reg::ZERO, align });
        }
        for (size, or_null) in [(promises.dereferenceable, false), (promises.dereferenceable_or_null, true)] {
            if let Some(size) = size {
                self.check(Check::Dereferenceable { pointer, size, or_null });
            }
        }
    }

    fn is_kept(&mut self, promises: &Promises, item: Item) -> Option<Item> {
        match item.kind {
            Kind::Pointer(_) if promises.not_null => Some(self.compare(IntPredicate::Ne, item, 0)),
            Kind::Float(_) if promises.excluded_classes != 0 => {
                let function = FloatFn::new(FloatOp::Class(!promises.excluded_classes), item.kind.format()?);
                Some(self.exact_float(function, &[item]))
            }
            Kind::Int if item.width <= u128::BITS => promises.ranges.iter().fold(None, |others, &range| {
                let within = self.is_within(item, range);
                Some(others.map_or(within, |others| self.int(IntOp::Or, &[others, within])))
            }),
            _ => None,
        }
    }

    fn is_within(&mut self, item: Item, [low, end]: [u128; 2]) -> Item {
        let [low, length] = [low, end.wrapping_sub(low)]
            .map(|bits| self.constant_of(Kind::Int, item.width, [bits as u64, (bits >> 64) as u64]));
        let past_low = self.int(IntOp::Sub, &[item, low]);
        self.int(IntOp::Compare(IntPredicate::Ult), &[past_low, length])
    }
}
