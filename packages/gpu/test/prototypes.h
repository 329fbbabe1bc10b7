// Compares our prototypes with the vendor's. They name different types, so what must agree is all
// that a call depends on: the number of parameters, and each one's kind, size and target.
#pragma once

#include <type_traits>

template <class T, class = void>
constexpr bool kIsOpaque = true;
template <class T>
constexpr bool kIsOpaque<T, std::void_t<decltype(sizeof(T))>> = false;

template <class Ours, class Theirs>
constexpr bool agree() {
  if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    return agree<std::remove_pointer_t<Ours>, std::remove_pointer_t<Theirs>>();
  } else if constexpr (std::is_void_v<Ours> || std::is_void_v<Theirs>) {
    return std::is_void_v<Ours> && std::is_void_v<Theirs>;
  } else if constexpr (kIsOpaque<Ours> || kIsOpaque<Theirs>) {
    return kIsOpaque<Ours> && kIsOpaque<Theirs>;
  } else {
    return sizeof(Ours) == sizeof(Theirs) && std::is_pointer_v<Ours> == std::is_pointer_v<Theirs> &&
           std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs>;
  }
}

template <class OurResult, class... Ours, class TheirResult, class... Theirs>
constexpr bool prototypesAgree(OurResult (*)(Ours...), TheirResult (*)(Theirs...)) {
  if constexpr (sizeof...(Ours) == sizeof...(Theirs)) {
    return agree<OurResult, TheirResult>() && (agree<Ours, Theirs>() && ...);
  }
  return false;
}

#define CHECK_PROTOTYPE(member, symbol)                                             \
  static_assert(prototypesAgree(static_cast<decltype(member)::Prototype*>(nullptr), \
                                static_cast<decltype(&symbol)>(nullptr)),           \
                #symbol " does not match " #member)
