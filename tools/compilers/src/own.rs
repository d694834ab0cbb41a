//! This project's back end, which runs in this process.

use std::panic::{self, AssertUnwindSafe};

use warpsmith_codegen::{ErrorKind, Note, Options};
use warpsmith_ir::Module;
use warpsmith_targets::Flags;

use crate::translator::command_line;
use crate::{
    Assumptions, Compiled, Error, Failure, FailureKind, Family, Input, Invocation, Translation, Translator,
    link_libraries,
};

#[derive(Debug)]
pub(crate) struct Own;

impl Translator for Own {
    fn name(&self) -> &str {
        "own"
    }

    fn family(&self) -> Family {
        Family::Own
    }

    fn version(&self) -> Option<String> {
        Some(env!("CARGO_PKG_VERSION").into())
    }

    fn command_line(&self, _: &Module, flags: &Flags, file: &str) -> Result<String, Error> {
        Ok(command_line(&["warpsmith", "compile"], flags.words(), &[file, "-o", "-"]))
    }

    fn assume(&self, assumptions: &mut Assumptions, _: &Module, options: &Options) {
        if let Some(is_precise) = options.precise_sqrt {
            assumptions.answer("__CUDA_PREC_SQRT", is_precise);
        }
    }

    fn translate(&self, input: &Input<'_>, invocation: &Invocation) -> Result<Compiled, Error> {
        // Unlike `Flags`, this refuses a flag that only another compiler knows.
        let options = Options::from_flags(invocation.flags.words())?;
        let mut module = input.module.clone();
        warpsmith_codegen::call_libdevice(&mut module, &options);
        // The user's libraries have the first claim on the new calls too.
        let has_new_calls = module.order.len() > input.module.order.len();
        link_libraries(&mut module, if has_new_calls { input.libraries } else { &[] })?;
        let mut running = None;
        let mut passes = Vec::new();
        let mut watch = |note| {
            if let Note::BeforePass { pass, is_optional } = note {
                running = Some(pass);
                passes.extend((is_optional && invocation.flags.has("opt-bisect-limit")).then(|| pass.to_owned()));
            }
        };
        // A panic of the back end is a finding like any other compiler's crash.
        let compile = || warpsmith_codegen::compile_module_with_notes(module, &options, &mut watch);
        let crash = match panic::catch_unwind(AssertUnwindSafe(compile)) {
            Ok(Ok(ptx)) => return Ok(Ok(Translation { passes, ..Translation::direct(ptx) })),
            Ok(Err(error)) if error.kind == ErrorKind::Options => return Err(Error::Usage(error.message)),
            Ok(Err(error)) if error.kind == ErrorKind::Internal => error.to_string(),
            Ok(Err(error)) => return Ok(Err(Failure::new(FailureKind::Rejected, error.to_string()))),
            Err(panic) => {
                let message =
                    panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
                format!("panicked: {}", message.unwrap_or("with no message"))
            }
        };
        Ok(Err(Failure { pass: running.map(str::to_owned), ..Failure::new(FailureKind::Crash, crash) }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_names_the_optional_passes_that_ran() {
        let module = warpsmith_ir::parse("define i32 @f(i32 %x) { ret i32 %x }").unwrap();
        let passes = |limit: i32| {
            let flags = Flags::parse([format!("-opt-bisect-limit={limit}")]).unwrap();
            Own.translate(&Input::new(&module), &Invocation { flags, ..Invocation::default() }).unwrap().unwrap().passes
        };
        assert!(passes(-1).contains(&"simplify".to_owned()));
        assert_eq!(passes(2), passes(-1)[..2]);
    }
}
