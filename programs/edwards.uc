# Points of a twisted Edwards curve with a = -1, and their encoding in RFC 8032.
#
# The formulas are those of Hisil, Wong, Carter and Dawson, "Twisted Edwards curves revisited"
# (2008). Where a is a square and d is none they are complete: right for any points of the curve.

# An encoding is y, with the lowest bit of x above it.
const W = bits(p) + 1

# A point as an addition wants it: y + x, y - x and 2*d*x*y.
coordinates prepared(S, D, U) on edwards {
    x = (S - D) / 2
    y = (S + D) / 2
    U == 2*d*x*y
}

formula prepare(P: affine) -> (R: prepared) on edwards
    ensures R == P
{
    R = (P.y + P.x, P.y - P.x, 2*d * (P.x * P.y))
}

# P if the bit is set, and else -P.
formula signed(is_positive: bit, P: prepared) -> (R: prepared) on edwards
    ensures (is_positive and R == P) or (not is_positive and R == -P)
{
    R = select(is_positive, P, (P.D, P.S, -P.U))
}

formula double(P: extended) -> (R: extended) on edwards
    requires a == -1    # the formula is only for twisted curves with a = -1
    ensures R == 2*P
{
    XX, YY = P.X^2, P.Y^2
    E = 2 * (P.X * P.Y)
    G = YY - XX
    H = YY + XX
    F = 2 * P.Z^2 - G
    R = (E * F, G * H, F * G, E * H)
}

formula add(P: extended, Q: prepared) -> (R: extended) on edwards
    requires a == -1    # the formula is only for twisted curves with a = -1
    ensures R == P + Q
{
    A = (P.Y - P.X) * Q.D
    B = (P.Y + P.X) * Q.S
    C = P.T * Q.U
    D = 2 * P.Z
    E, F, G, H = B - A, D - C, D + C, B + A
    R = (E * F, G * H, F * G, E * H)
}

formula add_if(is_set: bit, P: extended, Q: prepared) -> (R: extended) on edwards
    requires a == -1    # the formula is only for twisted curves with a = -1
    ensures (is_set and R == P + Q) or (not is_set and R == P)
{
    R = select(is_set, add(P, Q), P)
}

formula encode(P: affine) -> (encoding: scalar[W]) on edwards {
    encoding = scalar(P.y) + select(scalar(P.x)[0], 2^(W - 1), scalar(0))
}

# These are not the encoding of a point: a y of p or more, a y that no point has, and an odd x that
# is 0. `root` is a square root of -1.
formula try_decode(encoding: scalar[W], d: field, root: field) -> (P: affine, is_point: bit)
    on edwards
    requires a == -1, p % 8 == 5    # the square root is RFC 8032's for Ed25519's kind of field
{
    is_odd = encoding >= 2^(W - 1)
    y = field(encoding[0..W - 1])

    # One power gives a root of u/v or of -u/v, if either has one.
    u, v = y^2 - 1, d*y^2 + 1
    x = u * (u*v)^((p - 5) / 8)
    x = select(v * x^2 == u, x, root * x)
    is_point = encoding[0..W - 1] < p and v * x^2 == u and not (x == 0 and is_odd)
    P = (select(scalar(x)[0] == is_odd, x, -x), y)
}

formula decode(encoding: scalar[W]) -> (P: affine) on edwards
    ensures encode(P) == encoding, a*P.x^2 + P.y^2 == 1 + d * P.x^2 * P.y^2
{
    P, is_point = try_decode(encoding, d, sqrt(-1))
    reject if not is_point
}
