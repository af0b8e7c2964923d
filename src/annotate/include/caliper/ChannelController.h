#ifndef CALI_CHANNELCONTROLLER_H
#define CALI_CHANNELCONTROLLER_H

#include <memory>
#include <string>
#include <utility>

#include "wrapConfigManager.h"

namespace cali {

/// One report of a ConfigManager, which it keeps alive.
class ChannelController {
 public:
  ChannelController(std::shared_ptr<cali_ConfigManager> manager, cali_jobcard_channel* channel)
      : manager_(std::move(manager)), channel_(channel) {}

  void start() { cali_jobcard_channel_start(channel_); }
  void stop() { cali_jobcard_channel_stop(channel_); }
  void flush() { cali_jobcard_channel_flush(channel_); }
  bool is_active() const { return cali_jobcard_channel_is_active(channel_); }
  std::string name() const { return cali_jobcard_channel_name(channel_); }

 private:
  std::shared_ptr<cali_ConfigManager> manager_;
  cali_jobcard_channel* channel_;
};

}  // namespace cali

#endif
