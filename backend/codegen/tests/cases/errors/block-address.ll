define ptr @f() {
  br label %next
next:
  ret ptr blockaddress(@f, %next) ; error: address of a block
}
