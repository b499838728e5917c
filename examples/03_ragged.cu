// An array of a different size for each item: the divisors of every number up to 20,000. One task
// allocates and fills them, and a scope keeps them for the next, which finds the perfect numbers.
#include "support/main.cuh"

#include <algorithm>
#include <iostream>
#include <vector>

namespace {

using divisor_list = baton::arena_span<int>;

/// Calls `f` on each divisor of `n` but `n` itself.
template <class F>
__host__ __device__ void each_divisor(int n, const F& f) {
  for (int d = 1; d * d <= n; ++d) {
    if (n % d != 0) continue;
    if (d != n) f(d);
    if (d != 1 && d * d != n) f(n / d);
  }
}

bool find_perfect_numbers(const examples::target& on) {
  constexpr int last = 20'000;
  const baton::array<divisor_list> lists{on.device(), last};
  const baton::queue<int> perfect{on.device(), 10};
  divisor_list* divisors = lists.data();

  const auto list = [=] __host__ __device__(baton::task & t, baton::index i) {
    const int n = static_cast<int>(i) + 1;
    baton::index count = 0;
    each_divisor(n, [&](int) { ++count; });
    const divisor_list own = divisors[i] = t.arena().allocate<int>(count);
    // An empty span is a failure, unless nothing was asked for. The job reports it.
    if (!own.empty()) each_divisor(n, [&](int d) { own[--count] = d; });
  };
  const auto add_up = [=] __host__ __device__(baton::task&, baton::index i, baton::sink<int> out) {
    int sum = 0;
    for (const int d : divisors[i]) sum += d;
    if (sum == i + 1) out.push(sum);
  };
  baton::job job =
      on.compile(baton::scope(baton::for_each("list", last, baton::arena(1 << 20), list),
                              baton::for_each("add up", last, baton::into(perfect), add_up)));
  job.launch(on.stream());
  job.wait();

  std::vector<int> found = perfect.to_vector(on.stream());
  std::ranges::sort(found);
  std::cout << "The lists took " << job.arenas()[0].peak << " bytes. Perfect numbers:";
  for (const int n : found) std::cout << ' ' << n;
  std::cout << '\n';
  return found == std::vector{6, 28, 496, 8128};
}

}  // namespace

int main(int argc, char** argv) { return examples::run(argc, argv, find_perfect_numbers); }
