//! The editing helpers, and printing and verifying what an edit has made.

use warpsmith_ir::{Align, Body, Builder, Context, InstData, Module, Op, Type, Value, verify};

use crate::{Checked, same, valid};

const DIAMOND: &str = "define i32 @f(i1 %c, i32 %x) {
entry:
  br i1 %c, label %side, label %join
side:
  %a = add i32 %x, 1
  %b = add i32 %a, 2
  br label %join
join:
  %r = phi i32 [ %x, %entry ], [ %b, %side ]
  ret i32 %r
}
";

fn first_body(module: &mut Module) -> (&mut Context, &mut Body) {
    let function = module.definitions().next().expect("the module has a function").0;
    (&mut module.cx, module.bodies[function].as_mut().expect("it has a body"))
}

pub(crate) fn a_kernel_is_extracted_with_what_it_uses() -> Checked {
    let mut module = valid(
        "@table = global ptr @used\n@other = global i8 0\ndeclare void @used()
         define void @a() {\n load ptr, ptr @table\n ret void\n}\ndefine void @b() {\n load i8, ptr @other\n ret void\n}
         !nvvm.annotations = !{!0, !1}\n!0 = !{ptr @a, !\"kernel\", i32 1}\n!1 = !{ptr @b, !\"kernel\", i32 1}",
    )?;
    module.keep_only(module.find_global("a"));
    let module = valid(&module.to_string())?;
    assert_eq!(module.order.iter().map(|&global| module.name(global)).collect::<Vec<_>>(), ["table", "used", "a"]);
    assert_eq!(module.named_nodes("nvvm.annotations").count(), 1);
    Ok(())
}

pub(crate) fn blocks_are_split_and_edges_dropped() -> Checked {
    let mut module = valid(DIAMOND)?;
    let (_, body) = first_body(&mut module);
    let [entry, side, join] = body.order[..] else { return Err("three blocks".into()) };
    let jump = |target| InstData::new(Op::Br, Type::VOID, &[]).with_blocks(&[target]);
    let tail = body.split_block(side, 1);
    body.append(side, jump(tail));
    verify(&module)?;
    let (cx, body) = first_body(&mut module);
    body.replace_terminator(entry, jump(join));
    assert!(body.remove_unreachable_blocks(cx));
    let wanted = "define i32 @f(i1 %c, i32 %x) {\nentry:\n  br label %join\n\njoin:\n  %r = phi i32 [ %x, %entry ]\n  ret i32 %r\n}\n";
    same("after the edits", &module.to_string(), wanted)
}

pub(crate) fn typed_pointers_survive_edits() -> Checked {
    let mut module = valid("define void @f(float* %p) {\n  %x = load float* %p\n  ret void\n}\n")?;
    let (cx, body) = first_body(&mut module);
    let entry = body.entry();
    body[entry].insts.pop();
    let (poison, null) = (cx.poison(Type::I32).into(), cx.zero(Type::PTR).into());
    let mut builder = Builder::new(cx, body, entry);
    let loaded = builder.load(Type::PTR, Value::Param(0), Align::ONE);
    builder.store(poison, loaded, Align::ONE);
    builder.store(poison, null, Align::ONE);
    builder.ret(None);
    let wanted = "define void @f(float* %p) {
  %x = load float* %p
  %1 = bitcast float* %p to i8**
  %2 = load i8** %1, align 1
  %3 = bitcast i8* %2 to i32*
  store i32 undef, i32* %3, align 1
  store i32 undef, i32* null, align 1
  ret void
}
";
    same("in the spelling of LLVM 3", &module.to_string(), wanted)
}

pub(crate) fn names_that_clash_are_made_unique() -> Checked {
    let mut module = valid(&DIAMOND.replace("%r", "%x.1"))?;
    let (cx, body) = first_body(&mut module);
    for inst in body[body.order[1]].insts.clone() {
        body[inst].name = cx.symbol("x");
    }
    let printed = valid(&module.to_string())?.to_string();
    assert!(printed.contains("%x.3 = add i32 %x.2, 2"), "{printed}");
    Ok(())
}

pub(crate) fn the_verifier_names_what_an_edit_broke() -> Checked {
    type Edit = fn(&mut Body);
    let edits: [(Edit, &str); 5] = [
        (|body| _ = body.blocks[body.order[1]].insts.remove(0), "no longer in the function: `%b = add i32 %<gone>, 2`"),
        (|body| _ = body.order.remove(1), "a block that it names is gone"),
        (|body| _ = body.blocks[body.order[1]].insts.pop(), "one terminator"),
        (|body| body.insts[body.blocks[body.order[1]].insts[0]].operands.clear(), "not the operands of `add`"),
        (|body| body.params[1].ty = Type::I64, "a parameter must be `i32`"),
    ];
    for (edit, words) in edits {
        let mut module = valid(DIAMOND)?;
        edit(first_body(&mut module).1);
        let error = verify(&module).err().ok_or(words)?;
        assert!(error.message.contains(words) && error.message.contains("`@f`"), "{error}");
    }
    Ok(())
}
