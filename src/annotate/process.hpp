#pragma once
// What happens as the process starts, forks and exits.

namespace jobcard {

/// On the program's first use of the library. Later calls do nothing.
void initialise();
bool is_initialised();

}  // namespace jobcard
