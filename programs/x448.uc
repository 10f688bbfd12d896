# X448 (RFC 7748) by the Montgomery ladder.
#
# k, x and qx are the RFC's 56-byte strings, read as little-endian integers. No step is exceptional:
# the ladder's formulas are right at infinity too, and for x = 0 they keep Z = 0, which gives 0.

use library.x25519

program x448(secret k: scalar[448], x: scalar[448] = 5) -> (qx: field) on curve448
    ensures qx == ((2^447 + 4 * k[2..447]) * lift(field(x))).x
{
    P: xz = (field(x), 1)

    # Clamping: bit 447 of k counts as 1, and the lowest two as 0.
    R0 = P
    R1 = xDBL(P)
    for bit in k[2..447] {
        cswap(bit, R0, R1)
        R0, R1 = xDBLADD(R0, R1, P)
        cswap(bit, R0, R1)
    }
    qx = xDBL(xDBL(R0)).x
}
