# Scalar multiplication on binary curves by the ladder of López and Dahab: 6 products a bit.
#
# The other programs here serve the four modes of Guo, Fan, Schaumont and Verbauwhede.

use library.cofactor_two

param bare = 0                              # 1 verifies as the paper does: by the curve's equation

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

formula sum_by_slope(P: affine, Q: affine, slope: field) -> (R: affine) on binary_weierstrass
    requires slope == (P.y + Q.y) / (P.x + Q.x)
    ensures R == P + Q
{
    x = slope^2 + slope + P.x + Q.x + a
    R = (x, slope*(P.x + x) + x + P.y)
}

formula chord(P: affine, Q: affine) -> (R: affine) on binary_weierstrass
    ensures R == P + Q
{
    R = sum_by_slope(P, Q, (P.y + Q.y) / (P.x + Q.x))
}

# Bit i says whether bits i and i + 1 of t differ.
formula gray_code(t: scalar[m]) -> (code: field) on binary_weierstrass
    ensures scalar(code)[0] == (t[0] xor t[1]), scalar(code)[m - 1] == t[m - 1]
{
    const shift_right = 1 / field(2)
    code = (field(t) + field(scalar(t[0]))) * shift_right + field(t)
}

formula multiply(k: scalar[L], P: affine) -> (R: affine) on binary_weierstrass
    ensures R == k*P
{
    validate(k, P.x, P.y)

    # The sum is the same either way round, so only the point to double is chosen. It is the last
    # sum if the key's bit differs from the one before.
    doubled: xz = (1, 0)
    sum: xz = (P.x, 1)
    swaps = scalar(gray_code(k))
    for i in reverse(0..L) {
        chosen = select(swaps[i], sum, doubled)
        doubled, sum = xDBL(chosen), xADD(doubled, sum, (P.x, 1))
    }
    Q0, Q1 = doubled, sum
    cswap(k[0], Q0, Q1)

    # For k = n - 1, Q1 is the point at infinity.
    R = select(Q1.Z == 0, (P.x, P.x + P.y), recover(Q0, Q1, P))
}

# What follows is for the verified programs. Each sums several values that are 0 without a fault,
# and checks the sum.

# A machine may convert its outputs, and a fault there must not escape the check.
formula as_the_host_gets(R: affine) -> (R: affine) on binary_weierstrass
    ensures R == old(R)
{
    R = (field(scalar(R.x)), field(scalar(R.y)))
}

formula off_curve(R: affine) -> (error: field) on binary_weierstrass
    ensures error == 0
{
    error = (((R.x + a) * R.x + R.y) * R.x + b) + R.y^2
}

# The integer with the residue of k that is nearest to n.
formula nearest_n(k: scalar[L]) -> (same: scalar)
    requires k < n
    ensures same % n == k, 2*same > n, 2*same < 3*n
{
    same = select(k > n // 2, k, k + n)
}

# The verified ladder takes a step for each. n is close to 2^(t_bits - 1).
const t_bits = select(cofactor_is_two, m, m - 1)

# What the indices of the steps add to the ladder's tally. Its squarings turn no error into 0.
formula sum_of_indices() -> (tally: field) on binary_weierstrass
    ensures scalar(tally) > 0
{
    tally = 0
    for i in reverse(0..t_bits) {
        tally = (tally + field(i))^2
    }
}

# The curve's equation sees a fault in a ladder only if that leaves two points that are not P apart.
# The comments say what catches the others.
formula multiply_verified(k: scalar[L], P: affine) -> (R: affine) on binary_weierstrass
    requires 9*n > 2^(t_bits + 2), 11*n < 3 * 2^(t_bits + 1)    # it needs m >= 9, or bare = 1
    ensures R == k*P
{
    ordered {
        inputs = field(k) + P.y
    }
    validate(k, P.x, P.y)

    # The ladder is over 2^(t_bits + 1) + t, which has the residue of k and is within n/2 of 5n. So
    # it starts at 2P and 3P, and no step meets the point at infinity.
    #
    # The key is taken apart twice: to choose each X, and inverted, to choose each Z. A wrong bit or
    # a flag that sticks then mixes two points, and the mixture is not P apart from the next one.
    ordered {
        t = nearest_n(k) + (4*n - 2^(t_bits + 1))
        opposite = n - k
        not_t = nearest_n(opposite) + (3 * 2^t_bits - 1 - 6*n)
        tally = inputs + field(k) + P.y     # 0, unless a stray write has hit k or y
    }
    swaps = scalar(gray_code(t))
    stays = scalar(gray_code(not_t) + field(scalar(2^(t_bits - 1) - 1)))

    doubled = xDBL((P.x, 1))
    sum = xADD((P.x, 1), doubled, (P.x, 1))
    check sum.X != P.x * sum.Z              # 2P and P would be P apart too
    for i in reverse(0..t_bits) {
        chosen: xz = (select(swaps[i], sum.X, doubled.X), select(stays[i], doubled.Z, sum.Z))

        # The tally shows a wrong index. A zero erases it, for the ladder would start afresh from
        # there, at infinity. xADD has this product anyway.
        all_four = (doubled.X * sum.Z) * (sum.X * doubled.Z)
        tally = select(all_four == 0, all_four, (tally + field(i))^2)

        doubled, sum = xDBL(chosen), xADD(doubled, sum, (P.x, 1))
    }
    check sum.X != P.x * sum.Z              # from such a sum, `recover` would give P
    Q0: xz = (select(t[0], sum.X, doubled.X), select(not_t[0], doubled.Z, sum.Z))
    Q1: xz = (select(t[0], doubled.X, sum.X), select(not_t[0], sum.Z, doubled.Z))

    # If a Z is 0, `recover` gives (0, P.y). Only for k = n - 1 is that no fault, and -P the answer.
    R = recover(Q0, Q1, P)
    fix = select(opposite < 2, P.x, 0)
    R = (R.x + fix, R.y + fix)

    const indices = sum_of_indices()
    result = as_the_host_gets(R)
    wrong_sign = result.y + select(opposite < 2, P.x + P.y, result.y)   # `fix` may be at fault
    check result.x != 0                     # it passes on the other flag, in case that sticks
    check off_curve(result) + wrong_sign + (tally + indices) == 0
}

# -R, -P and -Q are on the curve too. With a wrong slope, the sum from Q differs from that from P.
formula chord_verified(P: affine, Q: affine) -> (R: affine) on binary_weierstrass
    ensures R == P + Q
{
    slope = (P.y + Q.y) / (P.x + Q.x)
    R = sum_by_slope(P, Q, slope)
    ordered {
        again = sum_by_slope(Q, P, slope)
    }
    result = as_the_host_gets(R)
    check off_curve(result) + (result.x + again.x) + (result.y + again.y) == 0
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
    if bare {
        R = multiply(k, (x, y))
        check is_on_curve(R)
    } else {
        R = multiply_verified(k, (x, y))
    }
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
    if bare {
        R = chord(P, Q)
        check is_on_curve(R)
    } else {
        R = chord_verified(P, Q)
    }
    qx, qy = R.x, R.y
}
