#include "os/local_socket.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <array>

#include "segments/message.hpp"

namespace jobcard {
namespace {

constexpr int socket_flags = SOCK_CLOEXEC | SOCK_NONBLOCK;

/// A new socket on which `attach`, which is bind or connect, succeeded.
Descriptor attached_socket(const std::string& name, int (*attach)(int, const sockaddr*, socklen_t)) {
  const AbstractAddress address(local_address(name));
  Descriptor socket(::socket(AF_UNIX, SOCK_SEQPACKET | socket_flags, 0));
  if (attach(socket.get(), address.get(), address.size()) != 0) return {};
  return socket;
}

Descriptor if_own_user(Descriptor socket) {
  return own_users_peer(socket.get()) >= 0 ? std::move(socket) : Descriptor{};
}

}  // namespace

std::string local_address(const std::string& name) {
  return "jobcard/" + std::to_string(::geteuid()) + "/" + name;
}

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

ssize_t receive_with_descriptor(const Descriptor& socket, void* bytes, std::size_t size,
                                Descriptor& enclosed) {
  Envelope envelope(bytes, size);
  const ssize_t received = ::recvmsg(socket.get(), envelope.get(), MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  if (const cmsghdr* const control = envelope.control();
      received >= 0 && control != nullptr && control->cmsg_type == SCM_RIGHTS) {
    int descriptor = -1;
    std::memcpy(&descriptor, CMSG_DATA(control), sizeof descriptor);
    enclosed = Descriptor(descriptor);
  }
  return received;
}

SocketPair local_socket_pair() {
  std::array<int, 2> ends{-1, -1};
  ::socketpair(AF_UNIX, SOCK_SEQPACKET | socket_flags, 0, ends.data());
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::string local_socket_scope() {
  std::array<char, 37> boot_id{};
  const Descriptor file(::open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC));
  struct stat network{};
  if (::read(file.get(), boot_id.data(), boot_id.size() - 1) <= 0) return {};
  if (::stat("/proc/self/ns/net", &network) != 0) return {};
  return std::string(boot_id.data()) + "/" + std::to_string(network.st_ino) + "/" +
         std::to_string(::geteuid());
}

}  // namespace jobcard
