// Every kernel here is named k, and takes random words and room for SLOTS results of each work-item.
enum { SLOTS = 128 };

#define KERNEL kernel void k(global uint *out, global const uint *in)
#define BEGIN                                                                                                          \
    const uint id = get_global_id(0), x = in[id], y = in[id + 64], z = in[id + 128];                                   \
    const float a = (int)x * 0x1p-28f, b = (int)y * 0x1p-28f, c = z * 0x1p-32f;                                        \
    global uint *next = out + id * SLOTS
#define KEEP(value) (*next++ = (uint)(value))
#define KEEP_FLOAT(value) KEEP(as_uint((float)(value)))
#define KEEP_LONG(value) KEEP((ulong)(value) ^ (ulong)(value) >> 32)
