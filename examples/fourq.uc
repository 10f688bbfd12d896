# FourQ, of Costello and Longa (2015): a twisted Edwards curve over GF(p^2).
#
#     ucurve prove examples/fourq.uc
#     ucurve build examples/fourq.uc -t ecc256

curve fourq on edwards {
    field = GF((2^127 - 1)^2, i^2 + 1)
    a = -1
    d = 125317048443780598345676279555970305165*i + 4205857648805777768770
    n = 0x29cbc14e5e0a72f05397829cbc14e5dfbd004dfe0f79992fb2540ec7768ce7
    G = (0x1a3472237c2fb305286592ad7b3833aa + 0x1e1f553f2878aa9c96869fb360ac77f6*i,
         0x0e3fee9ba120785ab924a2462bcbb287 + 0x6e1c4af8630e024249a7c344844c8b5c*i)
}

# The complete addition of Hisil, Wong, Carter and Dawson (2008).
formula add(P: extended, Q: extended) -> (R: extended) on edwards
    requires a == -1
    ensures R == P + Q
{
    A = (P.Y - P.X) * (Q.Y - Q.X)
    B = (P.Y + P.X) * (Q.Y + Q.X)
    C = P.T * (2*d) * Q.T
    D = P.Z * 2 * Q.Z
    E, F, G, H = B - A, D - C, D + C, B + A
    R = (E*F, G*H, F*G, E*H)
}

program multiply(secret k: scalar[246]) -> (qx: field, qy: field) on edwards
    ensures (qx, qy) == k*G
{
    base: extended = (G.x, G.y, 1, G.x * G.y)
    R: extended = (0, 1, 1, 0)
    for bit in k {
        R = add(R, R)
        R = add(R, select(bit, base, (0, 1, 1, 0)))
    }
    qx, qy = R.x, R.y
}
