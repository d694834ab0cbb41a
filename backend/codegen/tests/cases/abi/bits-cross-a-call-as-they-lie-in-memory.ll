; launch: [[arg]]
; launch: type = "u8"
; launch: value = [0xa5, 0x01]
; launch: [[arg]]
; launch: type = "u32"
; launch: zeros = 4
; launch: expect = [0x1a5, 0x2a5b, 1, 0xffffffc1]
define <9 x i1> @mask(<9 x i1> %x) noinline { ret <9 x i1> %x }
define <3 x i5> @fives(<3 x i5> %x) noinline { ret <3 x i5> %x }
define {i1, i7, i65} @odd({i1, i7, i65} %x) noinline { ret {i1, i7, i65} %x }

define ptx_kernel void @k(<9 x i1> %bits, ptr %out) {
  %m = call <9 x i1> @mask(<9 x i1> %bits)
  %m.bits = bitcast <9 x i1> %m to i9
  %m.wide = zext i9 %m.bits to i32
  %f = call <3 x i5> @fives(<3 x i5> <i5 27, i5 18, i5 10>)
  %f.bits = bitcast <3 x i5> %f to i15
  %f.wide = zext i15 %f.bits to i32
  %o = call {i1, i7, i65} @odd({i1, i7, i65} {i1 true, i7 -63, i65 18446744073709551616})
  %top = extractvalue {i1, i7, i65} %o, 2
  %high = lshr i65 %top, 64
  %high.wide = trunc i65 %high to i32
  %small = extractvalue {i1, i7, i65} %o, 1
  %small.wide = sext i7 %small to i32
  %r0 = insertelement <4 x i32> poison, i32 %m.wide, i32 0
  %r1 = insertelement <4 x i32> %r0, i32 %f.wide, i32 1
  %r2 = insertelement <4 x i32> %r1, i32 %high.wide, i32 2
  %r3 = insertelement <4 x i32> %r2, i32 %small.wide, i32 3
  store <4 x i32> %r3, ptr %out
  ret void
}
