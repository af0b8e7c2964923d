#include "site/exporter/node_view.hpp"

#include "exports/metric_names.hpp"
#include "exports/output.hpp"
#include "model/catalogue.hpp"

namespace jobcard {
namespace {

/// One family's lines, which must stand together.
class Family {
 public:
  Family(std::string_view scope, std::string_view name, Unit unit, Reduce over_time, std::string_view help)
      : names_(family_of({0, scope, name, "", unit, over_time, help}, Aspect::value)) {}

  void add(const std::string& labels, Reading stored) {
    if (!stored) return;
    samples_.append(names_.sample_name).append("{").append(labels).append("} ");
    append_scaled(samples_, *stored * names_.factor, names_.stored_per_unit);
    samples_ += '\n';
  }

  void append_to(std::string& text) const {
    if (samples_.empty()) return;
    text.append("# HELP ").append(names_.sample_name).append(" ").append(names_.help);
    text.append("\n# TYPE ")
        .append(names_.sample_name)
        .append(" ")
        .append(names_.type)
        .append("\n")
        .append(samples_);
  }

 private:
  MetricFamily names_;
  std::string samples_;
};

template <class Record>
struct Labelled {
  std::string labels;
  Record record;
};

/// Named by the catalogue, as in an export. `help` is for a summary that cannot stand alone.
template <class Record>
void write_metric(std::string& text, const std::vector<Labelled<Record>>& rows, Reading Record::* member,
                  std::string_view help = {}) {
  for (const Metric<Record>& metric : Catalogue<Record>::metrics) {
    if (metric.number != member) continue;
    Family family(Catalogue<Record>::name, metric.name, metric.unit, metric.over_time,
                  help.empty() ? metric.summary : help);
    for (const auto& [labels, record] : rows) family.add(labels, record.*member);
    family.append_to(text);
  }
}

struct Property {
  std::string_view name;
  Unit unit;
  Reading (*of)(const ShownJob& job);
  std::string_view help;
};

template <Reading AccountingRow::* member>
Reading allocated(const ShownJob& job) {
  return job.facts.row.*member;
}

Reading start_unix_us(const ShownJob& job) {
  const Reading unix_s = job.facts.row.start_unix_s;
  return unix_s ? Reading(*unix_s * second_us) : std::nullopt;
}

constexpr auto properties = std::to_array<Property>({
    {"memory_limit", Unit::bytes, [](const ShownJob& job) { return job.group.memory_limit_bytes(); },
     "Tightest cgroup limit on this node"},
    {"cpu_quota", Unit::thousandths, [](const ShownJob& job) { return job.group.quota_millicpus(); },
     "Tightest cgroup quota on this node, in CPUs"},
    {"allocated_cpus", Unit::number, allocated<&AccountingRow::cpus>, "CPUs of the whole job, on all nodes"},
    {"allocated_memory", Unit::bytes, allocated<&AccountingRow::memory_bytes>,
     "Memory of the whole job, on all nodes"},
    {"allocated_gpus", Unit::number, allocated<&AccountingRow::gpus>, "GPUs of the whole job, on all nodes"},
    {"allocated_nodes", Unit::number, allocated<&AccountingRow::nodes>, "Nodes of the whole job"},
    {"start_time", Unit::microseconds, start_unix_us, "When the job started, since 1970"},
});

void write_gpus(std::string& text, const std::vector<const ShownJob*>& jobs) {
  std::vector<Labelled<GpuRecord>> gpus;
  for (const ShownJob* job : jobs) {
    for (const GpuRecord& gpu : job->gpus) {
      Entity entity;
      entity.gpu = gpu.index;
      gpus.push_back({job->labels, gpu});
      add_entity_labels(gpus.back().labels, entity);
    }
  }
  using R = GpuRecord;
  for (const auto member : {&R::utilization_millipercent, &R::multiprocessor_activity_millipercent,
                            &R::memory_used_bytes, &R::memory_total_bytes, &R::temperature_millidegrees,
                            &R::throttled_millipercent, &R::power_mw, &R::power_is_shared})
    write_metric(text, gpus, member);
  write_metric(text, gpus, &R::energy_mj,
               "Its package's since the job was seen, divided among the job's GPUs in it");
}

void write_node(std::string& text, const NodeView& view, std::int64_t jobs_shown) {
  const std::vector<Labelled<MeterRecord>> meters{{view.labels, view.meters}};
  using R = MeterRecord;
  for (const auto member : {&R::node_energy_mj, &R::module_energy_mj, &R::processor_energy_mj})
    write_metric(text, meters, member);
  write_metric(text, meters, &R::energy_span_us, "The time that the node's energy covers");
  const auto write_count = [&](std::string_view name, std::int64_t count, std::string_view help) {
    Family family("serve", name, Unit::number, Reduce::latest, help);
    family.add(view.labels, count);
    family.append_to(text);
  };
  write_count("jobs", jobs_shown, "Jobs that have series");
  write_count("jobs_left_out", view.jobs_left_out,
              "Jobs that wait for Slurm to say whose they are, or are too many");
}

}  // namespace

std::string write_metrics(const NodeView& view) {
  std::vector<const ShownJob*> jobs;
  std::vector<Labelled<JobRecord>> usage;
  usage.reserve(view.jobs.size());
  for (const auto& job : view.jobs) {
    const auto record = job->group.read();
    if (!record) continue;
    jobs.push_back(job.get());
    usage.push_back({job->labels, *record});
  }
  std::string text;
  constexpr std::size_t usual_job_bytes = 2048;
  text.reserve(usual_job_bytes * jobs.size());
  using R = JobRecord;
  for (const auto member :
       {&R::cpu_us, &R::throttled_us, &R::memory_bytes, &R::cache_bytes, &R::refetched_bytes, &R::oom_kills})
    write_metric(text, usage, member);
  for (const Property& property : properties) {
    Family family("job", property.name, property.unit, Reduce::latest, property.help);
    for (const ShownJob* job : jobs) family.add(job->labels, property.of(*job));
    family.append_to(text);
  }
  write_gpus(text, jobs);
  write_node(text, view, std::ssize(jobs));
  return text;
}

}  // namespace jobcard
