# Double-and-add over the non-adjacent form, in both fields. It shows where the digits are not 0.

use library.left_to_right

# The place of the top bit of 3k, and the bits below it: the whole might not fit in a slot.
formula tripled(k: scalar[L]) -> (top: scalar, h: scalar)
    requires 0 < k, k <= half
    ensures (3*k)[top], not (3*k)[top + 1], (3*k - h) % 2^(L - 1) == 0
{
    leaky if k > 2^L // 3 {
        top, h = L, 3*k - 2^L
    } else leaky if k > 2^(L - 1) // 3 {
        top, h = L - 1, 3*k - 2^(L - 1)
    } else {
        top, h = top_bit(3*k, L - 1), 3*k
    }
}

program naf(
    secret k: scalar[L], x: field = G.x, y: field = G.y, random z: field
) -> (qx: field, qy: field) on weierstrass, binary_weierstrass
    ensures (qx, qy) == k * (x, y)
{
    validate(k, x, y)
    k, P = lower_half(k, (x, y))
    minus_P = negate(P)
    top, h = tripled(k)

    # The digits are those of (3k - k)/2, subtracted bit by bit.
    Q = start(P, z)
    leaky for i in reverse(1..top) {
        Q = DBL(Q)
        leaky if h[i] {
            leaky if not k[i] {
                Q = mixed_ADD(Q, P)
            }
        } else leaky if k[i] {
            Q = mixed_ADD(Q, minus_P)
        }
    }
    qx, qy = Q.x, Q.y
}
