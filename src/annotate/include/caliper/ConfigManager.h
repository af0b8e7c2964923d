#ifndef CALI_CONFIGMANAGER_H
#define CALI_CONFIGMANAGER_H

#include <map>
#include <vector>

#include "ChannelController.h"

namespace cali {

/// Reports, configured in the language of CALI_CONFIG. Copies share their state.
class ConfigManager {
 public:
  typedef std::map<std::string, std::string> argmap_t;
  typedef std::shared_ptr<ChannelController> ChannelPtr;
  typedef std::vector<ChannelPtr> ChannelList;

  ConfigManager() : state_(new cali_ConfigManager, destroy) { cali_ConfigManager_new(state_.get()); }
  explicit ConfigManager(const char* config) : ConfigManager() { add(config); }

  /// False if there is an error. A bad string adds nothing.
  bool add(const char* config) {
    cali_ConfigManager_add(state_.get(), config);
    return !error();
  }
  /// Unknown words outside parentheses are no error, and go to `extra`.
  bool add(const char* config, argmap_t& extra) {
    Texts words;
    cali_jobcard_manager_add(state_.get(), config, sink(words));
    for (size_t key = 0; key + 1 < words.size(); key += 2) extra[words[key]] = words[key + 1];
    return !error();
  }
  void load(const char* path) { cali_jobcard_manager_load(state_.get(), path); }
  void add_config_spec(const char* json) { cali_ConfigManager_add_config_spec(state_.get(), json); }
  void add_option_spec(const char* json) { cali_ConfigManager_add_option_spec(state_.get(), json); }

  /// For the reports that are added later.
  void set_default_parameter(const char* option, const char* value) {
    cali_ConfigManager_set_default_parameter(state_.get(), option, value);
  }
  void set_default_parameter_for_config(const char* report, const char* option, const char* value) {
    cali_ConfigManager_set_default_parameter_for_config(state_.get(), report, option, value);
  }

  bool error() const { return cali_ConfigManager_error(state_.get()); }
  std::string error_msg() const {
    cali_SHROUD_array buffer;
    cali_ConfigManager_error_msg_bufferify(state_.get(), &buffer);
    std::string message(buffer.addr.ccharp, buffer.elem_len);
    cali_SHROUD_memory_destructor(&buffer.cxx);
    return message;
  }

  void start() { cali_ConfigManager_start(state_.get()); }
  void stop() { cali_ConfigManager_stop(state_.get()); }
  /// Writes the reports. Under MPI all ranks must call it.
  void flush() { cali_ConfigManager_flush(state_.get()); }

  ChannelList get_all_channels() const {
    ChannelList channels;
    while (cali_jobcard_channel* const channel = cali_jobcard_manager_channel(state_.get(), channels.size()))
      channels.push_back(std::make_shared<ChannelController>(state_, channel));
    return channels;
  }
  ChannelPtr get_channel(const char* name) const {
    for (const ChannelPtr& channel : get_all_channels()) {
      if (channel->name() == name) return channel;
    }
    return nullptr;
  }
  /// Reports that the caller starts and flushes, and this manager does not.
  ChannelList parse(const char* config) {
    const ConfigManager owner;
    cali_jobcard_manager_parse(state_.get(), config, owner.state_.get());
    return owner.get_all_channels();
  }

  /// What is wrong with `config`; empty if nothing is.
  std::string check(const char* config, bool allow_extra = false) const {
    Texts message;
    cali_jobcard_manager_check(state_.get(), config, allow_extra, sink(message));
    return message.empty() ? "" : message.front();
  }
  static std::string check_config_string(const char* config, bool allow_extra = false) {
    return ConfigManager().check(config, allow_extra);
  }

  std::vector<std::string> available_config_specs() const { return available_configs(); }
  std::string get_description_for_spec(const char* name) const { return describe(name, false); }
  std::string get_documentation_for_spec(const char* name) const { return describe(name, true); }
  static std::vector<std::string> available_configs() {
    Texts names;
    cali_jobcard_list_reports(sink(names));
    return names;
  }
  static std::vector<std::string> get_config_docstrings() {
    Texts texts = available_configs();
    for (std::string& text : texts) text = describe(text.c_str(), true);
    return texts;
  }

 private:
  typedef std::vector<std::string> Texts;

  static void destroy(cali_ConfigManager* manager) {
    cali_ConfigManager_delete(manager);
    delete manager;
  }
  static void append(void* texts, const char* text) { static_cast<Texts*>(texts)->push_back(text); }
  static cali_jobcard_sink sink(Texts& texts) { return {append, &texts}; }
  static std::string describe(const char* name, bool with_options) {
    Texts text;
    cali_jobcard_describe_report(name, with_options, sink(text));
    return text.empty() ? "" : text.front();
  }

  std::shared_ptr<cali_ConfigManager> state_;
};

}  // namespace cali

#endif
