# Scalar multiplication by Hamburg's ladder: 11 products a bit.
#
# M. Hamburg, "Faster Montgomery and double-add ladders for short Weierstrass curves" (2020).
# The patent status of these formulas is not established; coz_ladder and signed_window do the
# same job without them.
#
# The ladder holds R0 and R1 = R0 + P over a Jacobian Z that is never computed:
#     U0 = (x(R0) - x)*Z^2,   U1 = (x(R1) - x)*Z^2,   Y = 2*y*Z^3,
# and m is Z times the slope of the line through P, R0 and -R1.

use library.prime_order

# For contracts: the state of the points R0 and R1, whose difference is P, over Z.
formula hamburg_state(R0: affine, R1: affine, P: affine, Z: field)
    -> (U0: field, U1: field, Y: field, m: field) on weierstrass
    requires R1 == P + R0
    ensures m * U0 == (R0.y - P.y) * Z^3, m * U1 == (-R1.y - P.y) * Z^3, Y == 2*P.y * Z^3
{
    U0 = (R0.x - P.x) * Z^2
    U1 = (R1.x - P.x) * Z^2
    Y = 2*P.y * Z^3
    m = (R1.y + P.y) / (P.x - R1.x) * Z
}

# R0 = P and R1 = 2P, with Z = 2y. The state is the same for y and -y.
formula hamburg_setup(x: field, y: field) -> (U0: field, U1: field, Y: field, m: field)
    on weierstrass
    ensures (U0, U1, Y, m) == hamburg_state((x, y), 2*(x, y), (x, y), 2*y)
{
    s = 4 * y^2
    m = x^2 + a + x^2 + x^2
    U0 = 0
    U1 = m^2 - 3*x*s
    Y = s^2
}

# Doubles the point of D, and adds it to the point of O. Exchanging U0 and U1 gives the state of
# -R1 and -R0, so one contract serves both values of a bit.
formula hamburg_step(D: field, O: field, Y: field, m: field)
    -> (D: field, O: field, Y: field, m: field) on weierstrass
    given R: affine, P: affine, Z: field
    requires (D, O, Y, m) == hamburg_state(R, P + R, P, Z)
    ensures (D, O, Y, m) == hamburg_state(2*R, P + 2*R, P, Z * 2*R.y*Z^3 * old(O - D))
{
    V = Y + 2*m*D
    E = O - D
    G = E^2
    B = D * G
    F = V * E
    H = V^2
    J = m * F
    C = Y * F * G
    K = H + J
    m = B - K
    Y = C * H
    D = B^2 + C
    O = H * (K + J)
}

# R0 in affine coordinates. For k = 1 the state has collapsed to zero; then w = 0 gives P.
formula hamburg_recover(U0: field, U1: field, Y: field, m: field, x: field, y: field)
    -> (qx: field, qy: field) on weierstrass
    given R0: affine, Z: field
    requires (U0, U1, Y, m) == hamburg_state(R0, (x, y) + R0, (x, y), Z)
    ensures (qx, qy) == R0
{
    X3 = m^2 - U0 - U1                      # 3*x*Z^2
    if a == 0 {
        w = 2*y*X3 / (3*x*Y)                # 1/Z; a curve of prime order then has no x = 0
    } else {
        A3 = 3*(U0*U1 + m*Y) - X3^2         # 3*a*Z^4
        w = 3*a/2 * Y / (y * A3)            # 1/Z, at x = 0 too
    }
    d = U0 * w^2
    qx = x + d
    qy = y + m*w*d
}

# k must lie in [1, n-1], and the point on the curve.
formula hamburg_multiple(k: scalar[L], x: field, y: field) -> (qx: field, qy: field)
    on weierstrass
{
    U0, U1, Y, m = hamburg_setup(x, y)
    t, y = fixed_length(k, y)
    for bit in t {
        cswap(bit, U0, U1)
        U0, U1, Y, m = hamburg_step(U0, U1, Y, m)
        cswap(bit, U0, U1)
    }
    qx, qy = hamburg_recover(U0, U1, Y, m, x, y)
}

program hamburg_ladder(secret k: scalar[L], x: field = G.x, y: field = G.y)
    -> (qx: field, qy: field) on weierstrass
    ensures (qx, qy) == k * (x, y)
{
    validate(k, x, y)
    qx, qy = hamburg_multiple(k, x, y)
}
