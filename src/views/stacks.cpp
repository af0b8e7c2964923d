#include "views/stacks.hpp"

#include <algorithm>
#include <span>

#include "analysis/amounts.hpp"
#include "model/cpu_set.hpp"
#include "model/printable.hpp"
#include "model/time_text.hpp"
#include "views/terminal.hpp"

namespace jobcard {
namespace {

struct Member {
  const std::string* node;
  const Stack* stack;
  std::size_t depth;  ///< How many of its frames are shown.
};

/// Threads whose stacks agree down to some frame.
struct Crowd {
  std::vector<Member> members;
  std::vector<int> ranks;
  std::int64_t threads = 0;

  void add(const Member& member) {
    members.push_back(member);
    ranks.insert(ranks.end(), member.stack->ranks.begin(), member.stack->ranks.end());
    threads += member.stack->threads;
  }
  void settle() {
    std::ranges::sort(ranks);
    ranks.erase(std::ranges::unique(ranks).begin(), ranks.end());
  }
};

std::string count_of(std::int64_t count, std::string_view one) {
  return std::to_string(count) + " " + std::string(one) + (count == 1 ? "" : "s");
}

std::string name_crowd(const Crowd& crowd, bool names_node) {
  constexpr std::size_t longest_list = 40;
  std::string list = format_ranges(crowd.ranks);
  if (list.size() > longest_list) list = list.substr(0, list.rfind(',', longest_list)) + ",...";
  const std::int64_t ranks = std::ssize(crowd.ranks);
  std::string text = ranks == 1 ? "rank " + list : count_of(ranks, "rank") + " (" + list + ")";
  if (ranks == 0) text = count_of(crowd.threads, "thread");
  if (ranks > 0 && crowd.threads != ranks) text += ", " + count_of(crowd.threads, "thread");
  const std::string* const node = crowd.members.front().node;
  const bool on_one_node =
      std::ranges::all_of(crowd.members, [&](const Member& member) { return member.node == node; });
  return names_node && on_one_node ? text + " on " + printable(*node) : text;
}

class TreeWriter {
 public:
  TreeWriter(std::string& text, bool names_nodes, bool marks_odd)
      : text_(text), names_nodes_(names_nodes), marks_odd_(marks_odd) {}

  // NOLINTNEXTLINE(misc-no-recursion): each level uses up a frame, and a listing limits those.
  void write(const Crowd& crowd, std::size_t depth, const std::string& margin) {
    for (; all_go_on_alike(crowd, depth); ++depth)
      text_ += margin + printable(*frame_of(crowd.members.front(), depth), 160) + "\n";
    const std::vector<Crowd> branches = split(crowd, depth);
    if (branches.size() < 2) return;
    for (const Crowd& branch : branches) {
      const bool is_odd =
          marks_odd_ && &branch == &branches.front() && !branch.ranks.empty() &&
          2 * branch.ranks.size() <= std::min(branches[1].ranks.size(), most_alike(branches.back()));
      const bool ends_here = frame_of(branch.members.front(), depth) == nullptr;
      text_ += margin + "+- " + name_crowd(branch, names_nodes_) + (ends_here ? ": no deeper" : "") +
               (is_odd ? "   <== odd one out" : "") + "\n";
      write(branch, depth, margin + (&branch == &branches.back() ? "   " : "|  "));
    }
  }

 private:
  static const std::string* frame_of(const Member& member, std::size_t depth) {
    return depth < member.depth ? &member.stack->frames[depth] : nullptr;
  }

  static bool all_go_on_alike(const Crowd& crowd, std::size_t depth) {
    const std::string* const first = frame_of(crowd.members.front(), depth);
    return first != nullptr && std::ranges::all_of(crowd.members, [&](const Member& member) {
             return frame_of(member, depth) != nullptr && *frame_of(member, depth) == *first;
           });
  }

