// Pipes, as the calls that Clang emits for them.
#include "compiler/spirv/reader.h"

static HANDLER(read_group_call) {
    const char *name = arena_printf(&r->arena, "__%s_%s", spv_scope_name(r), operation->name);
    return spv_call_pattern(r, name, operation->pattern);
}

static HANDLER(read_query) {
    const SpvType *pipe = spv_peek(r)->value.type;
    const char *access = pipe && pipe->access == SpvAccessQualifierWriteOnly ? "wo" : "ro";
    return spv_call_pattern(r, arena_printf(&r->arena, "%s_%s", operation->name, access), operation->pattern);
}

static const Operation pipes[] = {
    CALL(ReadPipe, spv_read_call, "__read_pipe_2", "i:PGjj"),
    CALL(WritePipe, spv_read_call, "__write_pipe_2", "i:PGjj"),
    CALL(ReservedReadPipe, spv_read_call, "__read_pipe_4", "i:PRjGjj"),
    CALL(ReservedWritePipe, spv_read_call, "__write_pipe_4", "i:PRjGjj"),
    CALL(ReserveReadPipePackets, spv_read_call, "__reserve_read_pipe", "*:Pjjj"),
    CALL(ReserveWritePipePackets, spv_read_call, "__reserve_write_pipe", "*:Pjjj"),
    CALL(CommitReadPipe, spv_read_call, "__commit_read_pipe", "v:PRjj"),
    CALL(CommitWritePipe, spv_read_call, "__commit_write_pipe", "v:PRjj"),
    CALL(GroupReserveReadPipePackets, read_group_call, "reserve_read_pipe", "*:Pjjj"),
    CALL(GroupReserveWritePipePackets, read_group_call, "reserve_write_pipe", "*:Pjjj"),
    CALL(GroupCommitReadPipe, read_group_call, "commit_read_pipe", "v:PRjj"),
    CALL(GroupCommitWritePipe, read_group_call, "commit_write_pipe", "v:PRjj"),
    CALL(IsValidReserveId, spv_read_call, "is_valid_reserve_id", "o:R"),
    CALL(GetNumPipePackets, read_query, "__get_pipe_num_packets", "j:Pjj"),
    CALL(GetMaxPipePackets, read_query, "__get_pipe_max_packets", "j:Pjj"),
};
const Operations spv_pipes = {pipes, COUNT_OF(pipes)};
