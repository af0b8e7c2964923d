#include "annotate/config.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "annotate/lacking.hpp"
#include "annotate/messages.hpp"
#include "model/scan.hpp"

namespace jobcard {
namespace {

using Type = Option::Type;
constexpr std::size_t most_spec_bytes = 1U << 20U;

const Option* find_option(std::string_view name) {
  for (const Option* option : option::all) {
    if (option->name == name) return option;
  }
  return nullptr;
}

std::string list_options(const RecipeInfo& info) {
  std::string names;
  for (const Option* option : option::all) {
    if ((option->recipes & info.recipe) != 0) names.append(names.empty() ? "" : ", ").append(option->name);
  }
  return std::string(info.name) + " takes " + names + '.';
}

std::string list_recipes() {
  std::string names;
  for (const RecipeInfo& info : recipes) names.append(names.empty() ? "" : ", ").append(info.name);
  return "The reports are " + names + '.';
}

std::optional<bool> parse_flag(std::string_view text) {
  const std::string word = upper_case(text);
  if (word == "TRUE" || word == "T") return true;
  if (word == "FALSE" || word == "F") return false;
  const Reading number = parse_integer(text);
  return number ? std::optional(*number != 0) : std::nullopt;
}

/// The value in its one spelling.
Result<std::string> checked(const Option& option, const std::optional<std::string>& given) {
  const std::string text(trim(given.value_or(option.type == Type::flag ? "true" : "")));
  const auto invalid = [&](const char* wanted) {
    return Error{"Invalid value " + quoted(text) + " for " + std::string(option.name), "",
                 "Give " + std::string(wanted) + '.'};
  };
  const std::int64_t number = parse_integer(text).value_or(-1);
  switch (option.type) {
    case Type::flag:
      if (const auto flag = parse_flag(text)) return std::string(*flag ? "true" : "false");
      return invalid("true or false");
    case Type::count:
      if (number >= 0) return std::to_string(number);
      return invalid("a whole number");
    case Type::seconds:
      if (parse_number<double>(text).value_or(-1) >= 0) return text;
      return invalid("a number of seconds");
    case Type::level:
      if (text == "phase") return std::string("4");
      if (number >= 0 && number <= 7) return std::to_string(number);
      return invalid("a number from 0 to 7, or phase");
    case Type::filter:
      if (const auto filter = NameFilter::parse(text); !filter)
        return Error{"In " + std::string(option.name),
                     filter.error().what + (filter.error().cause.empty() ? "" : ": " + filter.error().cause),
                     filter.error().remedy};
      if (given) return text;
      return invalid("a list of names");
    case Type::text:
      break;
  }
  if (text.empty()) return invalid("stdout, stderr or the name of a file");
  return text;
}

Failure set_checked(Settings& settings, const Option& option, const std::optional<std::string>& given) {
  const auto value = checked(option, given);
  if (!value) return value.error();
  settings[std::string(option.name)] = *value;
  return std::nullopt;
}

Failure read_metadata(const ConfigItem& item, Settings& metadata, ConfigReader::Outcome& outcome) {
  const auto pairs = split_items(item.value.value_or(""));
  if (!pairs) return pairs.error();
  if (std::any_of(pairs->begin(), pairs->end(), [](const ConfigItem& pair) { return pair.word == "file"; })) {
    outcome.left_out.push_back("metadata(" + item.value.value_or("") + ')');
    return std::nullopt;
  }
  for (const auto& [key, value] : *pairs) metadata[key] = value.value_or("true");
  return std::nullopt;
}

}  // namespace

const RecipeInfo* find_recipe(std::string_view name) {
  for (const RecipeInfo& info : recipes) {
    if (info.name == name) return &info;
  }
  return nullptr;
}

std::string_view Request::text(const Option& option) const {
  const auto found = options.find(option.name);
  return found != options.end() ? found->second : option.default_value;
}

std::int64_t Request::count(const Option& option) const { return parse_integer(text(option)).value_or(0); }
double Request::seconds(const Option& option) const { return parse_number<double>(text(option)).value_or(0); }
NameFilter Request::filter(const Option& option) const { return *NameFilter::parse(text(option)); }

Failure ConfigReader::declare(std::string_view json) {
  constexpr std::string_view key = "\"name\"";
  bool has_name = false;
  for (std::size_t at = json.find(key); at != std::string_view::npos; at = json.find(key)) {
    json = trim(json.substr(at + key.size()));
    if (!json.starts_with(':')) continue;
    take_until(json, '"');
    declared_.emplace(take_until(json, '"'));
    has_name = true;
  }
  if (has_name) return std::nullopt;
  return Error{"Invalid spec", "it has no \"name\""};
}

Failure ConfigReader::load(const std::string& path) {
  std::FILE* const file = std::fopen(path.c_str(), "re");
  if (file == nullptr) return Error{"Cannot load " + quoted(path), describe_errno(errno)};
  std::string json(most_spec_bytes, '\0');
  json.resize(std::fread(json.data(), 1, json.size(), file));
  static_cast<void>(std::fclose(file));
  if (declare(json)) return Error{"Cannot load " + quoted(path), "it holds no spec with a \"name\""};
  return std::nullopt;
}

Failure ConfigReader::read_options(std::string_view text, Request& request, Outcome& outcome) const {
  const auto items = split_items(text);
  if (!items) return items.error();
  for (const ConfigItem& item : *items) {
    const Option* const option = find_option(item.word);
    Failure failure;
    if (option != nullptr && (option->recipes & request.info->recipe) != 0)
      failure = set_checked(request.options, *option, item.value);
    else if (item.word == "metadata")
      failure = read_metadata(item, request.metadata, outcome);
    else if (declared_.contains(item.word) || is_lacking_option(item.word))
      outcome.left_out.push_back(item.word);
    else
      failure = Error{"Unknown option", item.word, list_options(*request.info)};
    if (failure) return failure;
  }
  return std::nullopt;
}

Failure ConfigReader::read_outside(const ConfigItem& item, bool allow_extra, Outcome& outcome) {
  if (const RecipeInfo* const info = find_recipe(item.word))
    return read_options(item.value.value_or(""), outcome.requests.emplace_back(Request{info, {}, {}}),
                        outcome);
  if (const Option* const option = find_option(item.word))
    return set_checked(defaults_[""], *option, item.value);
  if (item.word == "metadata") return read_metadata(item, metadata_, outcome);
  if (item.word == "load") {
    const auto files = split_items(item.value.value_or(""));
    if (!files) return files.error();
    for (const ConfigItem& file : *files) {
      if (Failure failure = load(file.word)) return failure;
    }
  } else if (declared_.contains(item.word) || is_lacking_option(item.word) || is_lacking_report(item.word)) {
    outcome.left_out.push_back(item.word);
  } else if (allow_extra) {
    outcome.extra[item.word] = item.value.value_or("");
  } else {
    return Error{"Unknown config or parameter", item.word, list_recipes()};
  }
  return std::nullopt;
}

Failure ConfigReader::complete(Request& request) const {
  for (const std::string_view scope : {request.info->name, std::string_view()}) {
    const auto defaults = defaults_.find(scope);
    if (defaults == defaults_.end()) continue;
    for (const auto& [name, value] : defaults->second) {
      const Option* const option = find_option(name);
      if (option == nullptr || (option->recipes & request.info->recipe) == 0 ||
          request.options.contains(name))
        continue;
      if (Failure failure = set_checked(request.options, *option, value)) return failure;
    }
  }
  request.options.emplace(option::output.name, request.info->default_output);
  request.options.emplace(option::append.name, request.info->default_append);
  for (const Option* option : option::all) request.options.emplace(option->name, option->default_value);
  request.metadata.insert(metadata_.begin(), metadata_.end());
  return std::nullopt;
}

Result<ConfigReader::Outcome> ConfigReader::read(std::string_view text, bool allow_extra) {
  const auto items = split_items(text);
  if (!items) return items.error();
  ConfigReader changed = *this;
  Outcome outcome;
  for (const ConfigItem& item : *items) {
    if (const Failure failure = changed.read_outside(item, allow_extra, outcome)) return *failure;
  }
  for (Request& request : outcome.requests) {
    if (const Failure failure = changed.complete(request)) return *failure;
  }
  *this = std::move(changed);
  return outcome;
}

}  // namespace jobcard
