// The types that a user's kernel has without including anything: one for each dtype.
#pragma once

// Some compilers declare these too, and repeating a declaration is harmless.
typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned int uint32_t;
typedef long long int64_t;
typedef unsigned long long uint64_t;

namespace tensorferry {

#include "floats.cuh"

// Arithmetic is done in float. Storing the result rounds it once, as a cast does.
template <class Format>
struct NarrowFloat : Format {
  NarrowFloat() = default;
  INLINE NarrowFloat(float value) : Format(Format::from(value)) {}
  INLINE NarrowFloat(double value) : NarrowFloat(roundToOdd(value)) {}
  INLINE NarrowFloat(i32 value) : NarrowFloat(roundToOdd(value)) {}
  INLINE NarrowFloat(u32 value) : NarrowFloat(roundToOdd(value)) {}
  INLINE NarrowFloat(i64 value) : NarrowFloat(roundToOdd(value)) {}
  INLINE NarrowFloat(u64 value) : NarrowFloat(roundToOdd(value)) {}
  INLINE NarrowFloat(long value) : NarrowFloat(i64(value)) {}
  INLINE NarrowFloat(unsigned long value) : NarrowFloat(u64(value)) {}
  template <class Other>
  INLINE NarrowFloat(NarrowFloat<Other> value) : NarrowFloat(value.widen()) {}

  INLINE operator float() const { return this->widen(); }
  INLINE NarrowFloat& operator+=(float other) { return *this = this->widen() + other; }
  INLINE NarrowFloat& operator-=(float other) { return *this = this->widen() - other; }
  INLINE NarrowFloat& operator*=(float other) { return *this = this->widen() * other; }
  INLINE NarrowFloat& operator/=(float other) { return *this = this->widen() / other; }
};

template <class Part>
struct alignas(2 * sizeof(Part)) Complex {
  Part re, im;
};

}  // namespace tensorferry

using float16 = tensorferry::NarrowFloat<tensorferry::Float16>;
using bfloat16 = tensorferry::NarrowFloat<tensorferry::BFloat16>;
using float8_e4m3fn = tensorferry::NarrowFloat<tensorferry::Float8E4M3>;
using float8_e5m2 = tensorferry::NarrowFloat<tensorferry::Float8E5M2>;
using complex64 = tensorferry::Complex<float>;
using complex128 = tensorferry::Complex<double>;

#undef KERNEL
#undef INLINE
#undef OUTLINE
#undef CHECK_ACCESS
#undef PTX_ARCH
