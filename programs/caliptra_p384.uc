# The seven commands of Caliptra's ECC engine: ECDSA and ECDH on P-384.
#
# Each program is a command, and calls the routines of its route. The makers' protections are kept:
#
# - The formulas are complete, so no key and no point of the curve is exceptional.
# - Every key takes the same operations. A key bit only swaps the two points.
# - The ladder's point has a random scale.
# - The ladder starts from the neutral point. So the host can add a random multiple of n to the
#   key, and the sum may begin with zeros.
# - s is computed on a masked private key and hash.

use library.complete

# Commands

program keygen(secret key: scalar[576], random scale: field) -> (x: field, y: field) on p384
    requires scale != 0
    ensures x == (key*G).x, y == (key*G).y
{
    x, y = affine_point(ladder(key, scaled_generator(scale)))
}

# The key is k plus a multiple of n. The host checks that neither r nor s is 0.
program sign(
    secret key: scalar[576], random scale: field,
    secret d: scalar[384], h: scalar[384], secret k: scalar[384], random mask: scalar[384]
) -> (r: scalar[384], s: scalar[384]) on p384
    requires scale != 0
    ensures r == scalar((key*G).x) % n, s == scalar(mod(h + r*d, n) / mod(k, n))
{
    x, y = affine_point(ladder(key, scaled_generator(scale)))
    r, nonce, first, second = start_signature(x, d, h, k, mask)
    s = finish_signature(order_inverse(nonce), first, second)
}

# The host has had the peer's key checked.
program ecdh(secret key: scalar[576], random scale: field, x: field, y: field)
    -> (shared: field) on p384
    requires scale != 0
    ensures shared == (key*(x, y)).x
{
    shared, other = affine_point(ladder(key, scaled_point(x, y, scale)))
}

# The point is on the curve if the excess is 0.
program check_key(x: field, y: field) -> (excess: field) on p384
    ensures excess == y^2 - (x^3 + a*x + b)
{
    excess = curve_equation(x, y)
}

# A verification takes three commands. The host checks that 0 < r, s < n first.
program verify_scalars(r: scalar[384], s: scalar[384], h: scalar[384])
    -> (u: scalar[384], v: scalar[384]) on p384
    ensures u == scalar(mod(h, n) / mod(s, n)), v == scalar(mod(r, n) / mod(s, n))
{
    divisor, first, second = start_scalars(r, s, h)
    u, v = finish_scalars(order_inverse(divisor), first, second)
}

program verify_base(u: scalar[384], scale: field = 1) -> (P: projective) on p384
    requires scale != 0
    ensures P == u*G
{
    P = short_ladder(u, scaled_generator(scale))
}

# The signature is good if the total is r, modulo n.
program verify_key(v: scalar[384], x: field, y: field, P: projective) -> (total: field) on p384
    ensures total == (P + v*(x, y)).x
{
    saved, Q = save_and_load(P, x, y)
    total, other = affine_point(add_saved(short_ladder(v, Q), saved))
}

# What the commands share

formula ladder(key: scalar[576], P: projective) -> (R0: projective) {
    R0, R1 = neutral_point(), P
    for bit in key {
        cswap(bit, R0, R1)
        R0, R1 = ladder_step(R0, R1)
        cswap(bit, R0, R1)
    }
}

formula short_ladder(key: scalar[384], P: projective) -> (R0: projective) {
    R0, R1 = neutral_point(), P
    for bit in key {
        cswap(bit, R0, R1)
        R0, R1 = ladder_step(R0, R1)
        cswap(bit, R0, R1)
    }
}

formula affine_point(P: projective) -> (x: field, y: field) {
    x, y = to_affine(P.X, P.Y, field_inverse(P.Z))
}

# Routines

formula scaled_generator(scale: field) -> (P: projective) {
    P = (G.x * scale, G.y * scale, scale)
}

formula scaled_point(x: field, y: field, scale: field) -> (P: projective) {
    P = (x * scale, y * scale, scale)
}

formula neutral_point() -> (O: projective) {
    O = (0, 1, 0)
}

formula ladder_step(P: projective, Q: projective) -> (P: projective, Q: projective) {
    Q = complete_add(P, Q)
    P = complete_double(P)
}

formula field_inverse(z: field) -> (inverse: field) {
    inverse = 1 / z
}

formula to_affine(X: field, Y: field, inverse: field) -> (x: field, y: field) {
    x, y = X * inverse, Y * inverse
}

# s = ((d - m)r + m)/k + ((h - m) + mr)/k, so no value is d*r or h + d*r.
formula start_signature(
    x: field, d: scalar[384], h: scalar[384], k: scalar[384], mask: scalar[384]
) -> (r: scalar[384], nonce: mod[n], first: mod[n], second: mod[n]) {
    R, m = mod(x, n), mod(mask, n)
    r, nonce = scalar(R), mod(k, n)
    ordered {
        first = (mod(d, n) - m) * R + m
        second = (mod(h, n) - m) + m * R
    }
}

formula order_inverse(z: mod[n]) -> (inverse: mod[n]) {
    inverse = 1 / z
}

formula finish_signature(inverse: mod[n], first: mod[n], second: mod[n]) -> (s: scalar[384]) {
    ordered {
        total = first * inverse + second * inverse
    }
    s = scalar(total)
}

formula curve_equation(x: field, y: field) -> (excess: field) {
    excess = y^2 - (x^3 + a*x + b)
}

formula start_scalars(r: scalar[384], s: scalar[384], h: scalar[384])
    -> (divisor: mod[n], first: mod[n], second: mod[n])
{
    divisor, first, second = mod(s, n), mod(h, n), mod(r, n)
}

formula finish_scalars(inverse: mod[n], first: mod[n], second: mod[n])
    -> (u: scalar[384], v: scalar[384])
{
    u, v = scalar(first * inverse), scalar(second * inverse)
}

formula save_and_load(P: projective, x: field, y: field) -> (saved: projective, Q: projective) {
    saved, Q = P, (x, y, 1)
}

formula add_saved(P: projective, saved: projective) -> (R: projective) {
    R = complete_add(P, saved)
}
