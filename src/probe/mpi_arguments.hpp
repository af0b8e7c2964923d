#pragma once
// The arguments of an MPI call as C would have them, in whichever language and MPI it was made.

#include "inside/mpi_library.hpp"
#include "segments/mpi_functions.hpp"

namespace jobcard {

/// MPI_Send, MPI_Send_c, mpi_send_, mpi_send_f08_, mpi_send_f08ts_ and mpi_win_allocate_cptr_.
enum class Spelling : std::uint8_t { c, c_large, fortran, f08, f08ts, cptr };
inline constexpr std::size_t spellings = 6;

struct CallSite {
  MpiFunction function;
  Spelling spelling;

  [[nodiscard]] constexpr std::size_t index() const { return static_cast<std::size_t>(function); }
  [[nodiscard]] constexpr bool is_fortran() const { return spelling >= Spelling::fortran; }
};

enum class HandleKind : std::uint8_t { comm, type, window, request };

/// The application's MPI, and those of its functions that we ask. All are local, and pass other tools by.
struct MpiQueries {
  /// False if `scope`, a handle for dlsym, has no MPI that we know.
  bool find(void* scope);

  /// False for a handle that a query would take for an error, which by default ends the job.
  [[nodiscard]] bool is_usable(HandleKind kind, Word handle) const {
    const Word null = kind == HandleKind::type   ? library.null_type
                      : kind == HandleKind::comm ? library.null_comm
                                                 : library.null_window;
    if (library.family == MpiLibrary::Family::open_mpi) return handle != 0 && handle != null;
    // MPICH has a handle's kind in these bits, and zeros above them in a null.
    return (handle & 0x3c000000U) == null && (handle >> 30U) != 0;
  }

  [[nodiscard]] static int ask(void* query, Word handle) {
    int answer = -1;
    call(query, handle, &answer);
    return answer;
  }

  MpiLibrary library;
  void* initialized;
  void* finalized;
  void* query_thread;
  void* comm_rank;
  void* comm_size;
  void* comm_test_inter;
  void* comm_group;
  void* comm_remote_group;
  void* win_get_group;
  void* group_size;
  void* group_translate_ranks;
  void* group_free;
  void* type_size;
  std::array<void*, 4> from_fortran;  ///< By HandleKind. MPICH's handles need no conversion.
};

extern MpiQueries real_mpi;  // NOLINT(bugprone-dynamic-static-initializers)

class MpiArguments {
 public:
  MpiArguments(CallSite site, const Word* words) : words_(words), site_(site) {}

  [[nodiscard]] int integer(std::size_t at) const {
    return site_.is_fortran() ? element<int>(at, 0) : static_cast<int>(words_[at]);
  }
  [[nodiscard]] std::int64_t count(std::size_t at) const {
    return site_.spelling == Spelling::c_large ? static_cast<std::int64_t>(words_[at]) : integer(at);
  }
  [[nodiscard]] std::int64_t count_in(std::size_t array_at, int index) const {
    return site_.spelling == Spelling::c_large ? element<std::int64_t>(array_at, index)
                                               : element<int>(array_at, index);
  }
  [[nodiscard]] Word handle(HandleKind kind, std::size_t at) const {
    if (site_.is_fortran()) return handle_in(kind, at, 0);
    return has_pointers() ? words_[at] : static_cast<std::uint32_t>(words_[at]);
  }
  [[nodiscard]] Word handle_in(HandleKind kind, std::size_t array_at, int index) const {
    if (!has_pointers()) return element<std::uint32_t>(array_at, index);
    if (!site_.is_fortran()) return element<Word>(array_at, index);
    return reinterpret_cast<Word (*)(int)>(real_mpi.from_fortran[static_cast<std::size_t>(kind)])(
        element<int>(array_at, index));
  }

 private:
  static bool has_pointers() { return real_mpi.library.family == MpiLibrary::Family::open_mpi; }

  template <class Element>
  [[nodiscard]] Element element(std::size_t array_at, int index) const {
    const auto* const array =
        reinterpret_cast<const Element*>(words_[array_at]);  // NOLINT(performance-no-int-to-ptr)
    return array != nullptr ? array[index] : 0;
  }

  const Word* words_;
  CallSite site_;
};

}  // namespace jobcard
