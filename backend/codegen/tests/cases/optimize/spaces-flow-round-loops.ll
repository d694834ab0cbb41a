; flags: -nvptx-short-ptr
; check: st.shared.b32
; check: ld.shared.b32
; check: ld.b32
; check: st.global
; launch: arg = [
; launch:   { type = "u64", value = 2 },
; launch:   { type = "u32", buffer = [100, 0], expect = [100, 108] },
; launch: ]
@tile = internal addrspace(3) global [4 x i32] undef
define ptx_kernel void @k(i64 %index, ptr %out) {
entry:
  %tile = addrspacecast ptr addrspace(3) @tile to ptr
  %last = getelementptr i32, ptr %tile, i64 3
  br label %fill
fill:
  %at = phi ptr [%last, %entry], [%below, %fill]
  %address = ptrtoint ptr %at to i64
  %start = ptrtoint ptr %tile to i64
  %distance = sub i64 %address, %start
  %value = trunc i64 %distance to i32
  store i32 %value, ptr %at
  %below = getelementptr i32, ptr %at, i64 -1
  ; This would wrap in the shared space, where the tile starts at 0.
  %more = icmp uge ptr %below, %tile
  br i1 %more, label %fill, label %read
read:
  %picked.at = getelementptr i32, ptr %tile, i64 %index
  %picked = load i32, ptr %picked.at
  %is.zero = icmp eq i64 %index, 0
  %mixed = select i1 %is.zero, ptr %tile, ptr %out
  %other = load i32, ptr %mixed
  %sum = add i32 %picked, %other
  %out.1 = getelementptr i32, ptr %out, i64 1
  store i32 %sum, ptr %out.1
  ret void
}
