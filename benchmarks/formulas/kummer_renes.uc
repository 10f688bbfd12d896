# xDBLADD on Gaudry and Schost's Kummer surface, in 31 products (Renes, Schwabe, Smith and Batina, 2016, after Gaudry).
# It is only arithmetic here, over the field of P-256; each result may be scaled freely.
#
# ucurve build kummer_renes.uc -t microecc16 -c p256 --routine kummer_renes

formula kummer_renes(p0: field, p1: field, p2: field, p3: field, q0: field, q1: field, q2: field, q3: field, w1: field, w2: field, w3: field)
    -> (r0: field, r1: field, r2: field, r3: field, s0: field, s1: field, s2: field, s3: field) on weierstrass
    ensures [r1/r0, r2/r0, r3/r0] == ratios([p0, p1, p2, p3], [p0, p1, p2, p3], [1254, -627, -726, -4598])
    ensures [s1/s0, s2/s0, s3/s0] == ratios([p0, p1, p2, p3], [q0, q1, q2, q3], [1, w1, w2, w3])
{
    ua, ub, uc, ud = p0 + p1, p0 - p1, p2 + p3, p2 - p3
    u0, u1, u2, u3 = ua + uc, ua - uc, ub + ud, ub - ud
    va, vb, vc, vd = q0 + q1, q0 - q1, q2 + q3, q2 - q3
    v0, v1, v2, v3 = va + vc, va - vc, vb + vd, vb - vd
    e0, f0 = u0^2 * -9163, u0*v0 * -9163
    e1, f1 = u1^2 * 27489, u1*v1 * 27489
    e2, f2 = u2^2 * 17787, u2*v2 * 17787
    e3, f3 = u3^2 * 6171, u3*v3 * 6171
    ga, gb, gc, gd = e0 + e1, e0 - e1, e2 + e3, e2 - e3
    g0, g1, g2, g3 = ga + gc, ga - gc, gb + gd, gb - gd
    ha, hb, hc, hd = f0 + f1, f0 - f1, f2 + f3, f2 - f3
    h0, h1, h2, h3 = ha + hc, ha - hc, hb + hd, hb - hd
    r0, s0 = g0^2 * 1254, h0^2
    r1, s1 = g1^2 * -627, h1^2 * w1
    r2, s2 = g2^2 * -726, h2^2 * w2
    r3, s3 = g3^2 * -4598, h3^2 * w3
}

# For the contract: one half of the step, as a projective point whose first coordinate is 1.
formula ratios(p: field[4], q: field[4], last: field[4]) -> (ratio: field[3]) on weierstrass
{
    u, v = hadamard(p), hadamard(q)
    g = hadamard([u[0]*v[0] * -9163, u[1]*v[1] * 27489, u[2]*v[2] * 17787, u[3]*v[3] * 6171])
    for i in 1..4 {
        ratio[i - 1] = g[i]^2 * last[i] / (g[0]^2 * last[0])
    }
}

formula hadamard(v: field[4]) -> (h: field[4]) on weierstrass
{
    h = [
        v[0] + v[1] + v[2] + v[3], v[0] + v[1] - v[2] - v[3],
        v[0] - v[1] + v[2] - v[3], v[0] - v[1] - v[2] + v[3],
    ]
}
