# The signed comb, for multiples of the generator: the part that is the same on every curve.
#
# M. Hamburg, "Fast and compact elliptic-curve cryptography" (2012).
#
# An odd v below 2^(length + 1) is 2^length plus the sum of d[i] * 2^i over all i below `length`.
# The digit d[i] is 1 if bit i + 1 of v is set, and else -1. The digits stand in rows, `columns`
# to a row. A table serves `teeth` rows: it holds the multiples that one column of them comes to, if
# its top digit is 1. The other columns give their negatives. So a multiplication takes a doubling
# for each column, and an addition for each column and table.

# A table holds 2^(teeth - 1) points. A build takes the first pair that fits its target.
param teeth = usual_teeth else 6 else 4 else 1
param tables = usual_tables else 1

const usual_teeth = select(bits(n) < 32, scalar(1), scalar(4))
const usual_tables = most_tables(table_limit())

const rows = teeth * tables
const entries = 2^(teeth - 1)

# For any v that is no longer than n, these have a digit for each bit but the lowest.
const columns = (bits(n) - 2) // rows + 1
const length = rows * columns

# A point takes two slots on a Weierstrass curve, and three on an Edwards curve.
formula table_limit() -> (limit: scalar) on weierstrass { limit = 8 }
formula table_limit() -> (limit: scalar) on edwards { limit = 5 }

# The most tables, up to `limit`, whose top row still begins well below the top of n.
formula most_tables(limit: scalar) -> (most: scalar) {
    most = 1
    for count in 1..limit + 1 {
        width: scalar = 1
        while teeth * count * width < bits(n) - 1 {
            width = width + 1
        }
        if (teeth * count - 1) * width + 4 < bits(n) {
            most = count
        }
    }
}

formula comb_tables() -> (T: affine[entries][tables]) {
    row: affine[teeth]
    next = G
    for table in 0..tables {
        for tooth in 0..teeth {
            row[tooth] = next
            next = 2^columns * next
        }
        for index in 0..entries {
            sum = row[teeth - 1]
            for tooth in 0..teeth - 1 {
                sum = sum + select(index[tooth], row[tooth], -row[tooth])
            }
            T[table][index] = sum
        }
    }
}

# Reads a column of one table's rows, whose lowest digit is bit `position` of v. The column comes
# to the table's entry `index`, or to its negative. `flipped` is a power of two less v, so it has the
# opposite digits. `position` moves on to the next table's rows.
formula comb_column(v: scalar, flipped: scalar, position: scalar)
    -> (index: scalar, is_positive: bit, position: scalar)
{
    positions: scalar[16][teeth]
    for tooth in 0..teeth {
        positions[tooth] = position
        position = position + columns
    }
    is_positive = v[positions[teeth - 1]]
    digits = select(is_positive, v, flipped)
    index = 0
    for tooth in reverse(0..teeth - 1) {
        index = 2*index + digits[positions[tooth]]
    }
}
