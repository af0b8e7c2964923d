#include "stacks/unwinder.hpp"

#include <cxxabi.h>
#include <dwarf.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <span>
#include <utility>

#include "sources/task_files.hpp"

namespace jobcard {
namespace {

constexpr std::size_t most_frames = 256;

template <class Value>
using Allocated = std::unique_ptr<Value, decltype(&std::free)>;

std::string base_name(const char* path) {
  const std::string_view text = path != nullptr ? path : "";
  return std::string(text.substr(text.rfind('/') + 1));
}

/// Without a symbol's version, and without C++'s parameters.
std::string plain_name(const char* symbol) {
  std::string name = symbol != nullptr ? symbol : "";
  name = name.substr(0, name.find('@'));
  const Allocated<char> demangled(
      name.starts_with("_Z") ? abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr) : nullptr,
      std::free);
  if (!demangled) return name;
  name = demangled.get();
  int depth = 0;
  for (std::size_t at = name.rfind(')'); at < name.size(); --at) {
    depth += static_cast<int>(name[at] == ')') - static_cast<int>(name[at] == '(');
    if (depth == 0) return name.substr(0, at);
  }
  return name;
}

std::string place(const char* file, std::uint64_t line) {
  return file != nullptr && line > 0 ? base_name(file) + ":" + std::to_string(line) : "";
}

std::string place_of_call(Dwarf_Die* unit, Dwarf_Die* inlined) {
  Dwarf_Attribute attribute{};
  Dwarf_Word file = 0;
  Dwarf_Word line = 0;
  Dwarf_Files* files = nullptr;
  if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) != 0 ||
      dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) != 0 ||
      dwarf_getsrcfiles(unit, &files, nullptr) != 0)
    return "";
  return place(dwarf_filesrc(files, file, nullptr, nullptr), line);
}

/// Clang writes no index of addresses, without which libdw finds no unit.
Dwarf_Die* unit_at(Dwfl_Module* module, Dwarf_Addr address, Dwarf_Addr& bias) {
  Dwarf_Die* unit = dwfl_module_addrdie(module, address, &bias);
  if (unit != nullptr && dwarf_haspc(unit, address - bias) == 1) return unit;
  for (unit = nullptr; (unit = dwfl_module_nextcu(module, unit, &bias)) != nullptr;) {
    if (dwarf_haspc(unit, address - bias) == 1) break;
  }
  return unit;
}

/// Adds the functions that were inlined at `address`, and gives `own` the line from which they were called.
void add_lines(Dwfl_Module* module, Dwarf_Addr address, Frame& own, std::vector<Frame>& inlined) {
  Dwarf_Addr bias = 0;
  Dwarf_Die* const unit = unit_at(module, address, bias);
  Dwarf_Line* const line = unit != nullptr ? dwarf_getsrc_die(unit, address - bias) : nullptr;
  int number = 0;
  if (line == nullptr || dwarf_lineno(line, &number) != 0) return;
  own.source = place(dwarf_linesrc(line, nullptr, nullptr), static_cast<std::uint64_t>(std::max(number, 0)));

  // The first list leaves the inlined copy for the function's definition; the second stays with the callers.
  Dwarf_Die* found = nullptr;
  if (dwarf_getscopes(unit, address - bias, &found) <= 0) return;
  const Allocated<Dwarf_Die> innermost(std::exchange(found, nullptr), std::free);
  const int count = dwarf_getscopes_die(innermost.get(), &found);
  const Allocated<Dwarf_Die> scopes(found, std::free);
  for (Dwarf_Die& scope : std::span(found, static_cast<std::size_t>(std::max(count, 0)))) {
    if (dwarf_tag(&scope) == DW_TAG_subprogram) break;
    if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine) continue;
    inlined.push_back({plain_name(dwarf_diename(&scope)),
                       std::exchange(own.source, place_of_call(unit, &scope)), own.object, own.offset});
  }
}

/// A process in a container has other files under the same names.
int open_as_process_sees(Dwfl_Module* module, void** pid, const char* name, Dwarf_Addr base, char** path,
                         Elf** elf) {
  const std::string inside =
      process_path(static_cast<pid_t>(reinterpret_cast<std::intptr_t>(*pid)), "root") + name;
  struct stat status{};
  if (name[0] != '/' || ::stat(inside.c_str(), &status) != 0 || !S_ISREG(status.st_mode))
    return dwfl_linux_proc_find_elf(module, pid, name, base, path, elf);
  *path = ::strdup(name);
  return ::open(inside.c_str(), O_RDONLY | O_CLOEXEC);
}

