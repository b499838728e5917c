// `alloc`: 2^20 items each allocate, write the first word and store the pointer.
#include "harness.hpp"
#include "label.cuh"

#include <baton/baton.cuh>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace bench {

namespace {

using std::uint32_t;

constexpr uint32_t items = 1U << 20;
constexpr uint32_t threads = 256;

struct request_sizes {
  uint32_t fixed;  // 0 for a mix of 16 B to 4 KiB

  [[nodiscard]] __host__ __device__ uint32_t of(uint32_t item) const {
    return fixed != 0 ? fixed : 16 * (1 + (item * 2654435761U >> 24));
  }
  [[nodiscard]] __host__ __device__ uint32_t typical() const { return fixed != 0 ? fixed : 2048; }
};

__device__ void use(void* block, uint32_t item, uint32_t** pointers) {
  auto* const words = static_cast<uint32_t*>(block);
  if (words != nullptr) *words = item;
  pointers[item] = words;
}

__device__ uint32_t this_item() { return blockIdx.x * threads + threadIdx.x; }

__global__ void write_only(std::byte* memory, request_sizes sizes, uint32_t** pointers) {
  use(memory + std::size_t{this_item()} * sizes.typical(), this_item(), pointers);
}

__global__ void with_malloc(request_sizes sizes, uint32_t** pointers) {
  use(malloc(sizes.of(this_item())), this_item(), pointers);
}

__global__ void with_heap(baton::allocator arena, request_sizes sizes, uint32_t** pointers) {
  use(arena.allocate_bytes(sizes.of(this_item())), this_item(), pointers);
}

__global__ void free_all(uint32_t** pointers) { free(pointers[this_item()]); }

__global__ void count_right(uint32_t* const* pointers, uint32_t* right) {
  const uint32_t* const words = pointers[this_item()];
  if (words != nullptr && *words == this_item()) atomicAdd(right, 1);
}

struct with_arena {
  request_sizes sizes;
  uint32_t** pointers;

  __device__ void operator()(baton::task& t, baton::index i) const {
    const auto item = static_cast<uint32_t>(i);
    use(t.arena().allocate_bytes(sizes.of(item)), item, pointers);
  }
};

/// The pointers of one variant, and the check of them.
class results {
 public:
  explicit results(request_sizes sizes) : sizes_{sizes} {}

  [[nodiscard]] uint32_t** pointers() const { return pointers_->data(); }

  [[nodiscard]] baton::index budget() const {
    baton::index bytes = 0;
    for (uint32_t item = 0; item < items; ++item) bytes += sizes_.of(item);
    return bytes;
  }

  [[nodiscard]] candidate timed(std::string tuning, std::function<void()> reset,
                                std::function<void()> run, bool may_overlap = false) const {
    return {std::move(tuning), std::move(reset), std::move(run),
            [self = *this, may_overlap] {
              return self.hold_their_items() && (may_overlap || self.are_apart());
            },
            clock_kind::device};
  }

 private:
  [[nodiscard]] bool hold_their_items() const {
    const baton::value<uint32_t> right{gpu()};
    count_right<<<items / threads, threads, 0, stream()>>>(pointers(), right.data());
    return right.get(stream()) == items;
  }

  [[nodiscard]] bool are_apart() const {
    std::vector<std::pair<std::uintptr_t, uint32_t>> blocks;
    for (const uint32_t* pointer : pointers_->to_vector(stream())) {
      blocks.emplace_back(reinterpret_cast<std::uintptr_t>(pointer),
                          sizes_.of(static_cast<uint32_t>(blocks.size())));
    }
    std::ranges::sort(blocks);
    const auto overlap = [](const auto& a, const auto& b) { return a.first + a.second > b.first; };
    return std::ranges::adjacent_find(blocks, overlap) == blocks.end();
  }

  request_sizes sizes_;
  std::shared_ptr<baton::array<uint32_t*>> pointers_ =
      std::make_shared<baton::array<uint32_t*>>(gpu(), items);
};

void nothing() {}

candidates floor_writes(request_sizes sizes) {
  const results out{sizes};
  const auto memory =
      std::make_shared<baton::array<std::byte>>(gpu(), baton::index{items} * sizes.typical());
  const auto run = [=] {
    write_only<<<items / threads, threads, 0, stream()>>>(memory->data(), sizes, out.pointers());
  };
  return {out.timed("", nothing, run, sizes.fixed == 0)};
}

candidates peer_malloc(request_sizes sizes) {
  // The limit can be set only before the first kernel that calls malloc.
  static const cudaError_t limit_set =
      cudaDeviceSetLimit(cudaLimitMallocHeapSize, std::size_t{8} << 30);
  baton::check(limit_set, "sizing malloc's heap");
  const results out{sizes};
  candidate slow = out.timed(
      "", [=] { free_all<<<items / threads, threads, 0, stream()>>>(out.pointers()); },
      [=] { with_malloc<<<items / threads, threads, 0, stream()>>>(sizes, out.pointers()); });
  slow.min_runs = 2;
  slow.is_right = [=, is_right = slow.is_right, reset = slow.reset] {
    const bool right = is_right();
    reset();  // or these blocks would slow the next size down
    return right;
  };
  return {slow};
}

candidates baton_arena(request_sizes sizes) {
  const results out{sizes};
  const auto plan = baton::for_each("allocate", items, baton::arena(out.budget()),
                                    with_arena{sizes, out.pointers()});
  const auto on = [&](const auto& backend) {
    const auto job = std::make_shared<baton::job>(baton::compile(gpu(), plan, backend));
    return out.timed(label_of(backend), [=] { job->wait(); }, [=] { job->launch(stream()); });
  };
  return {on(baton::persistent{}), on(baton::persistent<512>{})};
}

candidates baton_heap(request_sizes sizes) {
  const results out{sizes};
  const auto heap = std::make_shared<baton::heap>(gpu(), out.budget());
  return {out.timed(
      "", [=] { heap->release(stream()); },
      [=] {
        with_heap<<<items / threads, threads, 0, stream()>>>(heap->allocator(), sizes,
                                                             out.pointers());
      })};
}

}  // namespace

void add_alloc_benchmarks() {
  for (const uint32_t bytes : {16U, 64U, 1024U, 0U}) {
    const std::string size = bytes != 0 ? std::to_string(bytes) : "mixed";
    add("alloc", size, "baton_arena", [=] { return baton_arena({bytes}); });
    add("alloc", size, "baton_heap", [=] { return baton_heap({bytes}); });
    add("alloc", size, "floor_writes", [=] { return floor_writes({bytes}); });
    if (bytes == 16 || bytes == 64)
      add("alloc", size, "peer_malloc", [=] { return peer_malloc({bytes}); });
  }
}

}  // namespace bench
