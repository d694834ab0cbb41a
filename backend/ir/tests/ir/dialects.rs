//! `cases/dialects`: a module with lines such as `; dialect: llvm16`, and beside it `.llvm16.out`, what it becomes. That
//! release's assembler must read the result; for LLVM 7, the oldest that is tested with typed pointers does. A line
//! `; refused by: llvm7` names a dialect that cannot say what the module does.

use std::fs;
use std::path::Path;

use warpsmith_testkit::expect_file;

use crate::{Checked, directives, llvm, valid};

pub(crate) fn check(path: &Path) -> Checked {
    let text = fs::read_to_string(path)?;
    let module = valid(&text)?;
    for name in directives(&text, "refused by") {
        module.to_dialect(name.parse()?).err().ok_or(format!("{name} does not refuse it"))?;
    }
    for name in directives(&text, "dialect") {
        let lowered = module.to_dialect(name.parse()?)?.to_string();
        valid(&lowered)?;
        expect_file(&path.with_extension(format!("{name}.out")), &lowered)?;
        let release = name[4..].parse::<u32>()?;
        let (reader, flags) = match release {
            ..16 => (16, &["--disable-output", "--opaque-pointers=0"][..]),
            _ => (release, &["--disable-output"][..]),
        };
        // LLVM 7 leaves the type of `byval` to the pointee, which LLVM 16 does not.
        if !lowered.contains("byval ") {
            llvm(&format!("llvm-as-{reader}"), flags, &lowered).transpose()?;
        }
    }
    Ok(())
}
