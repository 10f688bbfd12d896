# The Kummer ladder in two lanes, for the two clusters of architecture A4.
#
# Each lane holds one of the ladder's points, and both run the same operations: the lane that the
# bit names doubles, and the other adds. (wy, wz, wt) must be (x/y, x/z, x/t).

use library.kummer_surface

# 1 gives the paper's form, with 16 products in each lane; 0 gives 14, or 13 on gaudry_schost.
param renes = 0

formula half_step(U: projective, T: projective, X: projective) -> (R: projective) on kummer
    given P: projective, Q: projective
    requires U == hadamard(P), T == times(hadamard(Q), wrap((dual_a, dual_b, dual_c, dual_d)))
    requires wrap(X) == Q - P
    ensures R == P + Q
{
    R = times(square(hadamard(times(U, T))), X)
}

# The same for a T whose Y is negated, which costs the Hadamard transform nothing.
formula half_step_negated(U: projective, T: projective, X: projective) -> (R: projective)
    on kummer
    ensures R == half_step(U, negate_y(T), X)
{
    R = times(square(hadamard(negate_y(times(U, T)))), X)
}

# Gallin, Celik and Tisserand: the points change lanes, so that lane 0 always doubles.
formula moving_points(bit: bit, V: projective[2], W: projective) -> (V: projective[2]) on kummer
    requires wrap(W) == V[1] - V[0]
    ensures V[bit] == 2*old(V[bit]), V[1 - bit] == old(V[0] + V[1])
{
    const theta = cofactors((a, b, c, d))
    const dual = cofactors((dual_a, dual_b, dual_c, dual_d))
    U = lanes hadamard(V)
    T = lanes times(U, dual)
    cswap(bit, U[0], U[1])
    V = lanes half_step(U, T[bit], [theta, W])
    cswap(bit, V[0], V[1])
}

# The points stay, and the last factors change lanes instead. No round waits for that swap.
formula moving_factors(bit: bit, V: projective[2], W: projective) -> (V: projective[2]) on kummer
    requires wrap(W) == V[1] - V[0]
    ensures V[bit] == 2*old(V[bit]), V[1 - bit] == old(V[0] + V[1])
{
    const theta = wrap((a, b, c, d))
    const dual = negate_y(wrap((dual_a, dual_b, dual_c, dual_d)))    # (1, 3, ..) on gaudry_schost
    X = [theta, W]
    cswap(bit, X[0], X[1])
    U = lanes hadamard(V)
    T = lanes times(U, dual)
    V = lanes half_step_negated(U, T[bit], X)
}

program kummer_ladder_clustered(
    secret k: scalar[256],
    x: field = G.x, y: field = G.y, z: field = G.z, t: field = G.t,
    wy: field = G.x / G.y, wz: field = G.x / G.z, wt: field = G.x / G.t,
) -> (qx: field, qy: field, qz: field, qt: field) on kummer
    requires x != 0, wy * y == x, wz * z == x, wt * t == x
    ensures (qx, qy, qz, qt) == k * (x, y, z, t)
{
    V: projective[2] = [(a, b, c, d), (x, y, z, t)]
    for bit in k {
        if renes == 1 {
            V = moving_points(bit, V, (1, wy, wz, wt))
        } else {
            V = moving_factors(bit, V, (1, wy, wz, wt))
        }
    }
    qx, qy, qz, qt = V[0]
}
