# Coron's double-and-add-always, in both fields. A fault in a dummy addition shows a key bit.

use library.left_to_right

program double_add_always(
    secret k: scalar[L], x: field = G.x, y: field = G.y, random z: field
) -> (qx: field, qy: field) on weierstrass, binary_weierstrass
    ensures (qx, qy) == k * (x, y)
{
    validate(k, x, y)
    P: affine = (x, y)
    if k <= half {                          # for 1 and 2, the padding would lead through infinity
        k = n - k
        P = negate(P)
    }
    t = (k - 2^L) % n                       # 2^L + t is k modulo n, and has a fixed length

    Q = start(P, z)
    for bit in t {
        Q = DBL(Q)
        Q = keep_if(bit, mixed_ADD(Q, P), Q)
    }
    qx, qy = Q.x, Q.y
}
