#pragma once

#include <optional>
#include <string>
#include <system_error>
#include <utility>
#include <variant>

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

template <class Value>
class [[nodiscard]] Result {
 public:
  Result(Value value) : state_(std::move(value)) {}
  Result(Error error) : state_(std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }
  Value& operator*() { return std::get<0>(state_); }
  const Value& operator*() const { return std::get<0>(state_); }
  Value* operator->() { return &**this; }
  const Value* operator->() const { return &**this; }
  [[nodiscard]] const Error& error() const { return std::get<1>(state_); }

 private:
  std::variant<Value, Error> state_;
};

/// The outcome of work that has no value to return: empty when it went well.
using Failure = std::optional<Error>;

}  // namespace jobcard
