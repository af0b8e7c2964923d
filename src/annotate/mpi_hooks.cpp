#include "annotate/mpi_hooks.hpp"

#include <strings.h>

#include <utility>

#include "annotate/symbols.hpp"
#include "annotate/this_thread.hpp"
#include "inside/imports.hpp"
#include "inside/mpi_library.hpp"
#include "segments/mpi_functions.hpp"

namespace jobcard {
namespace {

/// One symbol that some object imports: a function has one for each language.
struct Hook {
  const MpiFunctionInfo* function;
  void* next;
  std::array<char, 48> symbol;
};

/// MPICH's Fortran library alone imports most of the C functions.
constexpr std::size_t most_hooks = 3 * mpi_functions.size();
constexpr const MpiFunctionInfo* finalize = &mpi_functions[static_cast<std::size_t>(MpiFunction::Finalize)];

std::array<Hook, most_hooks> hooks;
std::size_t hook_count = 0;
bool hooks_every_call = false;
void (*on_finalize)() = nullptr;
std::atomic<int> mpi_recorders;

/// As many as the longest call has in Fortran. Passing on more than the caller gave does no harm.
using Arguments = std::array<Word, 14>;

int pass_on(const Hook& hook, const Arguments& a) {
  return call(hook.next, a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12],
              a[13]);
}

/// It has no destructors to run: an error handler may throw through here, with another unwinder than ours.
[[gnu::noinline]] int run(const Hook& hook, const Arguments& arguments) {
  ThreadState& thread = this_thread();
  // A Fortran binding may go on to call C, and MPI-IO calls other functions.
  if (thread.is_in_mpi) return pass_on(hook, arguments);
  bool is_region = mpi_recorders.load(std::memory_order_relaxed) != 0;
  if (is_region) thread.regions.begin(RegionKind::mpi, hook.function->name.data());
  if (hook.function == finalize) {
    if (std::exchange(is_region, false)) thread.regions.end(RegionKind::mpi, nullptr);
    on_finalize();
  }
  thread.is_in_mpi = true;
  const int result = pass_on(hook, arguments);
  thread.is_in_mpi = false;
  if (is_region) thread.regions.end(RegionKind::mpi, nullptr);
  return result;
}

template <std::size_t position>
int entry(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k, Word l,
          Word m, Word n) {
  return run(hooks[position], {a, b, c, d, e, f, g, h, i, j, k, l, m, n});
}

template <std::size_t... positions>
constexpr auto make_entries(std::index_sequence<positions...> /*all*/) {
  return std::array<decltype(&entry<0>), sizeof...(positions)>{entry<positions>...};
}
constexpr auto entries = make_entries(std::make_index_sequence<most_hooks>());

/// From any of its spellings, such as MPI_Send, MPI_Send_c, mpi_send_, MPI_SEND and mpi_send_f08ts_.
const MpiFunctionInfo* function_named(std::string_view symbol) {
  for (const std::string_view suffix : {"_", "_", "_large", "_f08ts", "_f08", "_c"}) {
    if (symbol.ends_with(suffix)) symbol.remove_suffix(suffix.size());
  }
  for (const MpiFunctionInfo& function : mpi_functions) {
    const std::string_view name = function.name.data();
    if (name.size() == symbol.size() && ::strncasecmp(name.data(), symbol.data(), name.size()) == 0)
      return &function;
  }
  return nullptr;
}

void* redirect(const char* name, void* bound, const void* /*importer*/) {
  const MpiFunctionInfo* const function = function_named(name);
  if (function == nullptr || (function != finalize && !hooks_every_call)) return nullptr;
  std::size_t position = 0;
  while (position < hook_count && std::strcmp(hooks[position].symbol.data(), name) != 0) ++position;
  if (position == hook_count) {
    void* const next = find_target_of_import(name, bound);
    if (next == nullptr || hook_count == most_hooks || std::strlen(name) >= sizeof Hook::symbol)
      return nullptr;
    hooks[hook_count++] = {function, next, {}};
    std::string_view(name).copy(hooks[position].symbol.data(), sizeof Hook::symbol);
  }
  // Bound to anything else, it is ours already, or another tool's that may well call ours.
  return bound == nullptr || bound == hooks[position].next ? reinterpret_cast<void*>(entries[position])
                                                           : nullptr;
}

}  // namespace

void hook_mpi(void (*before_finalize)(), bool every_call) {
  on_finalize = before_finalize;
  hooks_every_call = hooks_every_call || every_call;
  redirect_mpi_imports(redirect);
}

void count_mpi_recorders(int change) { mpi_recorders += change; }
void forget_mpi_recorders() { mpi_recorders = 0; }

}  // namespace jobcard
