#include "peers.cuh"
#include "search.hpp"

#include <graph/search.cuh>

#include <memory>
#include <string>

namespace bench {

namespace {

/// Four threads share a vertex's edges, and a warp appends what it finds with one atomic.
template <int Threads>
struct search_round {
  static constexpr int threads = Threads;
  static constexpr uint32_t lanes = 4;
  static constexpr uint32_t items_per_block = Threads / lanes;
  const uint32_t* offsets;
  const uint32_t* targets;
  uint32_t* depths;

  __device__ void operator()(const rounds& r, uint32_t k, uint32_t n) const {
    for (uint32_t slot = blockIdx.x * Threads + threadIdx.x; slot < n * lanes;
         slot += gridDim.x * Threads) {
      const uint32_t v = r.items(k)[slot / lanes];
      const uint32_t end = offsets[v + 1];
      BATON_NO_UNROLL
      for (uint32_t e = offsets[v] + slot % lanes; e < end; e += lanes) {
        const uint32_t w = targets[e];
        // The compiler turns these increments of one address into one atomic for the warp.
        if (graphs::discover(depths, w, k + 1)) r.items(k + 1)[atomicAdd(r.count(k + 1), 1U)] = w;
      }
    }
  }
};

}  // namespace

candidates search_peer(const lattice_search& work, peer kind) {
  constexpr uint32_t max_levels = 1U << 13;
  const auto graph = std::make_shared<graphs::device_graph>(gpu(), work.graph, stream());
  const auto storage = std::make_shared<rounds_storage>(work.graph.vertices(), max_levels);
  const auto reset = [=] {
    const uint32_t zero = 0;
    storage->reset_counts(1);
    graph->forget_depths(stream());
    rounds_storage::copy(graph->depths.data(), &zero, 1);
    rounds_storage::copy(storage->view().even, &zero, 1);
  };
  const auto is_right = [=, &work] {
    return graph->depths.to_vector(stream()) == work.right_depths;
  };

  candidates all;
  const auto add_tuning = [&]<int Threads>() {
    const search_round<Threads> round{graph->offsets.data(), graph->targets.data(),
                                      graph->depths.data()};
    peer_maker{round, *storage, {std::to_string(Threads) + " threads", reset, {}, is_right}, all}
        .add(kind);
  };
  add_tuning.operator()<64>();
  add_tuning.operator()<256>();
  return all;
}

}  // namespace bench
