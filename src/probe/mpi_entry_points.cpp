// Every function of the table, in every spelling.

#include <tuple>

#include "probe/mpi_calls.hpp"
#include "probe/next_definition.hpp"
#include "probe/payload.hpp"
#include "probe/words.hpp"

namespace jobcard {
namespace {

template <class... Words>
[[gnu::always_inline]] inline int intercept(CallSite site, const void* caller, Words... arguments) {
  const std::array<Word, 1 + sizeof...(Words)> frame{live_frame_mark, arguments...};
  const Word* const words = frame.data() + 1;
  const EnteredCall entered = enter_mpi(site, caller, words);
  const int result =
      std::apply([&](Word /*mark*/, auto... word) { return call(entered.target, word...); }, frame);
  if (entered.counter == nullptr) return result;
  const Payload& payload = payload_of(site.function);
  if (payload.is_persistent || payload.rule == Payload::Rule::begins) note_outcome(site, words);
  leave_mpi(*entered.counter);
  return result;
}

}  // namespace

#define JOBCARD_C(linkage, symbol, Name, spelling, count)                                  \
  linkage int symbol(JOBCARD_WORDS_##count(Word)) {                                        \
    return intercept({MpiFunction::Name, Spelling::spelling}, __builtin_return_address(0), \
                     JOBCARD_WORDS_##count());                                             \
  }

// Fortran adds the error code, and the lengths of up to two strings. Passing on words that were not given
// is harmless.
#define JOBCARD_FORTRAN(linkage, symbol, Name, spelling, count)                                 \
  linkage int symbol(JOBCARD_WORDS_##count(Word), Word error, Word length, Word other_length) { \
    return intercept({MpiFunction::Name, Spelling::spelling}, __builtin_return_address(0),      \
                     JOBCARD_WORDS_##count(), error, length, other_length);                     \
  }

#define JOBCARD_SPELLINGS(linkage, Name, name, count)           \
  JOBCARD_C(linkage, MPI_##Name, Name, c, count)                \
  JOBCARD_C(static, MPI_##Name##_c, Name, c_large, count)       \
  JOBCARD_FORTRAN(linkage, mpi_##name##_, Name, fortran, count) \
  JOBCARD_FORTRAN(linkage, mpi_##name##_f08_, Name, f08, count) \
  JOBCARD_FORTRAN(linkage, mpi_##name##_f08ts_, Name, f08ts, count)

// Programs such as mpi4py test whether MPI 4's functions exist, and would be misled by symbols of ours. So
// those are not exported: `notice_start` redirects the calls that are bound to a real one.
#define JOBCARD_EXPORTED(Name, name, count, kind, payload) \
  JOBCARD_SPELLINGS(JOBCARD_EXPORT, Name, name, count)
#define JOBCARD_HIDDEN(Name, name, count, kind, payload) JOBCARD_SPELLINGS(static, Name, name, count)
// NOLINTBEGIN(misc-use-anonymous-namespace): each use defines exported and hidden functions together.
JOBCARD_MPI_3_FUNCTIONS(JOBCARD_EXPORTED)
JOBCARD_MPI_4_FUNCTIONS(JOBCARD_HIDDEN)
// NOLINTEND(misc-use-anonymous-namespace)
JOBCARD_FORTRAN(JOBCARD_EXPORT, mpi_win_allocate_cptr_, Win_allocate, cptr, 6)
JOBCARD_FORTRAN(JOBCARD_EXPORT, mpi_win_allocate_shared_cptr_, Win_allocate_shared, cptr, 6)

bool is_exported(CallSite site) {
#define JOBCARD_NAME(Name, ...) MpiFunction::Name,
  constexpr std::array exported{JOBCARD_MPI_3_FUNCTIONS(JOBCARD_NAME)};
  return site.spelling != Spelling::c_large && site.function <= exported.back();
}

// A table of these would be relocated, page by page, in every process that loads us.
#define JOBCARD_CASE(Name, spelling, symbol)                     \
  case static_cast<std::size_t>(MpiFunction::Name) * spellings + \
      static_cast<std::size_t>(Spelling::spelling):              \
    return reinterpret_cast<void*>(symbol);
#define JOBCARD_LARGE_CASE(Name, ...) JOBCARD_CASE(Name, c_large, MPI_##Name##_c)
#define JOBCARD_OTHER_CASES(Name, name, ...) \
  JOBCARD_CASE(Name, c, MPI_##Name)          \
  JOBCARD_CASE(Name, fortran, mpi_##name##_) \
  JOBCARD_CASE(Name, f08, mpi_##name##_f08_) \
  JOBCARD_CASE(Name, f08ts, mpi_##name##_f08ts_)

void* hidden_entry_point(CallSite site) {  // NOLINT(readability-function-size)
  switch (site.index() * spellings + static_cast<std::size_t>(site.spelling)) {
    JOBCARD_MPI_FUNCTIONS(JOBCARD_LARGE_CASE)
    JOBCARD_MPI_4_FUNCTIONS(JOBCARD_OTHER_CASES)
    default:
      return nullptr;
  }
}

}  // namespace jobcard
