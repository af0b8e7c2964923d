#include "probe/mpi_traffic.hpp"

#include "probe/handle_map.hpp"
#include "probe/payload.hpp"
#include "probe/spin_lock.hpp"

namespace jobcard {
namespace {

using Rule = Payload::Rule;

struct Transfer {
  std::int64_t bytes = 0;
  MpiPeer* receiver = nullptr;
};

struct KnownPeer {
  MpiPeer* peer;
  std::uint32_t groups_freed;
};

std::atomic<std::uint32_t> groups_freed;
std::atomic<bool> lock;  ///< For the two maps, and the segment's peers.
HandleMap<KnownPeer> peers;
HandleMap<Transfer> requests;

std::int64_t bytes_of(std::int64_t count, Word type) {
  std::int64_t each = 0;
  if (count > 0 && real_mpi.is_usable(HandleKind::type, type)) call(real_mpi.type_size, type, &each);
  return each > 0 && !__builtin_mul_overflow(count, each, &each) ? each : 0;
}

/// Negative for a process outside our world, as a spawned one is.
int world_rank_of(HandleKind kind, Word handle, int rank) {
  void* query = real_mpi.win_get_group;
  if (kind == HandleKind::comm)
    query = MpiQueries::ask(real_mpi.comm_test_inter, handle) != 0 ? real_mpi.comm_remote_group
                                                                   : real_mpi.comm_group;
  Word group = 0;
  Word world = 0;
  int world_rank = -1;
  if (call(query, handle, &group) != 0) return -1;
  if (rank < MpiQueries::ask(real_mpi.group_size, group) &&
      call(real_mpi.comm_group, real_mpi.library.world, &world) == 0) {
    call(real_mpi.group_translate_ranks, group, 1, &rank, world, &world_rank);
    call(real_mpi.group_free, &world);
  }
  call(real_mpi.group_free, &group);
  return world_rank;
}

MpiPeer* peer_in_world(MpiSegment& segment, int rank) {
  if (const KnownPeer* const known = peers.find(real_mpi.library.world, rank)) return known->peer;
  const std::uint32_t used = segment.peers_used.get();
  if (rank < 0 || rank >= segment.size || used == segment.peers.size()) return nullptr;
  segment.peers[used].world_rank = rank;
  segment.peers_used.publish(used + 1);
  peers.put(real_mpi.library.world, rank, {&segment.peers[used], 0});
  return &segment.peers[used];
}

MpiPeer* peer_in(MpiSegment& segment, HandleKind kind, Word handle, int rank) {
  if (handle == real_mpi.library.world) return peer_in_world(segment, rank);
  const std::uint32_t freed = groups_freed.load(std::memory_order_relaxed);
  const KnownPeer* const known = peers.find(handle, rank);
  if (known != nullptr && known->groups_freed == freed) return known->peer;
  MpiPeer* const peer =
      real_mpi.is_usable(kind, handle) ? peer_in_world(segment, world_rank_of(kind, handle, rank)) : nullptr;
  peers.put(handle, rank, {peer, freed});
  return peer;
}

void count_message(const Transfer& transfer) {
  if (transfer.receiver == nullptr) return;
  transfer.receiver->messages.add(1);
  transfer.receiver->bytes.add(transfer.bytes);
}

Transfer message_of(MpiSegment& segment, const Payload& payload, const MpiArguments& arguments) {
  const int rank = arguments.integer(payload.rank);
  const Word type = arguments.handle(HandleKind::type, payload.type);
  if (rank < 0) return {};  // MPI_PROC_NULL
  const HandleKind kind = payload.rule >= Rule::remote_write ? HandleKind::window : HandleKind::comm;
  std::int64_t count = payload.rule == Rule::remote_element ? 1 : arguments.count(payload.count);
  if (payload.rule == Rule::partitioned) count *= arguments.integer(payload.count - 1U);
  if (count != 0 && !real_mpi.is_usable(HandleKind::type, type)) return {};  // The call will fail.
  const std::int64_t bytes = bytes_of(count, type);
  const Word group = arguments.handle(kind, payload.group);
  const SpinLock held(lock);
  const Transfer transfer{bytes, peer_in(segment, kind, group, rank)};
  if (!payload.is_persistent) count_message(transfer);
  return transfer;
}

std::int64_t collective_bytes(const Payload& payload, const MpiArguments& arguments) {
  const Word comm = arguments.handle(HandleKind::comm, payload.group);
  if (!real_mpi.is_usable(HandleKind::comm, comm) || MpiQueries::ask(real_mpi.comm_test_inter, comm) != 0)
    return 0;
  const auto in_type = [&](std::int64_t count) {
    return bytes_of(count, arguments.handle(HandleKind::type, payload.type));
  };
  if (payload.rule <= Rule::own_entry) {
    const int rank = MpiQueries::ask(real_mpi.comm_rank, comm);
    if (payload.rule != Rule::own_entry && rank != arguments.integer(payload.rank))
      return bytes_of(arguments.count(payload.other_count),
                      arguments.handle(HandleKind::type, payload.other_count + 1U));
    return in_type(payload.rule == Rule::share ? arguments.count(payload.count)
                                               : arguments.count_in(payload.count, rank));
  }
  const int size = MpiQueries::ask(real_mpi.comm_size, comm);
  if (payload.rule == Rule::for_each_rank) return in_type(arguments.count(payload.count)) * size;
  std::int64_t sum = 0;
  for (int rank = 0; rank < size; ++rank) {
    const std::int64_t count = arguments.count_in(payload.count, rank);
    sum += payload.rule == Rule::all_entries
               ? count
               : bytes_of(count, arguments.handle_in(HandleKind::type, payload.type, rank));
  }
  return payload.rule == Rule::all_entries ? in_type(sum) : sum;
}

Transfer transfer_of(MpiSegment& segment, const Payload& payload, const MpiArguments& arguments) {
  if (payload.rule >= Rule::share) return {collective_bytes(payload, arguments)};
  if (payload.rule >= Rule::message) return message_of(segment, payload, arguments);
  // Between two groups, the root's own passes a negative one and maybe no data.
  if (payload.rule < Rule::data || (payload.rule == Rule::rooted && arguments.integer(payload.rank) < 0))
    return {};
  return {bytes_of(arguments.count(payload.count), arguments.handle(HandleKind::type, payload.type))};
}

std::int64_t start_requests(const MpiArguments& arguments, std::size_t array_at, int count) {
  std::int64_t bytes = 0;
  for (int index = 0; index < count; ++index) {
    const Word request = arguments.handle_in(HandleKind::request, array_at, index);
    const SpinLock held(lock);
    if (const Transfer* const transfer = requests.find(request, 0)) {
      count_message(*transfer);
      bytes += transfer->bytes;
    }
  }
  return bytes;
}

void forget_request(Word request) {
  const SpinLock held(lock);
  if (Transfer* const transfer = requests.find(request, 0)) *transfer = {};
}

}  // namespace

std::int64_t count_traffic(MpiSegment& segment, CallSite site, const Word* words) {
  const Payload& payload = payload_of(site.function);
  const MpiArguments arguments(site, words);
  if (payload.rule >= Rule::data)
    return payload.is_persistent ? 0 : transfer_of(segment, payload, arguments).bytes;
  if (payload.rule == Rule::starts_one) return start_requests(arguments, 0, 1);
  if (payload.rule == Rule::starts_many) return start_requests(arguments, 1, arguments.integer(0));
  if (payload.rule == Rule::frees_request) forget_request(arguments.handle_in(HandleKind::request, 0, 0));
  return 0;
}

void remember_request(MpiSegment& segment, CallSite site, const Word* words) {
  const MpiArguments arguments(site, words);
  const Transfer transfer = transfer_of(segment, payload_of(site.function), arguments);
  const Word request =
      arguments.handle_in(HandleKind::request, mpi_functions[site.index()].arguments - 1U, 0);
  const SpinLock held(lock);
  requests.put(request, 0, transfer);
}

void forget_groups() { ++groups_freed; }

}  // namespace jobcard
