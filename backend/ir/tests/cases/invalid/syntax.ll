@g = global i32 % ; error: expected a value

@g = global i0 0 ; error: an integer must have

@g = global ptr* null ; error: `ptr*`

@g = external global void* ; error: no pointer to

@g = external global <0 x i8> ; error: a vector must hold

@g = external global [2 x void] ; error: cannot be a member

@g = global i8 0, align 3 ; error: power of two

@g = global [2 x i8] c"abc" ; error: this string has the type

@g = global { i8, i8 } { i8 1 } ; error: has 2 members, not 1

@g = global [1 x i8] [i16 1] ; error: this member

@g = global float 1 ; error: expected a value of type `float`

@g = global float 0x3FB999999999999A ; error: expected a value

@g = global i32 null ; error: expected a value

@g = global i8 true ; error: expected a value

@g = global ptr @missing ; error: `@missing` is not defined

@g = global i8 0
@g = global i8 1 ; error: defined twice

@g = global ptr @h ; error: has the type
@h = addrspace(1) global i8 0

@g = external global %t ; error: `%t` is not defined

%t = type { [1 x %t] } ; error: contains itself

!n = !{!7} ; error: `!7` is not defined

!0 = !{}
!0 = !{} ; error: defined twice

source_filename = "open ; error: does not end

declare void @f(i32 nonsense) ; error: found `nonsense`

declare void @f(void) ; error: cannot take

declare void @f(..., i32) ; error: expected `)`

define void @f() {
} ; error: expected an instruction

define void @f() {
  %x = add i32 1, 2
} ; error: expected an instruction

define void @f() {
  ret void ; error: the end of the file

define void @f() {
  %x = add i32 %y, 1 ; error: `%y` is not defined
  ret void
}

define void @f(i32 %x) {
  %x = add i32 1, 1 ; error: defined twice
  ret void
}

define void @f(i32 %x) {
  %y = add i64 %x, 1 ; error: has the type `i32`, not `i64`
  ret void
}

define void @f() {
  %x = add i64 %y, 1 ; error: has the type
  %y = add i32 1, 1
  ret void
}

define void @f() {
  %0 = add i32 1, 1 ; error: numbers must rise
  ret void
}

define void @f() {
  br label %gone ; error: no block
}

define void @f(i32 %x) {
  br label %x ; error: is a value, not a block
}

define void @f() {
  %x = store i8 0, ptr null ; error: cannot have a name
  ret void
}

define void @f() {
  %x = icmp olt i32 1, 1 ; error: a comparison of integers
  ret void
}

define void @f() {
  %x = extractvalue { i8 } undef, 1 ; error: not the operands
  ret void
}

define void @f(i32 %i) {
  %p = getelementptr { i8 }, ptr null, i32 0, i32 %i ; error: do not lead into
  ret void
}

define void @f() {
  %p = getelementptr { i8 }, ptr null, i32 0, i64 0 ; error: do not lead into
  ret void
}

define void @f() {
  %x = load i8, ptr null, nonsense 1 ; error: a metadata attachment
  ret void
}

!0 = !DIArgList(i32 0) ; error: as the location of a debug value
