/* Every call that is profiled. Each file that includes this list gives the macros their meaning.

   A row has the call's name, an expression for its bytes (see sizes.h), and its parameters. The
   compiler holds those against mpi.h. `TWINS` adds a nonblocking form, which takes a request, and
   `FILE_TWINS` one that takes it in the place of the status.

   `COUNT` and `OFFSET` are `int`. The rows up to LARGE_COUNTS_ONLY are read a second time with
   larger types, for the `_c` forms of MPI 4. */

#define COMM (MPI_Comm, comm)
#define INFO (MPI_Info, info)
#define OP (MPI_Op, op)
#define REQUEST (MPI_Request *, request)
#define STATUS (MPI_Status *, status)
#define FLAG (int *, flag)
#define ROOT (int, root)
#define ENVELOPE (int, peer), (int, tag), COMM
#define SEND (const void *, send), (COUNT, send_count), (MPI_Datatype, send_type)
#define RECV (void *, recv), (COUNT, recv_count), (MPI_Datatype, recv_type)
#define SEND_V (const void *, send), (const COUNT *, send_counts), (const OFFSET *, send_at), (MPI_Datatype, send_type)
#define RECV_V (void *, recv), (const COUNT *, recv_counts), (const OFFSET *, recv_at), (MPI_Datatype, recv_type)
#define SEND_W(offset) (const void *, send), (const COUNT *, send_counts), (const offset *, send_at), (const MPI_Datatype *, send_types)
#define RECV_W(offset) (void *, recv), (const COUNT *, recv_counts), (const offset *, recv_at), (const MPI_Datatype *, recv_types)
#define REDUCTION (const void *, send), RECV, OP
#define TARGET (int, peer), (MPI_Aint, at), (COUNT, count), (MPI_Datatype, type)
#define WIN (MPI_Win, win)
#define NEW_WIN (MPI_Win *, win)
#define NEW_COMM (MPI_Comm *, new_comm)
#define FILE_HANDLE (MPI_File, file)
#define FILE_AT FILE_HANDLE, (MPI_Offset, at)
#define REQUESTS (int, count), (MPI_Request *, requests)

#define SENT size_of(send_count, send_type)
#define RECEIVED size_of(recv_count, recv_type)
#define TO_PEER(bytes) (peer == MPI_PROC_NULL ? 0 : (bytes))
#define IN_PLACE_OR(buffer, in_place, bytes) (buffer == MPI_IN_PLACE ? (in_place) : (bytes))
/* The root's side of an intercommunicator has no share, and may pass invalid counts and types. */
#define SHARE(bytes) (root == MPI_ROOT || root == MPI_PROC_NULL ? 0 : (bytes))

/* Point to point. */
TWINS(Send, Isend, TO_PEER(SENT), SEND, ENVELOPE)
TWINS(Bsend, Ibsend, TO_PEER(SENT), SEND, ENVELOPE)
TWINS(Ssend, Issend, TO_PEER(SENT), SEND, ENVELOPE)
TWINS(Rsend, Irsend, TO_PEER(SENT), SEND, ENVELOPE)
RECEIVING(Recv, RECV, ENVELOPE, STATUS)
RECEIVING(Mrecv, RECV, (MPI_Message *, message), STATUS)
CALL(Irecv, TO_PEER(RECEIVED), RECV, ENVELOPE, REQUEST)
CALL(Imrecv, RECEIVED, RECV, (MPI_Message *, message), REQUEST)
CALL(Sendrecv, TO_PEER(SENT), SEND, (int, peer), (int, tag), RECV, (int, source), (int, source_tag), COMM, STATUS)
CALL(Sendrecv_replace, TO_PEER(RECEIVED), RECV, (int, peer), (int, tag), (int, source), (int, source_tag), COMM, STATUS)
CALL(Send_init, remember_request(*request, TO_PEER(SENT)), SEND, ENVELOPE, REQUEST)
CALL(Bsend_init, remember_request(*request, TO_PEER(SENT)), SEND, ENVELOPE, REQUEST)
CALL(Ssend_init, remember_request(*request, TO_PEER(SENT)), SEND, ENVELOPE, REQUEST)
CALL(Rsend_init, remember_request(*request, TO_PEER(SENT)), SEND, ENVELOPE, REQUEST)
CALL(Recv_init, remember_request(*request, TO_PEER(RECEIVED)), RECV, ENVELOPE, REQUEST)
#if MPI_VERSION >= 4
CALL(Isendrecv, TO_PEER(SENT), SEND, (int, peer), (int, tag), RECV, (int, source), (int, source_tag), COMM, REQUEST)
CALL(Isendrecv_replace, TO_PEER(RECEIVED), RECV, (int, peer), (int, tag), (int, source), (int, source_tag), COMM, REQUEST)
#endif

