# The Kummer ladder with 31 products a bit, as in muKummer and the accelerator's paper.
#
# The step is that of Renes, Schwabe, Smith and Batina. (wy, wz, wt) must be (x/y, x/z, x/t).

use library.kummer_surface

formula xDBLADD(P: projective, Q: projective, W: projective) -> (R: projective, S: projective)
    on kummer
    requires wrap(W) == Q - P
    ensures R == 2*P, S == P + Q
{
    const theta = cofactors((a, b, c, d))
    const dual = cofactors((dual_a, dual_b, dual_c, dual_d))
    U = hadamard(P)
    V = hadamard(Q)
    R = times(square(hadamard(times(square(U), dual))), theta)
    S = times(square(hadamard(times(times(U, V), dual))), W)
}

program kummer_ladder_renes(
    secret k: scalar[256],
    x: field = G.x, y: field = G.y, z: field = G.z, t: field = G.t,
    wy: field = G.x / G.y, wz: field = G.x / G.z, wt: field = G.x / G.t,
) -> (qx: field, qy: field, qz: field, qt: field) on kummer
    requires x != 0, wy * y == x, wz * z == x, wt * t == x
    ensures (qx, qy, qz, qt) == k * (x, y, z, t)
{
    R0: projective = (a, b, c, d)
    R1: projective = (x, y, z, t)
    for bit in k {
        cswap(bit, R0, R1)
        R0, R1 = xDBLADD(R0, R1, (1, wy, wz, wt))
        cswap(bit, R0, R1)
    }
    qx, qy, qz, qt = R0
}
