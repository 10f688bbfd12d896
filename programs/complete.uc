# The complete formulas of Renes, Costello and Batina (Eurocrypt 2016), for any a.
#
# On a curve of odd order they have no exception: either point may be (0 : 1 : 0), and the two may
# be equal or opposite. The steps are those of the paper's Algorithms 1 and 3, in its order.

const b3 = 3*b

formula complete_add(P: projective, Q: projective) -> (R: projective) on weierstrass
    ensures R == P + Q
{
    X1, Y1, Z1 = P.X, P.Y, P.Z
    X2, Y2, Z2 = Q.X, Q.Y, Q.Z
    t0 = X1*X2;  t1 = Y1*Y2;  t2 = Z1*Z2
    t3 = X1+Y1;  t4 = X2+Y2;  t3 = t3*t4
    t4 = t0+t1;  t3 = t3-t4;  t4 = X1+Z1
    t5 = X2+Z2;  t4 = t4*t5;  t5 = t0+t2
    t4 = t4-t5;  t5 = Y1+Z1;  X3 = Y2+Z2
    t5 = t5*X3;  X3 = t1+t2;  t5 = t5-X3
    Z3 = a*t4;   X3 = b3*t2;  Z3 = X3+Z3
    X3 = t1-Z3;  Z3 = t1+Z3;  Y3 = X3*Z3
    t1 = t0+t0;  t1 = t1+t0;  t2 = a*t2
    t4 = b3*t4;  t1 = t1+t2;  t2 = t0-t2
    t2 = a*t2;   t4 = t4+t2;  t0 = t1*t4
    Y3 = Y3+t0;  t0 = t5*t4;  X3 = t3*X3
    X3 = X3-t0;  t0 = t3*t1;  Z3 = t5*Z3
    Z3 = Z3+t0
    R = (X3, Y3, Z3)
}

formula complete_double(P: projective) -> (R: projective) on weierstrass
    ensures R == 2*P
{
    X, Y, Z = P.X, P.Y, P.Z
    t0 = X*X;    t1 = Y*Y;    t2 = Z*Z
    t3 = X*Y;    t3 = t3+t3;  Z3 = X*Z
    Z3 = Z3+Z3;  X3 = a*Z3;   Y3 = b3*t2
    Y3 = X3+Y3;  X3 = t1-Y3;  Y3 = t1+Y3
    Y3 = X3*Y3;  X3 = t3*X3;  Z3 = b3*Z3
    t2 = a*t2;   t3 = t0-t2;  t3 = a*t3
    t3 = t3+Z3;  Z3 = t0+t0;  t0 = Z3+t0
    t0 = t0+t2;  t0 = t0*t3;  Y3 = Y3+t0
    t2 = Y*Z;    t2 = t2+t2;  t0 = t2*t3
    X3 = X3-t0;  Z3 = t2*t1;  Z3 = Z3+Z3
    Z3 = Z3+Z3
    R = (X3, Y3, Z3)
}
