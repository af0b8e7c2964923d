#pragma once
// What happens as the process starts, forks and exits.

namespace jobcard {

/// On the program's first use of the library, by when it may have set CALI_CONFIG. Later calls do nothing.
void initialise();

}  // namespace jobcard
