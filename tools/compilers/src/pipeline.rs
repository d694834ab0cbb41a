//! A pipeline as opt spells it, such as `function(sroa,loop(licm)),globalopt`, from which passes can be left out.

use std::fmt;

/// Passes in the order in which they run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pipeline {
    pub passes: Vec<NestedPass>,
}

/// A pass, with the adaptors that it stands in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NestedPass {
    /// With its parameters.
    name: String,
    /// From the outermost. Each has its place in the text, which tells `function(a),function(b)` from `function(a,b)`.
    adaptors: Vec<(usize, String)>,
}

impl Pipeline {
    pub(crate) fn parse(text: &str) -> Self {
        let mut passes = Vec::new();
        let mut adaptors = Vec::new();
        for (place, piece) in text.split_inclusive([',', '(', ')']).enumerate() {
            let name = piece.trim_end_matches([',', '(', ')']).to_owned();
            if piece.ends_with('(') {
                adaptors.push((place, name));
            } else if !name.is_empty() {
                passes.push(NestedPass { name, adaptors: adaptors.clone() });
            }
            if piece.ends_with(')') {
                adaptors.pop();
            }
        }
        Self { passes }
    }

    /// The same passes as a person would write them, the shortest spelling first. They may not do the same.
    pub fn plainer(&self) -> [Self; 2] {
        let respelt = |name_of: fn(&str) -> &str| {
            let bare = |pass: &NestedPass| NestedPass { name: name_of(&pass.name).into(), adaptors: Vec::new() };
            Self { passes: self.passes.iter().map(bare).collect() }
        };
        [respelt(|name| name.split('<').next().unwrap_or(name)), respelt(|name| name)]
    }
}

impl fmt::Display for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut open: &[(usize, String)] = &[];
        for (position, pass) in self.passes.iter().enumerate() {
            let shared = open.iter().zip(&pass.adaptors).take_while(|(old, new)| old == new).count();
            write!(f, "{}{}", ")".repeat(open.len() - shared), if position == 0 { "" } else { "," })?;
            pass.adaptors[shared..].iter().try_for_each(|(_, adaptor)| write!(f, "{adaptor}("))?;
            f.write_str(&pass.name)?;
            open = &pass.adaptors;
        }
        f.write_str(&")".repeat(open.len()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_keeps_its_adaptors_when_others_go() {
        let text = "ipsccp,function<eager-inv>(sroa<modify-cfg>,loop(licm,indvars)),function(gvn<>)";
        let mut pipeline = Pipeline::parse(text);
        assert_eq!(pipeline.to_string(), text);
        pipeline.passes.drain(..3);
        assert_eq!(pipeline.to_string(), "function<eager-inv>(loop(indvars)),function(gvn<>)");
        assert_eq!(pipeline.plainer().map(|it| it.to_string()), ["indvars,gvn", "indvars,gvn<>"]);
    }
}
