#pragma once

#include <clocale>

namespace jobcard {

/// While it lives, this thread reads text as UTF-8 and writes numbers as C does, whatever the program chose.
class TextLocale {
 public:
  TextLocale() = default;
  TextLocale(const TextLocale&) = delete;
  TextLocale& operator=(const TextLocale&) = delete;
  ~TextLocale() {
    ::uselocale(programs_);
    if (ours_ != nullptr) ::freelocale(ours_);
  }

 private:
  static locale_t make() {
    const locale_t utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    return utf8 != nullptr ? utf8 : ::newlocale(LC_ALL_MASK, "C", nullptr);
  }

  locale_t ours_ = make();
  locale_t programs_ = ::uselocale(ours_);
};

}  // namespace jobcard
