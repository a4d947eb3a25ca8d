// Comparisons, classification and selection.
#include "builtins/builtin.h"

// True is 1 in a scalar and -1 in an element of a vector.
#define PREDICATE(S, name, params, test)                                                                               \
    BUILTIN int name params { return test; }                                                                           \
    BUILTIN S element_##name params { return -(S)(test); }

#define PREDICATES(T, S, U, BITS)                                                                                      \
    PREDICATE(S, isequal, (T x, T y), x == y)                                                                          \
    PREDICATE(S, isnotequal, (T x, T y), x != y)                                                                       \
    PREDICATE(S, isgreater, (T x, T y), x > y)                                                                         \
    PREDICATE(S, isgreaterequal, (T x, T y), x >= y)                                                                   \
    PREDICATE(S, isless, (T x, T y), x < y)                                                                            \
    PREDICATE(S, islessequal, (T x, T y), x <= y)                                                                      \
    PREDICATE(S, islessgreater, (T x, T y), __builtin_islessgreater(x, y))                                             \
    PREDICATE(S, isordered, (T x, T y), !__builtin_isunordered(x, y))                                                  \
    PREDICATE(S, isunordered, (T x, T y), __builtin_isunordered(x, y))                                                 \
    PREDICATE(S, isfinite, (T x), __builtin_elementwise_abs(x) < (T)INFINITY)                                          \
    PREDICATE(S, isinf, (T x), __builtin_elementwise_abs(x) == (T)INFINITY)                                            \
    PREDICATE(S, isnan, (T x), x != x)                                                                                 \
    PREDICATE(S, isnormal, (T x), (as_##U(x) & as_##U((T)INFINITY)) && isfinite(x))                                    \
    PREDICATE(S, signbit, (T x), as_##S(x) < 0)
FOR_FLOATS(PREDICATES)

#define SELECTION(T, S, U, BITS)                                                                                       \
    BUILTIN T bitselect(T a, T b, T c) { return as_##T((U)((as_##U(a) & ~as_##U(c)) | (as_##U(b) & as_##U(c)))); }     \
    BUILTIN T select(T a, T b, S c) { return c ? b : a; }                                                              \
    BUILTIN T select(T a, T b, U c) { return c ? b : a; }                                                              \
    BUILTIN T element_select(T a, T b, S c) { return c < 0 ? b : a; }                                                  \
    BUILTIN T element_select(T a, T b, U c) { return (S)c < 0 ? b : a; }
FOR_SCALARS(SELECTION)

#define VECTOR_TESTS(T, N)                                                                                             \
    BUILTIN int any(T##N x) { return __builtin_reduce_or(x) < 0; }                                                     \
    BUILTIN int all(T##N x) { return __builtin_reduce_and(x) < 0; }
#define TESTS(T, S, U, BITS)                                                                                           \
    BUILTIN int any(T x) { return x < 0; }                                                                             \
    BUILTIN int all(T x) { return x < 0; }                                                                             \
    FOR_WIDTHS(VECTOR_TESTS, T)
FOR_SIGNED(TESTS)
