# Scalar multiplication with regular signed windows: about 8w + 12 products for w bits.
#
# The recoding is Joye and Tunstall's, and the double-and-add step Longa and Miri's.

use library.coz
use library.prime_order

param w = 4                                 # bits in a window

const half = 2^(w - 1)
const top = (L - 1) // w * w + 1            # where the highest window starts

# Doubling in modified Jacobian coordinates, which keep W = a*Z^4.
formula DBL(P: xy, Z: field, W: field) -> (R: xy, Z: field, W: field) on weierstrass
    requires W == a*Z^4
    ensures over(R, Z) == 2*over(P, old(Z)), W == a*Z^4
{
    m = 3*P.X^2 + W
    T = 2 * P.Y
    A = T * P.Y
    S = 2 * A * P.X
    U = 2 * A^2
    R.X = m^2 - 2*S
    R.Y = m*(S - R.X) - U
    Z = T * Z
    W = 2 * U * W
}

# P, 3P, 5P, ... over one Z.
formula odd_multiples(x: field, y: field) -> (T: xy[half], Z: field) on weierstrass
    given i: scalar
    ensures over(T[i % half], Z) == (2*(i % half) + 1) * (x, y)
{
    growth: field[half]
    D, T[0], Z = DBLU(x, y)
    for i in 1..half {
        T[i], D, growth[i] = ZADDU(D, T[i - 1])
    }
    behind = 1
    for i in reverse(1..half) {
        behind = behind * growth[i]
        T[i - 1] = rescale(T[i - 1], behind)
    }
    Z = Z * behind
}

program signed_window(secret k: scalar[L], x: field = G.x, y: field = G.y)
    -> (qx: field, qy: field) on weierstrass
    requires w >= 2, n > 3 * 2^w    # the window must be 2 or more, and small beside n
    ensures (qx, qy) == k * (x, y)
{
    validate(k, x, y)
    if not k[0] {                           # the recoding needs an odd scalar
        k = n - k
        y = -y
    }

    # Take the table as affine points of an isomorphic curve, whose a is scaled by its Z^4.
    odd, table_Z = odd_multiples(x, y)
    table_a = a * table_Z^4
    table: xy[2*half]                       # window u stands for the digit 2u - (2^w - 1)
    for i in 0..half {
        table[half + i] = odd[i]
        table[half - 1 - i] = (odd[i].X, -odd[i].Y)
    }

    R = odd[k[top..L]]
    Z = 1
    for u in digits(k[1..top], w) {
        W = table_a * Z^4
        for i in 1..w {
            R, Z, W = DBL(R, Z, W)
        }
        S, R, d = ZADDU(R, rescale(table[u], Z))
        R, _, e = ZADDU(S, R)
        Z = Z * d * e
    }
    qx, qy = rescale(R, 1 / (Z * table_Z))
}
