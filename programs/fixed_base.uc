# k times the generator, by a signed comb whose tables are made at build time.
#
# The additions are the cheap ones, which fail if their two points are equal, or if the first is at
# infinity. That never happens:
#
# - k is folded to a w of at most n/2, and a small offset makes that odd: v = w + offset.
# - Within the comb, the two points are a*G and b*G. Each of a, a + b and a - b is a sum of distinct
#   powers of two with signs, so it is not 0. It is v less some digits, shifted down, so its size is
#   at most v + 3*largest, which is below n. So it is no multiple of n either.
# - The last addition takes the offset away again. Its points are equal only if w + 2*offset is n,
#   and it is less. They are opposite only if k is 0, and then Z is rightly 0.

use library.comb
use library.jacobian
use library.prime_order

# The most that a column of all the rows comes to.
const largest = (2^length - 1) // (2^columns - 1)

# Any small odd and even number would do. These multiples of G are stored anyway.
const odd_offset = (2^(teeth * columns) - 1) // (2^columns - 1)
const even_offset = select(rows == 1, scalar(2), scalar(2^(length - columns)))

const T = comb_tables()

formula generator_multiple(k: scalar[L]) -> (R: jacobian) on weierstrass
    requires 8*largest + 2 < n, k < n    # the comb is too large for this group; use fewer teeth or tables
    ensures R == k*G
{
    const start = 2^(length - columns) * G
    const size = bits(n // 2 + largest + 1)

    is_high = k > n // 2
    w = select(is_high, n - k, k)
    v = w + select(w[0], even_offset, odd_offset)

    R = (start.x, start.y, 1)
    for column in reverse(0..columns) {
        R = double(R)
        position = column + 1
        for table in 0..tables {
            index, is_positive, position = comb_column(v, 2^size - v, position)
            E = T[table][index]
            R = add_affine(R, (E.x, select(is_positive, E.y, -E.y)))
        }
    }
    E = select(w[0], even_offset * G, odd_offset * G)
    R = add_affine((R.X, -R.Y, R.Z), E)
    R.Y = select(is_high, R.Y, -R.Y)
}

program fixed_base(secret k: scalar[L]) -> (qx: field, qy: field) on weierstrass
    ensures (qx, qy) == k*G
{
    reject if k >= n or k == 0
    R = generator_multiple(k)
    qx, qy = R.x, R.y
}
