program first(x: field, y: field) -> (r: field) {
    r = x*y + 7
}
