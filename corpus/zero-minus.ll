; +0 - (+0) is +0, but -(+0) is -0: llc 17 to 22 fold the subtraction into a neg modifier.
define float @scale_negated(float %x, float %scale) {
  %negated = fsub float 0.0, %x
  %scaled = fmul float %scale, %negated
  ret float %scaled
}
