# In GF(2^m), this 3 is a bit pattern.
program pattern(x: field) -> (r: field) on b163 {
    r = 3 * x
}
