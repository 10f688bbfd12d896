# Curve shapes, with their equations and affine group laws. `add` takes two points that are
# neither equal nor opposite; a shape without `neutral` has a point at infinity.

shape weierstrass(a, b) in affine
    requires p > 3, 4*a^3 + 27*b^2 != 0    # a prime field, and a curve that is not singular
{
    equation: y^2 == x^3 + a*x + b
    default: p256

    formula negate(P: affine) -> (R: affine) { R = (P.x, -P.y) }

    formula double(P: affine) -> (R: affine) {
        slope = (3*P.x^2 + a) / (2*P.y)
        x = slope^2 - 2*P.x
        R = (x, slope*(P.x - x) - P.y)
    }

    formula add(P: affine, Q: affine) -> (R: affine) {
        slope = (Q.y - P.y) / (Q.x - P.x)
        x = slope^2 - P.x - Q.x
        R = (x, slope*(P.x - x) - P.y)
    }
}

shape montgomery(a, b) in affine
    requires p > 2, b * (a^2 - 4) != 0    # a prime field, and a curve that is not singular
{
    equation: b*y^2 == x^3 + a*x^2 + x
    default: curve25519

    formula negate(P: affine) -> (R: affine) { R = (P.x, -P.y) }

    formula double(P: affine) -> (R: affine) {
        slope = (3*P.x^2 + 2*a*P.x + 1) / (2*b*P.y)
        x = b*slope^2 - a - 2*P.x
        R = (x, slope*(P.x - x) - P.y)
    }

    formula add(P: affine, Q: affine) -> (R: affine) {
        slope = (Q.y - P.y) / (Q.x - P.x)
        x = b*slope^2 - a - P.x - Q.x
        R = (x, slope*(P.x - x) - P.y)
    }
}

# Twisted Edwards curves; a = 1 gives the untwisted ones.
shape edwards(a, d) in affine
    requires p > 2, a * d * (a - d) != 0    # a prime field, and a curve that is not singular
{
    equation: a*x^2 + y^2 == 1 + d*x^2*y^2
    neutral: (0, 1)
    default: ed25519

    formula negate(P: affine) -> (R: affine) { R = (-P.x, P.y) }

    formula double(P: affine) -> (R: affine) {
        t = d * (P.x * P.y)^2
        R = (2*P.x*P.y / (1 + t), (P.y^2 - a*P.x^2) / (1 - t))
    }

    formula add(P: affine, Q: affine) -> (R: affine) {
        t = d * P.x * Q.x * P.y * Q.y
        R = ((P.x*Q.y + P.y*Q.x) / (1 + t), (P.y*Q.y - a*P.x*Q.x) / (1 - t))
    }
}

shape binary_weierstrass(a, b) in affine
    requires p == 2, b != 0    # a binary field, and a curve that is not singular
{
    equation: y^2 + x*y == x^3 + a*x^2 + b
    default: b163

    formula negate(P: affine) -> (R: affine) { R = (P.x, P.x + P.y) }

    formula double(P: affine) -> (R: affine) {
        slope = P.x + P.y / P.x
        x = slope^2 + slope + a
        R = (x, P.x^2 + (slope + 1)*x)
    }

    formula add(P: affine, Q: affine) -> (R: affine) {
        slope = (P.y + Q.y) / (P.x + Q.x)
        x = slope^2 + slope + P.x + Q.x + a
        R = (x, slope*(P.x + x) + x + P.y)
    }
}

# The Kummer surface of a genus-2 Jacobian, by its squared theta constants (Gaudry).
# A point stands for a divisor and its negative, so a sum needs the difference too.
shape kummer(a, b, c, d) in projective
    requires p > 2, a*b*c*d * (a*d - b*c) * (a*c - b*d) * (a*b - c*d) != 0
    requires (a + b + c + d) * (a + b - c - d) * (a - b + c - d) * (a - b - c + d) != 0
{
    const dual_a = a + b + c + d
    const dual_b = a + b - c - d
    const dual_c = a - b + c - d
    const dual_d = a - b - c + d
    const surface_e = 4*a*b*c*d * (
        dual_a*dual_b*dual_c*dual_d / ((a*d - b*c) * (a*c - b*d) * (a*b - c*d))
    )^2
    const surface_f = (a^2 - b^2 - c^2 + d^2) / (a*d - b*c)
    const surface_g = (a^2 - b^2 + c^2 - d^2) / (a*c - b*d)
    const surface_h = (a^2 + b^2 - c^2 - d^2) / (a*b - c*d)

    equation: surface_e*x*y*z*t == (
        x^2 + y^2 + z^2 + t^2
        - surface_f*(x*t + y*z) - surface_g*(x*z + y*t) - surface_h*(x*y + z*t)
    )^2
    neutral: (a, b, c, d)
    default: gaudry_schost

    formula double(P: projective) -> (R: projective) {
        x = (P.x + P.y + P.z + P.t)^2 / dual_a
        y = (P.x + P.y - P.z - P.t)^2 / dual_b
        z = (P.x - P.y + P.z - P.t)^2 / dual_c
        t = (P.x - P.y - P.z + P.t)^2 / dual_d
        R = ((x + y + z + t)^2 / a, (x + y - z - t)^2 / b,
             (x - y + z - t)^2 / c, (x - y - z + t)^2 / d)
    }

    # P + Q, where D is P - Q.
    formula differential_add(P: projective, Q: projective, D: projective) -> (R: projective) {
        x = (P.x + P.y + P.z + P.t) * (Q.x + Q.y + Q.z + Q.t) / dual_a
        y = (P.x + P.y - P.z - P.t) * (Q.x + Q.y - Q.z - Q.t) / dual_b
        z = (P.x - P.y + P.z - P.t) * (Q.x - Q.y + Q.z - Q.t) / dual_c
        t = (P.x - P.y - P.z + P.t) * (Q.x - Q.y - Q.z + Q.t) / dual_d
        R = ((x + y + z + t)^2 / D.x, (x + y - z - t)^2 / D.y,
             (x - y + z - t)^2 / D.z, (x - y - z + t)^2 / D.t)
    }
}
