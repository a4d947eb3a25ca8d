#include "core/memory/image_format.h"

#include "abi/image_formats.h"
#include "arch/arch.h"
#include "util/arena.h"

#include <CL/cl_half.h>
#include <math.h>
#include <string.h>

typedef struct {
    cl_channel_type type;
    unsigned bytes, kinds;
} ChannelType;

typedef struct {
    cl_channel_order order;
    unsigned channels, components, kinds;
} ChannelOrder;

#define ROW(name, ...) {CL_##name, __VA_ARGS__},
static const ChannelType types[] = {IMAGE_CHANNEL_TYPES(ROW)};
static const ChannelOrder orders[] = {IMAGE_CHANNEL_ORDERS(ROW)};

enum { ALPHA = 3 };

static const ChannelType *find_type(cl_channel_type type) {
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (types[i].type == type) return &types[i];
    return NULL;
}

static const ChannelOrder *find_order(cl_channel_order order) {
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i].order == order) return &orders[i];
    return NULL;
}

size_t format_pixel_bytes(cl_image_format format) {
    const ChannelType *type = find_type(format.image_channel_data_type);
    const ChannelOrder *order = find_order(format.image_channel_order);
    return type && order && (type->kinds & order->kinds) ? type->bytes * order->channels : 0;
}

bool format_is_defined(cl_image_format format) {
    cl_channel_order order = format.image_channel_order;
    switch (format.image_channel_data_type) {
    case CL_UNORM_SHORT_565:
    case CL_UNORM_SHORT_555:
    case CL_UNORM_INT_101010: return order == CL_RGB || order == CL_RGBx;
    case CL_UNORM_INT_101010_2: return order == CL_RGBA;
    default: return find_type(format.image_channel_data_type) && order >= CL_R && order <= CL_ABGR;
    }
}

bool format_is_supported(cl_image_format format, cl_mem_object_type type, cl_mem_flags flags) {
    if (!format_pixel_bytes(format)) return false;
    switch (find_order(format.image_channel_order)->kinds) {
    case CHANNEL_DEPTH: return type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
    case CHANNEL_SRGB: return (flags & CL_MEM_READ_ONLY) && !(flags & CL_MEM_KERNEL_READ_AND_WRITE);
    default: return true;
    }
}

cl_uint format_list(cl_mem_object_type type, cl_mem_flags flags, cl_uint capacity, cl_image_format *formats) {
    cl_uint count = 0;
    for (size_t o = 0; o < COUNT_OF(orders); o++)
        for (size_t t = 0; t < COUNT_OF(types); t++) {
            cl_image_format format = {orders[o].order, types[t].type};
            if (!format_is_supported(format, type, flags)) continue;
            if (count < capacity) formats[count] = format;
            count++;
        }
    return count;
}

typedef union {
    float real;
    int32_t integer;
    uint32_t bits;
} Component;

static int32_t clamp(int64_t value, int32_t low, int32_t high) {
    return value < low ? low : value > high ? high : (int32_t)value;
}

static int32_t normalize(float value, float low, float high) {
    return isnan(value) ? 0 : (int32_t)lrintf(fminf(fmaxf(value * high, low), high));
}

static float linear_to_srgb(float value) {
    return value <= 0.0031308F ? value * 12.92F : (float)(1.055 * pow(value, 1 / 2.4) - 0.055);
}

// The channel is in the low bytes.
static uint32_t pack_channel(cl_channel_type type, Component value) {
    switch (type) {
    case CL_SNORM_INT8: return normalize(value.real, INT8_MIN, INT8_MAX);
    case CL_SNORM_INT16: return normalize(value.real, INT16_MIN, INT16_MAX);
    case CL_UNORM_INT8: return normalize(value.real, 0, UINT8_MAX);
    case CL_UNORM_INT16: return normalize(value.real, 0, UINT16_MAX);
    case CL_SIGNED_INT8: return clamp(value.integer, INT8_MIN, INT8_MAX);
    case CL_SIGNED_INT16: return clamp(value.integer, INT16_MIN, INT16_MAX);
    case CL_UNSIGNED_INT8: return clamp(value.bits, 0, UINT8_MAX);
    case CL_UNSIGNED_INT16: return clamp(value.bits, 0, UINT16_MAX);
    case CL_HALF_FLOAT: return cl_half_from_float(value.real, CL_HALF_RTE);
    default: return value.bits;
    }
}

// Not inlined, so that no arithmetic moves past a change of the floating-point mode.
__attribute__((noinline)) static void pack_channels(cl_image_format format, const char *color, char *pixel) {
    const ChannelType *type = find_type(format.image_channel_data_type);
    const ChannelOrder *order = find_order(format.image_channel_order);
    for (unsigned i = 0; i < order->channels; i++) {
        unsigned component = order->components >> 4 * i & 0xf;
        Component value;
        memcpy(&value, color + component * sizeof value, sizeof value);
        if (order->kinds == CHANNEL_SRGB && component != ALPHA) value.real = linear_to_srgb(value.real);
        uint32_t channel = pack_channel(type->type, value);
        memcpy(pixel + i * type->bytes, &channel, type->bytes);
    }
}

void format_pack(cl_image_format format, const void *color, char *pixel) {
    FloatMode mode = arch_enter_default_float_mode();
    pack_channels(format, color, pixel);
    arch_restore_float_mode(mode);
}
