#pragma once
// All the reports of the process, whoever configured them.

#include <cstdio>
#include <exception>
#include <mutex>

#include "annotate/channel.hpp"
#include "inside/undisturbed.hpp"

namespace jobcard {

class Session {
 public:
  /// Runs `work` with the session locked. No exception of ours can be caught by the program, so none leaves.
  template <class Work>
  static void with(Work work) noexcept {
    const Undisturbed caller;
    try {
      Session& session = current();
      const std::scoped_lock lock(session.lock_);
      work(session);
    } catch (const std::exception& failure) {
      static_cast<void>(std::fprintf(stderr, "jobcard: A report on regions failed: %s.\n", failure.what()));
    }
  }
  /// In a forked child: the parent's reports are not ours to write.
  static void after_fork();

  /// Starts what CALI_CONFIG asks for, the first time that it is set.
  void read_environment();
  /// The report of CALI_CONFIG if it is the same, so that it is written once; else a new one.
  std::shared_ptr<Channel> channel_for(const Request& request);
  static void start(Channel& channel);
  /// Reaches the calls in libraries that were loaded since a report started.
  void renew_hooks();
  void forget_early_mpi();
  void before_exit();

 private:
  static Session& current();
  static void before_finalize();
  [[nodiscard]] std::vector<std::shared_ptr<Channel>> channels() const;
  [[nodiscard]] std::shared_ptr<Channel> find_automatic(const Request& request) const;

  std::recursive_mutex lock_;  ///< Work under it may be the thread's first use of the library.
  bool has_read_environment_ = false;
  std::vector<std::shared_ptr<Channel>> automatic_;
  std::vector<std::weak_ptr<Channel>> programs_;
};

void warn_of_left_out(const ConfigReader::Outcome& outcome);

}  // namespace jobcard
