# ECDSA and ECDH (FIPS 186, SEC 1) on any Weierstrass curve of prime order.
#
# The host hashes, and draws d and k. e is the hash's leftmost bits, as many as n has.
#
# No addition is exceptional. fixed_base.uc says why for the multiples of G, and prime_order.uc for
# the ladder. The one sum of two arbitrary points, in `verify`, treats its special cases apart.

use library.coz_ladder
use library.fixed_base
use library.hamburg_ladder

# The patent status of Hamburg's ladder is not established. With 0, the co-Z ladder takes its place.
param hamburg = 1

program public_key(secret d: scalar[L]) -> (qx: field, qy: field) on weierstrass
    accepts 0 < d, d < n
    ensures (qx, qy) == d*G
{
    reject if d >= n or d == 0
    Q = generator_multiple(d)
    qx, qy = Q.x, Q.y
}

# If r or s comes out as 0 it rejects, and the host must draw another k.
program sign(secret d: scalar[L], secret k: scalar[L], e: scalar[L])
    -> (r: scalar[L], s: scalar[L]) on weierstrass
    ensures r != 0, r == scalar((k*G).x) % n
    ensures s != 0, s < n, mod(s*k, n) == mod(e + r*d, n)
{
    reject if d >= n or d == 0
    reject if k >= n or k == 0
    z = mod(e, n)
    r = scalar(generator_multiple(k).x) % n
    s = scalar((z + mod(r, n) * mod(d, n)) / mod(k, n))
    reject if r == 0 or s == 0
}

# Its inputs are public, and its time varies.
program verify(e: scalar[L], r: scalar[L], s: scalar[L], x: field, y: field) on weierstrass
    given d: scalar[L], k: scalar[L]
    accepts (x, y) == d*G, r == scalar((k*G).x) % n, s == scalar(mod(e + r*d, n) / mod(k, n))
    accepts r != 0, s != 0
    ensures 0 < r, r < n, 0 < s, s < n, y^2 == x^3 + a*x + b
    ensures scalar((mod(e, n) / mod(s, n) * G + mod(r, n) / mod(s, n) * (x, y)).x) % n == r
{
    z = mod(e, n)
    reject if r >= n or r == 0 or s >= n or s == 0
    require_on_curve(x, y)
    w = 1 / mod(s, n)
    R = add_any(generator_multiple(scalar(z * w)), multiple(scalar(mod(r, n) * w), x, y))
    reject if R.Z == 0

    # R.x is below p, and so below 2n: it must be r or r + n. Comparing X spares an inversion.
    ZZ = R.Z^2
    if p > n {
        matches = R.X == field(r) * ZZ or (r < p - n and R.X == (field(r) + field(n)) * ZZ)
    } else {
        matches = r < p and R.X == field(r) * ZZ
    }
    reject if not matches
}

program ecdh(secret d: scalar[L], x: field, y: field) -> (qx: field) on weierstrass
    accepts 0 < d, d < n, y^2 == x^3 + a*x + b
    ensures qx == (d * (x, y)).x
{
    validate(d, x, y)
    qx = multiple(d, x, y).x
}

formula multiple(k: scalar[L], x: field, y: field) -> (R: affine) on weierstrass {
    if hamburg == 1 {
        R = hamburg_multiple(k, x, y)
    } else {
        R = coz_multiple(k, x, y)
    }
}
