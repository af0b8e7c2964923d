#include "sources/gpus/drm_clients.hpp"

#include <array>

#include "model/scan.hpp"
#include "os/clock.hpp"
#include "sources/gpus/readings.hpp"

namespace jobcard {

std::vector<DrmClients::File> DrmClients::find_files(pid_t pid) const {
  constexpr std::string_view drm_folder = "/dev/dri/";
  const std::string process = "/proc/" + std::to_string(pid);
  std::vector<File> files;
  for (const int descriptor : numbered_entries(root_.path(process + "/fd"))) {
    std::array<char, drm_folder.size()> start{};
    const std::string link = root_.path(process + "/fd/" + std::to_string(descriptor));
    if (::readlink(link.c_str(), start.data(), start.size()) < 0 ||
        std::string_view(start.data(), start.size()) != drm_folder)
      continue;
    KernelFile info(root_, process + "/fdinfo/" + std::to_string(descriptor));
    if (const auto address = find_line(info.read().value_or(""), "drm-pdev:"))
      files.push_back({std::string(*address), std::move(info)});
  }
  return files;
}

void DrmClients::look_for(const std::vector<pid_t>& pids) {
  const std::int64_t now_us = monotonic_us();
  std::map<pid_t, Process> alive;
  for (const pid_t pid : pids) {
    const auto old = processes_.find(pid);
    Process process = old != processes_.end() ? std::move(old->second) : Process{now_us, now_us};
    if (now_us >= process.next_look_us) {
      process.files = find_files(pid);
      process.next_look_us =
          now_us + std::clamp((now_us - process.first_seen_us) / 2, 50 * millisecond_us, 10 * second_us);
    }
    alive.emplace(pid, std::move(process));
  }
  processes_ = std::move(alive);
}

std::map<std::int64_t, DrmClients::Client> DrmClients::read(const std::string& address) {
  std::map<std::int64_t, Client> clients;
  for (auto& [pid, process] : processes_) {
    for (File& file : process.files) {
      const std::string_view info = file.address == address ? file.info.read().value_or("") : "";
      const Reading id = find_integer(info, "drm-client-id:");
      // The descriptor's number may have gone to another file since we looked.
      if (id && find_line(info, "drm-pdev:") == address) clients.emplace(*id, Client{pid, std::string(info)});
    }
  }
  return clients;
}

Reading client_memory_bytes(std::string_view info, const std::string& region) {
  std::string_view line = find_line(info, "drm-resident-" + region + ":").value_or("");
  const Reading amount = take_integer(line);
  const std::string_view unit = take_word(line);
  if (unit == "MiB") return scaled(amount, mebibyte);
  return unit == "KiB" ? scaled(amount, kibibyte) : amount;
}

bool has_computed(std::string_view info) {
  return find_integer(info, "drm-engine-compute:") > 0 || find_integer(info, "drm-cycles-ccs:") > 0;
}

Reading ClientActivity::busy_millipercent(const std::map<std::int64_t, DrmClients::Client>& clients,
                                          std::int64_t now_us) {
  decltype(counts_) counts;
  std::int64_t busiest = 0;
  // i915 counts nanoseconds, and xe cycles, under different names.
  for (const std::string_view engine : {"compute:", "render:", "ccs:", "rcs:"}) {
    Reading sum;
    for (const auto& [id, client] : clients) {
      const auto number = [&info = client.info, engine](const char* key) {
        return find_integer(info, key + std::string(engine));
      };
      const Reading cycles = number("drm-cycles-");
      const Reading busy = cycles ? cycles : number("drm-engine-");
      const Reading elapsed = cycles ? number("drm-total-cycles-") : now_us * 1000;
      if (!(busy >= 0) || !(elapsed >= 0)) continue;
      counts[{id, engine}] = {*busy, *elapsed};
      const auto before = counts_.find({id, engine});
      if (before == counts_.end()) continue;
      const std::int64_t span = *elapsed - before->second.elapsed;
      const Reading work =
          scaled(*busy - before->second.busy, 1, positive(number("drm-engine-capacity-")).value_or(1));
      // Work may be booked late and all at once.
      add_known(sum, share(std::min<Reading>(work, span), span));
    }
    has_worked_ = has_worked_ || sum;
    busiest = std::max(busiest, sum.value_or(0));
  }
  counts_ = std::move(counts);
  return has_worked_ ? Reading(std::min(busiest, all_the_time_millipercent)) : std::nullopt;
}

}  // namespace jobcard