  /// The most ranks that agree to their last frame. Where all differ, none is odd.
  static std::size_t most_alike(const Crowd& crowd) {
    std::map<std::vector<std::string_view>, std::size_t> counts;
    std::size_t most = 0;
    for (const Member& member : crowd.members) {
      const std::span frames = std::span(member.stack->frames).first(member.depth);
      most = std::max(most, counts[{frames.begin(), frames.end()}] += member.stack->ranks.size());
    }
    return most;
  }

  /// The smallest first.
  static std::vector<Crowd> split(const Crowd& crowd, std::size_t depth) {
    std::map<std::optional<std::string_view>, Crowd> by_frame;
    for (const Member& member : crowd.members) {
      const std::string* const frame = frame_of(member, depth);
      by_frame[frame != nullptr ? std::optional<std::string_view>(*frame) : std::nullopt].add(member);
    }
    std::vector<Crowd> branches;
    for (auto& [frame, branch] : by_frame) branches.emplace_back(std::move(branch)).settle();
    std::ranges::stable_sort(branches, [](const Crowd& left, const Crowd& right) {
      return std::pair(left.ranks.size(), left.threads) < std::pair(right.ranks.size(), right.threads);
    });
    return branches;
  }

  std::string& text_;
  bool names_nodes_;
  bool marks_odd_;
};

/// Where there are ranks, the shells and launchers around them are left out.
Crowd gather(const StackListing& listing, bool inside_mpi) {
  Crowd ranks;
  Crowd others;
  for (const auto& [node, stacks] : listing.by_node) {
    for (const Stack& stack : stacks)
      (stack.ranks.empty() ? others : ranks)
          .add({&node, &stack, stack.frames.size() - (inside_mpi ? 0 : stack.frames_inside_mpi)});
  }
  ranks.settle();
  return ranks.members.empty() ? others : ranks;
}

std::string heading(const StackListing& listing, const StacksView& view, const Crowd& all) {
  const std::int64_t nodes = std::ssize(listing.by_node);
  std::string text = "Stacks of job " + printable(view.id) + ": " + count_of(all.threads, "thread");
  if (!all.ranks.empty()) text += " of " + count_of(std::ssize(all.ranks), "rank");
  text += " on " + (nodes == 1 ? printable(listing.by_node.begin()->first) : count_of(nodes, "node")) + "\n";
  if (view.were_stored)
    text += "Stored at " + format_time(listing.taken_unix_us.value_or(0), "%Y-%m-%d %H:%M:%S") +
            ", before --kill-on-hang ended it.\n";
  if (listing.nodes_asked > Reading(nodes))
    text += "Partial: only " + std::to_string(nodes) + " of " + count_of(*listing.nodes_asked, "node") +
            " could be read.\n";
  return text;
}

std::string refusals(const Crowd& all, bool names_nodes) {
  std::map<std::string, Crowd> by_cause;
  for (const Member& member : all.members) {
    if (!member.stack->refusal.empty()) by_cause[member.stack->refusal].add(member);
  }
  std::string text;
  for (auto& [cause, crowd] : by_cause) {
    crowd.settle();
    text += "\n" + wrapped("", "No stack of " + name_crowd(crowd, names_nodes) + ": " + printable(cause) +
                                   ". Shown instead: region, MPI call and [kernel state].");
  }
  return text;
}

}  // namespace

std::string stacks_text(const StackListing& listing, const StacksView& view) {
  const Crowd all = gather(listing, view.inside_mpi);
  const bool names_nodes = listing.by_node.size() > 1;
  std::string text = heading(listing, view, all) + refusals(all, names_nodes);
  std::map<std::pair<bool, std::string>, Crowd> trees;
  for (const Member& member : all.members)
    trees[{!member.stack->of_main_threads, member.stack->program}].add(member);
  for (auto& [key, crowd] : trees) {
    const auto& [are_others, program] = key;
    crowd.settle();
    text += "\n" + printable(program) + (are_others ? ", other threads: " : ", main thread: ") +
            name_crowd(crowd, names_nodes) + "\n";
    TreeWriter(text, names_nodes, !are_others).write(crowd, 0, "  ");
  }
  return text;
}

}  // namespace jobcard
