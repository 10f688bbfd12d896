# Protected NAF, in both fields: two doublings and an addition for every code, some of them dummies.
#
# Algorithm 3 of Wei, Liu, Liu and Guo. The number of codes leaks, and a fault finds the dummies.

use library.naf_codes

program protected_naf(
    secret k: scalar[L], x: field = G.x, y: field = G.y, random z: field
) -> (qx: field, qy: field) on weierstrass, binary_weierstrass
    ensures (qx, qy) == k * (x, y)
{
    validate(k, x, y)
    k, P = lower_half(k, (x, y))
    minus_P = negate(P)
    count, c1, c0, is_00, is_10, is_11 = recode(k)

    Q = start(P, z)
    leaky for j in reverse(0..count) {
        Q = DBL(Q)
        Q = keep_if(not is_10[j], DBL(Q), Q)
        Q = keep_if(c0[j], mixed_ADD(Q, select(c1[j], minus_P, P)), Q)
    }
    qx, qy = Q.x, Q.y
}
