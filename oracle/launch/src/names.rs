//! The names that C++ symbols have in their source.

use std::collections::HashMap;

use cpp_demangle::{DemangleOptions, Symbol};

/// With the types of the parameters or with none. A symbol that is not mangled is its own name.
fn demangle(symbol: &str, options: DemangleOptions) -> String {
    let options = options.no_return_type().hide_expression_literal_types();
    let parsed = symbol.starts_with("_Z").then(|| Symbol::new(symbol).ok()).flatten();
    let Some(name) = parsed.and_then(|parsed| parsed.demangle_with_options(&options).ok()) else {
        return symbol.into();
    };
    // nvcc makes up a namespace for what is private to a file.
    let mut scopes: Vec<&str> = name.split("::").collect();
    scopes.retain(|scope| !scope.starts_with("_INTERNAL_"));
    scopes.join("::").replace("(anonymous namespace)::", "")
}

/// What the source calls `symbol`, such as `nn::softmax<float, 4>`.
pub fn source_name(symbol: &str) -> String {
    demangle(symbol, DemangleOptions::new().no_params())
}

/// As [`source_name`], with the types of the parameters.
pub fn source_signature(symbol: &str) -> String {
    demangle(symbol, DemangleOptions::new())
}

/// The [`source_name`] of each symbol, or its signature where the name is that of several.
pub fn source_names<S: AsRef<str>>(symbols: &[S]) -> Vec<String> {
    let names: Vec<String> = symbols.iter().map(|symbol| source_name(symbol.as_ref())).collect();
    let mut counts = HashMap::<&str, usize>::new();
    names.iter().for_each(|name| *counts.entry(name).or_default() += 1);
    let distinct = |(symbol, name): (&S, &String)| match counts[name.as_str()] {
        1 => name.clone(),
        _ => source_signature(symbol.as_ref()),
    };
    symbols.iter().zip(&names).map(distinct).collect()
}

/// With no spaces, and no suffix on a number.
fn plain(name: &str) -> String {
    let words = name.split_inclusive(|it: char| !it.is_alphanumeric() && it != '_');
    let unsuffixed = |word: &str| match word.starts_with(|first: char| first.is_ascii_digit()) {
        true => word.replace(['u', 'U', 'l', 'L'], ""),
        false => word.to_owned(),
    };
    words.map(unsuffixed).collect::<String>().replace(' ', "")
}

/// The ways to name `symbol`, the most exact first.
fn spellings(symbol: &str) -> [String; 5] {
    let name = plain(&source_name(symbol));
    let (template, arguments) = name.split_at(name.find('<').unwrap_or(name.len()));
    let unqualified = template.rsplit("::").next().unwrap_or(template);
    let signature = plain(&source_signature(symbol));
    [signature, name.clone(), format!("{unqualified}{arguments}"), template.into(), unqualified.into()]
}

/// The positions of the `symbols` that `wanted` names best. It is a symbol, or a name from the source, which may leave
/// out the parameters, the namespaces and the arguments of a template.
pub fn symbols_named<S: AsRef<str>>(wanted: &str, symbols: &[S]) -> Vec<usize> {
    if let Some(position) = symbols.iter().position(|symbol| symbol.as_ref() == wanted) {
        return vec![position];
    }
    // Another compiler may mangle the same name otherwise.
    let wanted = plain(&source_signature(wanted));
    let rank = |symbol: &S| spellings(symbol.as_ref()).iter().position(|spelling| *spelling == wanted);
    let ranks: Vec<Option<usize>> = symbols.iter().map(rank).collect();
    let best = ranks.iter().flatten().min();
    (0..symbols.len()).filter(|&position| best.is_some() && ranks[position].as_ref() == best).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SYMBOLS: [&str; 6] = [
        "plain",
        "_ZL5scalePf",
        "_ZL5scalePd",
        "_ZN2nn7softmaxIfLj4EEEvPT_",
        "_ZN2nn7softmaxI6__halfLj8EEEvPT_",
        "_ZN12_GLOBAL__N_14fillEPi",
    ];

    #[test]
    fn shows_what_tells_symbols_apart() {
        let shown =
            ["plain", "scale(float*)", "scale(double*)", "nn::softmax<float, 4>", "nn::softmax<__half, 8>", "fill"];
        assert_eq!(source_names(&SYMBOLS), shown);
    }

    #[test]
    fn finds_a_symbol_by_its_name_in_the_source() {
        for (wanted, found) in [
            ("plain", &[0][..]),
            ("scale", &[1, 2]),
            ("scale(double *)", &[2]),
            ("_Z5scalePf", &[1]),
            ("nn::softmax<float,4u>", &[3]),
            ("softmax<__half, 8>", &[4]),
            ("softmax", &[3, 4]),
            ("fill", &[5]),
            ("_ZN35_GLOBAL__N__1a2b3c4d_4_k_cu_5e6f7a84fillEPi", &[5]),
            ("soft", &[]),
        ] {
            assert_eq!(symbols_named(wanted, &SYMBOLS), found, "{wanted}");
        }
    }
}
