# Scalar multiplication on binary curves by the ladder of López and Dahab: 6 products a bit.
#
# The other programs here serve the four modes of Guo, Fan, Schaumont and Verbauwhede.

use library.cofactor_two

formula xDBL(P: xz) -> (R: xz) on binary_weierstrass
    ensures R == 2*P
{
    const root_b = sqrt(b)
    XX = P.X^2
    ZZ = P.Z^2
    R = ((XX + root_b*ZZ)^2, XX * ZZ)
}

formula xADD(P: xz, Q: xz, D: xz) -> (S: xz) on binary_weierstrass
    requires D == Q - P, D.Z == 1
    ensures S == P + Q
{
    U = P.X * Q.Z
    V = Q.X * P.Z
    Z = (U + V)^2
    S = (D.X*Z + U*V, Z)
}

formula recover(Q0: xz, Q1: xz, P: affine) -> (R: affine) on binary_weierstrass
    requires Q1 == Q0 + P
    ensures R == Q0
{
    ZZ = Q0.Z * Q1.Z
    V = P.x * Q1.Z
    N = (Q0.X + P.x*Q0.Z) * (Q1.X + V) + (P.x^2 + P.y) * ZZ
    I = 1 / (P.x * ZZ)
    x = Q0.X * V * I
    R = (x, (P.x + x) * N * I + P.y)
}

formula chord(P: affine, Q: affine) -> (R: affine) on binary_weierstrass
    ensures R == P + Q
{
    slope = (P.y + Q.y) / (P.x + Q.x)
    x = slope^2 + slope + P.x + Q.x + a
    R = (x, slope*(P.x + x) + x + P.y)
}

formula multiply(k: scalar[L], P: affine) -> (R: affine) on binary_weierstrass
    ensures R == k*P
{
    validate(k, P.x, P.y)

    # The sum is the same either way round, so only the point to double is chosen.
    doubled: xz = (1, 0)
    sum: xz = (P.x, 1)
    last: bit = 0
    for bit in k {
        chosen = select(bit xor last, sum, doubled)
        doubled, sum = xDBL(chosen), xADD(doubled, sum, (P.x, 1))
        last = bit
    }
    Q0, Q1 = doubled, sum
    cswap(last, Q0, Q1)

    # For k = n - 1, Q1 is the point at infinity.
    R = select(Q1.Z == 0, (P.x, P.x + P.y), recover(Q0, Q1, P))
}

program ld_ladder(secret k: scalar[L], x: field = G.x, y: field = G.y)
    -> (qx: field, qy: field) on binary_weierstrass
    ensures (qx, qy) == k * (x, y)
{
    R = multiply(k, (x, y))
    qx, qy = R.x, R.y
}

program ld_ladder_verified(secret k: scalar[L], x: field = G.x, y: field = G.y)
    -> (qx: field, qy: field) on binary_weierstrass
    ensures (qx, qy) == k * (x, y)
{
    R = multiply(k, (x, y))
    check is_on_curve(R)
    qx, qy = R.x, R.y
}

# Adds the results for the two parts of a split scalar.
program ld_ladder_join(secret P: affine, secret Q: affine)
    -> (qx: field, qy: field) on binary_weierstrass
    ensures (qx, qy) == P + Q
{
    reject if P.x == Q.x
    R = chord(P, Q)
    qx, qy = R.x, R.y
}

program ld_ladder_join_verified(secret P: affine, secret Q: affine)
    -> (qx: field, qy: field) on binary_weierstrass
    ensures (qx, qy) == P + Q
{
    reject if P.x == Q.x
    R = chord(P, Q)
    check is_on_curve(R)
    qx, qy = R.x, R.y
}
