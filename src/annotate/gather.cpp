#include "annotate/gather.hpp"

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "annotate/symbols.hpp"
#include "inside/mpi_library.hpp"
#include "model/scan.hpp"
#include "segments/segment.hpp"

namespace jobcard {
namespace {

constexpr const char* patience_variable = "JOBCARD_GATHER_SECONDS";
constexpr double least_patience_s = 30;
constexpr double most_patience_s = 600;

double started_s = 0;
std::optional<double> waited_in_vain_s;

double now_s() { return 1e-9 * static_cast<double>(clock_ns(CLOCK_MONOTONIC)); }

/// A rank that is late cannot be told from one that will never come. In a long run it is likelier to be late.
double patience_s() {
  const char* const chosen = std::getenv(patience_variable);
  const double chosen_s = parse_number<double>(chosen != nullptr ? chosen : "").value_or(0);
  return chosen_s > 0 ? chosen_s : std::min(least_patience_s + (now_s() - started_s) / 10, most_patience_s);
}

MpiLibrary find_mpi() {
  return MpiLibrary::find([](const char* name, const void* /*context*/) { return find_mpi_symbol(name); },
                          nullptr);
}

/// By their PMPI names, so that neither the probe nor another tool counts our calls.
template <class... Arguments>
bool succeeds(const char* name, Arguments... arguments) {
  void* const function = find_mpi_symbol(name);
  return function != nullptr && call(function, arguments...) == 0;
}

/// All that MPI may still write to or read from after we have stopped waiting.
struct Exchange {
  MpiLibrary mpi = find_mpi();
  Word communicator = 0;
  Word request = 0;
  std::uint64_t size_bytes = 0;
  std::string packed;

  bool await() {
    const double allowed_s = patience_s();
    const double began_s = now_s();
    void* const test = find_mpi_symbol("PMPI_Test");
    std::array<Word, 8> status{};
    for (int is_done = 0; call(test, &request, &is_done, status.data()) == 0;) {
      if (is_done != 0) return true;
      const double waited_s = now_s() - began_s;
      if (waited_s > allowed_s) break;
      // The rank that we wait for may need this core.
      const timespec pause{0, waited_s < 1 ? 20'000 : 500'000};
      ::nanosleep(&pause, nullptr);
    }
    return false;
  }

  bool transfer(const char* function, void* data, std::size_t bytes, int peer, int tag) {
    return succeeds(function, data, static_cast<int>(bytes), mpi.byte_type, peer, tag, communicator,
                    &request) &&
           await();
  }

  bool send(const Tally& tally, int peer, int tag) {
    packed = tally.pack();
    size_bytes = packed.size();
    // Synchronous, so that a rank knows whether its figures are now another's to show.
    return transfer("PMPI_Isend", &size_bytes, sizeof size_bytes, peer, tag) &&
           transfer("PMPI_Issend", packed.data(), packed.size(), peer, tag);
  }

  bool receive(Tally& tally, int peer, int tag) {
    if (!transfer("PMPI_Irecv", &size_bytes, sizeof size_bytes, peer, tag) || size_bytes > most_packed_bytes)
      return false;
    packed.resize(size_bytes);
    return transfer("PMPI_Irecv", packed.data(), packed.size(), peer, tag) && tally.merge(packed);
  }

  /// Along a binomial tree, so that no rank holds more than two tallies.
  bool reduce(Tally& tally, Place place, int tag) {
    if (!succeeds("PMPI_Comm_idup", mpi.world, &communicator, &request) || !await()) return false;
    for (int step = 1; step < place.size; step *= 2) {
      if ((place.rank & step) != 0) return send(tally, place.rank - step, tag);
      if (place.rank + step < place.size && !receive(tally, place.rank + step, tag)) return false;
    }
    return true;
  }
};

}  // namespace

void start_gather_clock() { started_s = now_s(); }

std::optional<Place> place_in_mpi() {
  const MpiLibrary mpi = find_mpi();
  int is_initialised = 0;
  int is_finalised = 1;
  Place place;
  if (mpi.family != MpiLibrary::Family::unknown && succeeds("PMPI_Initialized", &is_initialised) &&
      is_initialised != 0 && succeeds("PMPI_Finalized", &is_finalised) && is_finalised == 0 &&
      succeeds("PMPI_Comm_rank", mpi.world, &place.rank) &&
      succeeds("PMPI_Comm_size", mpi.world, &place.size))
    return place;
  return std::nullopt;
}

bool gather(Tally& tally, Place place, int tag) {
  if (place.size == 1 || waited_in_vain_s) return true;
  const double began_s = now_s();
  auto exchange = std::make_unique<Exchange>();
  if (exchange->reduce(tally, place, tag)) {
    succeeds("PMPI_Comm_free", &exchange->communicator);
    return place.rank == 0;
  }
  // A collective cannot be cancelled, so its memory has to stay.
  static const Exchange* const abandoned [[gnu::used]] = exchange.release();
  waited_in_vain_s = now_s() - began_s;
  return true;
}

std::string explain_missing_ranks() {
  return "the others did not join within " + std::to_string(static_cast<int>(waited_in_vain_s.value_or(0))) +
         " s. Give every rank the same configuration and flush on all of them, or raise " +
         patience_variable + '.';
}

}  // namespace jobcard
