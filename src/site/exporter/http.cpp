// cpp-httplib bounds neither a request's head, nor its time, nor the connections that wait. So it only
// accepts, parses and answers here, and the connections are ours.
#include "site/exporter/http.hpp"

#include <httplib.h>
#include <poll.h>

#include <condition_variable>
#include <list>

#include "os/clock.hpp"
#include "os/descriptor.hpp"

namespace jobcard {
namespace {

constexpr std::size_t longest_request_bytes = 8192;
constexpr std::int64_t longest_connection_us = 10 * second_us;
constexpr std::size_t most_connections = 16;

class BoundedStream : public httplib::Stream {
 public:
  explicit BoundedStream(int socket) : socket_(socket) {}

  [[nodiscard]] bool is_readable() const override { return true; }
  [[nodiscard]] bool is_writable() const override { return true; }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  [[nodiscard]] socket_t socket() const override { return socket_; }

  ssize_t read(char* bytes, std::size_t size) override {
    if (taken_ == received_) {
      if (received_ == request_.size() || !is_ready_for(POLLIN)) return -1;
      const ssize_t got = ::recv(socket_, &request_[received_], request_.size() - received_, MSG_DONTWAIT);
      if (got <= 0) return -1;
      received_ += static_cast<std::size_t>(got);
    }
    size = std::min(size, received_ - taken_);
    std::copy_n(&request_[taken_], size, bytes);
    taken_ += size;
    return static_cast<ssize_t>(size);
  }

  ssize_t write(const char* bytes, std::size_t size) override {
    for (std::size_t done = 0; done < size;) {
      const ssize_t sent = is_ready_for(POLLOUT)
                               ? ::send(socket_, bytes + done, size - done, MSG_DONTWAIT | MSG_NOSIGNAL)
                               : -1;
      if (sent < 0) return -1;
      done += static_cast<std::size_t>(sent);
    }
    return static_cast<ssize_t>(size);
  }

 private:
  [[nodiscard]] bool is_ready_for(short event) const {
    return monotonic_us() < deadline_us_ && wait_until(socket_, event, deadline_us_);
  }

  int socket_;
  std::int64_t deadline_us_ = monotonic_us() + longest_connection_us;
  std::array<char, longest_request_bytes> request_{};
  std::size_t received_ = 0;
  std::size_t taken_ = 0;
};

struct NoQueue : httplib::TaskQueue {
  using Outcome = decltype(std::declval<TaskQueue>().enqueue({}));  // void or bool, by version.
  Outcome enqueue(std::function<void()> task) override {
    task();
    return static_cast<Outcome>(true);
  }
  void shutdown() override {}
};

class BoundedServer : public httplib::Server {
 public:
  BoundedServer() {
    new_task_queue = [] { return new NoQueue; };
    // The library's default lets a second server share the port in silence.
    set_socket_options([](socket_t socket) {
      const int on = 1;
      ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    });
    set_tcp_nodelay(true);
  }
  BoundedServer(const BoundedServer&) = delete;
  BoundedServer& operator=(const BoundedServer&) = delete;
  ~BoundedServer() override { workers_.shutdown(); }

  /// The port, or -1.
  int take_port(const std::string& host, int port) {
    if (port != 0 && !bind_to_port(host, port)) return -1;
    if (port == 0) port = bind_to_any_port(host);
    constexpr int backlog = 128;  // The library's is 5.
    return port > 0 && ::listen(svr_sock_, backlog) == 0 ? port : -1;
  }

 private:
  /// The oldest connection makes room, so that idle ones cannot keep a scrape out.
  bool process_and_close_socket(socket_t socket) override {
    std::unique_lock lock(mutex_);
    if (open_.size() == most_connections) ::shutdown(open_.front().get(), SHUT_RDWR);
    closed_.wait(lock, [&] { return open_.size() < most_connections; });
    const auto connection = open_.emplace(open_.end(), socket);
    workers_.enqueue([this, connection] {
      answer(*this, connection->get());
      const std::scoped_lock guard(mutex_);
      open_.erase(connection);
      closed_.notify_one();
    });
    return true;
  }

  /// A template, since the library's call takes addresses from 0.18 on.
  template <class Self>
  static void answer(Self& server, int socket) {
    BoundedStream stream(socket);
    bool closed = false;
    const auto trim = [](httplib::Request& request) {
      // Compressing costs more than all the rest, and ranges can multiply an answer.
      request.headers.clear();
      request.ranges.clear();
    };
    if constexpr (requires { server.process_request(stream, true, closed, trim); }) {
      server.process_request(stream, true, closed, trim);
    } else {
      server.process_request(stream, "", 0, "", 0, true, closed, trim);
    }
    ::shutdown(socket, SHUT_RDWR);  // A Slurm command may have inherited it.
  }

  std::mutex mutex_;
  std::condition_variable closed_;
  std::list<Descriptor> open_;
  httplib::ThreadPool workers_{most_connections};
};

}  // namespace

Error serve_metrics(const std::string& host, int port, const std::function<void(int)>& ready,
                    const std::function<std::string()>& metrics) {
  BoundedServer server;
  // Before routing, so that no body is ever read.
  server.set_pre_routing_handler([&](const httplib::Request& request, httplib::Response& response) {
    const bool reads = request.method == "GET" || request.method == "HEAD";
    const bool served = reads && request.path == "/metrics";
    response.status = served ? 200 : 404;
    response.set_header("Content-Type", "text/plain; version=0.0.4; charset=utf-8");
    response.body = served ? metrics() : "Only GET /metrics is served here.\n";
    return httplib::Server::HandlerResponse::Handled;
  });
  errno = 0;
  const int taken = server.take_port(host, port);
  if (taken < 0) {
    const bool is_known = errno == EADDRINUSE || errno == EADDRNOTAVAIL || errno == EACCES;
    const std::string cause = is_known ? describe_errno(errno) : "it is no address of this node";
    return {"cannot listen on port " + std::to_string(port) + " of " + host, cause,
            "Choose another with --listen."};
  }
  ready(taken);
  server.listen_after_bind();
  return {"cannot accept connections", describe_errno(errno)};
}

}  // namespace jobcard
