#pragma once
// What happens as the process starts, forks and exits.

namespace jobcard {

/// On the first call that reaches the library, by when the program may have set CALI_CONFIG. Later calls do
/// nothing.
void initialise();

/// Before a region begins or a manager starts, and on `cali_init`. Later calls do nothing.
void note_first_use();

}  // namespace jobcard
