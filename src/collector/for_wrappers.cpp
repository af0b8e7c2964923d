#include "collector/for_wrappers.hpp"

#include <utility>

#include "collector/node_collector.hpp"
#include "collector/orders.hpp"
#include "collector/wrappers.hpp"
#include "os/affinity.hpp"
#include "os/clock.hpp"
#include "os/local_socket.hpp"

namespace jobcard {
namespace {

class ForWrappers {
 public:
  ForWrappers(const CollectorPlan& plan, Descriptor listener)
      : listener_(std::move(listener)),
        wrappers_(plan.ranks_on_node, monotonic_us() + rank_patience_us, plan.recording_path),
        node_(plan, wrappers_.roots(),
              listen_locally(socket_below(plan.launcher != 0 ? plan.launcher : ::getppid()))) {}

  void run(Descriptor first_wrapper) {
    admit(std::move(first_wrapper));
    for (;;) {
      const std::int64_t release_due_us = wrappers_.release_those_who_may_leave(monotonic_us());
      if (wrappers_.all_ended(monotonic_us())) break;
      node_.sample_if_due();
      warn_if_unsaved();
      serve_until(release_due_us);
    }
    finish();
  }

 private:
  void admit(Descriptor socket) {
    Descriptor inbox;
    if (!wrappers_.join(std::move(socket), inbox)) return;
    node_.sampler().inbox().listen_on(std::move(inbox));
    node_.sampler().allow(affinity_of(wrappers_.roots().back().state.wrapper));
    if (node_.plan().launcher == 0) return;
    node_.run().ranks_wrapped = std::ssize(wrappers_.ranks());
    // We inherited one rank's CPUs, and should not weigh on that rank alone.
    set_own_affinity(CpuSet::parse(node_.run().cpus_available));
    // Frees the name for the launch's next command.
    if (wrappers_.all_joined()) listener_.reset();
  }

  void serve_until(std::int64_t deadline_us) {
    const std::size_t count = wrappers_.roots().size();
    watched_.clear();
    for (std::size_t index = 0; index < count; ++index)
      watched_.push_back({wrappers_.socket(index), POLLIN, 0});
    watched_.push_back({listener_.get(), POLLIN, 0});
    node_.wait(watched_, deadline_us);
    for (std::size_t index = 0; index < count; ++index) {
      Descriptor gpu_reader;
      const bool has_zombie = watched_[index].revents != 0 &&
                              wrappers_.receive(index, gpu_reader, node_.sampler().hardware().counters());
      if (gpu_reader) node_.sampler().hardware().gpu_readers().add(std::move(gpu_reader));
      if (!has_zombie) continue;
      const WrapperState& state = wrappers_.roots()[index].state;
      node_.sampler().sample_zombie(state.end_monotonic_us - node_.plan().start_monotonic_us, state.command);
      wrappers_.confirm_zombie(index);
    }
    if (watched_[count].revents != 0) admit(accept_own_user(listener_));
  }

  [[nodiscard]] bool speaks_for_the_run() const {
    return node_.plan().run.nodes.value_or(1) == 1 || wrappers_.ranks().contains(0);
  }

  void warn_if_unsaved() {
    if (const Failure failure = warned_ ? std::nullopt : node_.file_failure()) {
      if (speaks_for_the_run()) wrappers_.tell_first(Reply::warning, failure->message());
      warned_ = true;
    }
  }

  void finish() {
    listener_.reset();
    wrappers_.describe_ending(node_.run(), node_.plan().start_monotonic_us);
    const std::string card = node_.finish();
    if (speaks_for_the_run()) wrappers_.tell_first(Reply::card, card);
    node_.close();
    warn_if_unsaved();
    wrappers_.tell_all(Reply::done);
  }

  Descriptor listener_;
  Wrappers wrappers_;
  NodeCollector node_;
  std::vector<pollfd> watched_;
  bool warned_ = false;
};

}  // namespace

void collect_for_wrappers(const CollectorPlan& plan, Descriptor first_wrapper, Descriptor listener) {
  ForWrappers collector(plan, std::move(listener));
  collector.run(std::move(first_wrapper));
  ::_exit(0);  // The job is waiting for us, and the kernel tidies up faster than destructors do.
}

}  // namespace jobcard
