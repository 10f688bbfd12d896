# Jacobian doubling and mixed addition in closed form, as a textbook prints them.

formula double(P: jacobian) -> (R: jacobian) on weierstrass
    ensures R == 2*P
{
    R.X = (3*P.X^2 + a*P.Z^4)^2 - 8*P.X*P.Y^2
    R.Y = (3*P.X^2 + a*P.Z^4) * (4*P.X*P.Y^2 - R.X) - 8*P.Y^4
    R.Z = 2*P.Y*P.Z
}

formula add(P: jacobian, Q: jacobian) -> (R: jacobian) on weierstrass
    requires Q.Z == 1
    ensures R == P + Q
{
    u1, u2 = P.X*Q.Z^2, Q.X*P.Z^2
    s1, s2 = P.Y*Q.Z^3, Q.Y*P.Z^3
    h, r = u2 - u1, s2 - s1
    R.X = r^2 - h^3 - 2*u1*h^2
    R.Y = r*(u1*h^2 - R.X) - s1*h^3
    R.Z = P.Z*Q.Z*h
}
