// Big integers that grow by `reallocate`: each item computes one factorial, with a library that
// takes its memory from C hooks. The hooks are in support/factorial.cuh.
#include "support/factorial.cuh"
#include "support/main.cuh"

#include <iostream>

namespace {

bool compute_factorials(const examples::target& on) {
  constexpr int last = 1000;
  const baton::array<big::digit_summary> results{on.device(), last + 1};
  big::digit_summary* digits = results.data();

  // The numbers grow side by side, so most steps past a 16-byte boundary move them, and the budget
  // has to cover every size that they pass through.
  baton::job job = on.compile(baton::for_each(
      "factorial", last + 1, baton::arena(16 << 20), baton::cost::heavy,
      [=] __host__ __device__(baton::task & t, baton::index n) {
        digits[n] = examples::digits_of_factorial(static_cast<std::uint32_t>(n), t.arena());
      }));
  job.launch(on.stream());
  job.wait();

  const big::digit_summary largest = results.to_vector(on.stream()).back();
  std::cout << last << "! has " << largest.count << " digits, which sum to " << largest.sum
            << ". The arena's peak was " << job.arenas()[0].peak << " bytes.\n";
  return largest.count == 2568 && largest.sum == 10'539;
}

}  // namespace

int main(int argc, char** argv) { return examples::run(argc, argv, compute_factorials); }
