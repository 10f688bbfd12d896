# Ed25519 (RFC 8032). The host hashes with SHA-512, and clamps the first half of its key's hash to k.
#
# Points are the RFC's encodings. A hash comes as two halves of 256 bits. All are little-endian.
#
#     the public key    A = multiply_base(k, 0)
#     a signature       R = multiply_base(r), where r is the hash of the prefix and the message
#                       S = respond(r, h, k), where h is the hash of R, A and the message
#     verification      verify(A, R, S, h)
#
# Engine25519 has no room for this source: see eddsa_points.uc.
#
# No addition is exceptional, since the formulas of edwards.uc are complete.

use library.comb
use library.edwards

program multiply_base(secret low: scalar[W], secret high: scalar[W]) -> (point: scalar[W])
    on edwards
    ensures point == encode((low + 2^W * high) * G)
{
    point = encoded(generator_multiple(scalar(reduced(low, high))))
}

program respond(secret r_low: scalar[W], secret r_high: scalar[W],
                h_low: scalar[W], h_high: scalar[W], secret k: scalar[W]) -> (s: scalar[W])
    on edwards
    ensures s == (r_low + 2^W * r_high + (h_low + 2^W * h_high) * k) % n
{
    s = scalar(reduced(r_low, r_high) + reduced(h_low, h_high) * mod(k, n))
}

# It holds r against the encoding of s*G - h*A, without the cofactor, and so rejects an r that is not
# canonical. Its inputs are public, and its time varies.
program verify(key: scalar[W], r: scalar[W], s: scalar[W], h_low: scalar[W], h_high: scalar[W])
    on edwards
    given k: scalar[W], nonce: scalar[W]
    accepts key == encode(k*G), r == encode(nonce*G), s == (nonce + (h_low + 2^W * h_high) * k) % n
    ensures s < n, s*G == decode(r) + (h_low + 2^W * h_high) % n * decode(key)
{
    reject if s >= n
    A = prepare(decode(key))

    # The digits of h in non-adjacent form are the bits of 3h less those of h, but for the lowest.
    h = scalar(reduced(h_low, h_high))
    triple = 3*h
    R: extended = (0, 1, 1, 0)
    for i in reverse(1..bits(3*n)) {
        R = double(R)
        if triple[i] != h[i] {
            R = add(R, signed(h[i], A))
        }
    }
    reject if encoded(add_extended(R, generator_multiple(s))) != r
}

formula reduced(low: scalar[W], high: scalar[W]) -> (residue: mod[n]) on edwards {
    residue = mod(low, n) + mod(2^W, n) * mod(high, n)
}

formula encoded(P: extended) -> (encoding: scalar[W]) on edwards {
    encoding = encode((P.x, P.y))
}

formula add_extended(P: extended, Q: extended) -> (R: extended) on edwards
    requires a == -1    # the formula is only for twisted curves with a = -1
    ensures R == P + Q
{
    # `add` is right for any scale of Q, if Z is scaled alike.
    R = add((P.X, P.Y, P.Z * Q.Z, P.T), (Q.Y + Q.X, Q.Y - Q.X, 2*d * Q.T))
}

formula prepared_tables() -> (T: prepared[entries][tables]) on edwards {
    const plain = comb_tables()
    for table in 0..tables {
        for index in 0..entries {
            T[table][index] = prepare(plain[table][index])
        }
    }
}

formula generator_multiple(k: scalar[W]) -> (R: extended) on edwards
    requires a == -1, d^((p - 1) / 2) == -1, k < n    # the additions are complete only if d is no square
    ensures R == k*G
{
    const T = prepared_tables()
    const start = 2^(length - columns) * G

    # The comb needs an odd number. n - k gives the negative.
    v = select(k[0], k, n - k)
    R = (start.x, start.y, 1, start.x * start.y)
    for column in reverse(0..columns) {
        R = double(R)
        position = column + 1
        for table in 0..tables {
            index, is_positive, position = comb_column(v, 2^bits(n) - v, position)
            R = add(R, signed(is_positive, T[table][index]))
        }
    }
    R = select(k[0], R, (-R.X, R.Y, R.Z, -R.T))
}
