#pragma once

namespace jobcard {

/// Given an imported function's name and what it is bound to (null until its first call), returns what to
/// bind it to instead, or null to leave it. `importer` is an address in the object that imports it.
using Redirect = void* (*)(const char* name, void* bound, const void* importer);

/// Offers every function that a loaded object other than ours imports, and whose name starts with "mpi_" in
/// either case. Unlike a symbol of ours, this works in any link order and is invisible to a program that
/// tests whether a function exists. Objects that are loaded later are not reached.
void redirect_mpi_imports(Redirect redirect);

}  // namespace jobcard
