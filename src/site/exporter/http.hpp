#pragma once

#include <functional>
#include <string>

#include "model/result.hpp"

namespace jobcard {

/// Answers `GET /metrics`, and returns only if that fails. `ready` is called
/// first, with the port that was taken. `metrics` is called from several threads.
Error serve_metrics(const std::string& host, int port, const std::function<void(int port)>& ready,
                    const std::function<std::string()>& metrics);

}  // namespace jobcard
