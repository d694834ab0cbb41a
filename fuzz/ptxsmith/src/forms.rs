//! Reads `forms.txt`, and draws from it.

use std::sync::LazyLock;

use warpsmith_ptx::isa::Opcode;

use crate::dice::Dice;

/// What an operand holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ty {
    Pred,
    /// Of 16, 32 or 64 bits. A byte lies in a register of 32.
    Int(u32),
    /// Two integers of 16 bits, which have no literal.
    IntPair,
    Float(Float),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Float {
    F16,
    Bf16,
    F16x2,
    Bf16x2,
    F32,
    F32x2,
    F64,
}

pub(crate) const WORD: Ty = Ty::Int(32);

impl Ty {
    fn from_name(name: &str) -> Option<Ty> {
        Some(match name {
            "pred" => Ty::Pred,
            "b16" | "s16" | "u16" => Ty::Int(16),
            "s8" | "u8" | "b32" | "s32" | "u32" => WORD,
            "b64" | "s64" | "u64" => Ty::Int(64),
            "s16x2" | "u16x2" => Ty::IntPair,
            "f16" => Ty::Float(Float::F16),
            "bf16" => Ty::Float(Float::Bf16),
            "f16x2" => Ty::Float(Float::F16x2),
            "bf16x2" => Ty::Float(Float::Bf16x2),
            "f32" => Ty::Float(Float::F32),
            "f32x2" => Ty::Float(Float::F32x2),
            "f64" => Ty::Float(Float::F64),
            _ => return None,
        })
    }

    /// The width of its register.
    pub(crate) fn bits(self) -> u32 {
        match self {
            Ty::Pred => 1,
            Ty::Int(bits) => bits,
            Ty::Float(Float::F16 | Float::Bf16) => 16,
            Ty::IntPair | Ty::Float(Float::F16x2 | Float::Bf16x2 | Float::F32) => 32,
            Ty::Float(Float::F32x2 | Float::F64) => 64,
        }
    }
}

/// A source of a form. The head of `forms.txt` says what each is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Value(Ty),
    /// With the width of what is shifted.
    Count(u32),
    Field(u32),
    Divisor(Ty),
    Table,
    Selector,
    /// With the pattern of its selector.
    Register(&'static str),
}

/// One opcode, and its operands.
pub(crate) struct Form {
    pub(crate) opcode: String,
    pub(crate) result: Ty,
    /// Such as `.b0`, for a result that is merged into the last source.
    pub(crate) selector: String,
    pub(crate) sources: Vec<Source>,
}

/// A line of the table, by its weight.
pub(crate) type Family = Vec<(u64, &'static str)>;

pub(crate) static FAMILIES: LazyLock<Vec<Family>> = LazyLock::new(|| {
    let line = |line: &'static str| {
        let (weight, form) = line.split_once(' ')?;
        Some((weight.parse().ok()?, form))
    };
    include_str!("forms.txt").split("\n[").skip(1).map(|family| family.lines().filter_map(line).collect()).collect()
});

/// `pattern` with one of the alternatives in each pair of braces.
pub(crate) fn spell(pattern: &str, dice: &mut Dice) -> String {
    let pieces = pattern.split(['{', '}']).map(|piece| piece.split(',').collect::<Vec<_>>());
    pieces.map(|alternatives| dice.pick(&alternatives)).collect()
}

impl Form {
    /// One of the forms of a line. `None` if the line is not well formed.
    pub(crate) fn draw(line: &'static str, dice: &mut Dice) -> Option<Form> {
        let mut words = line.split_whitespace();
        let opcode = spell(words.next()?, dice);
        let types: Vec<Ty> = Opcode::new(&opcode).words().filter_map(Ty::from_name).collect();
        let first = *types.first()?;
        let last = *types.last()?;
        let ty = |word: &str| match word {
            "T" => Some(last),
            "U" => Some(first),
            "W" => Some(Ty::Int(2 * last.bits())),
            name => Ty::from_name(name),
        };
        let source = |word: &'static str| match word {
            "count" => Some(Source::Count(last.bits())),
            "field" => Some(Source::Field(last.bits())),
            "divisor" => Some(Source::Divisor(last)),
            "table" => Some(Source::Table),
            "selector" => Some(Source::Selector),
            "piece" => Some(Source::Register("{,,,.b0,.b1,.b2,.b3,.h0,.h1}")),
            "slice" => Some(Source::Register("{.b0,.b1,.b2,.b3,.h0,.h1}")),
            _ if let Some(selector) = word.strip_prefix("reg") => Some(Source::Register(selector)),
            name => ty(name).map(Source::Value),
        };
        let result = spell(words.next()?, dice);
        let (result, selector) = result.split_at(result.find('.').unwrap_or(result.len()));
        let sources = words.map(source).collect::<Option<_>>()?;
        Some(Form { result: ty(result)?, selector: selector.into(), sources, opcode })
    }

    /// Whether some values of its sources give a result that PTX leaves open.
    pub(crate) fn may_be_open(&self) -> bool {
        matches!(self.result, Ty::Float(_)) || self.sources.iter().any(|source| matches!(source, Source::Divisor(_)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_of_the_table_gives_a_known_instruction() {
        let lines = include_str!("forms.txt").lines().filter(|line| !line.is_empty() && !line.starts_with(['#', '[']));
        assert_eq!(FAMILIES.iter().flatten().count(), lines.count());
        let mut dice = Dice::new(0);
        for (_, line) in FAMILIES.iter().flatten().flat_map(|line| [line; 20]) {
            let form = Form::draw(line, &mut dice).unwrap_or_else(|| panic!("{line}"));
            assert!(Opcode::new(&form.opcode).mnemonic().is_some(), "{}", form.opcode);
        }
    }
}
