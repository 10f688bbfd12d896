# The operations that are written in the language itself. The checker calls these formulas, and
# gives each the constants that its comment names.

# sqrt(x) in a field of odd size, by Tonelli and Shanks's method in a fixed number of steps.
# The size less one is `odd` times 2^`twos`, and `unit` is an element of order 2^`twos`.
formula _square_root(x: field) -> (root: field) {
    half = x^((odd - 1) / 2)
    root = half * x
    error = half * root                     # root^2 is x * error
    step = unit
    for order in reverse(1..twos) {
        power = error
        for _ in 1..order {
            power = power^2
        }
        is_right = power == 1
        root = select(is_right, root, root * step)
        step = step^2
        error = select(is_right, error, error * step)
    }
    if degree == 1 {
        top = scalar(root)
    } else {
        top = select(root[1] == 0, scalar(root[0]), scalar(root[1]))
    }
    root = select(root^2 == x, select(top > (p - 1) / 2, -root, root), 0)
}

# GF(p^2), on the coefficients of x[0] + x[1]*i, where i^2 + `linear`*i + `constant` is 0.

formula _quadratic_sum(x: field[2], y: field[2]) -> (r: field[2]) {
    r = [x[0] + y[0], x[1] + y[1]]
}

formula _quadratic_difference(x: field[2], y: field[2]) -> (r: field[2]) {
    r = [x[0] - y[0], x[1] - y[1]]
}

# With Karatsuba's three products.
formula _quadratic_product(x: field[2], y: field[2]) -> (r: field[2]) {
    low, high = x[0] * y[0], x[1] * y[1]
    r = [low - constant * high, (x[0] + x[1]) * (y[0] + y[1]) - low - (linear + 1) * high]
}

# Where y[1] is 0.
formula _quadratic_multiple(x: field[2], y: field[2]) -> (r: field[2]) {
    r = [x[0] * y[0], x[1] * y[0]]
}

formula _quadratic_square(x: field[2]) -> (r: field[2]) {
    mixed = x[0] * x[1]
    if linear == 0 {
        r = [(x[0] + x[1]) * (x[0] - constant * x[1]) + (constant - 1) * mixed, mixed + mixed]
    } else {
        high = x[1]^2
        r = [x[0]^2 - constant * high, mixed + mixed - linear * high]
    }
}

formula _quadratic_conjugate(x: field[2]) -> (r: field[2]) {
    r = [x[0] - linear * x[1], -x[1]]
}

formula _quadratic_inverse(x: field[2]) -> (r: field[2]) {
    conjugate = _quadratic_conjugate(x)
    factor = 1 / (x[0] * conjugate[0] + constant * x[1]^2)
    r = [conjugate[0] * factor, conjugate[1] * factor]
}

# x to the power `exponent`, which is at least 3.
formula _quadratic_power(x: field[2]) -> (r: field[2]) {
    r = x
    for is_set in exponent[0..bits(exponent) - 1] {
        r = _quadratic_square(r)
        if is_set {
            r = _quadratic_product(r, x)
        }
    }
}
