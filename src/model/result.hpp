#pragma once

#include <expected>
#include <optional>
#include <string>
#include <system_error>
#include <utility>

namespace jobcard {

/// What was lost, why, and what to do next. The last two may be empty.
struct Error {
  std::string what;
  std::string cause{};
  std::string remedy{};

  [[nodiscard]] std::string message() const {
    return what + (cause.empty() ? "" : ": " + cause) + "." + (remedy.empty() ? "" : " " + remedy);
  }
};

inline std::string describe_errno(int number) { return std::generic_category().message(number); }

/// std::expected, but an Error converts to it, and taking a missing value throws.
template <class Value>
class [[nodiscard]] Result {
 public:
  Result(Value value) : state_(std::in_place, std::move(value)) {}
  Result(Error error) : state_(std::unexpect, std::move(error)) {}

  explicit operator bool() const { return state_.has_value(); }
  Value& operator*() { return state_.value(); }
  const Value& operator*() const { return state_.value(); }
  Value* operator->() { return &**this; }
  const Value* operator->() const { return &**this; }
  [[nodiscard]] const Error& error() const { return state_.error(); }

 private:
  std::expected<Value, Error> state_;
};

/// The outcome of work that has no value to return: empty when it went well.
using Failure = std::optional<Error>;

}  // namespace jobcard
