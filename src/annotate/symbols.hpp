#pragma once

namespace jobcard {

/// The first definition of a symbol in the process, even in a library that was loaded for someone's private
/// use, as Python loads MPI. Null if there is none.
void* find_definition(const char* name);

/// A program at a fixed address that takes a function's address lends it its own stub.
bool is_stub_in_program(void* address);

/// Until this is called only the global scope is searched, since looking inside a library while the loader is
/// still at work would run its constructors out of turn.
void allow_search_of_libraries();

}  // namespace jobcard
