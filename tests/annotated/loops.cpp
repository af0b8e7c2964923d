// loops STEPS MICROSECONDS [unmarked]: a loop of the set-up, and then a main loop around an inner one, which
// has four iterations to a step. Prints the seconds that a step really took.
#include <caliper/cali.h>

#include <chrono>
#include <cstdio>
#include <string>
#include <thread>

namespace {

void run_loop(const char* name, int iterations, std::chrono::microseconds pause) {
  CALI_CXX_MARK_LOOP_BEGIN(loop, name);
  for (int number = 0; number < iterations; ++number) {
    CALI_CXX_MARK_LOOP_ITERATION(loop, number);
    std::this_thread::sleep_for(pause);
  }
  CALI_CXX_MARK_LOOP_END(loop);
}

}  // namespace

int main(int count, char** words) {
  if (count < 3) return 2;
  const int steps = std::stoi(words[1]);
  const std::chrono::microseconds period(std::stol(words[2]));
  const bool marks_steps = count == 3;
  CALI_CXX_MARK_FUNCTION;
  run_loop("set-up", 1000, {});
  const auto began = std::chrono::steady_clock::now();
  CALI_MARK_LOOP_BEGIN(loop, "steps");
  for (int step = 0; step < steps; ++step) {
    if (marks_steps) CALI_MARK_ITERATION_BEGIN(loop, step);
    run_loop("inner", 4, period / 4);
    if (marks_steps) CALI_MARK_ITERATION_END(loop);
  }
  CALI_MARK_LOOP_END(loop);
  std::printf("%.9f\n",
              std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count() / steps);
}
