#include "graph.hpp"

#include <numeric>
#include <random>

namespace graphs {

graph::graph(vertex vertex_count, std::span<const edge> edges)
    : offsets(std::size_t{vertex_count} + 1), targets(edges.size()) {
  for (const edge& e : edges) ++offsets[e.from + 1];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  std::vector<std::uint32_t> next{offsets};
  for (const edge& e : edges) targets[next[e.from]++] = e.to;
}

graph make_lattice(vertex side, unsigned tenths_kept) {
  const vertex count = side * side;
  std::mt19937 random{1};
  std::vector<edge> edges;
  const auto connect = [&](vertex a, vertex b) {
    const bool kept = random() % 10 < tenths_kept;
    if (kept || a < side) edges.insert(edges.end(), {{a, b}, {b, a}});
  };
  for (vertex v = 0; v < count; ++v) {
    if ((v + 1) % side != 0) connect(v, v + 1);
    if (v + side < count) connect(v, v + side);
  }
  return {count, edges};
}

std::vector<std::uint32_t> search_on_cpu(const graph& g, vertex source) {
  std::vector<std::uint32_t> depths(g.vertices(), unreached);
  std::vector<vertex> found{source};
  depths[source] = 0;
  for (std::size_t next = 0; next < found.size(); ++next) {
    const vertex v = found[next];
    for (std::uint32_t e = g.offsets[v]; e < g.offsets[v + 1]; ++e) {
      const vertex w = g.targets[e];
      if (depths[w] != unreached) continue;
      depths[w] = depths[v] + 1;
      found.push_back(w);
    }
  }
  return depths;
}

}  // namespace graphs
