// Loops over frontiers, across every change between one block and all.
#include "support/backends.cuh"

#include <graph/search.cuh>

#include <cmath>
#include <random>

namespace test {
namespace {

using baton::sink;
using baton::task;

std::vector<u32> search(const rig& r, const graphs::graph& g, std::size_t* job_bytes = nullptr) {
  graphs::device_graph copy{r.device, g, r.stream};
  const baton::frontier<graphs::vertex> level{r.device, g.vertices()};
  baton::job job = r.compile(graphs::search_plan(copy, level, 0));
  const std::size_t before = job.memory_bytes();
  copy.forget_depths(r.stream);
  r.run(job);
  EXPECT_EQ(job.memory_bytes(), before);
  if (job_bytes != nullptr) *job_bytes = before;
  return copy.depths.to_vector(r.stream);
}

// S6
BACKEND_TEST(SearchesAPathAndAGridInOneLaunch) {
  std::vector<graphs::edge> path;
  for (u32 v = 1; v < 20'000; ++v) path.insert(path.end(), {{v - 1, v}, {v, v - 1}});
  std::size_t long_job = 0;
  std::size_t short_job = 0;
  EXPECT_TRUE(search(r, {20'000, path}, &long_job) == first_numbers<u32>(20'000));
  EXPECT_EQ(std::ranges::max(search(r, graphs::make_lattice(100, 10), &short_job)), 198U);
  EXPECT_EQ(long_job, short_job);
  EXPECT_LT(long_job, 1U << 20);
}

BACKEND_TEST(SearchesMatchTheCpu) {
  const graphs::graph lattice = graphs::make_lattice(r.scaled(900, 400));
  EXPECT_TRUE(search(r, lattice) == graphs::search_on_cpu(lattice, 0));

  // Few levels, very wide ones, and hubs whose edges one item pushes.
  constexpr u32 vertices = 200'000;
  std::mt19937 random{7};
  std::vector<graphs::edge> edges;
  for (u32 e = 0; e < 5 * vertices; ++e) {
    const auto from = static_cast<u32>(random() % (e % 16 == 0 ? 5 : vertices));
    edges.push_back({from, static_cast<u32>(random() % vertices)});
  }
  const graphs::graph hubs{vertices, edges};
  EXPECT_TRUE(search(r, hubs) == graphs::search_on_cpu(hubs, 0));
}

// S7
BACKEND_TEST(PathsDieOutAndTheLoopEnds) {
  constexpr index paths = 1 << 20;
  baton::frontier<u32> alive{r.device, paths};
  alive.assign(first_numbers<u32>(paths), r.stream);
  const baton::array<index> sizes{r.device, 100};
  index* size_in = sizes.data();
  const auto bounce = baton::for_each("bounce", alive, baton::into(alive),
                                      [=] HD(task & t, u32 path, sink<u32> next) {
                                        if (path == 7) size_in[t.round()] = t.size();
                                        if (t.round() < path % 8) next.push(path);
                                      });
  r.run_once(baton::loop(alive, 100, baton::sequence(bounce, baton::advance(alive))));

  std::vector<index> expected(100);
  for (index round = 0; round < 8; ++round) expected[round] = paths - round * 131'072;
  EXPECT_EQ(sizes.to_vector(r.stream), expected);
  EXPECT_EQ(alive.size(r.stream), 0);
}

HD inline u32 sample_step(u32 size) { return size < 1000 ? 1 : 61; }

/// Items are 0 to n - 1, and each round makes them 0 to `sizes[round] - 1`. Every item adds a hash
/// of itself to its round's checksum.
struct resize_items {
  const u32* sizes;
  u64* checksums;

  HD void operator()(task& t, u32 item, sink<u32> next) const {
    const auto size = static_cast<u32>(t.size());
    // A sample is enough to place a wrong item, and the count of the next round covers the rest.
    if (item % sample_step(size) == t.round() % sample_step(size))
      add(checksums + t.round(), mix(item) + u64{size});
    for (u32 child = item; child < sizes[t.round()]; child += size) next.push(child);
  }
};

template <class MakeLoop>
void expect_same_items_as_the_cpu(const rig& r, const std::vector<u32>& sizes,
                                  const MakeLoop& make_loop) {
  baton::frontier<u32> live{r.device, std::ranges::max(sizes)};
  live.assign(std::vector{0U}, r.stream);
  const baton::array wanted{r.device, sizes, r.stream};
  const baton::array<u64> checksums{r.device, std::ssize(sizes)};
  r.run_once(make_loop(live, resize_items{wanted.data(), checksums.data()}));

  std::vector<u64> expected;
  for (u32 size = 1; const u32 next : sizes) {
    u64& sum = expected.emplace_back();
    const u32 step = sample_step(size);
    for (u32 item = (expected.size() - 1) % step; item < size; item += step)
      sum += mix(item) + u64{size};
    size = next;
  }
  EXPECT_EQ(checksums.to_vector(r.stream), expected);
  EXPECT_TRUE(r.sorted(live) == first_numbers<u32>(sizes.back()));
}

/// A loop of the form that runs as laps and sprints.
template <class Cost>
struct worklist_loop {
  index rounds;

  auto operator()(const baton::frontier<u32>& live, const resize_items& body) const {
    return baton::repeat(
        rounds, baton::sequence(baton::for_each("resize", live, baton::into(live), Cost{}, body),
                                baton::advance(live)));
  }
};

/// The same loop with a condition that only the leader can test, so that the others park each
/// round.
struct parking_loop {
  index rounds;

  struct before_the_end {
    index rounds;
    HD bool operator()(const task& t) const { return t.round() < rounds; }
  };

  auto operator()(const baton::frontier<u32>& live, const resize_items& body) const {
    return baton::loop(before_the_end{rounds}, rounds,
                       baton::sequence(baton::for_each("resize", live, baton::into(live), body),
                                       baton::advance(live)));
  }
};

void expect_every_loop_right(const rig& r, const std::vector<u32>& sizes) {
  expect_same_items_as_the_cpu(r, sizes,
                               worklist_loop<decltype(baton::cost::light)>{std::ssize(sizes)});
  expect_same_items_as_the_cpu(r, sizes,
                               worklist_loop<decltype(baton::cost::heavy)>{std::ssize(sizes)});
  expect_same_items_as_the_cpu(r, sizes, parking_loop{std::ssize(sizes)});
}

// S8
BACKEND_TEST(ASizeSwingsBetweenOneAndMillions) {
  const u32 most = r.scaled(1U << 21, 1U << 15);
  std::vector<u32> sizes;
  for (int swing = 0; swing < r.scaled(200, 100); ++swing) {
    sizes.insert(sizes.end(), {128, most / 128, most, swing % 2 == 0 ? 1U : 700U, 1});
  }
  expect_every_loop_right(r, sizes);
}

BACKEND_TEST(SizesThatWanderAtRandomGiveTheSameItems) {
  for (const u32 seed : {1U, 2U, 3U}) {
    SCOPED_TRACE(seed);
    std::mt19937 random{seed};
    const double most = r.scaled(6e6, 1.5e4);
    std::vector<u32> sizes;
    double size = 1;
    while (sizes.size() < 400) {
      // Long stretches of small changes, as in real worklists, and now and then a leap.
      const double spread = random() % 8 == 0 ? 4 : 0.1;
      size = std::clamp(size * std::exp(std::uniform_real_distribution{-spread, spread}(random)),
                        1.0, most);
      if (random() % 50 == 0) size = std::min(size * 100, most);
      sizes.push_back(static_cast<u32>(size));
    }
    expect_every_loop_right(r, sizes);
  }
}

HD inline u32 read_restricted(const u32* __restrict__ values, index i) { return values[i]; }

HD inline u32 read_through_texture_cache(const u32* values, index i) {
#ifdef __CUDA_ARCH__
  return __ldg(values + i);
#else
  return values[i];
#endif
}

// S9
BACKEND_TEST(ATaskNeverReadsAStaleValue) {
  for (const index size : {32, 1000, 5000, 200'000}) {
    const baton::array<u32> array{r.device, size};
    const baton::array<u64> mistakes{r.device, 3};
    u32* values = array.data();
    u64* stale = mistakes.data();
    const auto write = baton::for_each("write", size, [=] HD(task & t, index i) {
      values[i] = mix(static_cast<u32>(t.round() + i));
    });
    const auto read = baton::for_each("read", size, [=] HD(task & t, index i) {
      const index far = size - 1 - i;
      const u32 fresh = mix(static_cast<u32>(t.round() + far));
      if (values[far] != fresh) add(stale, 1);
      if (read_restricted(values, far) != fresh) add(stale + 1, 1);
      if (read_through_texture_cache(values, far) != fresh) add(stale + 2, 1);
    });
    r.run_once(baton::repeat(r.scaled(500, 20), baton::sequence(write, read)));
    EXPECT_EQ(mistakes.to_vector(r.stream), (std::vector<u64>{0, 0, 0})) << size << " items";
  }
}

}  // namespace
}  // namespace test
