; check: ld.global.v4
; launch: arg = [{ type = "u8", buffer = [1, 2, 3], expect = [6, 2, 3] }]
define ptx_kernel void @k(ptr %pixel) {
  %red = load i8, ptr %pixel, align 4
  %green.at = getelementptr i8, ptr %pixel, i32 1
  %green = load i8, ptr %green.at
  %blue.at = getelementptr i8, ptr %pixel, i32 2
  %blue = load i8, ptr %blue.at
  %yellow = add i8 %red, %green
  %white = add i8 %yellow, %blue
  store i8 %white, ptr %pixel
  ret void
}
