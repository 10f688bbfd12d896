# Scalar multiplication by the co-Z (X, Y)-only ladder: 14 products a bit.
#
# Meloni; Goundar, Joye and Miyaji; Rivain; Venelli and Dassance.

use library.coz
use library.prime_order

# ZADDC and then ZADDU of its two results, as the compiler's formula search joins them: the second
# needs only S and the `gap` from S to P - Q, which saves two sums. R is 2P, and U is S = P + Q again.
formula ladder_step(P: xy, Q: xy) -> (R: xy, U: xy, S: xy, gap: xy, d: field) on weierstrass
    given Z: field
    ensures over(S, Z*d) == over(P, Z) + over(Q, Z)
    ensures over((S.X + gap.X, S.Y + gap.Y), Z*d) == over(P, Z) - over(Q, Z)
    ensures over(R, Z*d*gap.X) == 2*over(P, Z), over(U, Z*d*gap.X) == over(S, Z*d)
{
    d = Q.X - P.X
    e = Q.Y - P.Y
    f = Q.Y + P.Y
    A = d^2
    B = P.X * A
    C = Q.X * A
    ee = e^2
    S.X = ee - (B + C)
    V = B - S.X
    eV = e * V
    S.Y = eV - P.Y * (C - B)
    gap.X = f^2 - ee
    gap.Y = f*(gap.X - V) - eV

    H = gap.X^2
    J = gap.X * H
    U = (S.X * H, S.Y * J)
    R.X = gap.Y^2 - J - 2*U.X
    R.Y = gap.Y*(U.X - R.X) - U.Y
}

# k must lie in [1, n-1], and the point on the curve.
formula coz_multiple(k: scalar[L], x: field, y: field) -> (qx: field, qy: field) on weierstrass {
    t, signed_y = fixed_length(k, y)
    R1, R0, _ = DBLU(x, signed_y)
    for bit in t {
        cswap(bit, R0, R1)
        R0, R1, S, gap, _ = ladder_step(R0, R1)
        cswap(bit, R0, R1)
    }

    # The last D is P or -P over the Z before the last; that gives w = 1/Z.
    D: xy = (S.X + gap.X, S.Y + gap.Y)
    yP = select(t[0], signed_y, -signed_y)
    if a == 0 {
        w = yP * D.X / (x * D.Y * gap.X)    # a curve of prime order then has no x = 0
    } else {
        w = a * D.Y / (yP * (D.Y^2 - S.Y^2 - D.X^3 + S.X^3))
    }
    qx, qy = rescale(R0, w)

    # The one scalar for which the ladder meets the point at infinity.
    if t == (1 - 2^L) % n {
        qx, qy = x, signed_y
    }
}

program coz_ladder(secret k: scalar[L], x: field = G.x, y: field = G.y)
    -> (qx: field, qy: field) on weierstrass
    ensures (qx, qy) == k * (x, y)
{
    validate(k, x, y)
    qx, qy = coz_multiple(k, x, y)
}
