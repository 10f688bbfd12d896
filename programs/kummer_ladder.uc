# The Kummer ladder with 23 products a bit on gaudry_schost, and 25 on any other surface.
#
# (wy, wz, wt) must be (x/y, x/z, x/t).

use library.kummer_surface

# Gaudry's step, as in "Kummer strikes back" by Bernstein, Chuengsatiansup, Lange and Schwabe:
# the dual constants are applied once for both halves, and every first constant is 1.
formula xDBLADD(P: projective, Q: projective, W: projective) -> (R: projective, S: projective)
    on kummer
    requires wrap(W) == Q - P
    ensures R == 2*P, S == P + Q
{
    const theta = wrap((a, b, c, d))
    const dual = wrap((dual_a, dual_b, dual_c, dual_d))
    U = hadamard(P)
    T = times(U, dual)
    R = times(square(hadamard(times(T, U))), theta)
    S = times(square(hadamard(times(T, hadamard(Q)))), W)
}

# The same on points whose Y is negated, which costs the Hadamard transform nothing. On
# gaudry_schost the constants are then (1, 3, ..) and (2, 1, ..): sums replace two products.
formula xDBLADD_negated(P: projective, Q: projective, W: projective)
    -> (R: projective, S: projective) on kummer
    requires wrap(negate_y(W)) == negate_y(Q) - negate_y(P)
    ensures negate_y(R) == 2*negate_y(P), negate_y(S) == negate_y(P) + negate_y(Q)
{
    const theta = times(negate_y(wrap((a, b, c, d))), (-b/a, -b/a, -b/a, -b/a))
    const dual = negate_y(wrap((dual_a, dual_b, dual_c, dual_d)))
    U = hadamard(negate_y(P))
    T = times(U, dual)
    R = times(square(hadamard(negate_y(times(T, U)))), theta)
    S = times(square(hadamard(negate_y(times(T, hadamard(negate_y(Q)))))), W)
}

program kummer_ladder(
    secret k: scalar[256],
    x: field = G.x, y: field = G.y, z: field = G.z, t: field = G.t,
    wy: field = G.x / G.y, wz: field = G.x / G.z, wt: field = G.x / G.t,
) -> (qx: field, qy: field, qz: field, qt: field) on kummer
    requires x != 0, wy * y == x, wz * z == x, wt * t == x
    ensures (qx, qy, qz, qt) == k * (x, y, z, t)
{
    const negates = b == -2*a
    R0: projective = (a, b, c, d)
    R1: projective = (x, y, z, t)
    W: projective = (1, wy, wz, wt)
    if negates {
        R0, R1, W = negate_y(R0), negate_y(R1), negate_y(W)
    }
    for bit in k {
        cswap(bit, R0, R1)
        if negates {
            R0, R1 = xDBLADD_negated(R0, R1, W)
        } else {
            R0, R1 = xDBLADD(R0, R1, W)
        }
        cswap(bit, R0, R1)
    }
    if negates {
        R0 = negate_y(R0)
    }
    qx, qy, qz, qt = R0
}
