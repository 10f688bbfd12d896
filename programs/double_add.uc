# Double-and-add, in both fields. Its sequence of operations shows every bit of the key.

use library.left_to_right

program double_add(
    secret k: scalar[L], x: field = G.x, y: field = G.y, random z: field
) -> (qx: field, qy: field) on weierstrass, binary_weierstrass
    ensures (qx, qy) == k * (x, y)
{
    validate(k, x, y)
    P: affine = (x, y)
    Q = start(P, z)
    leaky for i in reverse(0..top_bit(k, L)) {
        Q = DBL(Q)
        leaky if k[i] {
            Q = mixed_ADD(Q, P)
        }
    }
    qx, qy = Q.x, Q.y
}
