#include "sources/cpu_times.hpp"

#include <array>

#include "model/scan.hpp"
#include "sources/task_files.hpp"

namespace jobcard {

CpuTimes parse_cpu_times(std::string_view text) {
  CpuTimes times;
  while (text.starts_with("cpu")) {
    std::string_view line = take_until(text, '\n');
    CpuRecord cpu;
    cpu.cpu = parse_integer(take_word(line).substr(3));
    if (!cpu.cpu) continue;  // The line of totals.
    std::array<std::int64_t, 8> columns_us{};
    for (std::int64_t& column_us : columns_us) column_us = ticks_to_us(take_integer(line)).value_or(0);
    const auto [user, nice, system, idle, io_wait, interrupt, soft_interrupt, stolen] = columns_us;
    cpu.user_us = user + nice;
    cpu.system_us = system + interrupt + soft_interrupt;
    cpu.idle_us = idle + io_wait;
    cpu.stolen_us = stolen;
    times.cpus.push_back(cpu);
  }
  times.forks = find_integer(text, "processes");
  return times;
}

}  // namespace jobcard
