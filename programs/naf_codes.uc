# The Protected NAF recoding of Hitchcock and Montague. What is left of k, modulo 4, is the code:
#
#     c1 c0    next k         step, taken from the top
#      0  0    k/4            Q = 4Q
#      0  1    (k - 1)/4      Q = 4Q + P
#      1  0    k/2            Q = 2Q
#      1  1    (k + 1)/4      Q = 4Q - P

use library.left_to_right

const most_codes = 2 * (L // 3) + L % 3     # for a scalar of L - 1 bits

# Bit j of c1 and of c0 make code j, from the top. The top code is always 01, and is left out.
formula recode(k: scalar[L - 1]) -> (c1: scalar, c0: scalar, count: scalar) {
    top = top_bit(k, L - 1)
    c1, c0, count = 0, 0, 0
    i: scalar = 0                           # what is left of k is k[i..L] + carry
    carry: bit = 0
    for _ in 1..most_codes {
        leaky if i < top + carry {
            c1, c0, count = 2*c1, 2*c0, count + 1
            if k[i] == carry {
                if k[i + 1] == carry {
                    i = i + 2
                } else {
                    c1, i = c1 + 1, i + 1
                }
            } else {
                carry = k[i + 1]
                c1, c0, i = c1 + carry, c0 + 1, i + 2
            }
        }
    }
}
