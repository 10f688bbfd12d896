// Squares in GF(2^DEGREE), where x^i just becomes x^2i. It is combinational.
`default_nettype none

module ucurve_squarer #(
    parameter              DEGREE = 163,
    parameter [DEGREE-1:0] LOW_TERMS = 'hC9
) (
    input  wire [DEGREE-1:0] a,
    output wire [DEGREE-1:0] square
);
    localparam WIDTH = 2 * DEGREE - 1;

    function [WIDTH-1:0] spread(input [DEGREE-1:0] terms);
        integer i;
        begin
            spread = {WIDTH{1'b0}};
            for (i = 0; i < DEGREE; i = i + 1) spread[2 * i] = terms[i];
        end
    endfunction

    ucurve_reducer #(.DEGREE(DEGREE), .LOW_TERMS(LOW_TERMS), .WIDTH(WIDTH)) reducer (
        .polynomial(spread(a)), .remainder(square)
    );
endmodule

`default_nettype wire
