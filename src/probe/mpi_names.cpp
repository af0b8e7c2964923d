#include "probe/mpi_names.hpp"

#include <cstring>

namespace jobcard {
namespace {

using Ending = std::array<char, 8>;
constexpr std::array<Ending, spellings> endings{Ending{""},      Ending{"_c"},      Ending{"_"},
                                                Ending{"_f08_"}, Ending{"_f08ts_"}, Ending{"_cptr_"}};

}  // namespace

SymbolName symbol_of(CallSite site) {
  SymbolName symbol{};
  char* end = symbol.data();
  // Not tolower: the program may have set a Turkish locale.
  for (const char* letter = mpi_functions[site.index()].name.data(); *letter != '\0'; ++letter)
    *end++ = site.is_fortran() && *letter >= 'A' && *letter <= 'Z' ? static_cast<char>(*letter + ('a' - 'A'))
                                                                   : *letter;
  std::memcpy(end, endings[static_cast<std::size_t>(site.spelling)].data(), sizeof(Ending));
  return symbol;
}

std::optional<CallSite> site_of(const char* symbol) {
  constexpr std::size_t prefix = sizeof "MPI_" - 1;
  for (std::size_t function = 0; function < mpi_functions.size(); ++function) {
    if (((symbol[prefix] ^ mpi_functions[function].name[prefix]) & 0x1f) != 0) continue;  // In either case.
    for (std::size_t spelling = 0; spelling < spellings; ++spelling) {
      const CallSite site{static_cast<MpiFunction>(function), static_cast<Spelling>(spelling)};
      if (std::strcmp(symbol_of(site).data(), symbol) == 0) return site;
    }
  }
  return std::nullopt;
}

}  // namespace jobcard
