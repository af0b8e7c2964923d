// The program of `make demo`: it sets up on one thread, computes on two, and finishes on one.

#include <chrono>
#include <cmath>
#include <numeric>
#include <print>
#include <span>
#include <thread>
#include <vector>

namespace {

void relax(std::span<double> cells, std::chrono::milliseconds duration) {
  const auto until = std::chrono::steady_clock::now() + duration;
  while (std::chrono::steady_clock::now() < until) {
    for (double& cell : cells) cell = std::sqrt(cell + 1);
  }
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): an example may end on a failed print.
int main() {
  using namespace std::chrono_literals;
  std::vector<double> cells(std::size_t{4} << 20, 1.0);
  relax(cells, 1000ms);

  std::vector<double> refined(std::size_t{16} << 20, 1.0);
  std::thread helper(relax, std::span(refined).first(refined.size() / 2), 2000ms);
  relax(std::span(refined).last(refined.size() / 2), 2000ms);
  helper.join();
  refined = std::vector<double>();

  relax(cells, 1000ms);
  std::println("The mean is {:.6f}",
               std::reduce(cells.begin(), cells.end()) / static_cast<double>(cells.size()));
}
