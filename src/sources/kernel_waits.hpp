#pragma once
// What a thread sleeps for, from its state and from /proc/PID/task/TID/wchan.

#include <optional>
#include <string_view>

namespace jobcard {

/// A sleep that signals do not end: `D`, or `I`, in which Lustre waits for its servers.
constexpr bool is_blocked(char state) { return state == 'D' || state == 'I'; }

/// Whether a thread that is blocked in this kernel function waits for storage. Unknown if it has woken
/// meanwhile, or the kernel does not tell.
std::optional<bool> is_storage_wait(std::string_view wchan);

}  // namespace jobcard
