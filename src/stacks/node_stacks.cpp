#include "stacks/node_stacks.hpp"

#include <algorithm>
#include <set>

#include "collector/protocol.hpp"
#include "model/launchers.hpp"
#include "os/clock.hpp"
#include "segments/segment.hpp"
#include "sources/system_root.hpp"
#include "stacks/unwinder.hpp"

namespace jobcard {
namespace {

bool is_in_probe(const Frame& frame) { return frame.object == std::string_view(probe_path_end).substr(1); }

/// The function as C names it, or empty if this frame is no call of MPI.
std::string mpi_call_of(const Frame& frame) {
  if (!is_in_probe(frame) && !frame.object.starts_with("libmpi")) return "";
  std::string_view name = frame.function;
  if (name.starts_with('P') || name.starts_with('p')) name.remove_prefix(1);
  return upper_case(name.substr(0, 4)) == "MPI_" ? std::string(name) : "";
}

std::string describe(const Frame& frame) {
  if (!frame.source.empty()) return (frame.function.empty() ? "?" : frame.function) + " at " + frame.source;
  if (!frame.function.empty()) return frame.function + " in " + frame.object;
  if (frame.object.empty()) return "generated or unknown code";
  std::array<char, 17> digits{};
  std::to_chars(digits.data(), digits.data() + 16, frame.offset, 16);
  return frame.object + "+0x" + digits.data();
}

void take_frames(Stack& stack, const std::vector<Frame>& frames) {
  // What starts a thread is the same in all.
  auto frame = std::find_if(frames.begin(), frames.end() - 1, [](const Frame& outer) {
    return outer.function != "_start" && !outer.object.starts_with("libc.so") &&
           !outer.object.starts_with("libpthread");
  });
  for (bool inside_mpi = false; frame != frames.end(); ++frame) {
    const std::string call = inside_mpi ? "" : mpi_call_of(*frame);
    if (call.empty() && is_in_probe(*frame)) continue;
    stack.frames.push_back(call.empty() ? describe(*frame) : call);
    if (inside_mpi) ++stack.frames_inside_mpi;
    inside_mpi = inside_mpi || !call.empty();
  }
}

void take_outside_view(Stack& stack, const Resident& resident, pid_t tid) {
  if (stack.of_main_threads && !resident.region.empty()) stack.frames.push_back("region " + resident.region);
  if (stack.of_main_threads && !resident.call.empty()) stack.frames.push_back(resident.call);
  stack.frames.push_back("[" + describe_kernel_state(resident.pid, tid) + "]");
}

class Reader {
 public:
  explicit Reader(std::int64_t deadline_us) : deadline_us_(deadline_us) {}

  void read(const Resident& resident) {
    const std::string program = read_word(SystemRoot(), process_path(resident.pid, "comm"));
    if (is_part_of_launcher(program) || is_own_process_name(program)) return;
    const Failure obstacle = find_obstacle(resident.pid);
    std::optional<Unwinder> unwinder;
    for (const pid_t tid : numbered_entries(process_path(resident.pid, "task"))) {
      Stack stack{program, tid == resident.pid};
      if (monotonic_us() >= deadline_us_) {
        stack.refusal = "reading the others took too long";
      } else if (const auto image = obstacle ? *obstacle : take_image(resident.pid, tid)) {
        if (!unwinder) unwinder.emplace(resident.pid, cache_);
        const std::vector<Frame> frames = unwinder->unwind(tid, *image);
        if (frames.empty()) stack.refusal = "its stack cannot be followed";
        if (!frames.empty()) take_frames(stack, frames);
      } else {
        stack.refusal = image.error().what;
      }
      if (stack.refusal == thread_has_ended) continue;
      if (!stack.refusal.empty()) take_outside_view(stack, resident, tid);
      add(std::move(stack), resident.rank);
    }
  }

  std::vector<Stack> finish() {
    std::vector<Stack> stacks;
    for (auto& [key, alike] : merged_) {
      alike.stack.ranks.assign(alike.ranks.begin(), alike.ranks.end());
      stacks.push_back(std::move(alike.stack));
    }
    return stacks;
  }

 private:
  struct Alike {
    Stack stack;
    std::set<int> ranks{};
  };

  void add(Stack stack, Reading rank) {
    auto key = std::tuple(stack.program, stack.of_main_threads, stack.refusal, stack.frames);
    Alike& alike = merged_.try_emplace(std::move(key), Alike{std::move(stack)}).first->second;
    ++alike.stack.threads;
    if (rank) alike.ranks.insert(static_cast<int>(*rank));
  }

  std::int64_t deadline_us_;
  FrameCache cache_;
  std::map<std::tuple<std::string, bool, std::string, std::vector<std::string>>, Alike> merged_;
};

}  // namespace

std::vector<Stack> read_stacks(const std::vector<Resident>& residents, std::int64_t deadline_us) {
  const bool has_ranks =
      std::ranges::any_of(residents, [](const Resident& one) { return one.rank.has_value(); });
  Reader reader(deadline_us);
  for (const Resident& resident : residents) {
    if (resident.rank || !has_ranks) reader.read(resident);
  }
  return reader.finish();
}

}  // namespace jobcard
