// Pipes, under the names that Clang calls. A reservation moves a counter on; a commit flips the packets' ready flags.
// Nothing waits: a packet that is not yet committed makes the pipe look empty, or full.
#include "builtins/common/group.h"

#include "abi/pipe.h"

typedef global PipeHeader *Pipe;

// The first packet's slot in the low half, and the number of packets in the high one.
typedef ulong Reservation;
#define NO_RESERVATION ULONG_MAX

HELPER uint slot_of(Pipe ring, Reservation reservation, uint index) {
    ulong slot = (ulong)(uint)reservation + index;
    return slot < ring->capacity ? slot : slot - ring->capacity;
}

HELPER global char *packet_at(Pipe ring, uint slot) {
    return (global char *)ring + PIPE_HEADER_BYTES + (ulong)slot * ring->packet_size;
}

HELPER global char *ready_flag(Pipe ring, uint slot) { return packet_at(ring, ring->capacity) + slot; }

HELPER bool all_flags_are(Pipe ring, Reservation reservation, char value) {
#pragma nounroll
    for (uint i = 0; i < reservation >> 32; i++)
        if (__atomic_load_n(ready_flag(ring, slot_of(ring, reservation, i)), __ATOMIC_ACQUIRE) != value) return false;
    return true;
}

static COLD Reservation reserve(Pipe ring, uint count, int reads) {
    global ulong *own = reads ? &ring->read : &ring->written, *other = reads ? &ring->written : &ring->read;
    for (;;) {
        ulong start = __atomic_load_n(own, __ATOMIC_ACQUIRE);
        ulong limit = __atomic_load_n(other, __ATOMIC_ACQUIRE) + (reads ? 0 : ring->capacity);
        Reservation reservation = (ulong)count << 32 | start % ring->capacity;
        if (start + count > limit || !all_flags_are(ring, reservation, reads)) {
            if (__atomic_load_n(own, __ATOMIC_ACQUIRE) == start) return NO_RESERVATION;
        } else if (__atomic_compare_exchange_n(own, &start, start + count, false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED)) {
            return reservation;
        }
    }
}

static COLD void commit(Pipe ring, Reservation reservation, int reads) {
    if (reservation == NO_RESERVATION) return;
#pragma nounroll
    for (uint i = 0; i < reservation >> 32; i++)
        __atomic_store_n(ready_flag(ring, slot_of(ring, reservation, i)), !reads, __ATOMIC_RELEASE);
}

HELPER int transfer(Pipe ring, Reservation reservation, uint index, char *packet, uint bytes, int reads) {
    if (reservation == NO_RESERVATION || index >= reservation >> 32 || bytes > ring->packet_size) return -1;
    global char *stored = packet_at(ring, slot_of(ring, reservation, index));
    if (reads)
        __builtin_memcpy(packet, stored, bytes);
    else
        __builtin_memcpy(stored, packet, bytes);
    return 0;
}

// The last two parameters of each function are the size and alignment of a packet.
#define DIRECTION(verb, access, reads)                                                                                 \
    int __##verb##_pipe_4(Pipe ring, Reservation reservation, uint index, char *packet, uint bytes, uint) {            \
        return transfer(ring, reservation, index, packet, bytes, reads);                                               \
    }                                                                                                                  \
    int __##verb##_pipe_2(Pipe ring, char *packet, uint bytes, uint) {                                                 \
        Reservation reservation = reserve(ring, 1, reads);                                                             \
        int status = transfer(ring, reservation, 0, packet, bytes, reads);                                             \
        commit(ring, reservation, reads);                                                                              \
        return status;                                                                                                 \
    }                                                                                                                  \
    Reservation __reserve_##verb##_pipe(Pipe ring, uint count, uint, uint) { return reserve(ring, count, reads); }     \
    void __commit_##verb##_pipe(Pipe ring, Reservation reservation, uint, uint) { commit(ring, reservation, reads); }  \
    Reservation __work_group_reserve_##verb##_pipe(Pipe ring, uint count, uint, uint) {                                \
        return work_group_broadcast(__weft_local_linear_id() ? 0 : reserve(ring, count, reads), 0);                    \
    }                                                                                                                  \
    void __work_group_commit_##verb##_pipe(Pipe ring, Reservation reservation, uint, uint) {                           \
        __weft_barrier();                                                                                              \
        if (__weft_local_linear_id() == 0) commit(ring, reservation, reads);                                           \
    }                                                                                                                  \
    Reservation __sub_group_reserve_##verb##_pipe(Pipe ring, uint count, uint, uint) {                                 \
        return __weft_shuffle_ulong(lane_id() ? 0 : reserve(ring, count, reads), 0);                                   \
    }                                                                                                                  \
    void __sub_group_commit_##verb##_pipe(Pipe ring, Reservation reservation, uint, uint) {                            \
        sub_group_barrier(CLK_GLOBAL_MEM_FENCE);                                                                       \
        if (lane_id() == 0) commit(ring, reservation, reads);                                                          \
    }                                                                                                                  \
    uint __get_pipe_max_packets_##access(Pipe ring, uint, uint) { return ring->capacity; }                             \
    uint __get_pipe_num_packets_##access(Pipe ring, uint, uint) {                                                      \
        ulong read = __atomic_load_n(&ring->read, __ATOMIC_ACQUIRE);                                                   \
        return __builtin_elementwise_min(__atomic_load_n(&ring->written, __ATOMIC_ACQUIRE) - read,                     \
                                         (ulong)ring->capacity);                                                       \
    }
DIRECTION(read, ro, 1)
DIRECTION(write, wo, 0)

BUILTIN bool is_valid_reserve_id(Reservation reservation) { return reservation != NO_RESERVATION; }
