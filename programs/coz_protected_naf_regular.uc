# Co-Z Protected NAF with one sequence of operations for all codes, in both fields.
#
# The number of codes still leaks, and a fault still finds the work that a code does not use.

use library.naf_codes

# ZADD, and over the same Z also P - Q and -Q.
formula conjugate_ZADD(P: jacobian, Q: jacobian)
    -> (S: jacobian, U: jacobian, D: jacobian, N: jacobian) on weierstrass
    requires P.Z == Q.Z
    ensures S == P + Q, U == P, D == P - Q, N == -Q, U.Z == S.Z, D.Z == S.Z, N.Z == S.Z
{
    S, U = ZADD(P, Q)
    W2 = Q.X * (P.X - Q.X)^2
    B = P.Y + Q.Y
    D.X = B^2 - U.X - W2
    D.Y = B*(U.X - D.X) - U.Y
    D.Z = S.Z
    N = (W2, Q.Y * (W2 - U.X), S.Z)
}

formula conjugate_ZADD(P: jacobian, Q: jacobian)
    -> (S: jacobian, U: jacobian, D: jacobian, N: jacobian) on binary_weierstrass
    requires P.Z == Q.Z
    ensures S == P + Q, U == P, D == P - Q, N == -Q, U.Z == S.Z, D.Z == S.Z, N.Z == S.Z
{
    S, U = ZADD(P, Q)
    A = P.X + Q.X
    AAA = A * A^2
    Y = Q.Y + Q.X*Q.Z
    B = P.Y + Y
    E = B + S.Z
    D.X = B*E + (AAA + a * S.Z^2)
    D.Y = E*D.X + B*U.X + U.Y
    D.Z = S.Z
    N = (U.X + AAA, Y * AAA, S.Z)
}

program coz_protected_naf_regular(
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
        S, Q, D, N = conjugate_ZADD(Q, SCALE(select(is_11[j], minus_P, P), Q.Z))
        ordered {
            X, Y = select(c0[j], (Q.X, Q.Y), select(is_10[j], (N.X, N.Y), (D.X, D.Y)))
        }
        Q, _ = ZADD(S, (X, Y, S.Z))
    }
    qx, qy = Q.x, Q.y
}
