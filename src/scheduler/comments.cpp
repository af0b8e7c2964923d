#include "scheduler/comments.hpp"

#include <resolv.h>
#include <zlib.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "model/scan.hpp"
#include "scheduler/slurm_command.hpp"
#include "scheduler/squeue.hpp"

namespace jobcard {
namespace {

using Json = nlohmann::json;

constexpr std::string_view our_prefix = "jobcard1:";

std::optional<double> amount(const Json& object, const std::string& key) {
  const auto found = object.find(key);
  if (found == object.end() || !found->is_number()) return std::nullopt;
  const auto value = found->get<double>();
  return value >= 0 && value < 1e15 ? std::optional(value) : std::nullopt;
}

const Json& member(const Json& object, const std::string& key) {
  static const Json nothing = Json::object();
  const auto found = object.find(key);
  return found != object.end() && found->is_object() ? *found : nothing;
}

Reading scaled(std::optional<double> value, double factor) {
  return value && *value * factor < 1e18 ? Reading(std::llround(*value * factor)) : std::nullopt;
}

/// base64 of gzip. Empty if it is not, or unpacks to more than any job's figures would.
std::string unpack(const std::string& text) {
  constexpr std::size_t largest_bytes = std::size_t{16} << 20;
  std::vector<unsigned char> packed(text.size());
  const int size = ::b64_pton(text.c_str(), packed.data(), packed.size());
  z_stream stream{};
  if (size <= 0 || inflateInit2(&stream, MAX_WBITS + 32) != Z_OK) return {};
  stream.next_in = packed.data();
  stream.avail_in = static_cast<uInt>(size);
  std::string plain;
  int status = Z_OK;
  while (status == Z_OK && plain.size() < largest_bytes) {
    plain.resize(2 * plain.size() + 4096);
    stream.next_out = reinterpret_cast<Bytef*>(&plain[stream.total_out]);
    stream.avail_out = static_cast<uInt>(plain.size() - stream.total_out);
    status = inflate(&stream, Z_NO_FLUSH);
  }
  plain.resize(status == Z_STREAM_END ? stream.total_out : 0);
  inflateEnd(&stream);
  return plain;
}

void read_jobstats(const std::string& packed, CommentedUsage& usage) {
  const Json figures = Json::parse(unpack(packed), nullptr, false);
  double percent_sum = 0;
  for (const auto& node : member(figures, "nodes").items()) {
    const Json& used = node.value();
    if (const Reading cpu_us = scaled(amount(used, "total_time"), 1e6);
        cpu_us && usage.cpu_us < Reading(INT64_MAX / 2)) {
      usage.cpu_us = usage.cpu_us.value_or(0) + *cpu_us;
    }
    usage.memory_peak_bytes = std::max(usage.memory_peak_bytes, scaled(amount(used, "used_memory"), 1));
    for (const auto& gpu : member(used, "gpu_utilization").items()) {
      const auto percent = amount(member(used, "gpu_utilization"), gpu.key());
      const auto memory = amount(member(used, "gpu_used_memory"), gpu.key());
      const auto capacity = amount(member(used, "gpu_total_memory"), gpu.key());
      if (!percent) continue;
      percent_sum += *percent;
      usage.gpu_memory_bytes = std::max(usage.gpu_memory_bytes, scaled(memory, 1));
      usage.gpus.push_back(
          {node.key(), parse_integer(gpu.key()), percent,
           memory && capacity > 0 ? std::optional(100 * *memory / *capacity) : std::nullopt});
    }
  }
  if (usage.cpu_us || usage.memory_peak_bytes) usage.source = "jobstats";
  if (usage.gpus.empty()) return;
  usage.gpu_percent = percent_sum / static_cast<double>(usage.gpus.size());
  usage.gpu_source = "jobstats";
}

void read_aalto(const std::string& comment, CommentedUsage& usage) {
  const std::size_t key = comment.find("\"gpu_util\"");
  const std::size_t open = comment.rfind('{', key);
  if (key == std::string::npos || open == std::string::npos) return;
  const Json figures = Json::parse(comment.substr(open, comment.find('}', key) - open + 1), nullptr, false);
  usage.gpu_percent = amount(figures, "gpu_util");
  usage.gpu_power_w = amount(figures, "gpu_power");
  usage.gpu_memory_bytes = scaled(amount(figures, "gpu_mem_max"), mebibyte);
  if (usage.gpu_percent) usage.gpu_source = "the job's comment";
}

void read_ours(std::string_view comment, CommentedUsage& usage) {
  const std::size_t at = comment.rfind(our_prefix);
  if (at == std::string_view::npos) return;
  comment.remove_prefix(at + our_prefix.size());
  for (std::string_view items = take_word(comment); !items.empty();) {
    std::string_view item = take_until(items, ',');
    const std::string_view key = take_until(item, '=');
    const Reading value = parse_integer(item);
    if (value < Reading(0) || value > Reading(std::int64_t{1} << 50)) continue;
    if (key == "cpu_ms") usage.cpu_us = *value * millisecond_us;
    if (key == "watched_ms") usage.watched_us = *value * millisecond_us;
    if (key == "peak_bytes") usage.memory_peak_bytes = value;
    usage.source = "jobcard's comment";
  }
}

std::string with_our_summary(std::string comment, const CommentedUsage& usage) {
  if (const std::size_t at = comment.rfind(our_prefix); at != std::string::npos) {
    const std::size_t from = at > 0 && comment[at - 1] == ' ' ? at - 1 : at;
    comment.erase(from, comment.find(' ', at) - from);
  }
  comment.append(comment.empty() ? "" : " ").append(our_prefix);
  comment += "watched_ms=" + std::to_string(usage.watched_us.value_or(0) / millisecond_us);
  comment += ",cpu_ms=" + std::to_string(usage.cpu_us.value_or(0) / millisecond_us);
  return usage.memory_peak_bytes ? comment + ",peak_bytes=" + std::to_string(*usage.memory_peak_bytes)
                                 : comment;
}

}  // namespace

CommentedUsage read_comments(const AccountingRow& job) {
  CommentedUsage usage;
  read_aalto(job.comment, usage);
  if (job.admin_comment.starts_with("JS1:")) read_jobstats(job.admin_comment.substr(4), usage);
  read_ours(job.comment, usage);
  return usage;
}

Failure leave_summary(const std::string& job_id, const CommentedUsage& usage, std::int64_t patience_us) {
  constexpr std::size_t longest_comment = 1000;
  const auto listed = ask_queue({"--jobs=" + job_id}, patience_us);
  if (!listed) return listed.error();
  // squeue lists all of a heterogeneous job's components, whichever is named.
  const auto own = std::ranges::find(*listed, job_id, &QueuedJob::id);
  if (own == listed->end()) return Error{"squeue does not list job " + job_id};
  const std::string updated = with_our_summary(own->comment, usage);
  if (updated.size() > longest_comment)
    return Error{"the job's comment is left as it is", "there is no room in it"};
  return ask_slurm({"scontrol", "update", "JobId=" + job_id, "Comment=" + updated}, patience_us,
                   [](std::string_view) {});
}

}  // namespace jobcard
