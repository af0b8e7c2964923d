#include "annotate/name_filter.hpp"

#include <algorithm>
#include <array>

#include "annotate/config_words.hpp"
#include "annotate/messages.hpp"

namespace jobcard {
namespace {

/// What goes between brackets for this escape. Empty unless it is a class of letters.
std::string_view class_of(std::string_view escape) {
  if (escape == "\\d") return "0-9";
  if (escape == "\\w") return "[:alnum:]_";
  return escape == "\\s" ? "[:space:]" : "";
}

/// Caliper's patterns are ECMAScript's, whose classes the C library spells otherwise.
std::string as_posix(std::string_view pattern) {
  std::string posix;
  for (bool is_in_brackets = false; !pattern.empty();) {
    const std::string_view piece = pattern.substr(0, pattern.front() == '\\' ? 2 : 1);
    pattern.remove_prefix(piece.size());
    if (piece == "[" || piece == "]") is_in_brackets = piece == "[";
    const std::string_view letters = class_of(piece);
    if (letters.empty())
      posix += piece;
    else
      posix.append(is_in_brackets ? "" : "[").append(letters).append(is_in_brackets ? "" : "]");
  }
  return posix;
}

void free_pattern(regex_t* pattern) {
  ::regfree(pattern);
  delete pattern;
}

bool matches_whole(const regex_t& pattern, const std::string& name) {
  regmatch_t found{};
  return ::regexec(&pattern, name.c_str(), 1, &found, 0) == 0 && found.rm_so == 0 &&
         static_cast<std::size_t>(found.rm_eo) == name.size();
}

}  // namespace

Failure NameFilter::add(const std::string& function, const std::string& argument) {
  if (function == "match") {
    names_.push_back(argument);
  } else if (function == "startswith") {
    prefixes_.push_back(argument);
  } else if (function == "regex") {
    auto pattern = std::make_unique<regex_t>();
    if (const int code = ::regcomp(pattern.get(), as_posix(argument).c_str(), REG_EXTENDED); code != 0) {
      std::array<char, 128> cause{};
      ::regerror(code, pattern.get(), cause.data(), cause.size());
      return Error{"Invalid regex " + quoted(argument), cause.data()};
    }
    patterns_.emplace_back(pattern.release(), free_pattern);
  } else {
    return Error{"Unknown filter", function, "Use a name, match(), startswith() or regex()."};
  }
  return std::nullopt;
}

Result<NameFilter> NameFilter::parse(std::string_view text) {
  NameFilter filter;
  const auto items = split_items(text);
  if (!items) return items.error();
  for (const auto& [word, value] : *items) {
    if (!value) filter.names_.push_back(word);
    const auto arguments = split_items(value.value_or(""));
    if (!arguments) return arguments.error();
    for (const ConfigItem& argument : *arguments) {
      if (argument.value)
        return Error{"Unexpected '(' or '=' after " + quoted(argument.word), "",
                     "Put the pattern in double quotes."};
      if (const Failure failure = filter.add(word, argument.word)) return *failure;
    }
  }
  return filter;
}

bool NameFilter::matches(std::string_view name) const {
  return std::ranges::find(names_, name) != names_.end() ||
         std::ranges::any_of(prefixes_, [&](const auto& prefix) { return name.starts_with(prefix); }) ||
         std::ranges::any_of(patterns_,
                             [&](const auto& pattern) { return matches_whole(*pattern, std::string(name)); });
}

}  // namespace jobcard
