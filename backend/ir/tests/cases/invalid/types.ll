define void @f() {
  %x = fadd i32 1, 1 ; error: must be floats
  ret void
}

define void @f() {
  %x = and float 1.0, 1.0 ; error: must be integers
  ret void
}

define void @f() {
  %x = fneg i8 1 ; error: must be a float
  ret void
}

define void @f() {
  %x = xor nsw i8 1, 1 ; error: cannot be `nsw`
  ret void
}

define void @f() {
  %x = select nnan i1 true, i8 1, i8 2 ; error: cannot be `nnan`
  ret void
}

define void @f() {
  %x = trunc i8 1 to i8 ; error: this cast
  ret void
}

define void @f() {
  %x = zext <2 x i8> undef to i16 ; error: this cast
  ret void
}

define void @f() {
  %x = fpext half 1.0 to bfloat ; error: this cast
  ret void
}

define void @f() {
  %x = bitcast i32 1 to double ; error: this cast
  ret void
}

define void @f() {
  %x = bitcast ptr null to i64 ; error: this cast
  ret void
}

define void @f() {
  %x = bitcast ptr null to ptr addrspace(1) ; error: this cast
  ret void
}

define void @f() {
  %x = bitcast { i8 } undef to i8 ; error: this cast
  ret void
}

define void @f() {
  %x = addrspacecast ptr null to ptr ; error: this cast
  ret void
}

define void @f() {
  %x = icmp eq float 1.0, 1.0 ; error: integers or pointers
  ret void
}

define void @f() {
  %x = select i8 1, i8 1, i8 1 ; error: the condition
  ret void
}

define void @f() {
  %x = select <2 x i1> undef, i8 1, i8 1 ; error: the condition
  ret void
}

define void @f() {
  %x = select i1 true, i8 1, i16 1 ; error: the last operand
  ret void
}

define void @f() {
  %x = insertelement <2 x i8> undef, i16 1, i32 0 ; error: the element
  ret void
}

define void @f() {
  %x = extractelement <2 x i8> undef, float 0.0 ; error: the index
  ret void
}

define void @f() {
  %x = shufflevector <2 x i8> undef, <2 x i8> undef, <1 x i32> <i32 4> ; error: the mask
  ret void
}

define void @f(<1 x i32> %m) {
  %x = shufflevector <2 x i8> undef, <2 x i8> undef, <1 x i32> %m ; error: a constant mask
  ret void
}

define void @f() {
  %x = insertvalue { i8 } undef, i16 1, 0 ; error: the member
  ret void
}

define void @f() {
  %p = getelementptr i8, ptr null, float 1.0 ; error: must be integers
  ret void
}

define void @f() {
  %p = getelementptr i8, <2 x ptr> undef, <4 x i32> undef ; error: equally long
  ret void
}

%t = type opaque
define void @f() {
  %p = alloca %t ; error: has no size
  ret void
}

define void @f() {
  %x = load i8, i64 0 ; error: must be a pointer
  ret void
}

define void @f() {
  %x = load atomic i8, ptr null release, align 1 ; error: this ordering
  ret void
}

define void @f() {
  store atomic i8 0, ptr null release ; error: its alignment
  ret void
}

define void @f() {
  store atomic i24 0, ptr null release, align 4 ; error: power of two bytes
  ret void
}

define void @f() {
  fence monotonic ; error: acquire or release
  ret void
}

define void @f() {
  %x = cmpxchg ptr null, float 0.0, float 1.0 seq_cst seq_cst ; error: integers or pointers
  ret void
}

define void @f() {
  %x = cmpxchg ptr null, i8 0, i8 1 seq_cst release ; error: a failure
  ret void
}

define void @f() {
  %x = atomicrmw add ptr null, float 1.0 seq_cst ; error: does not take this type
  ret void
}

define void @f() {
  %x = atomicrmw xchg ptr null, i1 true seq_cst ; error: power of two bytes
  ret void
}

define void @f() {
  ret i8 0 ; error: the returned value
}

!0 = !{i32 0, i32 2}
define void @f() {
  %x = load i16, ptr null, !range !0 ; error: `!range`
  ret void
}

!0 = !{}
define void @f() {
  %x = load i8, ptr null, !nonnull !0 ; error: `!nonnull`
  ret void
}
