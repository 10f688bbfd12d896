# Jacobian and co-Z arithmetic under the same names in GF(p) and GF(2^m).
#
# Wei, Liu, Liu and Guo, "A low-time-complexity and secure dual-field scalar multiplication based
# on co-Z protected NAF". No sum takes equal or opposite points, or the point at infinity.

formula negate(P: affine) -> (R: affine) on weierstrass
    ensures R == -P
{
    R = (P.x, -P.y)
}

formula negate(P: affine) -> (R: affine) on binary_weierstrass
    ensures R == -P
{
    R = (P.x, P.x + P.y)
}

formula DBL(P: jacobian) -> (R: jacobian) on weierstrass
    ensures R == 2*P
{
    XX = P.X^2
    W = XX + XX + XX + a * (P.Z^2)^2
    YY = 2 * P.Y^2
    S = 2 * (P.X * YY)
    R.X = W^2 - S - S
    R.Y = W*(S - R.X) - 2 * YY^2
    R.Z = 2*P.Y * P.Z
}

formula DBL(P: jacobian) -> (R: jacobian) on binary_weierstrass
    ensures R == 2*P
{
    const c = sqrt(sqrt(b))
    XX = P.X^2
    ZZ = P.Z^2
    R.Z = P.X * ZZ
    R.X = ((P.X + c*ZZ)^2)^2
    R.Y = XX^2 * R.Z + (R.Z + XX + P.Y*P.Z) * R.X
}

# The sum of two points that share their Z, and the first one again over the sum's Z.
formula ZADD(P: jacobian, Q: jacobian) -> (S: jacobian, U: jacobian) on weierstrass
    requires P.Z == Q.Z
    ensures S == P + Q, U == P, U.Z == S.Z
{
    H = P.X - Q.X
    B = P.Y - Q.Y
    C = H^2
    W1 = P.X * C
    W2 = Q.X * C
    U = (W1, P.Y * (W1 - W2), P.Z * H)
    S.X = B^2 - W1 - W2
    S.Y = B*(W1 - S.X) - U.Y
    S.Z = U.Z
}

# The paper's has a*Z^6*A^3 where a*Z3^2 belongs, and so holds only for a = 0.
formula ZADD(P: jacobian, Q: jacobian) -> (S: jacobian, U: jacobian) on binary_weierstrass
    requires P.Z == Q.Z
    ensures S == P + Q, U == P, U.Z == S.Z
{
    A = P.X + Q.X
    B = P.Y + Q.Y
    C = A^2
    D = A * C
    U = (P.X * C, P.Y * D, P.Z * A)
    E = B + U.Z
    S.X = B*E + (D + a * U.Z^2)
    S.Y = E*S.X + B*U.X + U.Y
    S.Z = U.Z
}

# P over a given Z.
formula SCALE(P: affine, Z: field) -> (R: jacobian) on weierstrass, binary_weierstrass
    requires Z != 0
    ensures R == P, R.Z == Z
{
    ZZ = Z^2
    R = (P.x * ZZ, P.y * (Z * ZZ), Z)
}

formula mixed_ADD(P: jacobian, Q: affine) -> (S: jacobian) on weierstrass, binary_weierstrass
    ensures S == P + Q
{
    S, _ = ZADD(P, SCALE(Q, P.Z))
}

formula full_ADD(P: jacobian, Q: jacobian) -> (S: jacobian) on weierstrass, binary_weierstrass
    ensures S == P + Q
{
    PP = P.Z^2
    QQ = Q.Z^2
    Z = P.Z * Q.Z
    S, _ = ZADD((P.X * QQ, P.Y * (Q.Z * QQ), Z), (Q.X * PP, Q.Y * (P.Z * PP), Z))
}
