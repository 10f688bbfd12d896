# Co-Z arithmetic (Meloni; Goundar, Joye and Miyaji): Jacobian points that share one Z.

# X and Y of a Jacobian point whose Z is kept elsewhere.
coordinates xy(X, Y) on weierstrass {}

# For contracts: the point that P is over Z.
formula over(P: xy, Z: field) -> (R: jacobian) on weierstrass
    ensures R.x == P.X / Z^2, R.y == P.Y / Z^3
{
    R = (P.X, P.Y, Z)
}

# Doubling with update: 2P, and P over the same Z.
formula DBLU(x: field, y: field) -> (D: xy, P: xy, Z: field) on weierstrass
    ensures over(D, Z) == 2*(x, y), over(P, Z) == (x, y)
{
    m = x^2 + a + x^2 + x^2
    s = 2 * y^2
    P = (2*x*s, 2*s^2)
    D.X = m^2 - 2*P.X
    D.Y = m*(P.X - D.X) - P.Y
    Z = 2*y
}

# Addition with update: P + Q, and P over the sum's Z, which is the old Z times d.
formula ZADDU(P: xy, Q: xy) -> (S: xy, P: xy, d: field) on weierstrass
    given Z: field
    ensures over(S, Z*d) == over(old(P), Z) + over(Q, Z)
    ensures over(P, Z*d) == over(old(P), Z)
{
    d = Q.X - P.X
    e = Q.Y - P.Y
    A = d^2
    B = P.X * A
    C = Q.X * A
    E = P.Y * (C - B)
    S.X = e^2 - (B + C)
    S.Y = e*(B - S.X) - E
    P = (B, E)
}

# Conjugate addition: P + Q and P - Q, over the old Z times d.
formula ZADDC(P: xy, Q: xy) -> (S: xy, D: xy, d: field) on weierstrass
    given Z: field
    ensures over(S, Z*d) == over(P, Z) + over(Q, Z)
    ensures over(D, Z*d) == over(P, Z) - over(Q, Z)
{
    d = Q.X - P.X
    e = Q.Y - P.Y
    f = Q.Y + P.Y
    A = d^2
    B = P.X * A
    C = Q.X * A
    E = P.Y * (C - B)
    S.X = e^2 - (B + C)
    S.Y = e*(B - S.X) - E
    D.X = f^2 - (B + C)
    D.Y = f*(D.X - B) - E
}

# The same point over Z times d.
formula rescale(P: xy, d: field) -> (P: xy) on weierstrass
    given Z: field
    ensures over(P, Z*d) == over(old(P), Z)
{
    P = (P.X * d^2, P.Y * (d^2 * d))
}
