# The input checks on binary curves whose cofactor is a small power of two: 2 or 4.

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

# The number of points is even, and it is a multiple of 4 just if a has trace 0.
const cofactor_is_two = scalar(trace_factor() * a)[0]

# A root of r^2 + r = u, which has one if u has trace 0.
formula quadratic_root(u: field) -> (r: field) on binary_weierstrass
    ensures r^2 + r == u or scalar(trace_factor() * u)[0]
{
    if m % 2 == 1 {
        r = u                               # the half-trace
        for i in 0..m // 2 {
            r = r^4 + u
        }
    } else {
        const of_trace_one = 1 / trace_factor()
        r = 0
        partial_trace = u
        for i in 1..m {
            r = r^2 + of_trace_one * partial_trace^2
            partial_trace = partial_trace^2 + u
        }
    }
}

# A point has order n if it can be halved: once for a cofactor of 2, and twice for one of 4. It can
# be halved if its x has the trace of a.
formula validate(k: scalar[L], x: field, y: field) on binary_weierstrass
    requires 3*n > 2^m or (5*n > 2^m and not cofactor_is_two)    # the cofactor must be 2 or 4
    ensures 0 < k, k < n, (n + 1) * (x, y) == (x, y)
{
    const c = trace_factor()
    reject if k >= n or k == 0
    reject if not is_on_curve((x, y))
    reject if scalar(c * (x + a))[0]
    if not cofactor_is_two {
        # The tangent at a half has this slope, and the square of the half's x is y + slope*x + x.
        # Squaring keeps the trace, and here a and x have trace 0.
        slope = quadratic_root(x + a)
        reject if scalar(c * (y + slope*x))[0]
    }
}
