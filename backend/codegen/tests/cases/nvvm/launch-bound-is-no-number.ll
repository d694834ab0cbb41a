define ptx_kernel void @k() "nvvm.maxntid"="many" { ; error: takes one to three numbers
  ret void
}
