# A program like the MicroECC paper's own: 15 products a bit, and square-and-multiply inversion.
#
# The paper prints no formulas. These are the x-only ladder of Hutter, Joye and Sierra, and the
# recovery of y by Okeya and Sakurai. It is here to be compared with; hamburg_ladder is faster.

use library.prime_order

# Doubles the point D / Z, and adds it to O / Z. The two differ by a point whose x is given.
formula shared_z_step(D: field, O: field, Z: field, x: field) -> (D: field, O: field, Z: field)
    on weierstrass
    given P: affine, Q: affine
    requires D/Z == P.x, O/Z == Q.x, x == (Q - P).x
    ensures D/Z == (2*P).x, O/Z == (P + Q).x
{
    ZZ = Z^2
    aZZ = a * ZZ
    bZZZ = 4*b * (ZZ * Z)
    DD = D^2
    U = (O - D)^2
    V = 4 * (D * (DD + aZZ)) + bZZZ
    W = (O + D) * (2*aZZ + (DD + O^2 - U)) + bZZZ
    D = U * ((DD - aZZ)^2 - 2 * (D * bZZZ))
    Z = U * V * Z
    O = V*W - x*Z
}

formula shared_z_ladder(t: scalar[L], X0: field, X1: field, Z: field, x: field)
    -> (X0: field, X1: field, Z: field) on weierstrass
    given P: affine
    requires x == P.x, X0/Z == P.x, X1/Z == (2*P).x
    ensures X0/Z == ((2^L + t)*P).x, X1/Z == ((2^L + t)*P + P).x
{
    for bit in t {
        cswap(bit, X0, X1)
        X0, X1, Z = shared_z_step(X0, X1, Z, x)
        cswap(bit, X0, X1)
    }
}

formula fermat_inverse(u: field) -> (r: field) on weierstrass
    ensures r == 1/u
{
    const exponent = p - 2
    r = 1
    for i in reverse(0..bits(p)) {
        r = r^2
        if exponent[i] {
            r = r * u
        }
    }
}

program microecc_baseline(secret k: scalar[L], x: field = G.x, y: field = G.y)
    -> (qx: field, qy: field) on weierstrass
    ensures (qx, qy) == k * (x, y)
{
    validate(k, x, y)
    t, y = fixed_length(k, y)
    Z = 4 * y^2
    X0, X1, Z = shared_z_ladder(t, x*Z, (3*x^2 + a)^2 - 2*(x*Z), Z, x)

    w = fermat_inverse(2*y * Z)
    qx = 2*y * w * X0
    x1 = 2*y * w * X1
    qy = (2*b + (a + x*qx) * (x + qx) - x1 * (x - qx)^2) * (w * Z)

    # The one scalar for which the ladder meets the point at infinity.
    if t == (1 - 2^L) % n {
        qx, qy = x, y
    }
}