/* Collectives. */
TWINS(Bcast, Ibcast, SHARE(RECEIVED), RECV, ROOT, COMM)
TWINS(Reduce, Ireduce, SHARE(RECEIVED), REDUCTION, ROOT, COMM)
TWINS(Allreduce, Iallreduce, RECEIVED, REDUCTION, COMM)
TWINS(Scan, Iscan, RECEIVED, REDUCTION, COMM)
TWINS(Exscan, Iexscan, RECEIVED, REDUCTION, COMM)
TWINS(Reduce_scatter_block, Ireduce_scatter_block, RECEIVED * group_size(comm), REDUCTION, COMM)
TWINS(Reduce_scatter, Ireduce_scatter, SIZE_OF_ALL(group_size(comm), recv_counts, recv_type),
      (const void *, send), (void *, recv), (const COUNT *, recv_counts), (MPI_Datatype, recv_type), OP, COMM)
TWINS(Gather, Igather, SHARE(IN_PLACE_OR(send, RECEIVED, SENT)), SEND, RECV, ROOT, COMM)
TWINS(Gatherv, Igatherv, SHARE(IN_PLACE_OR(send, size_of(recv_counts[root], recv_type), SENT)), SEND, RECV_V, ROOT, COMM)
TWINS(Scatter, Iscatter, SHARE(IN_PLACE_OR(recv, SENT, RECEIVED)), SEND, RECV, ROOT, COMM)
TWINS(Scatterv, Iscatterv, SHARE(IN_PLACE_OR(recv, size_of(send_counts[root], send_type), RECEIVED)), SEND_V, RECV, ROOT, COMM)
TWINS(Allgather, Iallgather, IN_PLACE_OR(send, RECEIVED, SENT), SEND, RECV, COMM)
TWINS(Allgatherv, Iallgatherv, IN_PLACE_OR(send, size_of(recv_counts[own_rank(comm)], recv_type), SENT), SEND, RECV_V, COMM)
TWINS(Alltoall, Ialltoall, IN_PLACE_OR(send, RECEIVED, SENT) * peer_count(comm), SEND, RECV, COMM)
TWINS(Alltoallv, Ialltoallv,
      IN_PLACE_OR(send, SIZE_OF_ALL(peer_count(comm), recv_counts, recv_type), SIZE_OF_ALL(peer_count(comm), send_counts, send_type)),
      SEND_V, RECV_V, COMM)
TWINS(Alltoallw, Ialltoallw,
      IN_PLACE_OR(send, SIZE_OF_EACH(peer_count(comm), recv_counts, recv_types), SIZE_OF_EACH(peer_count(comm), send_counts, send_types)),
      SEND_W(OFFSET), RECV_W(OFFSET), COMM)
TWINS(Neighbor_allgather, Ineighbor_allgather, SENT, SEND, RECV, COMM)
TWINS(Neighbor_allgatherv, Ineighbor_allgatherv, SENT, SEND, RECV_V, COMM)
TWINS(Neighbor_alltoall, Ineighbor_alltoall, SENT * neighbour_count(comm), SEND, RECV, COMM)
TWINS(Neighbor_alltoallv, Ineighbor_alltoallv, SIZE_OF_ALL(neighbour_count(comm), send_counts, send_type), SEND_V, RECV_V, COMM)
TWINS(Neighbor_alltoallw, Ineighbor_alltoallw, SIZE_OF_EACH(neighbour_count(comm), send_counts, send_types),
      SEND_W(MPI_Aint), RECV_W(MPI_Aint), COMM)

