#include "annotate/messages.hpp"

#include <cstdio>

#include "annotate/text_locale.hpp"
#include "inside/undisturbed.hpp"
#include "model/printable.hpp"

namespace jobcard {

void warn(std::string_view text) {
  const Undisturbed caller;
  const TextLocale locale;
  static_cast<void>(std::fputs(("jobcard: " + printable(text) + '\n').c_str(), stderr));
}

}  // namespace jobcard
