//! This project's back end, which runs in this process.

use std::panic::{self, AssertUnwindSafe};

use warpsmith_codegen::{ErrorKind, Options};

use super::{Compiled, Failure, Translation};
use crate::{Case, Error, Settings, Verdict, link_libraries};

pub(super) fn compile(case: &Case, settings: &Settings) -> Result<Compiled, Error> {
    let options = Options::from_flags(&settings.flags).map_err(|error| Error::Usage(error.message))?;
    let mut module = case.module().clone();
    warpsmith_codegen::call_libdevice(&mut module, &options);
    // The user's libraries have the first claim on the new calls too.
    let has_new_calls = module.order.len() > case.module().order.len();
    link_libraries(&mut module, if has_new_calls { case.libraries() } else { &[] })?;
    // A panic of the back end is a finding like any other compiler's crash.
    match panic::catch_unwind(AssertUnwindSafe(|| warpsmith_codegen::compile_module(module, &options))) {
        Ok(Ok(ptx)) => Ok(Ok(Translation::direct(ptx))),
        Ok(Err(error)) if error.kind == ErrorKind::Options => Err(Error::Usage(error.message)),
        Ok(Err(error)) => {
            let verdict = if error.kind == ErrorKind::Internal { Verdict::Crash } else { Verdict::Rejected };
            Ok(Err(Failure::new(verdict, error.to_string())))
        }
        Err(panic) => {
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Ok(Err(Failure::new(Verdict::Crash, format!("panicked: {}", message.unwrap_or("with no message")))))
        }
    }
}
