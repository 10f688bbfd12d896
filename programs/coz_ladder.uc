# Scalar multiplication by the co-Z (X, Y)-only ladder: 14 products a bit.
#
# Meloni; Goundar, Joye and Miyaji; Rivain; Venelli and Dassance.

use library.coz
use library.prime_order

program coz_ladder(secret k: scalar[L], x: field = G.x, y: field = G.y)
    -> (qx: field, qy: field) on weierstrass
    ensures (qx, qy) == k * (x, y)
{
    validate(k, x, y)
    t, signed_y = fixed_length(k, y)
    R1, R0, _ = DBLU(x, signed_y)
    for bit in t {
        cswap(bit, R0, R1)
        S, D, _ = ZADDC(R0, R1)
        R0, R1, d = ZADDU(S, D)
        e = D.Y - S.Y
        cswap(bit, R0, R1)
    }

    # The last D is P or -P over the Z before the last; that gives w = 1/Z. It is made again from
    # its differences, since those are all that the compiler then needs in the loop.
    D = (S.X + d, S.Y + e)
    yP = select(t[0], signed_y, -signed_y)
    if a == 0 {
        w = yP * D.X / (x * D.Y * d)        # a curve of prime order then has no x = 0
    } else {
        w = a * D.Y / (yP * (D.Y^2 - S.Y^2 - D.X^3 + S.X^3))
    }
    qx, qy = rescale(R0, w)

    # The one scalar for which the ladder meets the point at infinity.
    if t == (1 - 2^L) % n {
        qx, qy = x, signed_y
    }
}
