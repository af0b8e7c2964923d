#pragma once
// Every MPI function that can wait or move data: its name in C and in Fortran, the number of its arguments in
// C, its kind, and what it moves (probe/payload.hpp), by the positions of its arguments.

#include <array>
#include <cstddef>
#include <cstdint>

// clang-format off
#define JOBCARD_MPI_3_FUNCTIONS(ROW) \
  ROW(Init, init, 2, lifetime, begins) \
  ROW(Init_thread, init_thread, 4, lifetime, begins) \
  ROW(Finalize, finalize, 1, lifetime, ends) \
  ROW(Send, send, 6, point_to_point, message(1, 2, 3, 5)) \
  ROW(Bsend, bsend, 6, point_to_point, message(1, 2, 3, 5)) \
  ROW(Rsend, rsend, 6, point_to_point, message(1, 2, 3, 5)) \
  ROW(Ssend, ssend, 6, point_to_point, message(1, 2, 3, 5)) \
  ROW(Isend, isend, 7, point_to_point, message(1, 2, 3, 5)) \
  ROW(Ibsend, ibsend, 7, point_to_point, message(1, 2, 3, 5)) \
  ROW(Irsend, irsend, 7, point_to_point, message(1, 2, 3, 5)) \
  ROW(Issend, issend, 7, point_to_point, message(1, 2, 3, 5)) \
  ROW(Send_init, send_init, 7, point_to_point, persistent(message(1, 2, 3, 5))) \
  ROW(Bsend_init, bsend_init, 7, point_to_point, persistent(message(1, 2, 3, 5))) \
  ROW(Rsend_init, rsend_init, 7, point_to_point, persistent(message(1, 2, 3, 5))) \
  ROW(Ssend_init, ssend_init, 7, point_to_point, persistent(message(1, 2, 3, 5))) \
  ROW(Sendrecv_replace, sendrecv_replace, 9, point_to_point, message(1, 2, 3, 7)) \
  ROW(Sendrecv, sendrecv, 12, point_to_point, message(1, 2, 3, 10)) \
  ROW(Recv, recv, 7, point_to_point, nothing) \
  ROW(Irecv, irecv, 7, point_to_point, nothing) \
  ROW(Recv_init, recv_init, 7, point_to_point, persistent(nothing)) \
  ROW(Mrecv, mrecv, 5, point_to_point, nothing) \
  ROW(Imrecv, imrecv, 5, point_to_point, nothing) \
  ROW(Probe, probe, 4, point_to_point, nothing) \
  ROW(Iprobe, iprobe, 5, point_to_point, nothing) \
  ROW(Mprobe, mprobe, 5, point_to_point, nothing) \
  ROW(Improbe, improbe, 6, point_to_point, nothing) \
  ROW(Wait, wait, 2, point_to_point, nothing) \
  ROW(Waitall, waitall, 3, point_to_point, nothing) \
  ROW(Waitany, waitany, 4, point_to_point, nothing) \
  ROW(Waitsome, waitsome, 5, point_to_point, nothing) \
  ROW(Test, test, 3, point_to_point, nothing) \
  ROW(Testall, testall, 4, point_to_point, nothing) \
  ROW(Testany, testany, 5, point_to_point, nothing) \
  ROW(Testsome, testsome, 5, point_to_point, nothing) \
  ROW(Request_get_status, request_get_status, 3, point_to_point, nothing) \
  ROW(Cancel, cancel, 1, point_to_point, nothing) \
  ROW(Buffer_detach, buffer_detach, 2, point_to_point, nothing) \
  ROW(Start, start, 1, point_to_point, starts_one) \
  ROW(Startall, startall, 2, point_to_point, starts_many) \
  ROW(Request_free, request_free, 1, point_to_point, frees_request) \
  ROW(Barrier, barrier, 1, collective, nothing) \
  ROW(Ibarrier, ibarrier, 2, collective, nothing) \
  ROW(Bcast, bcast, 5, collective, rooted(1, 2, 3)) \
  ROW(Ibcast, ibcast, 6, collective, rooted(1, 2, 3)) \
  ROW(Reduce, reduce, 7, collective, rooted(2, 3, 5)) \
  ROW(Ireduce, ireduce, 8, collective, rooted(2, 3, 5)) \
  ROW(Allreduce, allreduce, 6, collective, data(2, 3)) \
  ROW(Iallreduce, iallreduce, 7, collective, data(2, 3)) \
  ROW(Scan, scan, 6, collective, data(2, 3)) \
  ROW(Iscan, iscan, 7, collective, data(2, 3)) \
  ROW(Exscan, exscan, 6, collective, data(2, 3)) \
  ROW(Iexscan, iexscan, 7, collective, data(2, 3)) \
  ROW(Gather, gather, 8, collective, share(1, 4, 5, 6)) \
  ROW(Igather, igather, 9, collective, share(1, 4, 5, 6)) \
  ROW(Gatherv, gatherv, 9, collective, varying_share(1, 4, 6, 7)) \
  ROW(Igatherv, igatherv, 10, collective, varying_share(1, 4, 6, 7)) \
  ROW(Scatter, scatter, 8, collective, share(4, 1, 2, 6)) \
  ROW(Iscatter, iscatter, 9, collective, share(4, 1, 2, 6)) \
  ROW(Scatterv, scatterv, 9, collective, varying_share(5, 1, 3, 7)) \
  ROW(Iscatterv, iscatterv, 10, collective, varying_share(5, 1, 3, 7)) \
  ROW(Allgather, allgather, 7, collective, data(4, 5)) \
  ROW(Iallgather, iallgather, 8, collective, data(4, 5)) \
  ROW(Allgatherv, allgatherv, 8, collective, own_entry(4, 6, 7)) \
  ROW(Iallgatherv, iallgatherv, 9, collective, own_entry(4, 6, 7)) \
  ROW(Alltoall, alltoall, 7, collective, for_each_rank(4, 5, 6)) \
  ROW(Ialltoall, ialltoall, 8, collective, for_each_rank(4, 5, 6)) \
  ROW(Alltoallv, alltoallv, 9, collective, all_entries(5, 7, 8)) \
  ROW(Ialltoallv, ialltoallv, 10, collective, all_entries(5, 7, 8)) \
  ROW(Alltoallw, alltoallw, 9, collective, typed_entries(5, 7, 8)) \
  ROW(Ialltoallw, ialltoallw, 10, collective, typed_entries(5, 7, 8)) \
  ROW(Reduce_scatter, reduce_scatter, 6, collective, all_entries(2, 3, 5)) \
  ROW(Ireduce_scatter, ireduce_scatter, 7, collective, all_entries(2, 3, 5)) \
  ROW(Reduce_scatter_block, reduce_scatter_block, 6, collective, for_each_rank(2, 3, 5)) \
  ROW(Ireduce_scatter_block, ireduce_scatter_block, 7, collective, for_each_rank(2, 3, 5)) \
  ROW(Neighbor_allgather, neighbor_allgather, 7, collective, data(1, 2)) \
  ROW(Ineighbor_allgather, ineighbor_allgather, 8, collective, data(1, 2)) \
  ROW(Neighbor_allgatherv, neighbor_allgatherv, 8, collective, data(1, 2)) \
  ROW(Ineighbor_allgatherv, ineighbor_allgatherv, 9, collective, data(1, 2)) \
  ROW(Neighbor_alltoall, neighbor_alltoall, 7, collective, nothing) \
  ROW(Ineighbor_alltoall, ineighbor_alltoall, 8, collective, nothing) \
  ROW(Neighbor_alltoallv, neighbor_alltoallv, 9, collective, nothing) \
  ROW(Ineighbor_alltoallv, ineighbor_alltoallv, 10, collective, nothing) \
  ROW(Neighbor_alltoallw, neighbor_alltoallw, 9, collective, nothing) \
  ROW(Ineighbor_alltoallw, ineighbor_alltoallw, 10, collective, nothing) \
  ROW(Put, put, 8, one_sided, remote_write(5, 6, 3, 7)) \
  ROW(Rput, rput, 9, one_sided, remote_write(5, 6, 3, 7)) \
  ROW(Accumulate, accumulate, 9, one_sided, remote_write(5, 6, 3, 8)) \
  ROW(Raccumulate, raccumulate, 10, one_sided, remote_write(5, 6, 3, 8)) \
  ROW(Get_accumulate, get_accumulate, 12, one_sided, remote_write(8, 9, 6, 11)) \
  ROW(Rget_accumulate, rget_accumulate, 13, one_sided, remote_write(8, 9, 6, 11)) \
  ROW(Get, get, 8, one_sided, data(5, 6)) \
  ROW(Rget, rget, 9, one_sided, data(5, 6)) \
  ROW(Fetch_and_op, fetch_and_op, 7, one_sided, remote_element(2, 3, 6)) \
  ROW(Compare_and_swap, compare_and_swap, 7, one_sided, remote_element(3, 4, 6)) \
  ROW(Win_create, win_create, 6, one_sided, nothing) \
  ROW(Win_create_dynamic, win_create_dynamic, 3, one_sided, nothing) \
  ROW(Win_allocate, win_allocate, 6, one_sided, nothing) \
  ROW(Win_allocate_shared, win_allocate_shared, 6, one_sided, nothing) \
  ROW(Win_attach, win_attach, 3, one_sided, nothing) \
  ROW(Win_detach, win_detach, 2, one_sided, nothing) \
  ROW(Win_fence, win_fence, 2, one_sided, nothing) \
  ROW(Win_post, win_post, 3, one_sided, nothing) \
  ROW(Win_start, win_start, 3, one_sided, nothing) \
  ROW(Win_complete, win_complete, 1, one_sided, nothing) \
  ROW(Win_wait, win_wait, 1, one_sided, nothing) \
  ROW(Win_test, win_test, 2, one_sided, nothing) \
  ROW(Win_lock, win_lock, 4, one_sided, nothing) \
  ROW(Win_unlock, win_unlock, 2, one_sided, nothing) \
  ROW(Win_lock_all, win_lock_all, 2, one_sided, nothing) \
  ROW(Win_unlock_all, win_unlock_all, 1, one_sided, nothing) \
  ROW(Win_flush, win_flush, 2, one_sided, nothing) \
  ROW(Win_flush_all, win_flush_all, 1, one_sided, nothing) \
  ROW(Win_flush_local, win_flush_local, 2, one_sided, nothing) \
  ROW(Win_flush_local_all, win_flush_local_all, 1, one_sided, nothing) \
  ROW(Win_sync, win_sync, 1, one_sided, nothing) \
  ROW(Win_free, win_free, 1, one_sided, frees_group) \
  ROW(File_open, file_open, 5, io, nothing) \
  ROW(File_close, file_close, 1, io, nothing) \
  ROW(File_delete, file_delete, 2, io, nothing) \
  ROW(File_sync, file_sync, 1, io, nothing) \
  ROW(File_set_size, file_set_size, 2, io, nothing) \
  ROW(File_preallocate, file_preallocate, 2, io, nothing) \
  ROW(File_set_view, file_set_view, 6, io, nothing) \
  ROW(File_seek_shared, file_seek_shared, 3, io, nothing) \
  ROW(File_read, file_read, 5, io, data(2, 3)) \
  ROW(File_read_all, file_read_all, 5, io, data(2, 3)) \
  ROW(File_read_at, file_read_at, 6, io, data(3, 4)) \
  ROW(File_read_at_all, file_read_at_all, 6, io, data(3, 4)) \
  ROW(File_read_shared, file_read_shared, 5, io, data(2, 3)) \
  ROW(File_read_ordered, file_read_ordered, 5, io, data(2, 3)) \
  ROW(File_iread, file_iread, 5, io, data(2, 3)) \
  ROW(File_iread_all, file_iread_all, 5, io, data(2, 3)) \
  ROW(File_iread_at, file_iread_at, 6, io, data(3, 4)) \
  ROW(File_iread_at_all, file_iread_at_all, 6, io, data(3, 4)) \
  ROW(File_iread_shared, file_iread_shared, 5, io, data(2, 3)) \
  ROW(File_read_all_begin, file_read_all_begin, 4, io, data(2, 3)) \
  ROW(File_read_at_all_begin, file_read_at_all_begin, 5, io, data(3, 4)) \
  ROW(File_read_ordered_begin, file_read_ordered_begin, 4, io, data(2, 3)) \
  ROW(File_read_all_end, file_read_all_end, 3, io, nothing) \
  ROW(File_read_at_all_end, file_read_at_all_end, 3, io, nothing) \
  ROW(File_read_ordered_end, file_read_ordered_end, 3, io, nothing) \
  ROW(File_write, file_write, 5, io, data(2, 3)) \
  ROW(File_write_all, file_write_all, 5, io, data(2, 3)) \
  ROW(File_write_at, file_write_at, 6, io, data(3, 4)) \
  ROW(File_write_at_all, file_write_at_all, 6, io, data(3, 4)) \
  ROW(File_write_shared, file_write_shared, 5, io, data(2, 3)) \
  ROW(File_write_ordered, file_write_ordered, 5, io, data(2, 3)) \
  ROW(File_iwrite, file_iwrite, 5, io, data(2, 3)) \
  ROW(File_iwrite_all, file_iwrite_all, 5, io, data(2, 3)) \
  ROW(File_iwrite_at, file_iwrite_at, 6, io, data(3, 4)) \
  ROW(File_iwrite_at_all, file_iwrite_at_all, 6, io, data(3, 4)) \
  ROW(File_iwrite_shared, file_iwrite_shared, 5, io, data(2, 3)) \
  ROW(File_write_all_begin, file_write_all_begin, 4, io, data(2, 3)) \
  ROW(File_write_at_all_begin, file_write_at_all_begin, 5, io, data(3, 4)) \
  ROW(File_write_ordered_begin, file_write_ordered_begin, 4, io, data(2, 3)) \
  ROW(File_write_all_end, file_write_all_end, 3, io, nothing) \
  ROW(File_write_at_all_end, file_write_at_all_end, 3, io, nothing) \
  ROW(File_write_ordered_end, file_write_ordered_end, 3, io, nothing) \
  ROW(Comm_create, comm_create, 3, management, nothing) \
  ROW(Comm_create_group, comm_create_group, 4, management, nothing) \
  ROW(Comm_dup, comm_dup, 2, management, nothing) \
  ROW(Comm_dup_with_info, comm_dup_with_info, 3, management, nothing) \
  ROW(Comm_idup, comm_idup, 3, management, nothing) \
  ROW(Comm_split, comm_split, 4, management, nothing) \
  ROW(Comm_split_type, comm_split_type, 5, management, nothing) \
  ROW(Comm_accept, comm_accept, 5, management, nothing) \
  ROW(Comm_connect, comm_connect, 5, management, nothing) \
  ROW(Comm_spawn, comm_spawn, 8, management, nothing) \
  ROW(Comm_spawn_multiple, comm_spawn_multiple, 9, management, nothing) \
  ROW(Intercomm_create, intercomm_create, 6, management, nothing) \
  ROW(Intercomm_merge, intercomm_merge, 3, management, nothing) \
  ROW(Cart_create, cart_create, 6, management, nothing) \
  ROW(Cart_sub, cart_sub, 3, management, nothing) \
  ROW(Graph_create, graph_create, 6, management, nothing) \
  ROW(Dist_graph_create, dist_graph_create, 9, management, nothing) \
  ROW(Dist_graph_create_adjacent, dist_graph_create_adjacent, 10, management, nothing) \
  ROW(Comm_free, comm_free, 1, management, frees_group) \
  ROW(Comm_disconnect, comm_disconnect, 1, management, frees_group)

