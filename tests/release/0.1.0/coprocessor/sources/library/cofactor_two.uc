# The input checks on binary curves that have 2n points.

use library.prime_order

const m = bits(scalar(1 / field(2)))        # field(2) is z, whose inverse has degree m - 1

formula is_on_curve(P: affine) -> (yes: bit) on binary_weierstrass
    ensures yes
{
    yes = P.y * (P.y + P.x) == P.x^2 * (P.x + a) + b
}

# z times the derivative of the field's polynomial. By a lemma of Euler's, the lowest bit of the
# product of an element with this is its trace.
formula trace_factor() -> (c: field) on binary_weierstrass
    given u: field
    ensures c != 0, not scalar(c * (u^2 + u))[0]       # no other linear map does that
{
    c = 0x2
    conjugate = c
    for i in 1..m {
        conjugate = conjugate^2
        c = c * (0x2 + conjugate)
    }
}

formula validate(k: scalar[L], x: field, y: field) on binary_weierstrass
    # With a cofactor of 2, the points of order n are the doubles: those whose x has the trace of a.
    requires 3*n > 2^m
    ensures 0 < k, k < n, (n + 1) * (x, y) == (x, y)
{
    const c = trace_factor()
    reject if k >= n or k == 0
    reject if not is_on_curve((x, y))
    reject if scalar(c * (x + a))[0]
}
