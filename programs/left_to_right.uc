# What the scalar multiplications on dual_field's formulas share.

use library.cofactor_two
use library.dual_field
use library.prime_order

param random_z = 0                          # 1 starts over the random Z in the input z

const half = (n - 1) / 2

# The formulas cannot add to the point at infinity, so a run starts at P, below the top digit.
formula start(P: affine, z: field) -> (Q: jacobian) on weierstrass, binary_weierstrass
    requires random_z == 0 or random_z == 1    # it is a switch
    ensures Q == P
{
    if random_z {
        reject if z == 0
        Q = SCALE(P, z)
    } else {
        Q = (P.x, P.y, 1)
    }
}

# The same multiple, by a scalar of at most n/2. With a signed digit, n - 1, n - 2 and (n + 1)/2
# can make a sum of equal or opposite points.
formula lower_half(k: scalar[L], P: affine) -> (k: scalar[L], P: affine)
    on weierstrass, binary_weierstrass
    requires k < n
    ensures k <= half, (k == old(k) and P == old(P)) or (k == n - old(k) and P == -old(P))
{
    if k > half {
        k = n - k
        P = negate(P)
    }
}

formula top_bit(k: scalar[L], width: scalar) -> (i: scalar)
    requires 0 < width, width <= L
    ensures k[i], i < width
{
    i = width - 1
    leaky while not k[i] {
        reject if i == 0
        i = i - 1
    }
}

# A plain `select` would let the compiler skip the work for the point that is not taken.
formula keep_if(c: bit, T: jacobian, Q: jacobian) -> (Q: jacobian)
    on weierstrass, binary_weierstrass
    ensures (c and Q == T) or (not c and Q == old(Q))
{
    ordered {
        Q = select(c, T, Q)
    }
}
