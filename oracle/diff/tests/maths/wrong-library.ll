; Wrong on purpose, so that it shows whether this one was linked or libdevice's.

define float @__nv_sinf(float %x) {
  ret float 2.0
}
