// Graphs for the search example, its tests and its benchmark.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace graphs {

using vertex = std::uint32_t;

/// The depth of a vertex that a search did not reach.
inline constexpr std::uint32_t unreached = std::numeric_limits<std::uint32_t>::max();

/// The most vertices, and the most directed edges.
inline constexpr std::uint32_t max_count = std::numeric_limits<std::int32_t>::max();

struct edge {
  vertex from;
  vertex to;
};

/// Compressed rows: the edges of `v` lead to `targets[offsets[v]]` up to `targets[offsets[v + 1]]`.
struct graph {
  graph(vertex vertex_count, std::span<const edge> edges);

  [[nodiscard]] vertex vertices() const { return static_cast<vertex>(offsets.size() - 1); }

  std::vector<std::uint32_t> offsets;
  std::vector<vertex> targets;
};

/// A square lattice that keeps each edge with a chance of `tenths_kept` in 10, and all those of its
/// first row. With 7 it resembles a road network: thousands of narrow levels.
graph make_lattice(vertex side, unsigned tenths_kept = 7);

/// The depth of every vertex, by a plain search on the CPU.
std::vector<std::uint32_t> search_on_cpu(const graph& g, vertex source);

}  // namespace graphs
