# Shapes, coordinate systems and the standard curves are always in scope.
formula xDBLADD(P: xz, Q: xz, D: xz) -> (R: xz, S: xz) on montgomery
    requires D == Q - P, D.Z == 1
    ensures R == 2*P, S == P + Q
{
    const a24 = (a - 2) / 4            # folded at build time, in the field
    AA = (P.X + P.Z)^2
    BB = (P.X - P.Z)^2
    E = AA - BB
    DA = (Q.X - Q.Z) * (P.X + P.Z)
    CB = (Q.X + Q.Z) * (P.X - P.Z)
    R = (AA * BB, E * (AA + a24 * E))
    S = ((DA + CB)^2, D.X * (DA - CB)^2)
}

program ladder(secret k: scalar[255], x: field = G.x) -> (qx: field) on montgomery
    ensures qx == (k * lift(x)).x
{
    R0: xz = (1, 0)
    R1: xz = (x, 1)
    for bit in k {                     # most significant bit first
        cswap(bit, R0, R1)
        R0, R1 = xDBLADD(R0, R1, (x, 1))
        cswap(bit, R0, R1)
    }
    qx = R0.X / R0.Z                   # an addition chain; 1/0 is 0
}
