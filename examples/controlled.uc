# x^k + 7 by Montgomery's ladder, for cores/fixed_controller.toml.

program power(secret k: scalar[64], x: field) -> (y: field) {
    low, high = start(x)
    for bit in k {
        cswap(bit, low, high)
        low, high = step(low, high)
        cswap(bit, low, high)
    }
    y = finish(low)
}

formula start(x: field) -> (low: field, high: field) {
    low, high = 1, x
}

formula step(low: field, high: field) -> (low: field, high: field) {
    low, high = low^2, low * high
}

formula finish(power: field) -> (y: field) {
    y = power + 7
}
