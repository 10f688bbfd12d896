# What the ladders on Kummer surfaces share. Products of points are coordinate by coordinate.

formula hadamard(P: projective) -> (R: projective) on kummer {
    h0, h1, h2, h3 = P.X + P.Y, P.X - P.Y, P.Z + P.T, P.Z - P.T
    R = (h0 + h2, h0 - h2, h1 + h3, h1 - h3)
}

formula times(P: projective, Q: projective) -> (R: projective) on kummer {
    R = (P.X * Q.X, P.Y * Q.Y, P.Z * Q.Z, P.T * Q.T)
}

formula square(P: projective) -> (R: projective) on kummer {
    R = times(P, P)
}

formula negate_y(P: projective) -> (R: projective) on kummer {
    R = (P.X, -P.Y, P.Z, P.T)
}

# The inverse of P, scaled so that its first coordinate is 1 and costs no product.
formula wrap(P: projective) -> (R: projective) on kummer {
    R = (1, P.X / P.Y, P.X / P.Z, P.X / P.T)
}

# The inverse of P, without a division.
formula cofactors(P: projective) -> (R: projective) on kummer {
    R = (P.Y * P.Z * P.T, P.X * P.Z * P.T, P.X * P.Y * P.T, P.X * P.Y * P.Z)
}
