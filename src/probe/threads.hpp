#pragma once

namespace jobcard {

/// Starts or stops the clock of this thread's OpenMP work. Returns whether it was running.
bool set_working(bool working);
bool is_working();

/// As a team that this thread leads begins, and with `-size` as it ends. In a nested team the thread itself
/// is counted by the one around it.
void change_team(int size, bool is_nested);
/// How often this thread has called that.
unsigned team_changes();

/// Some of this process's OpenMP work cannot be timed, so none of it is to be trusted.
void give_up_timing_work();

}  // namespace jobcard
