//! How a row spells its instructions.
//!
//! A template is instructions joined by `;`, each an opcode, a space, and operands joined by commas.
//!
//! | In an operand | Stands for |
//! | --- | --- |
//! | `d`, `d1`, `d0\|d1` | the result, one of several, a pair of them |
//! | `a2`, `reg2` | an argument, as a constant if it is one, or always in a register |
//! | `[a0]`, `[a0,{a1,a2}]` | an address, and a place in a texture or a tensor |
//! | `{d}`, `{a0,a1}` | a vector of all the registers that these take |
//! | `handle0`, `symbol0` | a texture, sampler or surface; the name of a variable |
//! | `flag`, `byte`, `word` | a scratch register of 1, 8 or 32 bits; `word1` is another |
//! | `lane1_5` | element 5 of argument 1, a vector of `i8` or `i16` |
//!
//! In an opcode, `@0` is the state space that argument 0 points into, and `~0` the integer type of its address.
//! Anywhere, `<3:x|y|16=z>` is `x` where argument 3 is the constant 0, `y` where it is 1, and `z` where it is 16.

use std::borrow::Cow;

use super::text::{split, split_once};

/// A constant argument that is none of those that its choice allows.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct BadChoice {
    pub position: usize,
    pub allowed: Vec<u128>,
}

/// Each alternative, with the value that picks it.
fn alternatives(list: &str) -> impl Iterator<Item = (u128, &str)> {
    list.split('|').scan(0, |next, alternative| {
        let numbered = alternative.split_once('=').and_then(|(value, text)| Some((value.parse().ok()?, text)));
        let (value, text) = numbered.unwrap_or((*next, alternative));
        *next = value + 1;
        Some((value, text))
    })
}

/// `template` with its choices made. `constant` gives the value of an argument.
pub(crate) fn choose(template: &str, constant: impl Fn(usize) -> Option<u128>) -> Result<Cow<'_, str>, BadChoice> {
    if !template.bytes().any(|byte| byte == b'<') {
        return Ok(template.into());
    }
    let mut pieces = template.split('<');
    let mut text: String = pieces.next().into_iter().collect();
    for piece in pieces {
        let (choice, after) = piece.split_once('>').expect("the table closes each choice");
        let (position, list) = choice.split_once(':').expect("a choice names its argument");
        let position = position.parse().expect("an argument is named by its position");
        let Some((_, chosen)) = alternatives(list).find(|&(value, _)| Some(value) == constant(position)) else {
            return Err(BadChoice { position, allowed: alternatives(list).map(|(value, _)| value).collect() });
        };
        text.extend([chosen, after]);
    }
    Ok(text.into())
}

/// Each instruction of `template`, as its opcode and its list of operands.
pub(crate) fn instructions(template: &str) -> impl Iterator<Item = (&str, &str)> {
    split(template, |byte| byte == b';').map(|instruction| split_once(instruction, b' ').unwrap_or((instruction, "")))
}

/// Whether an operand of `template` has `placeholder` in it.
#[inline]
pub(crate) fn uses<const N: usize>(template: &str, placeholder: &[u8; N]) -> bool {
    let is_in = |text: &str| text.as_bytes().array_windows().any(|part| part == placeholder);
    is_in(template) && instructions(template).any(|(_, list)| is_in(list))
}

/// The operands of `list`: what stands between the commas that no bracket encloses.
pub(crate) fn operands(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let at_comma = move |byte| {
        depth += i32::from(matches!(byte, b'[' | b'{')) - i32::from(matches!(byte, b']' | b'}'));
        byte == b',' && depth == 0
    };
    split(list, at_comma).filter(|operand| !operand.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_choice_counts_on_from_a_stated_value() {
        let with = |value| choose("x<0:.a|8=.b|.c> d", move |_| Some(value));
        assert_eq!([0, 8, 9].map(|value| with(value).unwrap()), ["x.a d", "x.b d", "x.c d"]);
        assert_eq!(with(1), Err(BadChoice { position: 0, allowed: vec![0, 8, 9] }));
    }

    #[test]
    fn brackets_keep_their_commas() {
        assert_eq!(operands("{d},[a0,{a1,a2}],a3").collect::<Vec<_>>(), ["{d}", "[a0,{a1,a2}]", "a3"]);
    }
}
