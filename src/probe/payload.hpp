#pragma once
// What an MPI call moves, in terms of its arguments. Only those are named that the standard makes
// significant whether or not the call is in place, since the others may hold anything.

#include <array>
#include <cstdint>

#include "segments/mpi_functions.hpp"

namespace jobcard {

/// The members are positions of arguments.
struct Payload {
  enum class Rule : std::uint8_t {
    nothing,
    begins,
    ends,
    frees_group,
    frees_request,
    starts_one,
    starts_many,
    data,
    rooted,
    message,
    partitioned,
    remote_write,
    remote_element,
    share,
    varying_share,
    own_entry,
    for_each_rank,
    all_entries,
    typed_entries,
  };
  Rule rule = Rule::nothing;
  std::uint8_t count = 0;
  std::uint8_t type = 0;
  std::uint8_t rank = 0;         ///< The receiver or the root.
  std::uint8_t group = 0;        ///< A communicator or a window.
  std::uint8_t other_count = 0;  ///< For ranks other than the root. Its type follows it.
  bool is_persistent = false;    ///< The last argument is a request, and the data moves when that starts.
};

namespace payloads {

using At = std::uint8_t;
using Rule = Payload::Rule;

inline constexpr Payload nothing{Rule::nothing};
inline constexpr Payload begins{Rule::begins};
inline constexpr Payload ends{Rule::ends};
inline constexpr Payload frees_group{Rule::frees_group};
inline constexpr Payload frees_request{Rule::frees_request};
inline constexpr Payload starts_one{Rule::starts_one};
inline constexpr Payload starts_many{Rule::starts_many};

constexpr Payload data(At count, At type) { return {Rule::data, count, type}; }
constexpr Payload rooted(At count, At type, At root) { return {Rule::rooted, count, type, root}; }
constexpr Payload message(At count, At type, At to, At comm) {
  return {Rule::message, count, type, to, comm};
}
/// The number of partitions stands before the count.
constexpr Payload partitioned(At count, At type, At to, At comm) {
  return {Rule::partitioned, count, type, to, comm};
}
constexpr Payload remote_write(At count, At type, At to, At window) {
  return {Rule::remote_write, count, type, to, window};
}
constexpr Payload remote_element(At type, At to, At window) {
  return {Rule::remote_element, 0, type, to, window};
}
/// One rank's part of a gather or scatter. The communicator follows the root.
constexpr Payload share(At others_count, At roots_count, At roots_type, At root) {
  return {Rule::share, roots_count, roots_type, root, static_cast<At>(root + 1), others_count};
}
constexpr Payload varying_share(At others_count, At roots_counts, At roots_type, At root) {
  Payload payload = share(others_count, roots_counts, roots_type, root);
  payload.rule = Rule::varying_share;
  return payload;
}
constexpr Payload own_entry(At counts, At type, At comm) { return {Rule::own_entry, counts, type, 0, comm}; }
constexpr Payload for_each_rank(At count, At type, At comm) {
  return {Rule::for_each_rank, count, type, 0, comm};
}
constexpr Payload all_entries(At counts, At type, At comm) {
  return {Rule::all_entries, counts, type, 0, comm};
}
constexpr Payload typed_entries(At counts, At types, At comm) {
  return {Rule::typed_entries, counts, types, 0, comm};
}
constexpr Payload persistent(Payload payload) {
  payload.is_persistent = true;
  return payload;
}

#define JOBCARD_ROW(Name, name, arguments, kind, payload) payload,
inline constexpr std::array of_functions{JOBCARD_MPI_FUNCTIONS(JOBCARD_ROW)};
#undef JOBCARD_ROW

}  // namespace payloads

constexpr const Payload& payload_of(MpiFunction function) {
  return payloads::of_functions[static_cast<std::size_t>(function)];
}

}  // namespace jobcard
