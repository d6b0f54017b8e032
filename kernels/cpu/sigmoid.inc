// A faster sigmoid for AVX-512. It is a part of lanes.inc.

#if HWY_TARGET == HWY_AVX3
// Nets apply Swish and its kin to every activation, so this takes half the steps of Exp. Its error
// is under 2e-7, and under 6e-6 of the result.
template <size_t N>
struct SigmoidFunctor<Floats<N>> {
  using F = Floats<N>;
  static constexpr bool kFromOutput = true;

  HWY_INLINE F Value(F x) const {
    const F power = x * F(-1.44269504F);
    F fraction;
    // What is left after rounding down, with no exception raised.
    asm("vreduceps $9, %1, %0" : "=v"(fraction.raw.raw) : "v"(power.raw.raw));
    F series(0.00186713052F);
    for (const float coefficient :
         {0.00901702885F, 0.0557999127F, 0.240164444F, 0.693151295F, 1.0F}) {
      series = MulAdd(series, fraction, F(coefficient));
    }
    asm("vscalefps %1, %0, %0" : "+v"(series.raw.raw) : "v"(power.raw.raw));  // By its whole part.
    return F(1.0F) / (F(1.0F) + series);
  }
  HWY_INLINE F Derivative(F y) const { return y * (F(1.0F) - y); }
};
#endif
