//! `cases/link`: a module, the line `; library`, and a library. Beside it, the `.out` is what they link to.

use std::fs;
use std::path::Path;

use warpsmith_ir::{Limits, link, verify};
use warpsmith_testkit::expect_file;

use crate::{Checked, valid};

const CALLS_F: &str = "declare void @f()\ndefine void @main() {\n  call void @f()\n  ret void\n}\n";

pub(crate) fn check(path: &Path) -> Checked {
    let text = fs::read_to_string(path)?;
    let (main, library) = text.split_once("; library\n").ok_or("no library")?;
    for library in [library.to_owned(), format!("; ModuleID = 'read lazily'\n{library}")] {
        let mut module = valid(main)?;
        link(&mut module, &[&library], Limits::default())?;
        verify(&module)?;
        expect_file(&path.with_extension("out"), &module.to_string())?;
    }
    Ok(())
}

pub(crate) fn only_needed_bodies_of_a_printed_library_are_read() -> Checked {
    let library = "define void @unused() {\n  nonsense\n}\ndefine void @f() {\n  ret void\n}\n";
    link(&mut valid(CALLS_F)?, &[&format!("; ModuleID = 'lib.bc'\n{library}")], Limits::default())?;
    let by_hand = link(&mut valid(CALLS_F)?, &[library], Limits::default());
    assert_eq!(by_hand.map_err(|error| error.place.line), Err(2));
    Ok(())
}

pub(crate) fn libraries_may_use_each_other() -> Checked {
    let calls = |caller: &str, callee: &str| {
        format!("declare void @{callee}()\ndefine void @{caller}() {{\n  call void @{callee}()\n  ret void\n}}\n")
    };
    let mut module = valid(CALLS_F)?;
    link(&mut module, &[&calls("g", "f"), &calls("f", "g")], Limits::default())?;
    verify(&module)?;
    assert_eq!(module.definitions().count(), 3);
    Ok(())
}

pub(crate) fn a_clash_names_the_library_and_the_line() -> Checked {
    let error =
        link(&mut valid(CALLS_F)?, &["", "\n@f = global i32 0\n"], Limits::default()).err().ok_or("it linked")?;
    assert_eq!((error.library, error.place.line), (1, 2));
    assert!(error.message.contains("a function on one side"), "{error}");
    Ok(())
}
