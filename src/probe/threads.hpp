#pragma once

namespace jobcard {

/// Starts or stops the clock of this thread's OpenMP work. Returns whether it was running.
bool set_working(bool working);
bool is_working();

/// Some of this process's OpenMP work cannot be timed, so none of it is to be trusted.
void give_up_timing_work();

}  // namespace jobcard
