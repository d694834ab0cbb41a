; No reader of this release is at hand: the output is held against its language reference.
@bits = global [3 x float] [float f0x3FB8AA3B, float 1.000000e-01, float 0x1.8p+1]
@special = global [4 x half] [half +inf, half -qnan, half +snan(0x1), half f0x0001]

define void @f() #0 {
  ret void
}

attributes #0 = { denormal_fpenv(float: preservesign) not_yet_invented(1, 2) }
