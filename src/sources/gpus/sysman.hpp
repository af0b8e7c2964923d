#pragma once
// Intel's GPUs as Level Zero's Sysman gives them.

#include "sources/gpus/found_gpu.hpp"
#include "sources/gpus/readings.hpp"
#include "sources/gpus/sysman_abi.hpp"

namespace jobcard {

struct SysmanCard {
  zes::Handle handle = nullptr;
  std::string address;
  std::string name;
  std::size_t tiles = 1;
  bool integrated = false;
};

/// Those that we may open; none without the library or its driver.
std::vector<SysmanCard> find_sysman_cards(FoundGpus& found);

/// One tile, which is the whole card if it has no more.
class SysmanTile {
 public:
  SysmanTile(const SysmanCard& card, std::size_t tile);

  /// Everything but energy.
  void read(GpuRecord& record);
  /// The whole card's, as the driver counts.
  Reading energy_uj();
  /// The whole card's.
  std::vector<GpuProcess> processes();

 private:
  /// An engine group, sensor or the like, with the call that reads it. Each may refuse on its own.
  template <class State>
  struct Part {
    zes::Handle handle = nullptr;
    zes::Call<zes::Handle, State*> call;

    std::optional<State> read() {
      State state{};
      if (handle == nullptr || call(handle, &state) != zes::success) return std::nullopt;
      return state;
    }
  };

  struct Engines {
    Part<zes::EngineActivity> part;
    DriverCounter active_us{};
    DriverCounter time_us{};

    Reading busy_millipercent();
  };

  zes::Calls calls_;
  zes::Handle card_;
  Engines compute_{{nullptr, calls_.activity}};
  Engines media_{{nullptr, calls_.activity}};
  std::vector<Part<zes::MemoryState>> memories_;
  Part<zes::Energy> energy_{nullptr, calls_.energy};
  Part<zes::ClockState> clock_{nullptr, calls_.clock_state};
  Part<zes::ClockState> memory_clock_{nullptr, calls_.clock_state};
  Part<double> temperature_c_{nullptr, calls_.temperature_c};
  Part<double> memory_temperature_c_{nullptr, calls_.temperature_c};
};

}  // namespace jobcard