/* One-sided. */
TWINS(Put, Rput, TO_PEER(size_of(count, type)), SEND, TARGET, WIN)
TWINS(Get, Rget, TO_PEER(size_of(count, type)), RECV, TARGET, WIN)
TWINS(Accumulate, Raccumulate, TO_PEER(size_of(count, type)), SEND, TARGET, OP, WIN)
TWINS(Get_accumulate, Rget_accumulate, TO_PEER(size_of(count, type)), SEND, RECV, TARGET, OP, WIN)
CALL(Win_create, 0, (void *, base), (MPI_Aint, size), (OFFSET, unit), INFO, COMM, NEW_WIN)
CALL(Win_allocate, 0, (MPI_Aint, size), (OFFSET, unit), INFO, COMM, (void *, base), NEW_WIN)
CALL(Win_allocate_shared, 0, (MPI_Aint, size), (OFFSET, unit), INFO, COMM, (void *, base), NEW_WIN)

/* Files. */
FILE_TWINS(File_read, File_iread, RECEIVED, FILE_HANDLE, RECV)
FILE_TWINS(File_read_all, File_iread_all, RECEIVED, FILE_HANDLE, RECV)
FILE_TWINS(File_read_shared, File_iread_shared, RECEIVED, FILE_HANDLE, RECV)
FILE_TWINS(File_read_at, File_iread_at, RECEIVED, FILE_AT, RECV)
FILE_TWINS(File_read_at_all, File_iread_at_all, RECEIVED, FILE_AT, RECV)
FILE_TWINS(File_write, File_iwrite, SENT, FILE_HANDLE, SEND)
FILE_TWINS(File_write_all, File_iwrite_all, SENT, FILE_HANDLE, SEND)
FILE_TWINS(File_write_shared, File_iwrite_shared, SENT, FILE_HANDLE, SEND)
FILE_TWINS(File_write_at, File_iwrite_at, SENT, FILE_AT, SEND)
FILE_TWINS(File_write_at_all, File_iwrite_at_all, SENT, FILE_AT, SEND)
CALL(File_read_ordered, RECEIVED, FILE_HANDLE, RECV, STATUS)
CALL(File_write_ordered, SENT, FILE_HANDLE, SEND, STATUS)
CALL(File_read_all_begin, RECEIVED, FILE_HANDLE, RECV)
CALL(File_read_at_all_begin, RECEIVED, FILE_AT, RECV)
CALL(File_read_ordered_begin, RECEIVED, FILE_HANDLE, RECV)
CALL(File_write_all_begin, SENT, FILE_HANDLE, SEND)
CALL(File_write_at_all_begin, SENT, FILE_AT, SEND)
CALL(File_write_ordered_begin, SENT, FILE_HANDLE, SEND)

#ifndef LARGE_COUNTS_ONLY

/* Probes, waits, tests and barriers. */
CALL(Probe, 0, ENVELOPE, STATUS)
CALL(Iprobe, 0, ENVELOPE, FLAG, STATUS)
CALL(Mprobe, 0, ENVELOPE, (MPI_Message *, message), STATUS)
CALL(Improbe, 0, ENVELOPE, FLAG, (MPI_Message *, message), STATUS)
CALL(Start, size_of_requests(1, request), REQUEST)
CALL(Startall, size_of_requests(count, requests), REQUESTS)
CALL(Wait, 0, REQUEST, STATUS)
CALL(Waitall, 0, REQUESTS, STATUS)
CALL(Waitany, 0, REQUESTS, (int *, index), STATUS)
CALL(Waitsome, 0, REQUESTS, (int *, done), (int *, indices), STATUS)
CALL(Test, 0, REQUEST, FLAG, STATUS)
CALL(Testall, 0, REQUESTS, FLAG, STATUS)
CALL(Testany, 0, REQUESTS, (int *, index), FLAG, STATUS)
CALL(Testsome, 0, REQUESTS, (int *, done), (int *, indices), STATUS)
CALL(Request_get_status, 0, (MPI_Request, request), FLAG, STATUS)
CALL(Cancel, 0, REQUEST)
CALL(Buffer_detach, 0, (void *, buffer), (int *, size))
TWINS(Barrier, Ibarrier, 0, COMM)

