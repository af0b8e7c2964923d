#include "annotate/config_words.hpp"

#include "annotate/messages.hpp"
#include "model/scan.hpp"

namespace jobcard {
namespace {

class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  std::string_view rest() {
    while (!rest_.empty() && is_blank(rest_.front())) rest_.remove_prefix(1);
    return rest_;
  }

  bool take(char letter) {
    if (!rest().starts_with(letter)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string take_word() {
    std::string word;
    for (rest(); !rest_.empty() && (is_quoted_ || !ends_word(rest_.front()));) {
      if (const auto letter = take_letter()) word += *letter;
    }
    return word;
  }

  /// What lies before the parenthesis that closes the one just taken.
  std::optional<std::string> take_enclosed() {
    const std::string_view start = rest_;
    for (int depth = 1; !rest_.empty();) {
      if (!is_quoted_ && rest_.front() == '(') ++depth;
      if (!is_quoted_ && rest_.front() == ')') --depth;
      take_letter();
      if (depth == 0) return std::string(start.substr(0, start.size() - rest_.size() - 1));
    }
    return std::nullopt;
  }

  [[nodiscard]] bool is_quoted() const { return is_quoted_; }

 private:
  static bool ends_word(char letter) { return is_blank(letter) || std::string_view(",=()").contains(letter); }

  /// Nothing for a quote.
  std::optional<char> take_letter() {
    const bool is_escaped = rest_.front() == '\\' && rest_.size() > 1;
    const char letter = rest_[is_escaped ? 1 : 0];
    rest_.remove_prefix(is_escaped ? 2 : 1);
    if (is_escaped || letter != '"') return letter;
    is_quoted_ = !is_quoted_;
    return std::nullopt;
  }

  std::string_view rest_;
  bool is_quoted_ = false;
};

}  // namespace

Result<std::vector<ConfigItem>> split_items(std::string_view text) {
  std::vector<ConfigItem> items;
  Scanner scanner(text);
  while (!scanner.rest().empty()) {
    if (scanner.take(',')) continue;
    const std::string_view start = scanner.rest();
    ConfigItem item{scanner.take_word(), std::nullopt};
    if (item.word.empty()) return Error{"Expected a name at " + quoted(start)};
    if (scanner.take('=')) item.value = scanner.take_word();
    if (scanner.take('(')) {
      const auto enclosed = scanner.take_enclosed();
      if (!enclosed) return Error{"Expected ')' to close " + quoted(start)};
      item.value = item.value ? *item.value + '(' + *enclosed + ')' : *enclosed;
    }
    if (scanner.is_quoted()) return Error{"Expected a closing quote in " + std::string(start)};
    if (!scanner.rest().empty() && !scanner.take(','))
      return Error{"Expected ',' between " + quoted(item.word) + " and " + quoted(scanner.rest())};
    items.push_back(std::move(item));
  }
  return items;
}

}  // namespace jobcard
