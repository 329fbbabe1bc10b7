// Has the compiler say what a kernel's parameters are, whatever typedefs, macros and templates lie
// between. Each becomes three numbers in the symbol of an empty kernel, which
// src/user-kernels/signature.ts reads.
#pragma once
#include "types.cuh"

// The vendors' own types, for kernels that include their headers.
struct __half;
struct __half2;
struct __nv_bfloat16;
struct __nv_bfloat162;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;
struct __hip_fp8_e4m3;
struct __hip_fp8_e5m2;
struct __hip_bfloat16;
struct __hip_bfloat162;
struct hip_bfloat16;

namespace tensorferry {

// In the order of ROLES and ELEMENTS in signature.ts.
enum Role : u32 { kValue, kRead, kWrite, kUnsupported };
enum Element : u32 {
  kAny,
  kBool,
  kInt8,
  kUint8,
  kInt16,
  kUint16,
  kInt32,
  kUint32,
  kInt64,
  kUint64,
  kFloat16,
  kBFloat16,
  kFloat32,
  kFloat64,
  kFloat8E4M3,
  kFloat8E5M2,
  kComplex64,
  kComplex128
};

template <Element Kind, bool IsNumber = true>
struct Holds {
  static constexpr Element kElement = Kind;
  static constexpr bool kIsNumber = IsNumber;
};

template <class Type, bool IsEnum = __is_enum(Type)>
struct Contents : Holds<kAny, false> {};
template <class Type>
struct Contents<Type, true> : Contents<__underlying_type(Type)> {};

#define TENSORFERRY_HOLDS(Type, ...) \
  template <>                        \
  struct Contents<Type> : Holds<__VA_ARGS__> {};
#define TENSORFERRY_VECTORS(Type, vector, Kind) \
  TENSORFERRY_HOLDS(Type, Kind)                 \
  TENSORFERRY_HOLDS(vector##1, Kind, false)     \
  TENSORFERRY_HOLDS(vector##2, Kind, false)     \
  TENSORFERRY_HOLDS(vector##3, Kind, false)     \
  TENSORFERRY_HOLDS(vector##4, Kind, false)

// clang-format off
TENSORFERRY_HOLDS(bool, kBool)
TENSORFERRY_HOLDS(char, (char(-1) > char(0) ? kUint8 : kInt8))
TENSORFERRY_VECTORS(i8, char, kInt8)
TENSORFERRY_VECTORS(u8, uchar, kUint8)
TENSORFERRY_VECTORS(i16, short, kInt16)
TENSORFERRY_VECTORS(u16, ushort, kUint16)
TENSORFERRY_VECTORS(i32, int, kInt32)
TENSORFERRY_VECTORS(u32, uint, kUint32)
TENSORFERRY_VECTORS(long, long, kInt64)
TENSORFERRY_VECTORS(unsigned long, ulong, kUint64)
TENSORFERRY_VECTORS(i64, longlong, kInt64)
TENSORFERRY_VECTORS(u64, ulonglong, kUint64)
TENSORFERRY_VECTORS(float, float, kFloat32)
TENSORFERRY_VECTORS(double, double, kFloat64)
TENSORFERRY_HOLDS(float16, kFloat16)
TENSORFERRY_HOLDS(bfloat16, kBFloat16)
TENSORFERRY_HOLDS(float8_e4m3fn, kFloat8E4M3)
TENSORFERRY_HOLDS(float8_e5m2, kFloat8E5M2)
TENSORFERRY_HOLDS(complex64, kComplex64, false)
TENSORFERRY_HOLDS(complex128, kComplex128, false)

TENSORFERRY_HOLDS(__half, kFloat16)
TENSORFERRY_HOLDS(__half2, kFloat16, false)
TENSORFERRY_HOLDS(__nv_bfloat16, kBFloat16)
TENSORFERRY_HOLDS(__nv_bfloat162, kBFloat16, false)
TENSORFERRY_HOLDS(__nv_fp8_e4m3, kFloat8E4M3)
TENSORFERRY_HOLDS(__nv_fp8_e5m2, kFloat8E5M2)
TENSORFERRY_HOLDS(__hip_fp8_e4m3, kFloat8E4M3)
TENSORFERRY_HOLDS(__hip_fp8_e5m2, kFloat8E5M2)
TENSORFERRY_HOLDS(__hip_bfloat16, kBFloat16)
TENSORFERRY_HOLDS(__hip_bfloat162, kBFloat16, false)
TENSORFERRY_HOLDS(hip_bfloat16, kBFloat16)
#ifdef __HIP__
TENSORFERRY_HOLDS(_Float16, kFloat16)
TENSORFERRY_HOLDS(__fp16, kFloat16)
TENSORFERRY_HOLDS(__bf16, kBFloat16)
#endif
// clang-format on

#undef TENSORFERRY_VECTORS
#undef TENSORFERRY_HOLDS

template <u32... Values>
struct Numbers {};

// No ordering could cover the memory that is reached through a pointer to pointers.
template <Role Access, class Type>
struct Pointer {
  using Facts = Numbers<Access, Contents<Type>::kElement, alignof(Type)>;
};
template <Role Access>
struct Pointer<Access, void> {
  using Facts = Numbers<Access, kAny, 1>;
};
template <Role Access, class Type>
struct Pointer<Access, Type*> {
  using Facts = Numbers<kUnsupported, kAny, 1>;
};
template <Role Access, class Type>
struct Pointer<Access, Type* __restrict__> : Pointer<Access, Type*> {};
template <Role Access, class Type, decltype(sizeof 0) Length>
struct Pointer<Access, Type[Length]> : Pointer<Access, Type> {};

template <class Type>
struct Parameter {
  using Facts =
      Numbers<Contents<Type>::kIsNumber ? kValue : kUnsupported, Contents<Type>::kElement, 1>;
};
template <class Type>
struct Parameter<Type*> : Pointer<kWrite, Type> {};
template <class Type>
struct Parameter<volatile Type*> : Pointer<kWrite, Type> {};
template <class Type>
struct Parameter<const Type*> : Pointer<kRead, Type> {};
template <class Type>
struct Parameter<const volatile Type*> : Pointer<kRead, Type> {};

// One flat list, because a symbol abbreviates a type that it has already spelt out.
template <u32... Left, u32... Right>
__device__ Numbers<Left..., Right...> operator+(Numbers<Left...>, Numbers<Right...>);

template <class... Parameters>
__device__ auto describe(void (*)(Parameters...))
    -> decltype((Numbers<>{} + ... + typename Parameter<Parameters>::Facts{}));

template <class Facts>
__global__ void signature() {}

}  // namespace tensorferry
