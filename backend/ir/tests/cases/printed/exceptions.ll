; reader: opt-22
declare i32 @personality(...)
declare i32 @__CxxFrameHandler3(...)
declare i32 @may_throw()
@type = external constant ptr

define i32 @itanium() personality ptr @personality {
  %value = invoke i32 @may_throw() to label %done unwind label %pad
pad:
  %exception = landingpad { ptr, i32 } cleanup catch ptr @type filter [1 x ptr] [ptr @type]
  resume { ptr, i32 } %exception
done:
  callbr void asm "jmp ${0:l}", "!i"() to label %fall [label %jump]
fall:
  ret i32 %value
jump:
  %again = musttail call i32 @itanium()
  ret i32 %again
}

define void @funclets() personality ptr @__CxxFrameHandler3 {
  invoke i32 @may_throw() to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %cleanup
handler:
  %caught = catchpad within %switch [ptr null, i32 64]
  call i32 @may_throw() [ "funclet"(token %caught) ]
  catchret from %caught to label %done
cleanup:
  %cleaning = cleanuppad within none []
  cleanupret from %cleaning unwind to caller
done:
  ret void
}