/* Making and freeing communicators, in which ranks wait for each other. */
TWINS(Comm_dup, Comm_idup, 0, COMM, NEW_COMM)
CALL(Comm_dup_with_info, 0, COMM, INFO, NEW_COMM)
CALL(Comm_create, 0, COMM, (MPI_Group, group), NEW_COMM)
CALL(Comm_create_group, 0, COMM, (MPI_Group, group), (int, tag), NEW_COMM)
CALL(Comm_split, 0, COMM, (int, colour), (int, key), NEW_COMM)
CALL(Comm_split_type, 0, COMM, (int, kind), (int, key), INFO, NEW_COMM)
CALL(Comm_free, 0, (MPI_Comm *, comm))
CALL(Intercomm_create, 0, COMM, (int, leader), (MPI_Comm, bridge), (int, remote_leader), (int, tag), NEW_COMM)
CALL(Intercomm_merge, 0, COMM, (int, is_high), NEW_COMM)
CALL(Cart_create, 0, COMM, (int, count), (const int *, sizes), (const int *, periods), (int, reorder), NEW_COMM)
CALL(Cart_sub, 0, COMM, (const int *, kept), NEW_COMM)
CALL(Graph_create, 0, COMM, (int, count), (const int *, index), (const int *, edges), (int, reorder), NEW_COMM)
CALL(Dist_graph_create, 0, COMM, (int, count), (const int *, sources), (const int *, degrees), (const int *, targets),
     (const int *, weights), INFO, (int, reorder), NEW_COMM)
CALL(Dist_graph_create_adjacent, 0, COMM, (int, source_count), (const int *, sources), (const int *, source_weights),
     (int, target_count), (const int *, targets), (const int *, target_weights), INFO, (int, reorder), NEW_COMM)

/* One-sided: single elements, windows and their synchronisation. */
CALL(Fetch_and_op, TO_PEER(size_of(1, type)), (const void *, send), (void *, recv), (MPI_Datatype, type), (int, peer), (MPI_Aint, at), OP, WIN)
CALL(Compare_and_swap, TO_PEER(size_of(1, type)), (const void *, send), (const void *, expected), (void *, recv),
     (MPI_Datatype, type), (int, peer), (MPI_Aint, at), WIN)
CALL(Win_create_dynamic, 0, INFO, COMM, NEW_WIN)
CALL(Win_free, 0, (MPI_Win *, win))
CALL(Win_fence, 0, (int, assertion), WIN)
CALL(Win_post, 0, (MPI_Group, group), (int, assertion), WIN)
CALL(Win_start, 0, (MPI_Group, group), (int, assertion), WIN)
CALL(Win_complete, 0, WIN)
CALL(Win_wait, 0, WIN)
CALL(Win_test, 0, WIN, FLAG)
CALL(Win_lock, 0, (int, kind), (int, peer), (int, assertion), WIN)
CALL(Win_lock_all, 0, (int, assertion), WIN)
CALL(Win_unlock, 0, (int, peer), WIN)
CALL(Win_unlock_all, 0, WIN)
CALL(Win_flush, 0, (int, peer), WIN)
CALL(Win_flush_all, 0, WIN)
CALL(Win_flush_local, 0, (int, peer), WIN)
CALL(Win_flush_local_all, 0, WIN)
CALL(Win_sync, 0, WIN)

/* Files: all else that can take time, or that makes other calls itself. */
CALL(File_open, 0, COMM, (const char *, path), (int, mode), INFO, (MPI_File *, file))
CALL(File_close, 0, (MPI_File *, file))
CALL(File_delete, 0, (const char *, path), INFO)
CALL(File_sync, 0, FILE_HANDLE)
CALL(File_preallocate, 0, FILE_AT)
CALL(File_set_size, 0, FILE_AT)
CALL(File_get_size, 0, FILE_HANDLE, (MPI_Offset *, size))
CALL(File_set_info, 0, FILE_HANDLE, INFO)
CALL(File_set_atomicity, 0, FILE_HANDLE, (int, is_atomic))
CALL(File_set_view, 0, FILE_AT, (MPI_Datatype, element), (MPI_Datatype, layout), (const char *, representation), INFO)
CALL(File_seek, 0, FILE_AT, (int, whence))
CALL(File_seek_shared, 0, FILE_AT, (int, whence))
CALL(File_read_all_end, 0, FILE_HANDLE, (void *, recv), STATUS)
CALL(File_read_at_all_end, 0, FILE_HANDLE, (void *, recv), STATUS)
CALL(File_read_ordered_end, 0, FILE_HANDLE, (void *, recv), STATUS)
CALL(File_write_all_end, 0, FILE_HANDLE, (const void *, send), STATUS)
CALL(File_write_at_all_end, 0, FILE_HANDLE, (const void *, send), STATUS)
CALL(File_write_ordered_end, 0, FILE_HANDLE, (const void *, send), STATUS)

#endif
