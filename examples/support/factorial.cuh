// Connects the big integers' C hooks to a Baton allocator.
#pragma once

#include "big_integer.cuh"

#include <baton/allocator.hpp>

namespace examples {

__host__ __device__ inline big::hooks hooks_for(baton::allocator& arena) {
  using handle = baton::allocator;
  return {&arena,
          [](void* self, std::size_t bytes) {
            return static_cast<handle*>(self)->allocate_bytes(bytes);
          },
          [](void* self, void* block, std::size_t bytes, std::size_t new_bytes) {
            return static_cast<handle*>(self)->reallocate_bytes(block, bytes, new_bytes);
          },
          [](void* self, void* block, std::size_t bytes) {
            static_cast<handle*>(self)->free_bytes(block, bytes);
          }};
}

__host__ __device__ inline big::digit_summary digits_of_factorial(std::uint32_t n,
                                                                  baton::allocator arena) {
  const big::hooks memory = hooks_for(arena);
  const big::integer factorial = big::factorial(n, memory);
  const big::digit_summary digits = big::summarise(factorial);
  big::destroy(factorial, memory);
  return digits;
}

}  // namespace examples
