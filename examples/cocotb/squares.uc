program squares(x: field, y: field) -> (difference: field, shifted: field) {
    reject if x == y
    difference = (x + y) * (x - y)
    shifted = difference + 7
}
