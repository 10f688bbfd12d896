# An addition, and a doubling that verifies its input, with one sequence of operations and no dummy.
#
# The idea is Lucas and Tisserand's; their paper gives no schedule. Read each formula beside its
# partner, line by line, and call both in an `ordered` block.

const na = -a
const nb = -b
const nh = -1/2

# S S M M M M M M - S M - M S + - - M M M - M -, and a comparison.
formula jacobian_ADD(P: jacobian, Q: jacobian) -> (R: jacobian, failed: bit) on weierstrass
    ensures R == P + Q
{
    A = P.Z^2;      B = Q.Z^2
    U1 = P.X * B;   U2 = Q.X * A;   C = P.Z * A;    D = Q.Z * B;    S1 = P.Y * D;   S2 = Q.Y * C
    H = U2 - U1;    HH = H^2;       G = H * HH
    r = S2 - S1;    V = U1 * HH;    rr = r^2
    V2 = V + V;     E = rr - G;     R.X = E - V2
    K = S1 * G;     M = P.Z * Q.Z;  R.Z = M * H
    F = V - R.X;    J = r * F;      R.Y = J - K
    failed = U1 == U2
}

formula jacobian_DBL_V(P: jacobian) -> (R: jacobian, failed: bit) on weierstrass
    ensures R == 2*P, not failed
{
    A = P.Z^2;      XX = P.X^2
    C = P.Z * A;    D = P.Z * C;    E = na * D;     R.Z = P.Y*P.Z;  N = D * A;      U = nb * N
    T = XX - E;     YY = P.Y^2;     F = nh * T
    W = XX - F;     S = P.X * YY;   WW = W^2
    S2 = S + S;     R.X = WW - S2;  G = S - R.X
    H = W * G;      J = P.Y * YY;   K = P.Y * J
    R.Y = H - K;    M = P.X * T;    V = M - U
    failed = YY != V
}

# M M M M M - S - M M - S M + - - M M M - M - M M, and a comparison.
formula projective_ADD(P: projective, Q: projective) -> (R: projective, failed: bit) on weierstrass
    ensures R == P + Q
{
    A = P.Y * Q.Z;  B = P.X * Q.Z;  C = P.Z * Q.Z;  D = Q.Y * P.Z;  E = Q.X * P.Z
    V = E - B;      VV = V^2;       U = D - A
    I = VV * E;     r = VV * B;     G = I - r;      UU = U^2;       F = UU * C
    r2 = r + r;     H = F - G;      W = H - r2
    R.X = V * W;    M = VV * A;     N = V * M
    J = r - W;      K = U * J;      R.Y = K - N
    S = VV * C;     R.Z = V * S
    failed = B == E
}

formula projective_DBL_V(P: projective) -> (R: projective, failed: bit) on weierstrass
    requires a != 0    # the uniform formulas do not work on curves with a = 0
    ensures R == 2*P, not failed
{
    const ba = -b / a
    A = na * P.Z;   B = A * P.Z;    S = P.Y * P.Z;  r = P.Y * S;    J = ba * P.Z
    I = P.X - J;    XX = P.X^2;     T = XX - B
    C = nh * T;     D = P.X * r;    W = XX - C;     WW = W^2;       G = P.X * XX
    D2 = D + D;     H = WW - D2;    E = D - H
    R.X = H * S;    F = W * E;      K = B * I
    V = G - K;      M = r * V;      R.Y = F - M
    N = r * P.Z;    R.Z = N * S
    failed = r != V
}

# For the steps that are not verified.
formula projective_DBL(P: projective) -> (R: projective) on weierstrass
    ensures R == 2*P
{
    XX = P.X^2
    W = XX + XX + XX + a * P.Z^2
    S = 2 * (P.Y * P.Z)
    r = P.Y * S
    B = 2 * (P.X * r)
    H = W^2 - B - B
    R = (H * S, W*(B - H) - 2 * r^2, S * S^2)
}
