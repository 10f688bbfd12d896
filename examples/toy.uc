# A curve small enough to check by hand: 971 points over GF(1019).
curve toy on weierstrass {
    field = GF(1019)                   # binary: GF(2^11, z^11 + z^2 + 1)
    a = -3
    b = 40
    n = 971
    G = (2, 737)
}

# No shape and no contract: plain arithmetic in the field of the chosen curve.
program mix(x: field, y: field) -> (r: field, s: field) {
    r = (x + y)^3 - 0x5*x*y
    s = -r * r + 0x1f
}
