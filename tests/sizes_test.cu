// Every kind of size, and what happens to bad ones.
#include "support/backends.cuh"

namespace test {
namespace {

using baton::sink;
using baton::task;

// S1
BACKEND_TEST(EachLiveItemIsVisitedOnce) {
  constexpr index capacity = 1 << 22;
  const baton::queue<int> live{r.device, capacity};
  const baton::array<u32> visits{r.device, capacity};
  u32* visited = visits.data();
  const auto is_live = [] HD(index i) { return mix(static_cast<u32>(i)) % 28 == 0; };
  r.run_once(baton::sequence(
      baton::for_each("find", capacity, baton::into(live),
                      [=] HD(task&, index i, sink<int> out) {
                        if (is_live(i)) out.push(static_cast<int>(i));
                      }),
      baton::for_each("visit", live, [=] HD(task&, int item) { add(visited + item, 1); })));

  std::vector<u32> expected(capacity);
  for (index i = 0; i < capacity; ++i) expected[i] = is_live(i) ? 1 : 0;
  EXPECT_TRUE(visits.to_vector(r.stream) == expected);
  EXPECT_GT(live.size(r.stream), 100'000);
  EXPECT_LT(live.size(r.stream), 200'000);
}

template <class Count>
void select_then_sum(const rig& r) {
  const baton::array<int> selected{r.device, 1'000'000};
  const baton::value<Count> count{r.device};
  const baton::value<u64> total{r.device};
  int* items = selected.data();
  Count* n = count.data();
  u64* sum = total.data();
  r.run_once(
      baton::sequence(baton::for_each("select", 1'000'000,
                                      [=] HD(task&, index i) {
                                        if (i % 3 == 0) items[add(n, 1)] = static_cast<int>(i);
                                      }),
                      baton::for_each("sum", n, [=] HD(task&, index i) { add(sum, items[i]); })));
  EXPECT_EQ(count.get(r.stream), Count{333'334});
  EXPECT_EQ(total.get(r.stream), 166'666'833'333ULL);
}

// S2
BACKEND_TEST(CountsOfAnyIntegerTypeAreSizes) {
  select_then_sum<std::int32_t>(r);
  select_then_sum<std::uint32_t>(r);
  select_then_sum<std::int64_t>(r);
}

struct next_grid {
  uint3 extents;
};

// S3
BACKEND_TEST(GridsAreReadFromMemory) {
  const baton::value<dim3> grid{r.device};
  baton::array<u32> visits{r.device, 70'000};
  const baton::value<u64> wrong{r.device};
  dim3* extents = grid.data();
  u32* visited = visits.data();
  u64* mistakes = wrong.data();
  using framed = baton::task_with<next_grid>;
  baton::job job = r.compile(
      baton::sequence(baton::single("size", [=] HD(framed & t) { *extents = t.params().extents; }),
                      baton::blocks<1>("visit", grid,
                                       [=] HD(framed & t, baton::block b) {
                                         const uint3 want = t.params().extents;
                                         const u32 rank =
                                             b.position.x +
                                             want.x * (b.position.y + want.y * b.position.z);
                                         const bool right = b.grid.x == want.x &&
                                                            b.grid.y == want.y &&
                                                            b.grid.z == want.z && b.rank == rank;
                                         if (!right) add(mistakes, 1);
                                         add(visited + rank, 1);
                                       })),
      baton::params<next_grid>{});

  for (const uint3 want : {uint3{3, 5, 2}, uint3{0, 5, 2}, uint3{70'000, 1, 1}}) {
    visits.fill_bytes(0, r.stream);
    r.run(job, next_grid{want});
    std::vector<u32> expected(70'000);
    std::fill_n(expected.begin(), want.x * want.y * want.z, 1);
    EXPECT_TRUE(visits.to_vector(r.stream) == expected);
    EXPECT_EQ(wrong.get(r.stream), 0U);
  }
}

// S4
BACKEND_TEST(ZeroSkipsNegativeFailsAndASizeIsReadOnce) {
  baton::value<index> size{r.device};
  const baton::value<u64> calls{r.device};
  const baton::value<u64> later{r.device};
  index* n = size.data();
  u64* called = calls.data();
  baton::job job = r.compile(baton::sequence(baton::clear(calls), baton::clear(later),
                                             baton::for_each("overwrite", size,
                                                             [=] HD(task&, index i) {
                                                               if (i == 0) *n = 7;
                                                               add(called, 1);
                                                             }),
                                             baton::single("later", count_calls{later.data()})));

  for (const index count : {0, 3, 1000, 200'000}) {
    size.set(count, r.stream);
    r.run(job);
    EXPECT_EQ(calls.get(r.stream), static_cast<u64>(count));
    EXPECT_EQ(later.get(r.stream), 1U);
  }
  for (const index bad : {index{-1}, INT64_MIN, baton::max_size + 1}) {
    size.set(bad, r.stream);
    job.launch(r.stream);
    const baton::failure error = failure_of(job);
    EXPECT_EQ(error.code, baton::error_code::bad_size);
    EXPECT_EQ(error.step, "overwrite");
    EXPECT_EQ(error.amount, bad);
    EXPECT_EQ(calls.get(r.stream) + later.get(r.stream), 0U);
  }
}

struct sizes_frame {
  int count;
  const short* count_in_memory;
};

BACKEND_TEST(EveryKindOfSizeGivesItsCount) {
  const baton::array numbers{r.device, std::vector<short>{900, 70}, r.stream};
  baton::queue<int> items{r.device, 5000};
  items.assign(first_numbers<int>(4321), r.stream);
  const baton::array<u64> calls{r.device, 8};
  const short* pair = numbers.data();
  const baton::queue_view<int> view = items.view();
  const auto counted = [&](int slot, const auto& size) {
    return baton::for_each("count", size, count_calls{calls.data() + slot});
  };
  const auto lesser = [=] HD() { return pair[0] < pair[1] ? pair[0] : pair[1]; };
  const auto doubled = [] HD(const baton::task_with<sizes_frame>& t) {
    return 2 * t.params().count;
  };
  const auto viewed = [=] HD() { return view.size() - 1; };
  const auto halved = baton::from_size(items, [] HD(index n) { return n / 2; });

  baton::job job =
      r.compile(baton::sequence(counted(0, &sizes_frame::count),
                                counted(1, &sizes_frame::count_in_memory), counted(2, lesser),
                                counted(3, doubled), counted(4, viewed), counted(5, halved),
                                counted(6, baton::cover(items, 100)), counted(7, dim3{2, 3, 4})),
                baton::params<sizes_frame>{});
  r.run(job, sizes_frame{5000, pair});
  EXPECT_EQ(calls.to_vector(r.stream),
            (std::vector<u64>{5000, 900, 70, 10'000, 4320, 2160, 44, 24}));
}

BACKEND_TEST(SizesOverTheirLimitAreErrors) {
  baton::value<u64> size{r.device};
  baton::value<dim3> grid{r.device};
  const baton::value<u64> calls{r.device};
  baton::job job = r.compile(
      baton::sequence(baton::for_each("bounded", baton::cover(baton::at_most(size, 100), 10),
                                      count_calls{calls.data()}),
                      baton::blocks<1>("grid", grid, count_calls{calls.data()})));

  size.set(100, r.stream);
  r.run(job);
  size.set(101, r.stream);
  job.launch(r.stream);
  EXPECT_EQ(failure_of(job).message(),
            "task \"bounded\": size 101 is not between 0 and 100 (launch 2)");
  size.set(UINT64_MAX, r.stream);
  job.launch(r.stream);
  EXPECT_EQ(failure_of(job).code, baton::error_code::bad_size);
  size.set(0, r.stream);
  grid.set(dim3{1U << 31, 1U << 31, 4}, r.stream);  // the product wraps to 0 in 64 bits
  job.launch(r.stream);
  EXPECT_EQ(failure_of(job).step, "grid");
  EXPECT_EQ(calls.get(r.stream), 10U);
}

BACKEND_TEST(IndicesGoPastThirtyTwoBits) {
  if (r.on_host()) GTEST_SKIP() << "too slow on a CPU";
  constexpr index size = (index{1} << 32) + 1000;
  const baton::queue<index> found{r.device, 100};
  r.run_once(baton::for_each("find", size, baton::into(found), baton::cost::light,
                             [] HD(task&, index i, sink<index> out) {
                               if (i % (1 << 30) == 999) out.push(i);
                             }));
  constexpr index step = 1 << 30;
  EXPECT_EQ(r.sorted(found),
            (std::vector<index>{999, step + 999, 2 * step + 999, 3 * step + 999, 4 * step + 999}));
}

}  // namespace
}  // namespace test
