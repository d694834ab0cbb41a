//! Reduces a message to what stays the same while a case shrinks.

use std::sync::LazyLock;

use regex::Regex;

use crate::failure::{clip, pattern};

const MAX_SIGNATURE: usize = 160;

/// One line of a compiler's complaint, less all that changes from case to case: places, addresses, numbers, types and
/// the names of the user's symbols.
pub fn signature_of(message: &str) -> String {
    static RULES: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        let rules = [
            (r"^.*?(LLVM ERROR|error|fatal)\s*:\s+", ""),
            (r"^(\S*:)?\d+:\d+:\s*(error: )?|in function \S+ .*?\): ", ""),
            (r"(Cannot select: )(?:0x\w+|t\d+): \S+ = ([\w:]+).*", "$1$2"),
            (r"(\.(?:[vp]\d+|[iufsb]\d+|bf16)+)+\b([^']|$)", "$2"),
            (r"\S*/\S*|0x[0-9a-fA-F]+", ""),
            (r"%(llvm\.)", "$1"),
            (r#"[%@]("[^"]*"|[\w.$-]+)|`[^`]*`"#, "_"),
            (r"((?i-u:symbol|function|variable|label|for|of) )'[^']*'", "${1}_"),
            (r#"(symbol )"[^"]*""#, "${1}_"),
            (r"\b(v\d+)?(bf|[if])\d+\b", "T"),
            (r"\d+", "N"),
            (r"\s+", " "),
        ];
        rules.map(|(text, replacement)| (pattern(text), replacement)).into()
    });
    let rewrite =
        |text: String, (rule, replacement): &(Regex, &str)| rule.replace_all(&text, *replacement).into_owned();
    clip(RULES.iter().fold(message.to_owned(), rewrite).trim(), MAX_SIGNATURE)
}
