// Casts. Kernels are instantiated by element width, and choose the dtypes once for each pack.
#pragma once
#include "floats.cuh"
#include "pack.cuh"

// In the order of CAST_DTYPES in src/kernels/layout.ts.
enum class DType : u32 {
  kBool,
  kInt8,
  kUint8,
  kFloat8E4M3,
  kFloat8E5M2,
  kInt16,
  kUint16,
  kFloat16,
  kBFloat16,
  kInt32,
  kUint32,
  kFloat32,
  kInt64,
  kUint64,
  kFloat64,
  kComplex64,
  kComplex128,
};

struct DTypes {
  DType dst, src;
};

struct Bool {
  u8 bits;
};

template <class Part>
struct Complex {
  Part real, imaginary;
};

template <class A, class B>
constexpr bool kSame = false;
template <class A>
constexpr bool kSame<A, A> = true;

template <class T>
constexpr bool kIsComplex = kSame<T, Complex<float>> || kSame<T, Complex<double>>;
template <class T>
constexpr bool kIsWideFloat = kSame<T, float> || kSame<T, double>;
template <class T>
constexpr bool kIsNarrowFloat =
    kSame<T, Float16> || kSame<T, BFloat16> || kSame<T, Float8E4M3> || kSame<T, Float8E5M2>;

// Toward zero and saturating; NaN gives 0.
template <class Integer, class Float>
INLINE Integer truncateFloat(Float value) {
  constexpr bool kSigned = Integer(-1) < Integer(0);
  constexpr Integer kMax = Integer(~0ull >> (64 - 8 * sizeof(Integer) + kSigned));
  constexpr Integer kMin = Integer(~kMax);
  if constexpr (sizeof(Integer) < sizeof(Float)) {
    // The limits are exact, so clamping serves, and needs no branch.
    const Float number = value == value ? value : 0;
    return Integer(fmin(fmax(number, Float(kMin)), Float(kMax)));
  } else {
    const bool high = value >= Float(kMax);
    const bool low = value <= Float(kMin);
    const Integer within = Integer(high || low || value != value ? 0 : value);
    return high ? kMax : low ? kMin : within;
  }
}

template <class To, class From>
INLINE To convert(From value) {
  if constexpr (kSame<From, Bool>) {
    return convert<To>(u8(value.bits != 0));
  } else if constexpr (kIsNarrowFloat<From>) {
    return convert<To>(value.widen());
  } else if constexpr (kIsComplex<To>) {
    using Part = decltype(To::real);
    if constexpr (kIsComplex<From>) {
      return {Part(value.real), Part(value.imaginary)};
    } else {
      return {Part(value), 0};
    }
  } else if constexpr (kSame<To, Bool>) {
    return {value != 0};
  } else if constexpr (kIsNarrowFloat<To>) {
    return To::from(roundToOdd(value));
  } else if constexpr (kIsWideFloat<From> && !kIsWideFloat<To>) {
    return truncateFloat<To>(value);
  } else {
    return To(value);
  }
}

// Calls `use` with a value of the type that holds `dtype`, which is `Width` bytes wide.
template <int Width, class Use>
INLINE auto withType(DType dtype, Use use) {
  if constexpr (Width == 1) {
    if (dtype == DType::kUint8) return use(u8());
    if (dtype == DType::kFloat8E4M3) return use(Float8E4M3());
    if (dtype == DType::kFloat8E5M2) return use(Float8E5M2());
    return dtype == DType::kInt8 ? use(i8()) : use(Bool());
  } else if constexpr (Width == 2) {
    if (dtype == DType::kFloat16) return use(Float16());
    if (dtype == DType::kBFloat16) return use(BFloat16());
    return dtype == DType::kInt16 ? use(i16()) : use(u16());
  } else if constexpr (Width == 4) {
    if (dtype == DType::kFloat32) return use(float());
    return dtype == DType::kInt32 ? use(i32()) : use(u32());
  } else if constexpr (Width == 8) {
    if (dtype == DType::kFloat64) return use(double());
    if (dtype == DType::kComplex64) return use(Complex<float>());
    return dtype == DType::kInt64 ? use(i64()) : use(u64());
  } else {
    return use(Complex<double>());
  }
}

