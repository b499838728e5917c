// Stands in for a C library of big integers: it knows nothing of Baton, and gets its memory from
// three hooks in the style of GMP's.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

namespace big {

struct hooks {
  void* context;
  void* (*allocate)(void* context, std::size_t bytes);
  void* (*reallocate)(void* context, void* block, std::size_t bytes, std::size_t new_bytes);
  void (*free)(void* context, void* block, std::size_t bytes);
};

/// Nine decimal digits to a limb, the lowest first.
struct integer {
  std::uint32_t* limbs;
  std::size_t length;
};

inline constexpr std::uint32_t limb_base = 1'000'000'000;
inline constexpr std::size_t limb_bytes = sizeof(std::uint32_t);

/// Has no limbs if memory ran out.
__host__ __device__ inline integer factorial(std::uint32_t n, const hooks& memory) {
  integer result{static_cast<std::uint32_t*>(memory.allocate(memory.context, limb_bytes)), 1};
  if (result.limbs == nullptr) return {};
  result.limbs[0] = 1;
  for (std::uint32_t factor = 2; factor <= n; ++factor) {
    std::uint64_t carry = 0;
    for (std::size_t i = 0; i < result.length; ++i) {
      carry += std::uint64_t{result.limbs[i]} * factor;
      result.limbs[i] = static_cast<std::uint32_t>(carry % limb_base);
      carry /= limb_base;
    }
    if (carry == 0) continue;
    const std::size_t bytes = result.length * limb_bytes;
    void* const longer = memory.reallocate(memory.context, result.limbs, bytes, bytes + limb_bytes);
    if (longer == nullptr) return {};
    result.limbs = static_cast<std::uint32_t*>(longer);
    result.limbs[result.length++] = static_cast<std::uint32_t>(carry);
  }
  return result;
}

__host__ __device__ inline void destroy(const integer& number, const hooks& memory) {
  memory.free(memory.context, number.limbs, number.length * limb_bytes);
}

struct digit_summary {
  std::uint32_t count;
  std::uint32_t sum;
};

__host__ __device__ inline digit_summary summarise(const integer& number) {
  digit_summary digits{};
  for (std::size_t i = 0; i < number.length; ++i) {
    digits.count = static_cast<std::uint32_t>(i * 9);
    for (std::uint32_t rest = number.limbs[i]; rest != 0; rest /= 10) {
      ++digits.count;
      digits.sum += rest % 10;
    }
  }
  return digits;
}

}  // namespace big
