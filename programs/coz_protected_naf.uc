# Co-Z Protected NAF, in both fields. It shows every code 00, and a fault finds the dummies.
#
# Algorithm 4 of Wei, Liu, Liu and Guo, with the SCALE that it lacks, and its step 7 corrected.

use library.naf_codes

program coz_protected_naf(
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
        T, Q = ZADD(Q, SCALE(select(c1[j], minus_P, P), Q.Z))
        leaky if is_00[j] {
            T = DBL(Q)
        } else {
            T, Q = ZADD(Q, T)
        }
        Q = keep_if(not is_10[j], T, Q)
    }
    qx, qy = Q.x, Q.y
}
