#include "charts/measures.hpp"

#include <array>

namespace jobcard {
namespace {

Figure per_s(RowContext at, std::initializer_list<Reading> counts) {
  Reading sum;
  for (const Reading count : counts) add_known(sum, count);
  return ratio(as_figure(sum), at.length_s);
}

using enum Quantity;
constexpr auto measures = std::to_array<Measure>({
    {.id = "cpu",
     .title = "CPU busy",
     .quantity = percent,
     .is_main = true,
     .of_job = [](const auto& row,
                  RowContext at) { return percent_of(ratio(as_figure(row.busy_millicpus), 1000), at.cpus); }},
    {.id = "memory",
     .title = "Memory",
     .quantity = bytes,
     .is_main = true,
     .of_job = [](const auto& row, RowContext) { return as_figure(row.memory_bytes); }},
    {.id = "gpu",
     .title = "GPU busy",
     .quantity = percent,
     .is_main = true,
     .of_gpu = [](const auto& row,
                  RowContext) { return ratio(as_figure(row.utilization_millipercent), 1000); }},
    {.id = "gpu_memory",
     .title = "GPU memory",
     .quantity = percent,
     .is_main = true,
     .of_gpu =
         [](const auto& row, RowContext) {
           return percent_of(as_figure(row.memory_used_bytes), as_figure(row.memory_total_bytes));
         }},
    {.id = "gpu_power",
     .title = "GPU power",
     .quantity = plain,
     .unit = "W",
     .is_main = true,
     .of_gpu = [](const auto& row, RowContext) { return ratio(as_figure(row.power_mw), 1000); }},
    {.id = "power",
     .title = "Node power",
     .quantity = plain,
     .unit = "W",
     .is_main = true,
     .of_meters = [](const auto& row, RowContext) { return row.figures.node_power_w; }},
    {.id = "mpi",
     .title = "Time in MPI",
     .quantity = percent,
     .is_main = true,
     .of_job = [](const auto& row,
                  RowContext) { return percent_of(as_figure(row.mpi_us), as_figure(row.rank_us)); }},
    {.id = "read",
     .title = "Read",
     .quantity = bytes_per_s,
     .is_main = true,
     .of_job = [](const auto& row, RowContext at) { return per_s(at, {row.read_bytes}); }},
    {.id = "written",
     .title = "Written",
     .quantity = bytes_per_s,
     .is_main = true,
     .of_job = [](const auto& row, RowContext at) { return per_s(at, {row.written_bytes}); }},
    {.id = "network",
     .title = "Network, in and out (whole node)",
     .quantity = bytes_per_s,
     .is_main = true,
     .of_node =
         [](const auto& row, RowContext at) {
           return per_s(at, {row.received_bytes, row.sent_bytes});
         }},
    {.id = "fabric",
     .title = "InfiniBand and Slingshot, in and out (whole node)",
     .quantity = bytes_per_s,
     .is_main = true,
     .of_meters =
         [](const auto& row, RowContext at) {
           return per_s(at, {row.counted.infiniband_received_bytes, row.counted.infiniband_sent_bytes,
                             row.counted.slingshot_received_bytes, row.counted.slingshot_sent_bytes});
         }},
    {.id = "cpu_wait",
     .title = "Threads waiting for a CPU",
     .quantity = plain,
     .unit = "threads",
     .of_job = [](const auto& row, RowContext at) { return ratio(as_seconds(row.wait_us), at.length_s); }},
    {.id = "storage_wait",
     .title = "Threads waiting for storage",
     .quantity = plain,
     .unit = "threads",
     .of_job = [](const auto& row,
                  RowContext at) { return ratio(as_seconds(row.storage_wait_us), at.length_s); }},
    {.id = "page_cache",
     .title = "Page cache",
     .quantity = bytes,
     .of_job = [](const auto& row, RowContext) { return as_figure(row.cache_bytes); }},
    {.id = "file_systems",
     .title = "Lustre and NFS, in and out (whole node)",
     .quantity = bytes_per_s,
     .of_meters =
         [](const auto& row, RowContext at) {
           return per_s(at, {row.counted.lustre_read_bytes, row.counted.lustre_written_bytes,
                             row.counted.nfs_read_bytes, row.counted.nfs_written_bytes});
         }},
    {.id = "gpu_sm",
     .title = "GPU multiprocessors busy",
     .quantity = percent,
     .of_gpu = [](const auto& row,
                  RowContext) { return ratio(as_figure(row.multiprocessor_activity_millipercent), 1000); }},
    {.id = "gpu_memory_activity",
     .title = "GPU memory activity",
     .quantity = percent,
     .of_gpu = [](const auto& row,
                  RowContext) { return ratio(as_figure(row.memory_activity_millipercent), 1000); }},
    {.id = "gpu_temperature",
     .title = "GPU temperature",
     .quantity = plain,
     .unit = "°C",
     .of_gpu = [](const auto& row,
                  RowContext) { return ratio(as_figure(row.temperature_millidegrees), 1000); }},
    {.id = "gpu_clock",
     .title = "GPU clock",
     .quantity = plain,
     .unit = "GHz",
     .of_gpu = [](const auto& row, RowContext) { return ratio(as_figure(row.clock_khz), 1e6); }},
    {.id = "cpu_clock",
     .title = "CPU clock",
     .quantity = plain,
     .unit = "GHz",
     .of_meters = [](const auto& row, RowContext) { return row.figures.clock_ghz; }},
    {.id = "uncore_clock",
     .title = "Uncore clock",
     .quantity = plain,
     .unit = "GHz",
     .of_meters = [](const auto& row, RowContext) { return row.figures.uncore_clock_ghz; }},
    {.id = "cpi",
     .title = "Cycles per instruction",
     .quantity = plain,
     .of_meters = [](const auto& row, RowContext) { return row.figures.cycles_per_instruction; }},
    {.id = "gflops",
     .title = "Floating point",
     .quantity = plain,
     .unit = "GFLOPS",
     .of_meters = [](const auto& row, RowContext) { return row.figures.gflops; }},
    {.id = "gflops_per_w",
     .title = "Energy efficiency",
     .quantity = plain,
     .unit = "GFLOPS/W",
     .of_meters = [](const auto& row, RowContext) { return row.figures.gflops_per_w; }},
    {.id = "memory_bandwidth",
     .title = "Memory bandwidth (whole node)",
     .quantity = plain,
     .unit = "GB/s",
     .of_meters = [](const auto& row, RowContext) { return row.figures.memory_gb_per_s; }},
    {.id = "iteration_time",
     .title = "Time of an iteration",
     .quantity = plain,
     .unit = "s",
     .of_meters = [](const auto& row, RowContext) { return row.figures.iteration_s; }},
});

}  // namespace

std::span<const Measure> all_measures() { return measures; }

}  // namespace jobcard
