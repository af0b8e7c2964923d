#include "model/cpu_set.hpp"

#include "model/scan.hpp"

namespace jobcard {

CpuSet CpuSet::parse(std::string_view list) {
  CpuSet set;
  list = trim(list);
  while (!list.empty()) {
    std::string_view range = take_until(list, ',');
    const auto first = parse_number<int>(take_until(range, '-'));
    const auto last = range.empty() ? first : parse_number<int>(range);
    if (!first || !last) continue;
    for (int cpu = *first; cpu <= std::min(*last, capacity - 1); ++cpu) set.insert(cpu);
  }
  return set;
}

void CpuSet::insert(int cpu) {
  if (cpu < 0 || cpu >= capacity) return;
  if (cpu >= std::ssize(has_)) has_.resize(static_cast<std::size_t>(cpu) + 1);
  has_[static_cast<std::size_t>(cpu)] = true;
}

void CpuSet::merge(const CpuSet& other) {
  for (const int cpu : other.members()) insert(cpu);
}

bool CpuSet::contains(std::int64_t cpu) const {
  return cpu >= 0 && cpu < std::ssize(has_) && has_[static_cast<std::size_t>(cpu)];
}

int CpuSet::count() const { return static_cast<int>(std::count(has_.begin(), has_.end(), true)); }

std::vector<int> CpuSet::members() const {
  std::vector<int> cpus;
  for (int cpu = 0; cpu < std::ssize(has_); ++cpu) {
    if (contains(cpu)) cpus.push_back(cpu);
  }
  return cpus;
}

std::string CpuSet::list() const { return format_ranges(members()); }

std::string format_ranges(const std::vector<int>& ascending) {
  std::string text;
  for (std::size_t first = 0; first < ascending.size();) {
    std::size_t last = first;
    while (last + 1 < ascending.size() && ascending[last + 1] - 1 == ascending[last]) ++last;
    if (!text.empty()) text += ',';
    text += std::to_string(ascending[first]);
    if (last > first) text += '-' + std::to_string(ascending[last]);
    first = last + 1;
  }
  return text;
}

}  // namespace jobcard
