// Powers by multiplication, for the small constant exponents that most calls have. All tests of those fold away.

// x^n for n below 16, with an error of n - 1 roundings.
HELPER real small_power(real x, uint n) {
    real square = x * x, fourth = square * square;
    return ((n & 1) ? x : 1) * ((n & 2) ? square : 1) * ((n & 4) ? fourth : 1) * ((n & 8) ? fourth * fourth : 1);
}

// A multiple of 1/2, small enough for the error to stay under 16 ulp.
HELPER bool is_simple_exponent(real y) { return __weft_is_literal(y) && y >= -6 && y <= 12 && nearest(2 * y) == 2 * y; }

HELPER real simple_power(real x, real y) {
    uint n = (uint)magnitude(y);
    if (nearest(y) == y) return small_power(y < 0 ? 1 / x : x, n);
    // These powers of -0 and -infinity are positive.
    x = x == -INFINITY ? INFINITY : x + 0;
    return y < 0 ? small_power(1 / x, n) / square_root(x) : small_power(x, n) * square_root(x);
}
