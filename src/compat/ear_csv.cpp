#include "compat/ear_csv.hpp"

#include "analysis/amounts.hpp"
#include "model/formatted.hpp"
#include "model/printable.hpp"
#include "model/scan.hpp"
#include "model/time_text.hpp"
#include "views/tree_writer.hpp"

namespace jobcard {
namespace {

constexpr int socket_columns = 4;
constexpr int gpu_columns = 8;
constexpr const char* slurms_batch_step = "4294967291";

/// Builds a line and its header together, so that they cannot differ.
class Line {
 public:
  void text(std::string_view name, const std::string& value) {
    header += formatted("{};", name);
    // EAR quotes nothing, and its readers may not expect it, so only a name that needs it is quoted.
    if (value.find_first_of(";\"") != std::string::npos || trim(value).find_first_of("=+-@") == 0) {
      append_csv_text(values, value);
    } else {
      values += printable(value);
    }
    values += ';';
  }
  void number(std::string_view name, Figure value, int decimals = 6) {
    header += formatted("{};", name);
    values += value ? formatted("{:.{}f};", *value, decimals) : ";";
  }
  void whole(std::string_view name, Figure value) { number(name, value, 0); }
  void kilohertz(std::string_view name, Figure gigahertz) { whole(name, product(gigahertz, 1e6)); }
  void unix_time(std::string_view name, Reading unix_us) {
    text(name, unix_us ? std::to_string(*unix_us / second_us) : "");
  }
  void date(std::string_view name, Reading unix_us, const char* pattern) {
    text(name, unix_us ? format_time(*unix_us, pattern) : "");
  }
  /// `names` are parted by blanks.
  void unknown(std::string_view names) {
    while (!names.empty()) text(take_word(names), "");
  }

