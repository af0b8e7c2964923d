#pragma once
// Message sockets in Linux's abstract namespace: no file, no network, and gone with their owner.
// Anyone on the node can reach such a name, so both ends check that the other is the same user.

#include <string>

#include "os/descriptor.hpp"

namespace jobcard {

/// What the kernel knows a name as.
std::string local_address(const std::string& name);

/// Empty if the name is taken, which makes it an election.
Descriptor listen_locally(const std::string& name);
Descriptor connect_locally(const std::string& name);
/// Empty if nobody, or another user, was waiting.
Descriptor accept_own_user(const Descriptor& listener);

/// The next message, if it comes by `deadline_us`. Empty otherwise, and at the end of the stream.
std::string receive_text(const Descriptor& socket, std::int64_t deadline_us);

/// As `recv` without waiting. A descriptor that came with the message goes to `enclosed`.
ssize_t receive_with_descriptor(const Descriptor& socket, void* bytes, std::size_t size,
                                Descriptor& enclosed);

struct SocketPair {
  Descriptor ours;
  Descriptor theirs;
};
SocketPair local_socket_pair();

/// Processes that get the same text can reach each other's names.
std::string local_socket_scope();

}  // namespace jobcard