#define JOBCARD_MPI_4_FUNCTIONS(ROW) \
  ROW(Isendrecv, isendrecv, 12, point_to_point, message(1, 2, 3, 10)) \
  ROW(Isendrecv_replace, isendrecv_replace, 9, point_to_point, message(1, 2, 3, 7)) \
  ROW(Precv_init, precv_init, 9, point_to_point, persistent(nothing)) \
  ROW(Pready, pready, 2, point_to_point, nothing) \
  ROW(Pready_range, pready_range, 3, point_to_point, nothing) \
  ROW(Pready_list, pready_list, 3, point_to_point, nothing) \
  ROW(Parrived, parrived, 3, point_to_point, nothing) \
  ROW(Psend_init, psend_init, 9, point_to_point, persistent(partitioned(2, 3, 4, 6))) \
  ROW(Barrier_init, barrier_init, 3, collective, persistent(nothing)) \
  ROW(Bcast_init, bcast_init, 7, collective, persistent(rooted(1, 2, 3))) \
  ROW(Reduce_init, reduce_init, 9, collective, persistent(rooted(2, 3, 5))) \
  ROW(Allreduce_init, allreduce_init, 8, collective, persistent(data(2, 3))) \
  ROW(Scan_init, scan_init, 8, collective, persistent(data(2, 3))) \
  ROW(Exscan_init, exscan_init, 8, collective, persistent(data(2, 3))) \
  ROW(Gather_init, gather_init, 10, collective, persistent(share(1, 4, 5, 6))) \
  ROW(Gatherv_init, gatherv_init, 11, collective, persistent(varying_share(1, 4, 6, 7))) \
  ROW(Scatter_init, scatter_init, 10, collective, persistent(share(4, 1, 2, 6))) \
  ROW(Scatterv_init, scatterv_init, 11, collective, persistent(varying_share(5, 1, 3, 7))) \
  ROW(Allgather_init, allgather_init, 9, collective, persistent(data(4, 5))) \
  ROW(Allgatherv_init, allgatherv_init, 10, collective, persistent(own_entry(4, 6, 7))) \
  ROW(Alltoall_init, alltoall_init, 9, collective, persistent(for_each_rank(4, 5, 6))) \
  ROW(Alltoallv_init, alltoallv_init, 11, collective, persistent(all_entries(5, 7, 8))) \
  ROW(Alltoallw_init, alltoallw_init, 11, collective, persistent(typed_entries(5, 7, 8))) \
  ROW(Reduce_scatter_init, reduce_scatter_init, 8, collective, persistent(all_entries(2, 3, 5))) \
  ROW(Reduce_scatter_block_init, reduce_scatter_block_init, 8, collective, persistent(for_each_rank(2, 3, 5))) \
  ROW(Neighbor_allgather_init, neighbor_allgather_init, 9, collective, persistent(data(1, 2))) \
  ROW(Neighbor_allgatherv_init, neighbor_allgatherv_init, 10, collective, persistent(data(1, 2))) \
  ROW(Neighbor_alltoall_init, neighbor_alltoall_init, 9, collective, persistent(nothing)) \
  ROW(Neighbor_alltoallv_init, neighbor_alltoallv_init, 11, collective, persistent(nothing)) \
  ROW(Neighbor_alltoallw_init, neighbor_alltoallw_init, 11, collective, persistent(nothing))