Dwfl* begin_session() {
  static const Dwfl_Callbacks finders{open_as_process_sees, dwfl_standard_find_debuginfo, nullptr, nullptr};
  // With this, libdw would fetch debug information from the network.
  ::unsetenv("DEBUGINFOD_URLS");
  return dwfl_begin(&finders);
}

}  // namespace

Unwinder::Unwinder(pid_t pid, FrameCache& cache) : cache_(cache), session_(begin_session(), dwfl_end) {
  static const Dwfl_Thread_Callbacks readers{
      [](Dwfl*, void*, void**) -> pid_t { return 0; },
      [](Dwfl*, pid_t, void* subject, void** of_thread) {
        *of_thread = subject;
        return true;
      },
      [](Dwfl*, Dwarf_Addr address, Dwarf_Word* word, void* subject) {
        const auto& [tid, image] = *static_cast<const Subject*>(subject);
        const std::uint64_t at = address - image->stack_pointer;
        if (at >= image->stack.size() || image->stack.size() - at < sizeof *word)
          return read_memory(tid, address, word, sizeof *word) == sizeof *word;
        std::memcpy(word, &image->stack[at], sizeof *word);
        return true;
      },
      [](Dwfl_Thread* thread, void* subject) {
        const ThreadImage& image = *static_cast<const Subject*>(subject)->image;
        for (const auto& [number, value] : image.registers)
          dwfl_thread_state_registers(thread, number, 1, &value);
        dwfl_thread_state_register_pc(thread, image.instruction);
        return true;
      },
      nullptr,
      nullptr};
  dwfl_linux_proc_report(session_.get(), pid);
  dwfl_report_end(session_.get(), nullptr, nullptr);
  const auto note_pid = [](Dwfl_Module*, void** of_module, const char*, Dwarf_Addr, void* own) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): libdw has one word for us in each module.
    *of_module = reinterpret_cast<void*>(std::intptr_t{*static_cast<pid_t*>(own)});
    return int{DWARF_CB_OK};
  };
  dwfl_getmodules(session_.get(), note_pid, &pid, 0);
  dwfl_attach_state(session_.get(), nullptr, pid, &readers, &subject_);
}

const std::vector<Frame>& Unwinder::frames_at(Dwarf_Addr address) {
  Dwfl_Module* const module = dwfl_addrmodule(session_.get(), address);
  Dwarf_Addr start = address;
  const char* const path =
      dwfl_module_info(module, nullptr, &start, nullptr, nullptr, nullptr, nullptr, nullptr);
  std::vector<Frame>& frames = cache_[{path != nullptr ? path : "", address - start}];
  if (!frames.empty()) return frames;
  Frame own{"", "", path != nullptr && path[0] == '[' ? "vdso" : base_name(path), address - start};
  if (module != nullptr) {
    GElf_Off into = 0;
    GElf_Sym symbol{};
    const char* const name = dwfl_module_addrinfo(module, address, &into, &symbol, nullptr, nullptr, nullptr);
    // In a stripped file the nearest label may be far away.
    if (into < symbol.st_size) own.function = plain_name(name);
    add_lines(module, address, own, frames);
  }
  frames.push_back(std::move(own));
  return frames;
}

std::vector<Frame> Unwinder::unwind(pid_t tid, const ThreadImage& image) {
  subject_ = {tid, &image};
  std::vector<Dwarf_Addr> addresses;
  const auto take = [](Dwfl_Frame* frame, void* list) -> int {
    auto& all = *static_cast<std::vector<Dwarf_Addr>*>(list);
    Dwarf_Addr address = 0;
    bool was_interrupted = false;
    if (!dwfl_frame_pc(frame, &address, &was_interrupted)) return DWARF_CB_ABORT;
    all.push_back(was_interrupted ? address : address - 1);  // A return address lies after the call.
    return all.size() < most_frames ? DWARF_CB_OK : DWARF_CB_ABORT;
  };
  dwfl_getthread_frames(session_.get(), tid, take, &addresses);
  std::vector<Frame> frames;
  for (const Dwarf_Addr address : addresses) {
    const std::vector<Frame>& here = frames_at(address);
    frames.insert(frames.end(), here.begin(), here.end());
  }
  std::ranges::reverse(frames);
  return frames;
}

}  // namespace jobcard
