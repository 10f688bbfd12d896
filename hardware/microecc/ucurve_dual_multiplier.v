// The product of two words, as integers or as polynomials over GF(2), one cycle later.
`include "ucurve_config.vh"
`default_nettype none

module ucurve_dual_multiplier (
    input  wire                           clk,
    input  wire                           binary,
    input  wire [`UCURVE_WORD_BITS-1:0]   left, right,
    output reg  [2*`UCURVE_WORD_BITS-1:0] product
);
    localparam W = `UCURVE_WORD_BITS;

    function [2*W-1:0] carryless_product(input [W-1:0] u, v);
        integer n;
        begin
            carryless_product = 0;
            for (n = 0; n < W; n = n + 1)
                carryless_product = carryless_product ^ ({{W{1'b0}}, u & {W{v[n]}}} << n);
        end
    endfunction

    always @(posedge clk)
        if (binary) product <= carryless_product(left, right);
        else product <= left * right;
endmodule

`default_nettype wire
