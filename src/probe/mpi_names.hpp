#pragma once

#include <optional>

#include "probe/mpi_arguments.hpp"

namespace jobcard {

using SymbolName = std::array<char, 48>;

SymbolName symbol_of(CallSite site);
std::optional<CallSite> site_of(const char* symbol);

}  // namespace jobcard
