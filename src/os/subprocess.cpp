#include "os/subprocess.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>

namespace jobcard {
namespace {

std::vector<std::string> environment_of(const Invocation& invocation) {
  std::vector<std::string> variables = invocation.more_variables;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!invocation.inherits || invocation.inherits(text.substr(0, text.find('='))))
      variables.emplace_back(text);
  }
  return variables;
}

}  // namespace

std::vector<char*> to_pointers(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

Result<Subprocess> Subprocess::start(const Invocation& invocation) {
  Subprocess child;
  std::array<Descriptor, 3> theirs;
  const std::array ours{&child.input, &child.output, &child.errors};
  for (std::size_t stream = 0; stream < ours.size(); ++stream) {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0)
      return Error{"cannot run " + invocation.arguments.front(), describe_errno(errno)};
    *ours.at(stream) = Descriptor(ends.at(stream == 0 ? 1 : 0));
    theirs.at(stream) = Descriptor(ends.at(stream == 0 ? 0 : 1));
  }
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  for (std::size_t stream = 0; stream < theirs.size(); ++stream) {
    ::posix_spawn_file_actions_adddup2(&actions, theirs.at(stream).get(), static_cast<int>(stream));
  }
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  ::posix_spawnattr_setsigmask(&attributes, &none);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  const std::vector<std::string> environment = environment_of(invocation);
  const int error = ::posix_spawnp(&child.pid_, invocation.arguments.front().c_str(), &actions, &attributes,
                                   to_pointers(invocation.arguments).data(), to_pointers(environment).data());
  ::posix_spawn_file_actions_destroy(&actions);
  ::posix_spawnattr_destroy(&attributes);
  if (error == 0) return child;
  child.pid_ = 0;
  return Error{"cannot run " + invocation.arguments.front(),
               error == ENOENT ? "it is not on PATH" : describe_errno(error)};
}

Subprocess::~Subprocess() {
  if (pid_ == 0 || !output) return;  // Waited for, or moved from.
  ::kill(pid_, SIGKILL);
  wait();
}

int Subprocess::wait() {
  int status = 0;
  if (pid_ != 0) ::waitpid(std::exchange(pid_, 0), &status, 0);
  return status;
}

}  // namespace jobcard
