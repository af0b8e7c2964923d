#pragma once
// The variables that load the probe into a command, and tell it and the annotation library whom to count for.

#include <map>
#include <string>

#include "model/result.hpp"

namespace jobcard {

/// The library that was installed with this program.
Result<std::string> find_probe();

/// An empty value means that the variable is to be unset.
using Variables = std::map<std::string, std::string>;

/// `probe` may be empty. The collectors that we inherited stay only if `keep_others`.
Variables with_probe(const std::string& probe, const std::string& inbox, bool keep_others);
Variables without_probe();
void set_variables(const Variables& variables);

/// A name for a wrapper's own inbox that no other has, on any node.
std::string new_inbox_of_run();

/// Whether a `jobcard run` around this process records it.
bool is_inside_a_run();

}  // namespace jobcard
