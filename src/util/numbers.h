// Arithmetic on any type. Each evaluates its operands more than once.
#pragma once

// Some system headers define these two as well.
#ifndef MIN
#define MIN(a, b) (((a) < (b)) ? (a) : (b))
#define MAX(a, b) (((a) > (b)) ? (a) : (b))
#endif

#define ROUND_UP(value, unit) (((value) + (unit) - 1) / (unit) * (unit))
