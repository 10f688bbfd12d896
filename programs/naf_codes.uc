# The Protected NAF recoding of Hitchcock and Montague. What is left of k, modulo 4, is the code:
#
#     c1 c0    next k         step, taken from the top
#      0  0    k/4            Q = 4Q
#      0  1    (k - 1)/4      Q = 4Q + P
#      1  0    k/2            Q = 2Q
#      1  1    (k + 1)/4      Q = 4Q - P

use library.left_to_right

const most_codes = 2 * (L // 3) + L % 3     # for a scalar of L - 1 bits

# Bit j of each output belongs to code j: its two bits, and whether it is 00, 10 or 11, which is
# quicker to look up than to work out. The top code is always 01, and is left out.
formula recode(k: scalar[L - 1])
    -> (count: scalar, c1: scalar, c0: scalar, is_00: scalar, is_10: scalar, is_11: scalar)
    requires 0 < k
    ensures count < most_codes, c1 == is_10 + is_11, k < 4 or c0[0] == k[0] and c1[0] == k[1]
{
    top = top_bit(k, L - 1)
    count, c1, c0, is_00, is_10, is_11 = 0, 0, 0, 0, 0, 0
    place: scalar = 1
    i: scalar = 0                           # what is left of k is k[i..L] + carry
    carry: scalar = 0
    for _ in 1..most_codes {
        leaky if i < top + carry {
            next = scalar(k[i + 1])
            if k[i] != carry {
                c0, i, carry = c0 + place, i + 2, next
                if next == 1 {
                    c1, is_11 = c1 + place, is_11 + place
                }
            } else if next != carry {
                c1, is_10, i = c1 + place, is_10 + place, i + 1
            } else {
                is_00, i = is_00 + place, i + 2
            }
            count, place = count + 1, 2*place
        }
    }
}