  std::string header;
  std::string values;
};

Reading end_unix_us(const AcctRow& row) {
  if (!row.start_unix_us || !row.elapsed_s) return std::nullopt;
  return *row.start_unix_us + static_cast<std::int64_t>(*row.elapsed_s * 1e6);
}

void add_identity(Line& line, const AcctJob& job, const AcctRow& row) {
  line.text("JOBID", job.id);
  line.text("STEPID", row.step == script_step ? slurms_batch_step : row.step.empty() ? "0" : row.step);
  line.text("APPID", "0");
}

void add_gpu(Line& line, const AcctRow& row, int index) {
  const auto mean = [&](Reading GpuRecord::* level, double divisor) {
    Figure sum;
    double count = 0;
    for (const GpuRecord& gpu : row.gpus) {
      if (gpu.index != index || !(gpu.*level)) continue;
      add_known(sum, as_figure(gpu.*level));
      ++count;
    }
    return ratio(sum, count * divisor);
  };
  const std::string gpu = formatted("GPU{}_", index);
  line.number(gpu + "POWER_W", mean(&GpuRecord::power_mw, 1000));
  line.whole(gpu + "FREQ_KHZ", mean(&GpuRecord::clock_khz, 1));
  line.whole(gpu + "MEM_FREQ_KHZ", mean(&GpuRecord::memory_clock_khz, 1));
  line.whole(gpu + "UTIL_PERC", mean(&GpuRecord::utilization_millipercent, 1000));
  line.whole(gpu + "MEM_UTIL_PERC", mean(&GpuRecord::memory_activity_millipercent, 1000));
  line.unknown(gpu + "GFLOPS");
  line.whole(gpu + "TEMP", mean(&GpuRecord::temperature_millidegrees, 1000));
  line.whole(gpu + "MEMTEMP", mean(&GpuRecord::memory_temperature_millidegrees, 1000));
}

void add_signature(Line& line, const AcctRow& row, bool is_loop) {
  const MeterSummary& meters = row.meters;
  line.kilohertz("AVG_CPUFREQ_KHZ", meters.clock_ghz);
  line.kilohertz("AVG_IMCFREQ_KHZ", meters.uncore_clock_ghz);
  line.kilohertz("DEF_FREQ_KHZ", meters.base_clock_ghz);
  line.number(is_loop ? "ITER_TIME_SEC" : "TIME_SEC", is_loop ? meters.iteration_s : row.elapsed_s);
  line.number("CPI", meters.cycles_per_instruction);
  line.number("TPI", meters.memory_bytes_per_instruction);
  line.number("MEM_GBS", meters.memory_gb_per_s);
  line.number("IO_MBS", ratio(row.io_bytes_per_s, mebibyte));
  line.number("PERC_MPI", row.mpi_percent);
  line.number("DC_NODE_POWER_W", meters.node_power_w);
  line.unknown("DRAM_POWER_W PCK_POWER_W");  // We keep only their sum.
  line.whole("CYCLES", product(as_figure(row.counted.kilocycles), 1000));
  line.whole("INSTRUCTIONS", product(as_figure(row.counted.kiloinstructions), 1000));
  line.unknown("STALLS_FETCH_DECODE STALLS_RESOURCES STALLS_MEMORY");
  line.number(is_loop ? "GFLOPS" : "CPU_GFLOPS", meters.gflops);
  line.whole("CPU_UTIL", product(row.mean_cpus, 100));
  for (const char* what : {"MISSES", "HITS", "ACCESSES", "MISSRATE", "HITRATE"})
    line.unknown(formatted("L1_{0} L2_{0} L3_{0} LL_{0}", what));
  for (const char* precision : {"SPOPS", "DPOPS"})
    line.unknown(formatted("{0}_SINGLE {0}_128 {0}_256 {0}_512", precision));
  for (int socket = 0; socket < socket_columns; ++socket)
    line.unknown(formatted("TEMP{0} CPU_POWER{0} DRAM_POWER{0}", socket));
  for (int index = 0; index < gpu_columns; ++index) add_gpu(line, row, index);
}

void add_application(Line& line, const AcctJob& job, const AcctRow& row) {
  constexpr const char* date_pattern = "%Y-%m-%d %H:%M:%S";
  line.text("USERID", job.user);
  line.unknown("GROUPID ACCOUNTID");
  line.text("JOBNAME", row.application);
  line.unknown("ENERGY_TAG");
  line.unix_time("JOB_START_TIME", row.start_unix_us);
  line.unix_time("JOB_END_TIME", end_unix_us(row));
  line.date("JOB_START_DATE", row.start_unix_us, date_pattern);
  line.date("JOB_END_DATE", end_unix_us(row), date_pattern);
  line.unix_time("JOB_EARL_START_TIME", row.start_unix_us);
  line.unix_time("JOB_EARL_END_TIME", end_unix_us(row));
  line.text("POLICY", row.has_probe ? "monitoring" : "");
  line.unknown("POLICY_TH");
  line.whole("JOB_NPROCS", as_figure(row.ranks));
  line.unknown("JOB_TYPE");
  line.kilohertz("JOB_DEF_FREQ", row.meters.base_clock_ghz);
  line.text("EARL_ENABLED", row.has_probe ? "1" : "0");
  line.text("EAR_LEARNING_PHASE", "0");
  line.text("NODENAME", row.node);
  add_signature(line, row, false);
  line.number("NODEMGR_DC_NODE_POWER_W", row.meters.node_power_w);
  line.unknown("NODEMGR_DRAM_POWER_W NODEMGR_PCK_POWER_W NODEMGR_MAX_DC_POWER_W NODEMGR_MIN_DC_POWER_W");
  line.number("NODEMGR_TIME_SEC", row.elapsed_s);
  line.kilohertz("NODEMGR_AVG_CPUFREQ_KHZ", row.meters.clock_ghz);
  line.kilohertz("NODEMGR_DEF_FREQ_KHZ", row.meters.base_clock_ghz);
}

void add_loop(Line& line, const AcctRow& row, Reading first_unix_us) {
  const Reading end_us = end_unix_us(row);
  line.text("NODENAME", row.node);
  add_signature(line, row, true);
  line.unknown("LOOPID LOOP_NEST_LEVEL LOOP_SIZE");
  line.unix_time("TIMESTAMP", end_us);
  line.whole("ELAPSED", end_us && first_unix_us ? Figure(to_seconds(*end_us - *first_unix_us)) : Figure());
  line.date("DATE", end_us, "%d-%m-%Y %H:%M:%S");
}

Line make_line(AcctRows rows, const AcctJob& job, const AcctRow& row, Reading first_unix_us) {
  Line line;
  add_identity(line, job, row);
  rows == AcctRows::loops ? add_loop(line, row, first_unix_us) : add_application(line, job, row);
  line.header.back() = line.values.back() = '\n';
  return line;
}

}  // namespace

std::string ear_csv_header(AcctRows rows) { return make_line(rows, {}, {}, {}).header; }

std::string ear_csv_line(AcctRows rows, const AcctJob& job, const AcctRow& row, Reading first_unix_us) {
  return make_line(rows, job, row, first_unix_us).values;
}

}  // namespace jobcard
