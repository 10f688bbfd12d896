# X25519 (RFC 7748) by the Montgomery ladder.
#
# k, x and qx are the RFC's 32-byte strings, read as little-endian integers.

formula xDBL(P: xz) -> (R: xz) on montgomery
    ensures R == 2*P
{
    const a24 = (a - 2) / 4
    AA = (P.X + P.Z)^2
    BB = (P.X - P.Z)^2
    E = AA - BB
    R = (AA * BB, E * (AA + a24 * E))
}

formula xDBLADD(P: xz, Q: xz, D: xz) -> (R: xz, S: xz) on montgomery
    requires D == Q - P, D.Z == 1
    ensures R == 2*P, S == P + Q
{
    DA = (Q.X - Q.Z) * (P.X + P.Z)
    CB = (Q.X + Q.Z) * (P.X - P.Z)
    R = xDBL(P)
    S = ((DA + CB)^2, D.X * (DA - CB)^2)
}

program x25519(secret k: scalar[256], x: scalar[256] = 9) -> (qx: field) on curve25519
    ensures qx == ((2^254 + 8 * k[3..254]) * lift(field(x % 2^255))).x
{
    P: xz = (field(x % 2^255), 1)

    # Clamping: bit 255 of k counts as 0, bit 254 as 1, and the lowest three as 0.
    R0 = P
    R1 = xDBL(P)
    for bit in k[3..254] {
        cswap(bit, R0, R1)
        R0, R1 = xDBLADD(R0, R1, P)
        cswap(bit, R0, R1)
    }
    for i in 0..3 {
        R0 = xDBL(R0)
    }
    qx = R0.x
}
