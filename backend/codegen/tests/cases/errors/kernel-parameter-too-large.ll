define ptx_kernel void @k(ptr byval([32765 x i8]) %table) { ; error: over PTX's limit of 32764
  ret void
}
