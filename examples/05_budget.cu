// Sizing an arena from its reported peak: start with too little, and let the job say what it needs.
#include "support/main.cuh"

#include <iostream>

namespace {

__host__ __device__ baton::index next_in_collatz(baton::index n) {
  return n % 2 == 0 ? n / 2 : 3 * n + 1;
}

bool size_from_peak(const examples::target& on) {
  constexpr int starts = 100'000;
  const baton::array<baton::index> results{on.device(), starts};
  baton::index* middle_of = results.data();

  // Stores a number's whole Collatz path, whose length nobody knows beforehand, to find its middle.
  const auto follow = [=] __host__ __device__(baton::task & t, baton::index i) {
    baton::index length = 1;
    for (baton::index n = i + 1; n != 1; n = next_in_collatz(n)) ++length;
    const auto path = t.arena().allocate<baton::index>(length);
    if (path.empty()) return;
    path[0] = i + 1;
    for (baton::index step = 1; step < length; ++step) path[step] = next_in_collatz(path[step - 1]);
    middle_of[i] = path[length / 2];
  };
  baton::job job = on.compile(baton::for_each("follow", starts, baton::arena(1 << 20), follow));

  job.launch(on.stream());
  try {
    job.wait();
    return false;
  } catch (const baton::job_error& error) {
    std::cout << error.what() << '\n';
  }

  // The peak counts the requests that failed too, so one more launch is enough. For a task that
  // reallocates or frees, take `requested`.
  job.set_budget("follow", job.arenas()[0].peak);
  job.launch(on.stream());
  job.wait();

  const baton::arena_report arena = job.arenas()[0];
  std::cout << "budget " << arena.budget << ", peak " << arena.peak << ", reserved "
            << arena.reserved << " bytes\n";
  return arena.peak == arena.budget && results.to_vector(on.stream())[2] == 8;  // 3 10 5 16 8 4 2 1
}

}  // namespace

int main(int argc, char** argv) { return examples::run(argc, argv, size_from_peak); }