// clang-format on

#define JOBCARD_MPI_FUNCTIONS(ROW) JOBCARD_MPI_3_FUNCTIONS(ROW) JOBCARD_MPI_4_FUNCTIONS(ROW)

namespace jobcard {

#define JOBCARD_ROW(Name, ...) Name,
enum class MpiFunction : std::uint8_t { JOBCARD_MPI_FUNCTIONS(JOBCARD_ROW) };
#undef JOBCARD_ROW

/// Those that only ask whether something has happened.
inline constexpr std::array mpi_polls{MpiFunction::Iprobe,
                                      MpiFunction::Improbe,
                                      MpiFunction::Test,
                                      MpiFunction::Testall,
                                      MpiFunction::Testany,
                                      MpiFunction::Testsome,
                                      MpiFunction::Request_get_status,
                                      MpiFunction::Win_test,
                                      MpiFunction::Parrived};

enum class MpiKind : std::uint8_t { lifetime, point_to_point, collective, one_sided, io, management };

/// Holds no pointer, so that loading the table needs no relocation.
struct MpiFunctionInfo {
  std::array<char, 32> name;  ///< As in C.
  std::uint8_t arguments;
  MpiKind kind;
};

#define JOBCARD_ROW(Name, name, arguments, kind, payload) \
  MpiFunctionInfo{{"MPI_" #Name}, arguments, MpiKind::kind},
inline constexpr std::array mpi_functions{JOBCARD_MPI_FUNCTIONS(JOBCARD_ROW)};
#undef JOBCARD_ROW

}  // namespace jobcard
