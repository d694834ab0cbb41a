//! Reading only what is needed of a library.

use super::globals::ParameterName;
use super::lexer::Lexer;
use super::{ParseError, Parsed, Parser, run};
use crate::{Global, Limits, Module, Usage};

/// A body that has been passed over.
pub(super) struct Deferred<'a> {
    start: Lexer<'a>,
    params: Vec<ParameterName>,
}

/// Whether the module that links a library declares a name (`true`), defines it (`false`), or does not know it.
pub(crate) type Wanted<'a> = &'a dyn Fn(&str) -> Option<bool>;

/// Reads the definitions that are `wanted`, with all that they use. What the module defines is left a declaration.
pub(crate) fn parse_library(text: &str, limits: Limits, wanted: Wanted) -> Result<Module, ParseError> {
    run(text, limits, |parser| {
        // Only in what LLVM prints is the end of a function sure to start a line.
        parser.defers_bodies = text.starts_with("; ModuleID");
        parser.top_level()?;
        let usage = parser.read_needed(wanted)?;
        parser.finish()?;
        parser.module.remove_globals(|global| !usage.contains(global));
        Ok(())
    })
}

impl Parser<'_> {
    /// Passes over a body, if that is safe, to come back to it.
    pub(super) fn defer_body(&mut self, function: Global, params: &[ParameterName]) -> bool {
        let start = self.lexer;
        let skipped = self.defers_bodies && self.at(b'{') && self.lexer.skip_printed_body();
        if skipped {
            self.deferred.insert(function, Deferred { start, params: params.to_vec() });
        }
        skipped
    }

    fn read_needed(&mut self, wanted: Wanted) -> Parsed<Usage> {
        let state = |module: &Module, global: Global| {
            wanted(module.name(global)).filter(|_| !module.globals[global].linkage.is_local())
        };
        let mut usage = Usage::default();
        for &global in &self.module.order {
            if state(&self.module, global) == Some(true)
                && (self.module.is_defined(global) || self.deferred.contains_key(&global))
            {
                usage.add(global);
            }
        }
        while let Some(global) = usage.take_pending() {
            if state(&self.module, global) == Some(false) {
                self.module.make_declaration(global);
            } else if let Some(Deferred { start, params }) = self.deferred.remove(&global) {
                self.lexer = start;
                self.body(global, &params)?;
            }
            usage.walk(&self.module, global);
        }
        Ok(usage)
    }
}
