# Doubling and mixed addition in Jacobian coordinates, on any Weierstrass curve.

# It keeps Z = 0, which stands for the point at infinity.
formula double(P: jacobian) -> (R: jacobian) on weierstrass
    ensures R == 2*P
{
    ZZ = P.Z^2
    if a == -3 {
        m = 3 * ((P.X - ZZ) * (P.X + ZZ))
    } else {
        m = 3 * P.X^2 + a * ZZ^2
    }
    T = 2 * P.Y
    A = T * P.Y
    S = 2 * A * P.X
    R.Z = T * P.Z
    R.X = m^2 - 2*S
    R.Y = m*(S - R.X) - 2 * A^2
}

# P must be finite, and differ from Q. If it is -Q, the sum has Z = 0.
formula add_affine(P: jacobian, Q: affine) -> (R: jacobian) on weierstrass
    ensures R == P + Q
{
    ZZ = P.Z^2
    H = Q.x*ZZ - P.X
    r = Q.y * (ZZ * P.Z) - P.Y
    HH = H^2
    HHH = H * HH
    V = P.X * HH
    R.Z = P.Z * H
    R.X = r^2 - HHH - 2*V
    R.Y = r*(V - R.X) - P.Y*HHH
}

# P may be at infinity, or equal or opposite to Q. Its time shows which.
formula add_any(P: jacobian, Q: affine) -> (R: jacobian) on weierstrass
    ensures R == P + Q
{
    R = add_affine(P, Q)
    if P.Z == 0 {
        R = (Q.x, Q.y, 1)
    } else if R.X == 0 and R.Z == 0 {       # H and r were both 0
        R = double(P)
    }
}
