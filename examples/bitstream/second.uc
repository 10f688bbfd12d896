# Other instructions and other constants, so that all three memories change.
program second(x: field, y: field) -> (r: field, s: field) {
    r = (x - y)^2 + G.x
    s = G.y - r
}
