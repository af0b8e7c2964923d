#include "os/local_socket.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <array>
#include <cstddef>

namespace jobcard {
namespace {

constexpr int socket_flags = SOCK_CLOEXEC | SOCK_NONBLOCK;

/// A new socket on which `attach`, which is bind or connect, succeeded.
Descriptor attached_socket(const std::string& name, int (*attach)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  const std::string path = "jobcard/" + std::to_string(::geteuid()) + "/" + name;
  const std::size_t length = 1 + path.copy(&address.sun_path[1], sizeof address.sun_path - 1);
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + length);
  Descriptor socket(::socket(AF_UNIX, SOCK_SEQPACKET | socket_flags, 0));
  if (attach(socket.get(), reinterpret_cast<const sockaddr*>(&address), size) != 0) return {};
  return socket;
}

Descriptor if_own_user(Descriptor socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return {};
  return peer.uid == ::geteuid() ? std::move(socket) : Descriptor{};
}

}  // namespace

Descriptor listen_locally(const std::string& name) {
  Descriptor socket = attached_socket(name, ::bind);
  return ::listen(socket.get(), SOMAXCONN) == 0 ? std::move(socket) : Descriptor{};
}

Descriptor connect_locally(const std::string& name) { return if_own_user(attached_socket(name, ::connect)); }

Descriptor accept_own_user(const Descriptor& listener) {
  return if_own_user(Descriptor(::accept4(listener.get(), nullptr, nullptr, socket_flags)));
}

std::string receive_text(const Descriptor& socket, std::int64_t deadline_us) {
  std::string text(4096, '\0');
  const ssize_t size =
      wait_until(socket.get(), POLLIN, deadline_us) ? ::recv(socket.get(), text.data(), text.size(), 0) : 0;
  text.resize(static_cast<std::size_t>(size > 0 ? size : 0));
  return text;
}

SocketPair local_socket_pair() {
  std::array<int, 2> ends{-1, -1};
  ::socketpair(AF_UNIX, SOCK_SEQPACKET | socket_flags, 0, ends.data());
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::string local_socket_scope() {
  std::array<char, 37> boot_id{};
  const Descriptor file(::open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC));
  struct stat network {};
  if (::read(file.get(), boot_id.data(), boot_id.size() - 1) <= 0) return {};
  if (::stat("/proc/self/ns/net", &network) != 0) return {};
  return std::string(boot_id.data()) + "/" + std::to_string(network.st_ino) + "/" +
         std::to_string(::geteuid());
}

}  // namespace jobcard
