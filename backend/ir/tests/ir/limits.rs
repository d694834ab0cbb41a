//! Outsized input is refused, and long input is read, on the small stack of a test.

use warpsmith_ir::{Limits, parse, parse_with_limits};

use crate::{Checked, valid};

const MANY: usize = 20_000;

fn refused(text: &str, words: &str) -> Checked {
    let error = parse(text).err().ok_or_else(|| format!("accepted: {}", &text[..40]))?;
    if error.message.contains(words) && error.message.len() < 1000 { Ok(()) } else { Err(error.into()) }
}

/// `%t0` is `first`, and each later type is `next` of the one before.
fn chain(count: usize, first: &str, next: impl Fn(&str) -> String) -> String {
    (1..count).fold(format!("%t0 = type {first}\n"), |text, index| {
        text + &format!("%t{index} = type {}\n", next(&format!("%t{}", index - 1)))
    })
}

pub(crate) fn deep_nesting_is_refused() -> Checked {
    let nest = |open: &str, core: &str, close: &str| format!("{}{core}{}", open.repeat(MANY), close.repeat(MANY));
    let texts = [
        format!("@g = external global {}", nest("[1 x ", "i8", "]")),
        format!("@g = external global {}", nest("", "i8", "*")),
        format!("@g = external global {}", nest("void (", "i8", ")*")),
        format!("@g = global ptr {}", nest("getelementptr (i8, ptr ", "null", ", i64 1)")),
        format!("!0 = {}", nest("!{", "", "}")),
        chain(MANY, "{ i8 }", |inner| format!("{{ {inner} }}")),
        chain(MANY, "i8", |inner| format!("[1 x {inner}]")),
    ];
    texts.iter().try_for_each(|text| refused(text, "deeper than the limit"))?;
    let depth = Limits::default().nesting as usize - 1;
    let deepest =
        format!("@g = global ptr {}null{}", "getelementptr (i8, ptr ".repeat(depth), ", i64 1)".repeat(depth));
    assert_eq!(valid(&deepest)?.compacted().to_string().trim_end(), deepest);
    Ok(())
}

pub(crate) fn long_chains_need_no_stack() -> Checked {
    let structs =
        chain(MANY, "{ i8 }", |inner| format!("{{ {inner}* }}")) + &format!("@g = external global %t{}\n", MANY - 1);
    let nodes: String = (0..MANY).map(|index| format!("!{index} = !{{!{}}}\n", (index + 1) % MANY)).collect();
    let aliases: String = (1..MANY).map(|index| format!("@a{index} = alias i8, ptr @a{}\n", index - 1)).collect();
    for text in [structs, nodes + "!all = !{!0}\n", aliases + "@a0 = global i8 0\n"] {
        assert!(valid(&text)?.compacted().to_string().lines().count() >= MANY);
    }
    Ok(())
}

pub(crate) fn vast_types_are_refused_until_the_limit_is_raised() -> Checked {
    refused(&chain(60, "{}", |inner| format!("{{ {inner}, {inner} }}")), "parts")?;
    refused(&chain(60, "i8", |inner| format!("void ({inner}, {inner})*")), "parts")?;
    valid("@g = global [1099511627776 x i8] zeroinitializer")?;
    let (value, integer) =
        ("define void @f(ptr %p) {\n  load [4000000 x {}], ptr %p\n  ret void\n}", "@g = global i100000 -1");
    refused(value, "scalars").and(refused(integer, "limit"))?;
    let mut limits = Limits::default();
    (limits.members, limits.integer_bits) = (1 << 22, 1 << 17);
    parse_with_limits(value, limits).and(parse_with_limits(integer, limits))?;
    Ok(())
}
