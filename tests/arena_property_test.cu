// Random sizes, alignments, reallocations and frees, against a budget of exactly their sum.
#include "support/backends.cuh"

namespace test {
namespace {

/// An item's steps depend only on the seed and the item, so the host can work out their cost.
struct script {
  static constexpr int steps = 4;
  u32 seed;
  u32 size_bits;

  [[nodiscard]] HD u32 random(index item, int step, u32 what) const {
    return mix(mix(seed + what) + static_cast<u32>(item * steps + step));
  }
  [[nodiscard]] HD index bytes(index item, int step) const {
    return random(item, step, 0) % (2U << random(item, step, 1) % size_bits);
  }
  [[nodiscard]] HD std::size_t alignment(index item) const {
    return random(item, 0, 2) % 4 == 0 ? 1U << random(item, 0, 3) % 10 : 1;
  }
  [[nodiscard]] HD bool is_skipped(index item, int step) const {
    return step != 0 && random(item, step, 4) % 3 == 0;
  }
  [[nodiscard]] HD bool frees_first(index item, int step) const {
    return step == 0 || random(item, step, 5) % 4 == 0;
  }
};

using bytes = baton::arena_span<unsigned char>;

HD unsigned char stamp(index item, std::size_t i) {
  return static_cast<unsigned char>(mix(static_cast<u32>(item)) + i);
}

HD bool is_stamped(const bytes& block, index item, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    if (block[i] != stamp(item, i)) return false;
  }
  return true;
}

struct follow_script {
  bytes* blocks;

  HD void operator()(baton::task_with<script>& t, index item) const {
    const script& s = t.params();
    bytes block;
    for (int step = 0; step < script::steps; ++step) {
      if (s.is_skipped(item, step)) continue;
      std::size_t kept = 0;
      if (s.frees_first(item, step) || block.capacity() == 0) {
        t.arena().free(block);
        block = t.arena().allocate<unsigned char>(s.bytes(item, step), s.alignment(item));
      } else {
        kept = block.size();
        t.arena().reallocate(block, s.bytes(item, step));
      }
      const bool right = static_cast<index>(block.size()) == s.bytes(item, step) &&
                         reinterpret_cast<std::uintptr_t>(block.data()) % s.alignment(item) == 0 &&
                         is_stamped(block, item, kept < block.size() ? kept : block.size());
      if (!right) t.fail(item);
      for (std::size_t i = 0; i < block.size(); ++i) block[i] = stamp(item, i);
    }
    if (!is_stamped(block, item, block.size())) t.fail(item);
    blocks[item] = block;
  }
};

index cost_of(const script& s, index items) {
  std::vector<baton::request> all;
  for (index item = 0; item < items; ++item) {
    for (int step = 0; step < script::steps; ++step) {
      if (!s.is_skipped(item, step)) all.push_back({s.bytes(item, step), 1, s.alignment(item)});
    }
  }
  return baton::budget_for(all);
}

void expect_no_overlap(std::vector<bytes> blocks) {
  std::erase_if(blocks, [](const bytes& block) { return block.empty(); });
  std::ranges::sort(blocks, std::less{}, [](const bytes& block) { return block.data(); });
  const auto overlap = std::ranges::adjacent_find(
      blocks, [](const bytes& a, const bytes& b) { return a.data() + a.size() > b.data(); });
  EXPECT_TRUE(overlap == blocks.end());
  EXPECT_FALSE(blocks.empty());
}

BACKEND_TEST(RandomRequestsNeverOverlapOrFailWithinBudget) {
  for (const index items : {index{700}, r.scaled<index>(300'000, 12'000)}) {
    const baton::array<bytes> blocks{r.device, items};
    baton::job job =
        r.compile(baton::for_each("script", items, baton::arena(0), follow_script{blocks.data()}),
                  baton::params<script>{});
    for (u32 seed = 1; seed <= 12; ++seed) {
      const script s{seed * 1000, 3 + seed % 4 * 3};
      SCOPED_TRACE(testing::Message{} << items << " items, seed " << seed);
      job.set_budget("script", cost_of(s, items));
      job.set_checked(seed % 5 == 0 && items < 100'000);
      r.run(job, s);
      expect_no_overlap(blocks.to_vector(r.stream));
    }
  }
}

BACKEND_TEST(TheReportedRequestsAreACertainBudget) {
  const baton::array<bytes> blocks{r.device, 5000};
  baton::job job = r.compile(
      baton::for_each("script", 5000, baton::arena(1 << 28), follow_script{blocks.data()}),
      baton::params<script>{});
  r.run(job, script{1, 10});
  const baton::arena_report first = job.arenas().at(0);
  EXPECT_LE(first.peak, first.requested);
  job.set_budget("script", first.requested);
  for (int launch = 0; launch < 10; ++launch) r.run(job, script{1, 10});
  EXPECT_LE(job.arenas().at(0).peak, first.requested);
}

}  // namespace
}  // namespace test
