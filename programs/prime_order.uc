# What the scalar multiplications on Weierstrass curves of prime order share.

const L = bits(n)

formula require_on_curve(x: field, y: field) on weierstrass
    # Hasse's bound then leaves no room for a cofactor, so every point has order n.
    requires n >= 7, 2*n > p + 1, (2*n - p - 1)^2 > 4*p    # the cofactor must be 1
    ensures y^2 == x^3 + a*x + b
{
    reject if y^2 != (x^2 + a)*x + b
}

formula validate(k: scalar[L], x: field, y: field) on weierstrass
    ensures 0 < k, k < n, y^2 == x^3 + a*x + b
{
    reject if k >= n or k == 0
    require_on_curve(x, y)
}

# Finds t and the sign of y for which (2^L + t)*(x, y) is the wanted multiple, so that every
# ladder takes L steps from (P, 2P). A ladder collapses if it meets the point at infinity.
# That would happen for k = 1, n - 2 and n - 1; after this fold only k = 1 is left.
formula fixed_length(k: scalar[L], y: field) -> (t: scalar[L], y: field) on weierstrass
    requires k < n
    ensures (2^L + t) % n <= (n - 1) / 2
    ensures ((2^L + t) % n == k and y == old(y)) or ((2^L + t) % n == n - k and y == -old(y))
{
    if k > (n - 1) / 2 {
        k = n - k
        y = -y
    }
    t = (k - 2^L) % n
}
