# ECDH, the curve's part of ECDSA, and the validation of a public key, in one ROM.
#
# The host does the arithmetic modulo n, so that all of it fits a MicroECC; ecdsa.uc does that too.
# Any Weierstrass curve of prime order with a = -3 will do.

use library.hamburg_ladder

program ecdh(secret k: scalar[L], x: field, y: field) -> (qx: field) on weierstrass
    ensures qx == (k * (x, y)).x
{
    reject if k >= n                        # before it is passed on, since a copy must be below p
    qx, _ = hamburg_ladder(k, x, y)
}

program ecdsa_sign_point(secret k: scalar[L]) -> (qx: field, qy: field) on weierstrass
    ensures (qx, qy) == k * G
{
    reject if k >= n
    qx, qy = hamburg_ladder(k, G.x, G.y)
}

# Its inputs are public, so it takes the short cuts that they allow. It rejects a sum at infinity.
program ecdsa_verify_point(u1: scalar[L], u2: scalar[L], x: field, y: field)
    -> (qx: field) on weierstrass
    ensures qx == (u1*G + u2*(x, y)).x
{
    reject if u1 >= n or u2 >= n
    validate_public_key(x, y)

    # Straus's method: one doubling for each bit, and at most one addition.
    both = add_any((G.x, G.y, 1), (x, y))
    w = 1 / both.Z
    sum: affine = (both.X * w^2, both.Y * (w^2 * w))
    R: jacobian = (1, 1, 0)
    for i in reverse(0..L) {
        R = double_a3(R)
        if u1[i] {
            if not u2[i] {
                R = add_any(R, G)
            } else if both.Z != 0 {
                R = add_any(R, sum)
            }
        } else if u2[i] {
            R = add_any(R, (x, y))
        }
    }
    reject if R.Z == 0
    qx = R.x
}

# On a curve of prime order, every point that has coordinates is a good key.
program validate_public_key(x: field, y: field) on weierstrass
    ensures y^2 == x^3 + a*x + b
{
    require_on_curve(x, y)
}

# Doubling for a = -3. It keeps Z = 0, which stands for the point at infinity.
formula double_a3(P: jacobian) -> (R: jacobian) on weierstrass
    requires a == -3    # the doubling is only for curves with a = -3
    ensures R == 2*P
{
    ZZ = P.Z^2
    m = 3 * ((P.X - ZZ) * (P.X + ZZ))
    T = 2 * P.Y
    A = T * P.Y
    S = 2 * A * P.X
    R.Z = T * P.Z
    R.X = m^2 - 2*S
    R.Y = m*(S - R.X) - 2 * A^2
}

# P may be at infinity, or equal or opposite to Q. Its time shows which.
formula add_any(P: jacobian, Q: affine) -> (R: jacobian) on weierstrass
    requires a == -3    # the doubling is only for curves with a = -3
    ensures R == P + Q
{
    if P.Z == 0 {
        R = (Q.x, Q.y, 1)
    } else {
        ZZ = P.Z^2
        H = Q.x*ZZ - P.X
        r = Q.y * (ZZ * P.Z) - P.Y
        if H == 0 and r == 0 {
            R = double_a3(P)
        } else {
            HH = H^2
            HHH = H * HH
            V = P.X * HH
            R.Z = P.Z * H
            R.X = r^2 - HHH - 2*V
            R.Y = r*(V - R.X) - P.Y*HHH
        }
    }
}