template <class T>
INLINE T fromPack(const Pack& pack) {
  if constexpr (kIsComplex<T>) {
    using Part = decltype(T::real);
    return {fromPack<Part>(pack), fromPack<Part>(extract<sizeof(Part)>(pack, 1))};
  } else if constexpr (kSame<T, double>) {
    return __longlong_as_double(fromPack<i64>(pack));
  } else if constexpr (kSame<T, float>) {
    return __uint_as_float(pack.words[0]);
  } else if constexpr (kIsNarrowFloat<T> || kSame<T, Bool>) {
    return {decltype(T::bits)(pack.words[0])};
  } else {
    return T(u64(pack.words[1]) << 32 | pack.words[0]);
  }
}

template <class T>
INLINE Pack toPack(T value) {
  if constexpr (kIsComplex<T>) {
    Pack pack = toPack(value.real);
    insert<sizeof(value.real)>(pack, 1, toPack(value.imaginary));
    return pack;
  } else if constexpr (kSame<T, double>) {
    return toPack(__double_as_longlong(value));
  } else if constexpr (kSame<T, float>) {
    return {{__float_as_uint(value)}};
  } else if constexpr (kIsNarrowFloat<T> || kSame<T, Bool>) {
    return {{value.bits}};
  } else {
    return extract<sizeof(T)>({{u32(value), u32(u64(value) >> 32)}}, 0);
  }
}

template <class To, class From, int Count>
INLINE Pack convertPack(const Pack& pack) {
  Pack result = {};
  constexpr bool kExists = !kIsComplex<From> || kIsComplex<To>;
  if constexpr (kExists && !kSame<To, From>) {
#pragma unroll
    for (int i = 0; i < Count; i++) {
      const From value = fromPack<From>(extract<sizeof(From)>(pack, i));
      insert<sizeof(To)>(result, i, toPack(convert<To>(value)));
    }
  }
  return result;
}

// What a kernel does to its elements: `apply` turns a pack of `kCount` sources into destinations.
template <int Width>
struct Keep {
  static constexpr int kDstWidth = Width;
  static constexpr int kSrcWidth = Width;
  static constexpr int kCount = kPackBytes / Width;

  static INLINE Pack apply(Pack pack, DTypes) { return pack; }
};

template <int DstWidth, int SrcWidth>
struct Cast {
  static constexpr int kDstWidth = DstWidth;
  static constexpr int kSrcWidth = SrcWidth;
  static constexpr int kCount = kPackBytes / (DstWidth > SrcWidth ? DstWidth : SrcWidth);

  // A call costs little beside a pack's trip to memory, and keeps one copy of these branches.
  static OUTLINE Pack apply(Pack pack, DTypes dtypes) {
    return withType<SrcWidth>(dtypes.src, [&](auto from) {
      return withType<DstWidth>(dtypes.dst, [&](auto to) {
        return convertPack<decltype(to), decltype(from), kCount>(pack);
      });
    });
  }
};

template <class To, class From>
struct FixedCast : Cast<sizeof(To), sizeof(From)> {
  static INLINE Pack apply(Pack pack, DTypes) {
    return convertPack<To, From, FixedCast::kCount>(pack);
  }
};

#define FOR_WIDTHS(X) X(1) X(2) X(4) X(8) X(16)

// Expands `X(destination width, source width)` for every pair of widths that has a cast.
#define FOR_CASTS_FROM(X, src) X(1, src) X(2, src) X(4, src) X(8, src) X(16, src)
#define FOR_CASTS(X) \
  FOR_CASTS_FROM(X, 1) FOR_CASTS_FROM(X, 2) FOR_CASTS_FROM(X, 4) FOR_CASTS_FROM(X, 8) X(8, 16)
