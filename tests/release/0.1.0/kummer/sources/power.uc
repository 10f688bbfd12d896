# x^k by a Montgomery ladder: what power.asm does by hand.

program power(secret k: scalar[256], x: field) -> (r: field) on gaudry_schost {
    r = 1
    for bit in k {
        cswap(bit, r, x)
        r, x = r^2, r * x
        cswap(bit, r, x)
    }
}
