declare internal void @f() ; error: a declaration must be

define extern_weak void @f() { ; error: `extern_weak`
  ret void
}

define void @llvm.trap() { ; error: cannot be defined
  ret void
}

@g = internal hidden global i8 0 ; error: default visibility

@g = common global i8 1 ; error: start as zero

@g = appending global i8 0 ; error: only an array

@g = global i8 0, comdat($c) ; error: comdat is not defined

$c = comdat any
@g = external global i8, comdat($c) ; error: cannot be in a comdat

@g = external global i8
@a = alias i8, ptr @g ; error: of a definition

@a = alias i8, ptr @b ; error: a cycle
@b = alias i8, ptr @a

@llvm.used = appending global [1 x ptr] [ptr null] ; error: named globals

@g = global i8 bitcast (i16 1 to i8) ; error: this cast

@g = global ptr blockaddress(@f, %gone) ; error: a block address
define void @f() {
  ret void
}
