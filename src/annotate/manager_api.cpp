// The C interface of ConfigManager, on which the C++ class rests.

#include <caliper/wrapConfigManager.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "annotate/process.hpp"
#include "annotate/session.hpp"

using namespace jobcard;

namespace {

struct Manager {
  ConfigReader reader;
  std::vector<std::shared_ptr<Channel>> channels;
  Failure error;  ///< The latest, which stays.

  void note(const Failure& failure) {
    if (failure) error = failure;
  }

  Settings add(Session& session, std::string_view config, bool allow_extra) {
    const auto outcome = reader.read(config, allow_extra);
    if (!outcome) {
      error = outcome.error();
      return {};
    }
    warn_of_left_out(*outcome);
    for (const Request& request : outcome->requests) {
      if (std::ranges::none_of(channels, [&](const auto& known) { return known->request() == request; }))
        channels.push_back(session.channel_for(request));
    }
    return outcome->extra;
  }
};

std::string text_of(const char* text) { return text != nullptr ? text : ""; }
void give(cali_jobcard_sink sink, const std::string& text) { sink.take(sink.context, text.c_str()); }
Channel& channel_of(cali_jobcard_channel* handle) { return *reinterpret_cast<Channel*>(handle); }

/// A manager that was deleted does nothing.
template <class Work>
void with_manager(cali_ConfigManager* handle, Work work) {
  Session::with([&](Session& session) {
    if (handle != nullptr && handle->addr != nullptr) work(*static_cast<Manager*>(handle->addr), session);
  });
}

}  // namespace

cali_ConfigManager* cali_ConfigManager_new(cali_ConfigManager* manager) {
  *manager = {new (std::nothrow) Manager, 0};
  return manager;
}

void cali_ConfigManager_delete(cali_ConfigManager* manager) {
  with_manager(manager, [&](Manager& self, Session&) {
    delete &self;
    manager->addr = nullptr;
  });
}

void cali_ConfigManager_set_default_parameter(cali_ConfigManager* manager, const char* option,
                                              const char* value) {
  cali_ConfigManager_set_default_parameter_for_config(manager, "", option, value);
}

void cali_ConfigManager_set_default_parameter_for_config(cali_ConfigManager* manager, const char* report,
                                                         const char* option, const char* value) {
  with_manager(manager, [&](Manager& self, Session&) {
    self.reader.set_default(text_of(report), text_of(option), text_of(value));
  });
}

void cali_ConfigManager_add_config_spec(cali_ConfigManager* manager, const char* json) {
  with_manager(manager, [&](Manager& self, Session&) { self.note(self.reader.declare(text_of(json))); });
}

void cali_ConfigManager_add_option_spec(cali_ConfigManager* manager, const char* json) {
  cali_ConfigManager_add_config_spec(manager, json);
}

void cali_ConfigManager_add(cali_ConfigManager* manager, const char* config) {
  with_manager(manager, [&](Manager& self, Session& session) { self.add(session, text_of(config), false); });
}

bool cali_ConfigManager_error(cali_ConfigManager* manager) {
  bool has_error = false;
  with_manager(manager, [&](Manager& self, Session&) { has_error = self.error.has_value(); });
  return has_error;
}

void cali_ConfigManager_error_msg_bufferify(cali_ConfigManager* manager, cali_SHROUD_array* message) {
  *message = {};
  with_manager(manager, [&](Manager& self, Session&) {
    if (self.error) message->cxx.addr = ::strdup(self.error->message().c_str());
  });
  message->addr.ccharp = message->cxx.addr != nullptr ? static_cast<const char*>(message->cxx.addr) : "";
  message->elem_len = std::strlen(message->addr.ccharp);
  message->size = 1;
}

void cali_SHROUD_memory_destructor(cali_SHROUD_capsule_data* capsule) {
  std::free(capsule->addr);
  capsule->addr = nullptr;
}

void cali_ConfigManager_start(cali_ConfigManager* manager) {
  note_first_use();
  with_manager(manager, [](Manager& self, Session&) {
    for (const auto& channel : self.channels) Session::start(*channel);
  });
}

void cali_ConfigManager_stop(cali_ConfigManager* manager) {
  with_manager(manager, [](Manager& self, Session&) {
    for (const auto& channel : self.channels) channel->stop();
  });
}

void cali_ConfigManager_flush(cali_ConfigManager* manager) {
  with_manager(manager, [](Manager& self, Session&) {
    for (const auto& channel : self.channels) channel->flush();
  });
}

void cali_jobcard_manager_add(cali_ConfigManager* manager, const char* config, cali_jobcard_sink extra) {
  with_manager(manager, [&](Manager& self, Session& session) {
    for (const auto& [word, value] : self.add(session, text_of(config), true)) {
      give(extra, word);
      give(extra, value);
    }
  });
}

void cali_jobcard_manager_load(cali_ConfigManager* manager, const char* path) {
  with_manager(manager, [&](Manager& self, Session&) { self.note(self.reader.load(text_of(path))); });
}

void cali_jobcard_manager_check(cali_ConfigManager* manager, const char* config, bool allow_extra,
                                cali_jobcard_sink error) {
  with_manager(manager, [&](Manager& self, Session&) {
    const auto outcome = ConfigReader(self.reader).read(text_of(config), allow_extra);
    if (!outcome) give(error, outcome.error().message());
  });
}

void cali_jobcard_manager_parse(cali_ConfigManager* manager, const char* config, cali_ConfigManager* result) {
  with_manager(manager, [&](Manager& self, Session&) {
    with_manager(result, [&](Manager& owner, Session& session) {
      owner.reader = self.reader;
      owner.add(session, text_of(config), false);
      self.note(owner.error);
    });
  });
}

cali_jobcard_channel* cali_jobcard_manager_channel(cali_ConfigManager* manager, size_t position) {
  Channel* channel = nullptr;
  with_manager(manager, [&](Manager& self, Session&) {
    if (position < self.channels.size()) channel = self.channels[position].get();
  });
  return reinterpret_cast<cali_jobcard_channel*>(channel);
}

const char* cali_jobcard_channel_name(cali_jobcard_channel* channel) {
  return channel_of(channel).request().info->name.data();
}

bool cali_jobcard_channel_is_active(cali_jobcard_channel* channel) {
  bool is_running = false;
  Session::with([&](Session&) { is_running = channel_of(channel).is_running(); });
  return is_running;
}

void cali_jobcard_channel_start(cali_jobcard_channel* channel) {
  note_first_use();
  Session::with([&](Session&) { Session::start(channel_of(channel)); });
}

void cali_jobcard_channel_stop(cali_jobcard_channel* channel) {
  Session::with([&](Session&) { channel_of(channel).stop(); });
}

void cali_jobcard_channel_flush(cali_jobcard_channel* channel) {
  Session::with([&](Session&) { channel_of(channel).flush(); });
}

void cali_jobcard_list_reports(cali_jobcard_sink names) {
  for (const RecipeInfo& info : recipes) names.take(names.context, info.name.data());
}

void cali_jobcard_describe_report(const char* name, bool with_options, cali_jobcard_sink text) {
  const RecipeInfo* const info = find_recipe(text_of(name));
  if (info == nullptr) return;
  if (!with_options) return give(text, std::string(info->summary));
  std::string page = std::string(info->name).append("\n ").append(info->summary).append("\n  Options:");
  for (const Option* option : option::all) {
    if ((option->recipes & info->recipe) != 0)
      page.append("\n   ").append(option->name).append("\n    ").append(option->summary);
  }
  give(text, page);
}
