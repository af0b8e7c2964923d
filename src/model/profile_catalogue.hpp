#pragma once
// The metrics that come from inside the job's processes, as model/catalogue.hpp has the rest.

#include <array>

#include "model/metric.hpp"
#include "model/records.hpp"

namespace jobcard {

template <>
struct Catalogue<RankRecord> {
  using R = RankRecord;
  using enum Unit;
  using enum Reduce;
  static constexpr Scope scope = Scope::rank;
  static constexpr std::string_view name = "rank";
  static constexpr auto metrics = std::to_array<Metric<R>>({
      {1, "time", &R::time_us, microseconds, key, "When it called MPI_Finalize, or was last seen"},
      {2, "serial", &R::serial, number, key, "Tells apart ranks of several launches"},
      {3, "start", &R::start_us, microseconds, latest, "When MPI_Init returned"},
      {4, "step", &R::step, text, "Its Slurm step, when a whole job is recorded"},
      {5, "rank", &R::rank, number, latest, "In MPI_COMM_WORLD"},
      {6, "size", &R::size, number, latest, "Of MPI_COMM_WORLD"},
      {7, "pid", &R::pid, number, latest, "Process id"},
      {8, "span", &R::span_us, microseconds, increase, "Time between MPI_Init and MPI_Finalize"},
      {9, "mpi", &R::mpi_us, microseconds, increase, "The part of that in MPI"},
      {10, "call", &R::call, text, "The MPI function that it is in, or died in"},
      {11, "in_call", &R::call_us, microseconds, latest, "For how long"},
      {12, "launch", &R::launch, number, latest,
       "Alike in the ranks of one launch, at least on one node; else 0"},
      {13, "stall_start_unix", &R::stall_start_unix_us, microseconds, latest,
       "Of the latest long stretch without progress that it lived through"},
      {14, "stall_call", &R::stall_call, text, "The MPI function that it was in or polled with then"},
      {15, "stall_region", &R::stall_region, text, "The path of its open regions then"},
  });
};

template <>
struct Catalogue<FunctionRecord> {
  using R = FunctionRecord;
  using enum Unit;
  using enum Reduce;
  static constexpr Scope scope = Scope::function;
  static constexpr std::string_view name = "function";
  static constexpr auto metrics = std::to_array<Metric<R>>({
      {1, "time", &R::time_us, microseconds, key, "When its cohort was last seen"},
      {2, "start", &R::start_us, microseconds, key, "When its cohort started"},
      {3, "step", &R::step, text, "Its Slurm step, when a whole job is recorded"},
      {4, "name", &R::name, text, "The MPI function, as C names it"},
      {5, "calls", &R::calls, number, latest, "Over all threads of the cohort"},
      {6, "total", &R::total_us, microseconds, latest, "Time in those calls"},
      {7, "data", &R::bytes, bytes, latest, "What they sent, contributed, read or wrote"},
      {8, "sampled", &R::sampled, number, latest, "1 if some of the time is estimated"},
  });
};

template <>
struct Catalogue<TrafficRecord> {
  using R = TrafficRecord;
  using enum Unit;
  using enum Reduce;
  static constexpr Scope scope = Scope::traffic;
  static constexpr std::string_view name = "traffic";
  static constexpr auto metrics = std::to_array<Metric<R>>({
      {1, "time", &R::time_us, microseconds, key, "When its cohort was last seen"},
      {2, "start", &R::start_us, microseconds, key, "When its cohort started"},
      {3, "step", &R::step, text, "Its Slurm step, when a whole job is recorded"},
      {4, "sender", &R::sender, number, latest, "A rank on this node"},
      {5, "receiver", &R::receiver, number, latest, "Any rank of its world"},
      {6, "messages", &R::messages, number, latest, "Sends and one-sided writes"},
      {7, "data", &R::bytes, bytes, latest, "In those"},
  });
};

template <>
struct Catalogue<RegionRecord> {
  using R = RegionRecord;
  using enum Unit;
  using enum Reduce;
  static constexpr Scope scope = Scope::region;
  static constexpr std::string_view name = "region";
  static constexpr auto metrics = std::to_array<Metric<R>>({
      {1, "time", &R::time_us, microseconds, key, "When its cohort was last seen"},
      {2, "start", &R::start_us, microseconds, key, "When its cohort started"},
      {3, "step", &R::step, text, "Its Slurm step, when a whole job is recorded"},
      {4, "depth", &R::depth, number, latest,
       "From 0; its parent is the last row before it that is one less deep"},
      {5, "name", &R::name, text, "As the program gave it"},
      {6, "processes", &R::processes, number, latest, "How many entered it"},
      {7, "calls", &R::calls, number, latest, "Over all of those"},
      {8, "total", &R::total_us, microseconds, latest, "Inclusive time, over all of those"},
      {9, "least", &R::least_us, microseconds, latest, "Least inclusive time of one process"},
      {10, "most", &R::most_us, microseconds, latest, "Most inclusive time of one process"},
  });
};

}  // namespace jobcard
