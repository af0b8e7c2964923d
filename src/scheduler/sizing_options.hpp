#pragma once
// Which of sbatch's options for memory, tasks and GPUs a job has. Some exclude each other, so advice must
// be in the job's own terms. A set of them is their names, with commas.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace jobcard {

struct SizingOption {
  std::string_view name;
  std::string_view variable;  ///< That shows it inside the job, if any does.
};

inline constexpr auto sizing_options = std::to_array<SizingOption>({
    {"mem", "SLURM_MEM_PER_NODE"},
    {"mem-per-cpu", "SLURM_MEM_PER_CPU"},
    {"mem-per-gpu", "SLURM_MEM_PER_GPU"},
    {"ntasks-per-node", "SLURM_NTASKS_PER_NODE"},
    {"ntasks-per-gpu", "SLURM_NTASKS_PER_GPU"},
    {"cpus-per-gpu", "SLURM_CPUS_PER_GPU"},
    {"gpus", "SLURM_GPUS"},
    {"gpus-per-node", "SLURM_GPUS_PER_NODE"},
    {"gpus-per-task", "SLURM_GPUS_PER_TASK"},
    {"exclusive", ""},
});

inline void add_option(std::string& options, std::string_view name) {
  options.append(options.empty() ? "" : ",").append(name);
}

/// Of an sbatch or srun command line as accounting keeps it. The script may have more.
std::string sizing_options_in(std::string_view command_line);

/// The option for memory, from the controller, which forgets a job some minutes after its end. Else empty.
std::string ask_memory_option(const std::string& job_id, std::int64_t patience_us);

}  // namespace jobcard
