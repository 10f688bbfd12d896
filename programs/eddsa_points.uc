# The points of Ed25519, for a small core that has no second modulus, no status and no room for
# tables, such as Engine25519. The host hashes, and does all the arithmetic modulo n.
#
#     the public key    A = multiply_base(k)
#     a signature       R = multiply_base(r % n), and S = (r + h*k) % n
#     verification      S must be below n, and expected_r(A, S, h % n) must give is_point = 1 and R
#
# The inputs that have defaults are constants of the curve, which such a core would take hundreds
# of words to compute. The host loads them with each job.
#
# No addition is exceptional, since the formulas of edwards.uc are complete.

use library.edwards

const L = bits(p)

program multiply_base(secret k: scalar[L], x: field = G.x, y: field = G.y, curve_d: field = d)
    -> (point: scalar[W]) on edwards
    requires curve_d == d
    ensures point == encode(k * (x, y))
{
    base = prepare_with((x, y), curve_d)
    R: extended = (0, 1, 1, 0)
    for bit in k {
        R = add_if(bit, double(R), base)
    }
    point = encode((R.x, R.y))
}

program expected_r(key: scalar[W], s: scalar[L], h: scalar[L], x: field = G.x, y: field = G.y,
                   curve_d: field = d, root: field = sqrt(-1))
    -> (is_point: bit, point: scalar[W]) on edwards
    requires curve_d == d, root^2 == -1
    ensures not is_point or point == encode(s * (x, y) - h * decode(key))
{
    A, is_point = try_decode(key, curve_d, root)
    base, negative = prepare_with((x, y), curve_d), prepare_with((-A.x, A.y), curve_d)
    R: extended = (0, 1, 1, 0)
    for i in reverse(0..L) {
        R = add_if(h[i], add_if(s[i], double(R), base), negative)
    }
    point = encode((R.x, R.y))
}

formula prepare_with(P: affine, curve_d: field) -> (R: prepared) on edwards
    requires curve_d == d
    ensures R == P
{
    R = (P.y + P.x, P.y - P.x, 2*curve_d * (P.x * P.y))
}
