# A Kummer ladder with 25 products a bit. No schedule is stored for it, so a build searches.

formula H(P: projective) -> (R: projective) on kummer {
    s, t = P.X + P.Y, P.Z + P.T
    u, v = P.X - P.Y, P.Z - P.T
    R = (s + t, s - t, u + v, u - v)
}

formula step(P: projective, Q: projective, wy: field, wz: field, wt: field)
    -> (P: projective, Q: projective) on kummer
{
    U, V = H(P), H(Q)
    ty, tz, tt = U.Y * (dual_a / dual_b), U.Z * (dual_a / dual_c), U.T * (dual_a / dual_d)
    D = H((U.X * U.X, ty * U.Y, tz * U.Z, tt * U.T))
    S = H((U.X * V.X, ty * V.Y, tz * V.Z, tt * V.T))
    P = (D.X^2, D.Y^2 * (a / b), D.Z^2 * (a / c), D.T^2 * (a / d))
    Q = (S.X^2, S.Y^2 * wy, S.Z^2 * wz, S.T^2 * wt)
}

program f25(secret k: scalar[256], Q: projective = G, wy: field, wz: field, wt: field)
    -> (P: projective) on kummer
{
    P = (a, b, c, d)
    for bit in k {
        cswap(bit, P, Q)
        P, Q = step(P, Q, wy, wz, wt)
        cswap(bit, P, Q)
    }
}
