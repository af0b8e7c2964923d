#include "model/stack_listing.hpp"

#include "model/scan.hpp"

namespace jobcard {
namespace {

constexpr std::string_view line_start = "stacks1\t";

/// srun keeps a task's line whole only up to 1024 bytes.
void add_line(std::string& text, std::string_view node, std::string_view key, std::string_view value) {
  constexpr std::size_t longest_value_bytes = 800;
  text.append(line_start).append(node).append("\t").append(key).append("\t");
  for (const char letter : value.substr(0, longest_value_bytes)) text += letter == '\n' ? '?' : letter;
  text += '\n';
}

void add_stack(std::string& text, const std::string& node, const Stack& stack) {
  constexpr std::size_t ranks_per_line = 64;
  add_line(text, node, stack.of_main_threads ? "main" : "other", stack.program);
  add_line(text, node, "threads", std::to_string(stack.threads));
  std::string ranks;
  for (std::size_t count = 1; count <= stack.ranks.size(); ++count) {
    ranks.append(std::to_string(stack.ranks[count - 1])).push_back(' ');
    if (count % ranks_per_line != 0 && count < stack.ranks.size()) continue;
    add_line(text, node, "ranks", ranks);
    ranks.clear();
  }
  if (!stack.refusal.empty()) add_line(text, node, "refusal", stack.refusal);
  for (std::size_t at = 0; at < stack.frames.size(); ++at)
    add_line(text, node, at + stack.frames_inside_mpi < stack.frames.size() ? "frame" : "mpi",
             stack.frames[at]);
}

void read_detail(Stack& stack, std::string_view key, std::string_view value) {
  constexpr std::size_t most_frames = 1024;
  if (key == "threads") stack.threads = parse_number<int>(value).value_or(0);
  if (key == "refusal") stack.refusal = value;
  if ((key == "frame" || key == "mpi") && stack.frames.size() < most_frames) {
    stack.frames.emplace_back(value);
    if (key == "mpi") ++stack.frames_inside_mpi;
  }
  if (key != "ranks") return;
  while (const auto rank = parse_number<int>(take_word(value))) stack.ranks.push_back(std::max(*rank, 0));
}

}  // namespace

void StackListing::read_line(std::string_view line) {
  if (!line.starts_with(line_start)) return;
  line.remove_prefix(line_start.size());
  const std::string node(take_until(line, '\t'));
  const std::string_view key = take_until(line, '\t');
  if (key == "asked") nodes_asked = parse_integer(line);
  if (key == "taken") taken_unix_us = parse_integer(line);
  if (node.empty()) return;
  std::vector<Stack>& stacks = by_node[node];
  if (key == "main" || key == "other") {
    stacks.push_back({std::string(line), key == "main"});
  } else if (!stacks.empty()) {
    read_detail(stacks.back(), key, line);
  }
}

std::string StackListing::lines() const {
  std::string text;
  if (nodes_asked) add_line(text, "", "asked", std::to_string(*nodes_asked));
  if (taken_unix_us) add_line(text, "", "taken", std::to_string(*taken_unix_us));
  for (const auto& [node, stacks] : by_node) {
    add_line(text, node, "node", "");
    for (const Stack& stack : stacks) add_stack(text, node, stack);
  }
  return text;
}

}  // namespace jobcard
