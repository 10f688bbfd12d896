# Points of a Weierstrass curve in the compressed form of SEC 1: x, and the lowest bit of y.

formula compress(P: affine) -> (x: field, is_odd: bit) on weierstrass {
    x, is_odd = P.x, scalar(P.y)[0]
}

# It rejects an x that no point has, and an odd y that is 0.
formula decompress(x: field, is_odd: bit) -> (P: affine) on weierstrass
    ensures P.x == x, P.y^2 == x^3 + a*x + b, scalar(P.y)[0] == is_odd
{
    square = (x^2 + a)*x + b
    y = sqrt(square)
    reject if y^2 != square or (y == 0 and is_odd)
    P = (x, select(scalar(y)[0] == is_odd, y, -y))
}
