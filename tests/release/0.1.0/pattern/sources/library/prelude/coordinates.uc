# Coordinate systems: what a point stores, and how its affine coordinates follow.

coordinates affine(X, Y) on weierstrass, montgomery, edwards, binary_weierstrass {
    x = X
    y = Y
}

coordinates projective(X, Y, Z) on weierstrass, montgomery, edwards, binary_weierstrass {
    x = X / Z
    y = Y / Z
}

coordinates jacobian(X, Y, Z) on weierstrass, binary_weierstrass {
    x = X / Z^2
    y = Y / Z^3
}

coordinates lopez_dahab(X, Y, Z) on binary_weierstrass {
    x = X / Z
    y = Y / Z^2
}

coordinates extended(X, Y, Z, T) on edwards {
    x = X / Z
    y = Y / Z
    x*y == T / Z
}

coordinates xz(X, Z) on weierstrass, montgomery, binary_weierstrass {
    x = X / Z
}

coordinates projective(X, Y, Z, T) on kummer {
    x = X
    y = Y
    z = Z
    t = T
}
