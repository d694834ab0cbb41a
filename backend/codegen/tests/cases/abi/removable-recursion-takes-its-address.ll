; One function of each cycle that ptxas could remove takes its own address. No other function does.
; count: 1 , ping;
; not: , pong;
; not: , exported;
; not: , leaf;
define internal void @ping(ptr %out) noinline {
  call void @pong(ptr %out)
  call void @leaf(ptr %out)
  ret void
}

define linkonce_odr void @pong(ptr %out) noinline {
  call void @ping(ptr %out)
  ret void
}

define internal void @leaf(ptr %out) noinline {
  store i32 1, ptr %out
  ret void
}

define void @exported(ptr %out) noinline {
  call void @exported(ptr %out)
  call void @ping(ptr %out)
  ret void
}
