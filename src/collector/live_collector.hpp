#pragma once

#include "model/records.hpp"
#include "recording/reader.hpp"

namespace jobcard {

/// Whether a recording that has no ending yet is still being written. A collector on this node is
/// asked, and brings the file up to date first; for one elsewhere the file's age decides.
bool refresh_if_running(const Recording& recording);

}  // namespace jobcard
