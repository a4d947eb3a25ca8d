#pragma once

#include "arch/arch.h"

StreamLines stream_lines_sse42, stream_lines_avx2, stream_lines_avx512;
