// Runs "kernels" on the first GPU that it may see in the stand-in for NVML, by noting them in that GPU's
// `kernels` file. Usage: use_gpu KERNEL_MS SECONDS [PREPARE_MS]. Each kernel needs a batch, which is one byte
// of standard input, and PREPARE_MS on the CPU.
#include <algorithm>
#include <iostream>

#include "stand_in.hpp"

namespace {

std::string first_visible_gpu() {
  std::vector<stand_in::Line> gpus = stand_in::read_lines("STAND_IN_NVML");
  std::erase_if(gpus, [](const stand_in::Line& line) { return line.kind != "gpu" || line.is_denied(); });
  const char* const variable = std::getenv("CUDA_VISIBLE_DEVICES");
  std::string wanted = variable != nullptr ? variable : "0";
  wanted.resize(std::min(wanted.find(','), wanted.size()));
  for (std::size_t index = 0; index < gpus.size() && !wanted.empty(); ++index) {
    if (wanted == std::to_string(index) || gpus[index].text("uuid").starts_with(wanted))
      return gpus[index].text("kernels");
  }
  return "";
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  std::ofstream kernels(first_visible_gpu(), std::ios::app);
  if (!kernels) {
    std::cerr << "use_gpu: no GPU is visible\n";
    return 1;
  }
  const double kernel_s = std::strtod(argv[1], nullptr) / 1000;
  const double end_s = stand_in::now_s() + std::strtod(argv[2], nullptr);
  const double prepare_s = argc > 3 ? std::strtod(argv[3], nullptr) / 1000 : 0;
  char batch = 0;
  while (stand_in::now_s() < end_s && ::read(STDIN_FILENO, &batch, 1) == 1) {
    for (const double ready_s = stand_in::now_s() + prepare_s; stand_in::now_s() < ready_s;) {
    }
    const double start_s = stand_in::now_s();
    kernels << ::getpid() << std::fixed << ' ' << start_s << ' ' << start_s + kernel_s << '\n' << std::flush;
    stand_in::sleep_s(kernel_s);
  }
  return 0;
}
