# What the ladders on Kummer surfaces share. Products of points are coordinate by coordinate.

formula hadamard(P: projective) -> (R: projective) on kummer
    ensures R.x == P.x + P.y + P.z + P.t, R.y == P.x + P.y - P.z - P.t
    ensures R.z == P.x - P.y + P.z - P.t, R.t == P.x - P.y - P.z + P.t
{
    h0, h1, h2, h3 = P.X + P.Y, P.X - P.Y, P.Z + P.T, P.Z - P.T
    R = (h0 + h2, h0 - h2, h1 + h3, h1 - h3)
}

formula times(P: projective, Q: projective) -> (R: projective) on kummer
    ensures R.x == P.x * Q.x, R.y == P.y * Q.y, R.z == P.z * Q.z, R.t == P.t * Q.t
{
    R = (P.X * Q.X, P.Y * Q.Y, P.Z * Q.Z, P.T * Q.T)
}

formula square(P: projective) -> (R: projective) on kummer
    ensures R.x == P.x^2, R.y == P.y^2, R.z == P.z^2, R.t == P.t^2
{
    R = times(P, P)
}

formula negate_y(P: projective) -> (R: projective) on kummer
    ensures R == times(P, (1, -1, 1, 1)), R.x == P.x
{
    R = (P.X, -P.Y, P.Z, P.T)
}

# The inverse of P, scaled so that its first coordinate is 1 and costs no product.
formula wrap(P: projective) -> (R: projective) on kummer
    ensures times(R, P) == (1, 1, 1, 1), R.x == 1
{
    R = (1, P.X / P.Y, P.X / P.Z, P.X / P.T)
}

# The inverse of P, without a division.
formula cofactors(P: projective) -> (R: projective) on kummer
    ensures times(R, P) == (1, 1, 1, 1)
{
    R = (P.Y * P.Z * P.T, P.X * P.Z * P.T, P.X * P.Y * P.T, P.X * P.Y * P.Z)
}
