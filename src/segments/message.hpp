#pragma once
// How a descriptor travels on an abstract socket. It needs only libc, since the probe uses it too.

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <string_view>

namespace jobcard {

inline constexpr const char* segment_file_name = "jobcard-segment";

class AbstractAddress {
 public:
  explicit AbstractAddress(std::string_view name)
      : length_(std::min(name.size(), sizeof address_.sun_path - 1)) {
    address_.sun_family = AF_UNIX;
    std::memcpy(&address_.sun_path[1], name.data(), length_);
  }
  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address_); }
  [[nodiscard]] socklen_t size() const {
    return static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length_);
  }

 private:
  sockaddr_un address_{};
  std::size_t length_;
};

/// The pid at the other end (0 if our namespace cannot see it), or -1 if that is another user.
inline pid_t own_users_peer(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return ::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == ::geteuid()
             ? peer.pid
             : -1;
}

/// A message with room for one descriptor.
class Envelope {
 public:
  Envelope(const void* bytes, std::size_t size) : data_{const_cast<void*>(bytes), size} {
    header_.msg_iov = &data_;
    header_.msg_iovlen = 1;
    header_.msg_control = control_.data();
    header_.msg_controllen = control_.size();
  }
  Envelope(const Envelope&) = delete;
  Envelope& operator=(const Envelope&) = delete;
  ~Envelope() = default;

  msghdr* get() { return &header_; }
  cmsghdr* control() { return CMSG_FIRSTHDR(&header_); }

 private:
  iovec data_;
  msghdr header_{};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control_{};
};

/// Never blocks, and raises no SIGPIPE. A negative descriptor is left out.
inline bool send_with_descriptor(int socket, const void* bytes, std::size_t size, int descriptor) {
  Envelope envelope(bytes, size);
  cmsghdr* const control = envelope.control();
  control->cmsg_level = SOL_SOCKET;
  control->cmsg_type = SCM_RIGHTS;
  control->cmsg_len = CMSG_LEN(sizeof descriptor);
  std::memcpy(CMSG_DATA(control), &descriptor, sizeof descriptor);
  if (descriptor < 0) envelope.get()->msg_controllen = 0;
  return ::sendmsg(socket, envelope.get(), MSG_DONTWAIT | MSG_NOSIGNAL) >= 0;
}

}  // namespace jobcard
