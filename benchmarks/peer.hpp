#pragma once

#include <array>
#include <cstdint>

namespace bench {

/// The plain-CUDA ways to run a chain.
enum class peer : std::uint8_t {
  round_trip,
  oversized,
  fixed_graph,  ///< needs the number of rounds in advance
  unrolled_while,
  plain_while,
  grid_sync,
};

inline const char* name_of(peer kind) {
  constexpr std::array names{"peer_round_trip", "peer_oversized", "peer_graph",
                             "peer_graph",      "peer_while",     "peer_grid_sync"};
  return names.at(static_cast<std::size_t>(kind));
}

}  // namespace bench
