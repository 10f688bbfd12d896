# The Montgomery ladder in Jacobian coordinates, in both fields.

use library.left_to_right

program montgomery_ladder(
    secret k: scalar[L], x: field = G.x, y: field = G.y, random z: field
) -> (qx: field, qy: field) on weierstrass, binary_weierstrass
    ensures (qx, qy) == k * (x, y)
{
    validate(k, x, y)
    k, P = lower_half(k, (x, y))
    t = (k - 2^L) % n                       # 2^L + t is k modulo n, and has a fixed length

    R0 = start(P, z)
    R1 = DBL(R0)
    for bit in t {
        cswap(bit, R0, R1)
        R0, R1 = DBL(R0), full_ADD(R0, R1)
        cswap(bit, R0, R1)
    }

    # For k = 1, the padding leads through the point at infinity.
    qx, qy = select(k == 1, P, (R0.x, R0.y))
}
