curve binary_toy on binary_weierstrass {
    field = GF(2^11, z^11 + z^2 + 1)
    a = 1
    b = 22
    n = 1009
    G = (23, 1330)
}
