#pragma once

#include <functional>
#include <string>

#include "model/units.hpp"

namespace jobcard::database {

struct OwnersAnswer {
  std::string text;  ///< Untrusted, and of bounded size.
  Failure failure{};
  bool timed_out = false;
};

/// Does `work` in a child that has become `user` for good, in that user's home, with none of our descriptors
/// and with limits on time and memory. The child has a copy of our memory, which must hold no secret.
OwnersAnswer ask_as(const std::string& user, std::int64_t patience_us,
                    const std::function<std::string()>& work);

}  // namespace jobcard::database
