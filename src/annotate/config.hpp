#pragma once
// From the text of CALI_CONFIG or of ConfigManager::add to the reports that it asks for.

#include <map>
#include <set>

#include "annotate/config_words.hpp"
#include "annotate/name_filter.hpp"
#include "annotate/options.hpp"

namespace jobcard {

using Settings = std::map<std::string, std::string, std::less<>>;

/// One report. Two that mean the same are equal, however they were spelt.
struct Request {
  const RecipeInfo* info;
  Settings options;  ///< Checked, and with every default filled in.
  Settings metadata;

  bool operator==(const Request&) const = default;

  [[nodiscard]] std::string_view text(const Option& option) const;
  [[nodiscard]] bool is_on(const Option& option) const { return text(option) == "true"; }
  [[nodiscard]] std::int64_t count(const Option& option) const;
  [[nodiscard]] double seconds(const Option& option) const;
  [[nodiscard]] NameFilter filter(const Option& option) const;
  [[nodiscard]] bool times_mpi() const { return info->recipe == mpi_report || is_on(option::profile_mpi); }
};

/// Reads configurations, and keeps the defaults that they and the program set for later ones.
class ConfigReader {
 public:
  struct Outcome {
    std::vector<Request> requests;
    Settings extra;                     ///< Unknown words outside parentheses, where they are allowed.
    std::vector<std::string> left_out;  ///< Words that need Caliper itself.
  };

  /// After an error nothing has changed.
  Result<Outcome> read(std::string_view text, bool allow_extra);

  /// For every report, or for the one named. The value is checked when it is used.
  void set_default(const std::string& recipe, const std::string& option, const std::string& value) {
    defaults_[recipe][option] = value;
  }
  /// Takes the names from the JSON of Caliper's specs.
  Failure declare(std::string_view json);
  Failure load(const std::string& path);

 private:
  Failure read_outside(const ConfigItem& item, bool allow_extra, Outcome& outcome);
  Failure read_options(std::string_view text, Request& request, Outcome& outcome) const;
  Failure complete(Request& request) const;

  std::map<std::string, Settings, std::less<>> defaults_;  ///< By report, and under "" for all.
  Settings metadata_;
  std::set<std::string> declared_;
};

const RecipeInfo* find_recipe(std::string_view name);

}  // namespace jobcard
